package tools

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
)

const (
	// profileTime is how long one call spends on statistics before it leaves them out.
	profileTime = 5 * time.Second
	// stepTime is how long each query for them may take.
	stepTime = 2 * time.Second
	// nameChars is the most of a name that is shown.
	nameChars = 1000
)

func shortName(name string) string { return reply.Shorten(name, nameChars) }

var describe = Tool{
	Name:        "describe",
	Description: "Get tables' columns, types, keys, joins, row counts, ranges and common values; or a query's columns.",
	Params:      []param.Param{{Name: "tables", Type: param.Array, Items: param.String}, {Name: "table", Type: param.String}, {Name: "query", Type: param.String}},
	Run: func(call *Call) (reply.Content, error) {
		names, query := call.Args.Strings("tables"), call.Args.String("query")
		if name := call.Args.String("table"); name != "" {
			names = append(names, name)
		}
		switch {
		case (len(names) == 0) == (query == ""):
			return nil, engine.Errorf(engine.ValueError, `Give either "tables" (or "table") or "query".`)
		case query != "":
			return describeQuery(call, query)
		default:
			return describeTables(call, names)
		}
	},
}

func describeQuery(call *Call, query string) (reply.Content, error) {
	columns, err := call.Describe(query)
	if err != nil {
		return nil, call.explain(query, err)
	}
	type entry struct {
		Name string      `json:"name"`
		Type engine.Type `json:"type"`
	}
	entries := make([]entry, len(columns))
	for i, column := range columns {
		entries[i] = entry{column.Name, column.Type}
	}
	return reply.List(struct {
		Columns reply.Items `json:"columns"`
		Count   int         `json:"columnCount"`
	}{Count: len(columns)}, entries), nil
}

func describeTables(call *Call, names []string) (reply.Content, error) {
	snapshot, tables, err := findTables(call, names)
	if err != nil {
		return nil, err
	}
	// Asking for an unread file's columns reads it, and only then is there more to say.
	if unread := slices.DeleteFunc(slices.Clone(tables), func(t *catalog.Table) bool { return t.File == nil || t.File.Read }); len(unread) > 0 {
		for _, table := range unread {
			if _, err := catalog.CurrentColumns(call, table); err != nil && len(tables) == 1 {
				return nil, err
			}
		}
		snapshot, tables, err = findTables(call, names)
		if err != nil {
			return nil, err
		}
	}
	var entries []describedTable
	room, until := call.Limits().ItemChars(), time.Now().Add(profileTime)
	for _, table := range tables {
		if err := call.Err(); err != nil {
			return nil, err
		}
		d := description{call: call, snapshot: snapshot, table: table, textChars: min(1000, room/6)}
		columns, err := catalog.CurrentColumns(call, table)
		if err != nil {
			if len(tables) == 1 {
				return nil, err
			}
			entries = append(entries, describedTable{Table: shortName(snapshot.Reference(table)), Error: d.short(err.Error()), Columns: []describedColumn{}})
			continue
		}
		d.profile = catalog.Profile{Rows: engine.UnknownRows, Note: "No statistics: describe fewer tables at once."}
		if time.Now().Before(until) {
			d.profile = catalog.ProfileOf(call, table, columns, stepTime)
		}
		entries = append(entries, d.entries(columns, room)...)
	}
	return reply.ListWhole(struct {
		Tables reply.Items `json:"tables"`
	}{}, entries), call.Err()
}

func findTables(call *Call, names []string) (*catalog.Snapshot, []*catalog.Table, error) {
	snapshot, err := call.Cache.Get(call, catalog.Need{Columns: true})
	if err != nil {
		return nil, nil, err
	}
	var tables []*catalog.Table
	seen := map[*catalog.Table]bool{}
	for _, name := range names {
		table, err := snapshot.FindTable(call, name, "", "")
		if err := cmp.Or(err, call.Err()); err != nil {
			return nil, nil, err
		}
		if !seen[table] {
			tables, seen[table] = append(tables, table), true
		}
	}
	return snapshot, tables, nil
}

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
	FirstRows   []json.RawMessage `json:"firstRows,omitempty"`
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
	call     *Call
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
// It gives none once the call has ended.
func (d *description) entries(columns []engine.Column, room int) (entries []describedTable) {
	head := describedTable{Table: shortName(d.snapshot.Reference(d.table)), View: d.table.View, Note: d.short(d.profile.Note)}
	for _, name := range d.table.PrimaryKey {
		head.PrimaryKey = append(head.PrimaryKey, shortName(name))
	}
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
	if sizeOf(d.profile.FirstRows) < room/4 {
		head.FirstRows = d.profile.FirstRows
	}
	described := make([]describedColumn, len(columns))
	for i, column := range columns {
		if d.call.Err() != nil {
			return nil
		}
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
	c := describedColumn{Name: shortName(column.Name), Type: d.short(string(column.Type)), Comment: d.short(column.Comment)}
	if join, _ := d.snapshot.JoinOf(d.table, column); join.Guess {
		c.JoinGuess = shortName(join.To)
	} else {
		c.References = shortName(join.To)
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
