package reply

import (
	"strconv"
	"strings"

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

type rowWriter func(out []byte, index int, cells [][]byte) []byte

// JSON is the default layout: one object, with rows as arrays.
type JSON struct {
	// Members are extra members of the object, each followed by a comma.
	Members string
}

func (j JSON) start(out []byte, columns []engine.Column) ([]byte, rowWriter) {
	out = append(out, `{"success":true,`+j.Members+`"columns":[`...)
	for i, column := range columns {
		out = jsontext.AppendString(comma(out, i), column.Name)
	}
	out = append(out, `],"columnTypes":[`...)
	for i, column := range columns {
		out = jsontext.AppendString(comma(out, i), column.Type)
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
	out = n.appendMembers(out)
	if len(n.earlier) > 0 {
		out = append(out, `,"earlier":[`+strings.Join(n.earlier, ",")+`]`...)
	}
	return append(out, '}')
}

// Listing lays out rows as objects in one array of a larger object.
type Listing struct {
	// Before is the members ahead of the array, each followed by a comma, and
	// After those behind it, each preceded by one.
	Before, Array, After string
	// Whole says that each row's one cell is the object, and is never shortened.
	Whole bool
}

func (l Listing) start(out []byte, columns []engine.Column) ([]byte, rowWriter) {
	object := objectWriter(columns)
	if l.Whole {
		object = func(out []byte, cells [][]byte) []byte { return append(out, cells[0]...) }
	}
	out = append(out, `{"success":true,`+l.Before+`"`+l.Array+`":[`...)
	return out, func(out []byte, index int, cells [][]byte) []byte { return object(comma(out, index), cells) }
}

func (l Listing) finish(out []byte, n notes) []byte {
	return append(n.appendMembers(append(out, `]`+l.After...)), '}')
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

// appendMembers appends the notes as JSON members, each preceded by a comma.
func (n notes) appendMembers(out []byte) []byte {
	if n.warning != "" {
		out = jsontext.AppendString(append(out, `,"truncated":true,"warning":`...), n.warning)
	}
	if n.cursor != "" {
		out = jsontext.AppendString(append(out, `,"cursor":`...), n.cursor)
	}
	if n.total > 0 {
		out = strconv.AppendInt(append(out, `,"totalRows":`...), int64(n.total), 10)
	}
	if n.notice != "" {
		out = jsontext.AppendString(append(out, `,"notice":`...), n.notice)
	}
	return out
}

// Member writes one JSON member with a string value, followed by a comma.
func Member(name, value string) string {
	return `"` + name + `":` + string(jsontext.AppendString(nil, value)) + ","
}
