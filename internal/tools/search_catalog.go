package tools

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/result"
	"github.com/duckgate/duckgate/internal/sqltext"
)

const (
	matchesShown = 10
	matchesKept  = 200
	// columnsShown is the most columns listed with a match.
	columnsShown = 30
)

var searchCatalog = Tool{
	Name:        "search_catalog",
	Description: "Start here. Find tables by keywords in names, columns and comments; shows their columns and joins. Without query, lists all tables with row counts.",
	Params:      []Param{{Name: "query", Type: String}},
	Run: func(call *Call) (result.Reply, error) {
		query := strings.TrimSpace(call.Args.String("query"))
		snapshot, err := call.Catalog.Get(call.Call, catalog.Need{Columns: query != "", Files: true})
		switch {
		case err != nil:
			return result.Reply{}, err
		case query == "":
			return overview(call, snapshot)
		default:
			return search(call, snapshot, query)
		}
	},
}

func overview(call *Call, snapshot *catalog.Snapshot) (result.Reply, error) {
	entries := newEntries(call)
	views, schemas := 0, 0
	for start, end := 0, 0; start < len(snapshot.Tables); start = end {
		first := snapshot.Tables[start]
		var members []string
		for ; end < len(snapshot.Tables) && snapshot.Tables[end].Schema == first.Schema && snapshot.Tables[end].Database == first.Database; end++ {
			table := snapshot.Tables[end]
			members = append(members, string(textCell(table.Name))+":"+rowsOrState(table))
			if table.View {
				views++
			}
		}
		schemas++
		head := result.Member("schema", first.Schema)
		if first.Database != snapshot.Database {
			head = result.Member("database", first.Database) + head
		}
		entries.add(head, head, `"tables":{`, members, "}")
	}
	return call.List(entries.table, result.Listing{
		Before: result.Member("database", snapshot.Database), Array: "schemas", Whole: true,
		After: fmt.Sprintf(`,"schemaCount":%d,"tableCount":%d,"viewCount":%d,"rowCounts":"estimated"`, schemas, len(snapshot.Tables)-views, views),
	})
}

// rowsOrState is a table's row count as JSON, or why there is none.
func rowsOrState(table *catalog.Table) string {
	switch {
	case table.Rows != catalog.UnknownRows:
		return strconv.FormatInt(table.Rows, 10)
	case table.View:
		return `"view"`
	case table.File != nil && table.File.Problem != "":
		return string(textCell(result.Shorten(table.Comment, result.MinCellChars)))
	case table.File != nil:
		return `"not read yet"`
	default:
		return "null"
	}
}

func search(call *Call, snapshot *catalog.Snapshot, query string) (result.Reply, error) {
	matches := snapshot.Search(query)
	if unread := countUnread(snapshot); unread > 0 {
		call.Note(fmt.Sprintf("%d files have not been read yet, so only their names were searched.", unread))
	}
	if len(matches) == 0 {
		call.Note("Nothing matches. Call search_catalog without query to see every table.")
	}
	rows := &engine.Table{Columns: make([]engine.Column, 1)}
	room := entryChars(call)
	for _, match := range matches[:min(len(matches), matchesKept)] {
		table := match.Table
		entry := "{" + result.Member("table", snapshot.Reference(table)) + `"rows":` + rowsOrState(table) + ","
		if table.Comment != "" && table.File == nil {
			entry += result.Member("comment", result.Shorten(table.Comment, min(result.MinCellChars, room/4)))
		}
		entry += `"columns":` + string(textCell(result.Shorten(columnSummary(snapshot, match), room/2))) + "}"
		rows.AppendRow([]byte(entry))
	}
	return call.ListFirst(matchesShown, rows, result.Listing{Array: "matches", Whole: true, After: fmt.Sprintf(`,"matchCount":%d`, len(matches))})
}

func countUnread(snapshot *catalog.Snapshot) (unread int) {
	for _, table := range snapshot.Tables {
		if table.File != nil && !table.File.Read && table.File.Problem == "" {
			unread++
		}
	}
	return unread
}

// columnSummary lists a table's columns with what they refer to, so that a
// query can often be written without a call to describe.
func columnSummary(snapshot *catalog.Snapshot, match catalog.Match) string {
	columns := match.Table.Columns
	shown := slices.Clone(match.Columns)
	for i := range min(len(columns), columnsShown) {
		shown = append(shown, i)
	}
	// The matching columns come first in being kept, and all go in their own order.
	var kept []int
	for _, i := range shown {
		if len(kept) < columnsShown && !slices.Contains(kept, i) {
			kept = append(kept, i)
		}
	}
	slices.Sort(kept)
	var parts []string
	for _, i := range kept {
		part := sqltext.NameIfNeeded(columns[i].Name)
		if join, ok := snapshot.JoinOf(match.Table, columns[i]); ok {
			if part += " -> " + join.To; join.Guess {
				part += " (guess)"
			}
		}
		parts = append(parts, part)
	}
	if more := len(columns) - len(kept); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}
