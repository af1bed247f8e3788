package tools

import (
	"slices"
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
)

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
		d := description{snapshot: snapshot, table: table, textChars: min(1000, room/6)}
		columns, err := catalog.CurrentColumns(call, table)
		if err != nil {
			if len(tables) == 1 {
				return nil, err
			}
			entries = append(entries, describedTable{Table: snapshot.Reference(table), Error: d.short(err.Error()), Columns: []describedColumn{}})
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
	}{}, entries), nil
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
		if err != nil {
			return nil, nil, err
		}
		if !seen[table] {
			tables, seen[table] = append(tables, table), true
		}
	}
	return snapshot, tables, nil
}
