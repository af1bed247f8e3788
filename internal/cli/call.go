package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/duckgate/duckgate/internal/text/jsontext"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/server"
	"github.com/duckgate/duckgate/internal/tools"
)

func callCommand(settings settingFlags) *cli.Command {
	return &cli.Command{
		Name:      "call",
		Usage:     "make one tool call and print the reply",
		UsageText: "duckgate call [flags] TOOL [name=value...]",
		Description: "Exits with 1 if the tool failed. On a terminal, rows show as a table.\n\n" +
			"  duckgate call --demo list_columns table=orders\n" +
			"  duckgate call --db-path shop.duckdb execute_query sql='FROM orders' limit=5",
		Flags: []cli.Flag{&cli.StringFlag{Name: "image", Usage: "Save a chart's PNG in this `FILE`. Default: a new temporary file."}},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if !cmd.Args().Present() {
				return errors.New("call needs the name of a tool, such as execute_query")
			}
			config, err := settings.load(nil)
			if err != nil {
				return err
			}
			config.HTTP.On = false // a server's config file serves here too
			s, err := server.Start(ctx, config)
			if err != nil {
				return err
			}
			defer s.Close()
			return call(ctx, s.OnlyClient("call"), cmd.Args().First(), cmd.Args().Tail(), cmd.String("image"))
		},
	}
}

func call(ctx context.Context, client *tools.Client, name string, pairs []string, imagePath string) error {
	arguments := map[string]string{} // each tool reads text as its parameter's type
	for _, pair := range pairs {
		key, text, found := strings.Cut(pair, "=")
		if found {
			arguments[key] = text
		} else if slices.Contains(client.Names(), name) { // an unknown tool gets its error from the call
			return fmt.Errorf("%q is not of the form name=value (a source is given with --db-path)", pair)
		}
	}
	encoded, err := jsontext.Marshal(arguments)
	if err != nil {
		return err
	}
	outcome := client.Call(ctx, name, encoded)
	if outcome.PNG != nil {
		if err := saveImage(outcome.PNG, imagePath); err != nil {
			return fmt.Errorf("the picture could not be saved: %w", err)
		}
	}
	text := outcome.Text
	if isTerminal(os.Stdout) {
		text = forTerminal(text)
	}
	if _, err := fmt.Println(strings.TrimSuffix(text, "\n")); err != nil {
		return err
	}
	if outcome.Failure != nil {
		return errReported
	}
	return nil
}

// saveImage names a file of its own choosing on stderr, so that stdout stays the reply.
func saveImage(png []byte, path string) error {
	if path == "" {
		file, err := os.CreateTemp("", "duckgate-chart-*.png")
		if err != nil {
			return err
		}
		if err := file.Close(); err != nil {
			return err
		}
		path = file.Name()
		fmt.Fprintln(os.Stderr, "The picture is in", path)
	}
	return os.WriteFile(path, png, 0o666)
}

// rowsReply is what a terminal shows of a JSON reply that has rows.
type rowsReply struct {
	Columns []string
	Rows    [][]json.RawMessage
	Warning string
	Notice  string
	Earlier []rowsReply
}

// forTerminal draws a reply's rows as a table, and leaves other replies as
// they are, except that no data may send the terminal control codes.
func forTerminal(text string) string {
	var reply rowsReply
	if json.Unmarshal([]byte(text), &reply) != nil || reply.Rows == nil {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = printable(line)
		}
		return strings.Join(lines, "\n")
	}
	var tables []string
	for _, one := range append(reply.Earlier, reply) {
		tables = append(tables, one.table())
	}
	return strings.Join(tables, "\n")
}

func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (r rowsReply) table() string {
	lines := [][]string{r.Columns}
	for _, row := range r.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = string(jsontext.Text(cell))
			if jsontext.IsNull(cell) {
				cells[i] = "NULL"
			}
		}
		lines = append(lines, cells)
	}
	widths, rule := make([]int, len(r.Columns)), make([]string, len(r.Columns))
	for _, cells := range lines {
		for i, cell := range cells {
			cells[i] = printable(cell)
			widths[i] = max(widths[i], uniseg.StringWidth(cells[i]))
		}
	}
	for i, width := range widths {
		rule[i] = strings.Repeat("─", width)
	}
	var out strings.Builder
	for _, cells := range slices.Insert(lines, 1, rule) {
		for i, cell := range cells {
			cells[i] = cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
		}
		out.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	if r.Warning != "" {
		fmt.Fprintf(&out, "(%d rows, cut short; limit=N asks for more)\n", len(r.Rows))
	}
	if r.Notice != "" {
		fmt.Fprintln(&out, printable(r.Notice))
	}
	return out.String()
}
