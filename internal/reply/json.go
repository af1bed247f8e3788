package reply

import (
	"encoding/json"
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
