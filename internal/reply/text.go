package reply

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/formula"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// LayoutOf returns the layout of a format; JSON if it names none.
func LayoutOf(format string) Layout {
	switch format {
	case "jsonl":
		return JSONLines{}
	case "csv":
		return CSV{}
	case "markdown":
		return Markdown{}
	default:
		return JSON{}
	}
}

// JSONLines writes an object a row. Notes follow as one more object.
type JSONLines struct{}

func (JSONLines) start(out []byte, columns []engine.Column) ([]byte, rowWriter) {
	object := objectWriter(columns)
	return out, func(out []byte, _ int, cells [][]byte) []byte { return append(object(out, cells), '\n') }
}

func (JSONLines) finish(out []byte, n notes) []byte {
	if members := appendMembers(nil, n); len(members) > 0 {
		out = append(append(append(out, '{'), members[1:]...), "}\n"...)
	}
	return out
}

// CSV writes RFC 4180, with NULL as an empty field and empty text as "". Notes
// follow on a line that starts with #.
type CSV struct {
	// Defuse keeps text from being run by a spreadsheet.
	Defuse bool
}

func (c CSV) start(out []byte, columns []engine.Column) ([]byte, rowWriter) {
	defuse := make([]bool, len(columns))
	for i, column := range columns {
		defuse[i] = c.Defuse && column.Type.HoldsText()
		out = appendField(comma(out, i), []byte(column.Name), c.Defuse)
	}
	return append(out, '\n'), func(out []byte, _ int, cells [][]byte) []byte {
		for i, cell := range cells {
			out = comma(out, i)
			if !jsontext.IsNull(cell) {
				out = appendField(out, jsontext.Text(cell), defuse[i])
			}
		}
		return append(out, '\n')
	}
}

// CountFormulas counts the cells of a table, headings included, that Defuse changes.
func CountFormulas(table *engine.Table) (cells int) {
	for _, column := range table.Columns {
		if formula.Is(column.Name) {
			cells++
		}
	}
	for row := range table.Rows(0) {
		for i, cell := range row {
			if table.Columns[i].Type.HoldsText() && formula.Is(string(jsontext.Text(cell))) {
				cells++
			}
		}
	}
	return cells
}

func appendField(out, text []byte, defuse bool) []byte {
	if defuse && formula.Is(string(text)) {
		text = append([]byte(formula.TextMark), text...)
	}
	if len(text) > 0 && text[0] != '#' && !bytes.ContainsAny(text, "\",\r\n") {
		return append(out, text...)
	}
	return append(append(append(out, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...), '"')
}

func (CSV) finish(out []byte, n notes) []byte {
	if line := n.sentence(); line != "" {
		out = append(out, "# "+line+"\n"...)
	}
	return out
}

// Markdown writes a GitHub table in which text shows as itself and NULL as
// *NULL*. Notes follow as a paragraph.
type Markdown struct{}

func (Markdown) start(out []byte, columns []engine.Column) ([]byte, rowWriter) {
	for _, column := range columns {
		out = appendMarkdown(append(out, '|'), []byte(column.Name))
	}
	out = append(out, "|\n"+strings.Repeat("|---", len(columns))+"|\n"...)
	return out, func(out []byte, _ int, cells [][]byte) []byte {
		for _, cell := range cells {
			out = append(out, '|')
			if jsontext.IsNull(cell) {
				out = append(out, "*NULL*"...)
			} else {
				out = appendMarkdown(out, jsontext.Text(cell))
			}
		}
		return append(out, "|\n"...)
	}
}

// appendMarkdown escapes only what could become markup, since each escape costs tokens.
func appendMarkdown(out, text []byte) []byte {
	isWord := func(at int) bool {
		return at >= 0 && at < len(text) && text[at] < utf8.RuneSelf && (unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
	}
	for i, c := range text {
		switch {
		case c < ' ' || (c == ' ' && (i == 0 || i == len(text)-1)):
			out = fmt.Appendf(out, "&#%d;", c)
		case strings.IndexByte("\\|*`<~", c) >= 0,
			c == '_' && (!isWord(i-1) || !isWord(i+1)),
			c == '&' && i+1 < len(text) && text[i+1] != ' ',
			c == '(' && i > 0 && text[i-1] == ']':
			out = append(out, '\\', c)
		default:
			out = append(out, c)
		}
	}
	return out
}

func (Markdown) finish(out []byte, n notes) []byte {
	if line := n.sentence(); line != "" {
		out = append(out, "\n"+line+"\n"...)
	}
	return out
}

// sentence puts the notes on one line of plain text.
func (n notes) sentence() string {
	var parts []string
	if n.Warning != "" {
		parts = append(parts, "truncated: "+n.Warning)
	}
	if n.Cursor != "" {
		parts = append(parts, "cursor: "+n.Cursor)
	}
	if n.TotalRows > 0 {
		parts = append(parts, "totalRows: "+strconv.Itoa(n.TotalRows))
	}
	if n.Notice != "" {
		parts = append(parts, "notice: "+strings.Join(strings.Fields(n.Notice), " "))
	}
	return strings.Join(parts, " ")
}
