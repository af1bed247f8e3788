package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/duckgate/duckgate/internal/param"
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
	arguments := map[string]json.RawMessage{}
	// An unknown tool gets its error from the call, as a reply like any other.
	if tool, err := client.Find(name); err == nil {
		for _, pair := range pairs {
			key, text, found := strings.Cut(pair, "=")
			if !found {
				return fmt.Errorf("%q is not of the form name=value (a source is given with --db-path)", pair)
			}
			arguments[key] = param.FromText(tool.Params, key, text)
		}
	}
	encoded, err := json.Marshal(arguments)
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
