package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// rowsReply is what a terminal shows of a JSON reply that has rows.
type rowsReply struct {
	Columns []string
	Rows    [][]json.RawMessage
	Warning string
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
	return out.String()
}
