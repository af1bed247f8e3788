package reply

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/text/formula"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Layout is a way of writing rows.
type Layout interface {
	// start appends what precedes the rows, and returns the writer of a row.
	start(out []byte, columns []engine.Column) ([]byte, rowWriter)
	// finish appends what follows them.
	finish(out []byte, n notes) []byte
}

// success starts every JSON reply but a failure.
const success = `{"success":true,`

type rowWriter func(out []byte, index int, cells [][]byte) []byte

// JSON is the default layout: one object, with rows as arrays.
type JSON struct {
	// DryRun says so in the reply.
	DryRun bool
}

func (j JSON) start(out []byte, columns []engine.Column) ([]byte, rowWriter) {
	out = append(out, success...)
	if j.DryRun {
		out = append(out, `"dryRun":true,`...)
	}
	out = append(out, `"columns":[`...)
	for i, column := range columns {
		out = jsontext.AppendString(comma(out, i), column.Name)
	}
	out = append(out, `],"columnTypes":[`...)
	for i, column := range columns {
		out = jsontext.AppendString(comma(out, i), string(column.Type))
	}
	return append(out, `],"rows":[`...), func(out []byte, index int, cells [][]byte) []byte {
		out = append(comma(out, index), '[')
		for i, cell := range cells {
			out = append(comma(out, i), cell...)
		}
		return append(out, ']')
	}
}

func (JSON) finish(out []byte, n notes) []byte {
	out = strconv.AppendInt(append(out, `],"rowCount":`...), int64(n.rows), 10)
	out = appendMembers(out, n)
	if len(n.earlier) > 0 {
		out = append(out, `,"earlier":[`+strings.Join(n.earlier, ",")+`]`...)
	}
	return append(out, '}')
}

func comma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

// objectWriter writes a row as an object. A repeated column name gets a
// number, since a parser would keep only one of the values.
func objectWriter(columns []engine.Column) func(out []byte, cells [][]byte) []byte {
	keys := make([][]byte, len(columns))
	for i, name := range UniqueNames(columns) {
		keys[i] = append(jsontext.AppendString(comma(nil, i), name), ':')
	}
	return func(out []byte, cells [][]byte) []byte {
		out = append(out, '{')
		for i, cell := range cells {
			out = append(append(out, keys[i]...), cell...)
		}
		return append(out, '}')
	}
}

// UniqueNames returns the columns' names, with _1, _2 and so on added to repeats.
func UniqueNames(columns []engine.Column) []string {
	taken := make(map[string]bool, len(columns))
	for _, column := range columns {
		taken[sqltext.Fold(column.Name)] = true
	}
	names := make([]string, len(columns))
	uses := make(map[string]int, len(columns))
	for i, column := range columns {
		key := sqltext.Fold(column.Name)
		names[i] = column.Name
		for uses[key] > 0 && taken[sqltext.Fold(names[i])] {
			names[i] = column.Name + "_" + strconv.Itoa(uses[key])
			uses[key]++
		}
		taken[sqltext.Fold(names[i])], uses[key] = true, max(uses[key], 1)
	}
	return names
}

// appendMembers appends the members of a struct, after a comma if it has any.
func appendMembers[T any](out []byte, value T) []byte {
	object := Encode(value)
	if len(object) == len("{}") {
		return out
	}
	return append(append(out, ','), object[1:len(object)-1]...)
}

// Encode returns the JSON of one of the values that replies are made of.
func Encode[T any](value T) json.RawMessage {
	text, err := jsontext.Marshal(value)
	if err != nil {
		panic(err) // they hold only strings, finite numbers and JSON that an engine wrote
	}
	return text
}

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
