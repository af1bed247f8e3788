package tools

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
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
	Params:      []Param{{Name: "tables", Type: Array, Items: String}, {Name: "table", Type: String}, {Name: "query", Type: String}},
	Run: func(call *Call) (reply.Reply, error) {
		names, query := call.Args.Strings("tables"), call.Args.String("query")
		if name := call.Args.String("table"); name != "" {
			names = append(names, name)
		}
		switch {
		case (len(names) == 0) == (query == ""):
			return reply.Reply{}, engine.Errorf(engine.ValueError, `Give either "tables" (or "table") or "query".`)
		case query != "":
			return describeQuery(call, query)
		default:
			return describeTables(call, names)
		}
	},
}

func describeQuery(call *Call, query string) (reply.Reply, error) {
	columns, err := catalog.QueryColumns(call.Call, query)
	if err != nil {
		return reply.Reply{}, call.Catalog.Explain(call.Call, query, err)
	}
	rows := newListing("name", "type")
	for _, column := range columns {
		rows.AppendRow(textCell(column.Name), textCell(column.Type))
	}
	return call.List(rows, reply.Listing{Array: "columns", After: fmt.Sprintf(`,"columnCount":%d`, len(columns))})
}

func describeTables(call *Call, names []string) (reply.Reply, error) {
	snapshot, tables, err := findTables(call, names)
	if err != nil {
		return reply.Reply{}, err
	}
	// Asking for an unread file's columns reads it, and only then is there more to say.
	if unread := slices.DeleteFunc(slices.Clone(tables), func(t *catalog.Table) bool { return t.File == nil || t.File.Read }); len(unread) > 0 {
		for _, table := range unread {
			if _, err := catalog.CurrentColumns(call.Call, table); err != nil && len(tables) == 1 {
				return reply.Reply{}, err
			}
		}
		if snapshot, tables, err = findTables(call, names); err != nil {
			return reply.Reply{}, err
		}
	}
	entries := newEntries(call)
	until := time.Now().Add(profileTime)
	for _, table := range tables {
		d := description{snapshot: snapshot, table: table, textChars: min(1000, entries.room/6)}
		name := reply.Member("table", snapshot.Reference(table))
		columns, err := catalog.CurrentColumns(call.Call, table)
		if err != nil {
			if len(tables) == 1 {
				return reply.Reply{}, err
			}
			entries.add(name+d.text("error", engine.AsError(err).Message), "", `"columns":[`, nil, "]")
			continue
		}
		d.profile = catalog.Profile{Rows: catalog.UnknownRows, Note: "No statistics: describe fewer tables at once."}
		if time.Now().Before(until) {
			d.profile = catalog.ProfileOf(call.Call, table, columns, stepTime)
		}
		items := make([]string, len(columns))
		for i, column := range columns {
			items[i] = d.column(i, column)
		}
		entries.add(name+d.head(len(columns)), name+`"continued":true,`, `"columns":[`, items, "]")
	}
	return call.List(entries.table, reply.Listing{Array: "tables", Whole: true})
}

func findTables(call *Call, names []string) (*catalog.Snapshot, []*catalog.Table, error) {
	snapshot, err := call.Catalog.Get(call.Call, catalog.Need{Columns: true})
	if err != nil {
		return nil, nil, err
	}
	var tables []*catalog.Table
	seen := map[*catalog.Table]bool{}
	for _, name := range names {
		table, err := snapshot.FindTable(call.Call, name, "", "")
		if err != nil {
			return nil, nil, err
		}
		if !seen[table] {
			tables, seen[table] = append(tables, table), true
		}
	}
	return snapshot, tables, nil
}

// description writes the JSON members for one table, each followed by a comma.
type description struct {
	snapshot *catalog.Snapshot
	table    *catalog.Table
	profile  catalog.Profile
	// textChars is the most of a comment or a note that is shown.
	textChars int
}

func (d *description) text(name, value string) string {
	if value == "" {
		return ""
	}
	return reply.Member(name, reply.Shorten(value, d.textChars))
}

func raw(name string, value []byte) string {
	if value == nil {
		return ""
	}
	return `"` + name + `":` + string(value) + ","
}

func (d *description) head(columns int) string {
	var members string
	if d.table.View {
		members += `"view":true,`
	}
	if d.profile.Rows != catalog.UnknownRows {
		members += fmt.Sprintf(`"rows":%d,`, d.profile.Rows)
	}
	if columns > columnsShown {
		members += fmt.Sprintf(`"columnCount":%d,`, columns)
	}
	if d.table.PrimaryKey != nil {
		members += raw("primaryKey", listCell(d.table.PrimaryKey))
	}
	if file := d.table.File; file != nil {
		members += d.text("file", file.Path) + d.text("read", strings.Join(file.Notes, " ")) + d.text("warning", strings.Join(file.Warnings, " "))
	} else {
		members += d.text("comment", d.table.Comment)
	}
	return members + d.text("note", d.profile.Note)
}

func (d *description) column(index int, column catalog.Column) string {
	members := reply.Member("name", column.Name) + d.text("type", column.Type)
	if join, ok := d.snapshot.JoinOf(d.table, column); ok && join.Guess {
		members += reply.Member("joinGuess", join.To)
	} else if ok {
		members += reply.Member("references", join.To)
	}
	members += d.text("comment", column.Comment)
	if index < len(d.profile.Columns) {
		members += d.statistics(d.profile.Columns[index])
	}
	return "{" + strings.TrimSuffix(members, ",") + "}"
}

// statistics gives what rests on a sample a name of its own, so that it is never taken for exact.
func (d *description) statistics(stats catalog.ColumnProfile) (members string) {
	nulls, low, high := "nulls", "min", "max"
	if d.profile.SampledRanges {
		nulls, low, high = "sampleNulls", "sampleMin", "sampleMax"
	}
	if stats.NullShare > 0 {
		members += reply.Member(nulls, percent(stats.NullShare))
	}
	members += raw(low, stats.Min) + raw(high, stats.Max) + raw("example", stats.Example)
	if len(stats.Values) <= 3*d.textChars {
		members += raw(valuesName(d.profile.SampledValues), stats.Values)
	}
	return members
}

func valuesName(sampled bool) string {
	if sampled {
		return "sampleValues"
	}
	return "values"
}

// percent never rounds some to none, or most to all.
func percent(share float64) string {
	switch {
	case share < 0.01:
		return "<1%"
	case share > 0.99 && share < 1:
		return ">99%"
	default:
		return strconv.FormatFloat(100*share, 'f', 0, 64) + "%"
	}
}
