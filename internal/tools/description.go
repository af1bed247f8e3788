package tools

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
)

// describedTable is an entry of describe's reply. A wide table goes on in further ones.
type describedTable struct {
	Table       string            `json:"table"`
	Continued   bool              `json:"continued,omitempty"`
	Error       string            `json:"error,omitempty"`
	View        bool              `json:"view,omitempty"`
	Rows        *int64            `json:"rows,omitempty"`
	ColumnCount int               `json:"columnCount,omitempty"`
	PrimaryKey  []string          `json:"primaryKey,omitempty"`
	File        string            `json:"file,omitempty"`
	Read        string            `json:"read,omitempty"`
	Warning     string            `json:"warning,omitempty"`
	Comment     string            `json:"comment,omitempty"`
	Note        string            `json:"note,omitempty"`
	Columns     []describedColumn `json:"columns"`
}

// describedColumn gives what rests on a sample a name of its own, so that it is never taken for exact.
type describedColumn struct {
	Name         string          `json:"name"`
	Type         string          `json:"type,omitempty"`
	JoinGuess    string          `json:"joinGuess,omitempty"`
	References   string          `json:"references,omitempty"`
	Comment      string          `json:"comment,omitempty"`
	Nulls        string          `json:"nulls,omitempty"`
	Min          json.RawMessage `json:"min,omitempty"`
	Max          json.RawMessage `json:"max,omitempty"`
	SampleNulls  string          `json:"sampleNulls,omitempty"`
	SampleMin    json.RawMessage `json:"sampleMin,omitempty"`
	SampleMax    json.RawMessage `json:"sampleMax,omitempty"`
	Example      json.RawMessage `json:"example,omitempty"`
	Values       json.RawMessage `json:"values,omitempty"`
	SampleValues json.RawMessage `json:"sampleValues,omitempty"`
}

// description is what is known of one table.
type description struct {
	snapshot *catalog.Snapshot
	table    *catalog.Table
	profile  catalog.Profile
	// textChars is the most of a comment or a note that is shown.
	textChars int
}

func (d *description) short(texts ...string) string {
	return reply.Shorten(strings.Join(texts, " "), d.textChars)
}

// entries describes the table in as many entries as it takes for each to fit in room.
func (d *description) entries(columns []engine.Column, room int) (entries []describedTable) {
	head := describedTable{Table: d.snapshot.Reference(d.table), View: d.table.View, PrimaryKey: d.table.PrimaryKey, Note: d.short(d.profile.Note)}
	if d.profile.Rows != engine.UnknownRows {
		head.Rows = &d.profile.Rows
	}
	if len(columns) > columnsShown {
		head.ColumnCount = len(columns)
	}
	if file := d.table.File; file != nil {
		head.File, head.Read, head.Warning = d.short(file.Path), d.short(file.Notes...), d.short(file.Warnings...)
	} else {
		head.Comment = d.short(d.table.Comment)
	}
	described := make([]describedColumn, len(columns))
	for i, column := range columns {
		described[i] = d.column(i, column)
	}
	next := describedTable{Table: head.Table, Continued: true}
	for _, part := range split(described, sizeOf, room-sizeOf(head), room-sizeOf(next)) {
		head.Columns = part
		entries, head = append(entries, head), next
	}
	return entries
}

func (d *description) column(index int, column engine.Column) describedColumn {
	c := describedColumn{Name: column.Name, Type: d.short(string(column.Type)), Comment: d.short(column.Comment)}
	if join, _ := d.snapshot.JoinOf(d.table, column); join.Guess {
		c.JoinGuess = join.To
	} else {
		c.References = join.To
	}
	if index >= len(d.profile.Columns) {
		return c
	}
	stats := d.profile.Columns[index]
	c.Example = stats.Example
	if d.profile.SampledRanges {
		c.SampleNulls, c.SampleMin, c.SampleMax = percent(stats.NullShare), stats.Min, stats.Max
	} else {
		c.Nulls, c.Min, c.Max = percent(stats.NullShare), stats.Min, stats.Max
	}
	switch {
	case len(stats.Values) > 3*d.textChars:
	case d.profile.SampledValues:
		c.SampleValues = stats.Values
	default:
		c.Values = stats.Values
	}
	return c
}

// percent never rounds some to none, or most to all.
func percent(share float64) string {
	switch {
	case share == 0:
		return ""
	case share < 0.01:
		return "<1%"
	case share > 0.99 && share < 1:
		return ">99%"
	default:
		return strconv.FormatFloat(100*share, 'f', 0, 64) + "%"
	}
}

func sizeOf[T any](value T) int { return len(reply.Encode(value)) }

// split cuts a long list into parts that each fit in an item of a listing. The
// first part, which has less room, may be empty. Any other holds at least one element.
func split[T any](list []T, size func(T) int, room, laterRoom int) (parts [][]T) {
	start := 0
	for i, element := range list {
		needed := size(element) + len(",")
		if needed > room {
			parts, start, room = append(parts, list[start:i]), i, laterRoom
		}
		room -= needed
	}
	return append(parts, list[start:])
}
