package tools

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const (
	// runnersUp is how many matches the first page shows besides the best for each word.
	runnersUp   = 3
	matchesKept = 50
	// columnsShown is the most columns listed with a match.
	columnsShown = 30
	// valuesShown is the most columns of the best match whose values are listed.
	valuesShown = 3
	// commentChars is the most of a column's comment that is shown with a match.
	commentChars = 80
)

var searchCatalog = Tool{
	Name:        "search_catalog",
	Description: "Start here. Find tables by keywords (several at once) in names, columns and comments; shows their columns and joins, and values of columns you name. Without query, lists all tables with row counts.",
	Params:      []Param{{Name: "query", Type: String}},
	Run: func(call *Call) (reply.Reply, error) {
		query := strings.TrimSpace(call.Args.String("query"))
		snapshot, err := call.Catalog.Get(call.Call, catalog.Need{Columns: query != "", Files: true})
		switch {
		case err != nil:
			return reply.Reply{}, err
		case query == "":
			return overview(call, snapshot)
		default:
			return search(call, snapshot, query)
		}
	},
}

func overview(call *Call, snapshot *catalog.Snapshot) (reply.Reply, error) {
	snapshot.Count(call.Call, snapshot.Tables)
	type schema struct {
		head    string
		members []string
	}
	var schemas []schema
	views, size := 0, 0
	for _, table := range snapshot.Tables {
		head := reply.Member("schema", table.Schema)
		if table.Database != snapshot.Database {
			head = reply.Member("database", table.Database) + head
		}
		if len(schemas) == 0 || schemas[len(schemas)-1].head != head {
			schemas, size = append(schemas, schema{head: head}), size+len(head)+len(`{"tables":{}},`)
		}
		last, member := &schemas[len(schemas)-1], string(textCell(table.Name))+":"+rowsOrState(snapshot, table)
		last.members, size = append(last.members, member), size+len(member)+1
		if table.View {
			views++
		}
	}
	entries := newEntries(call)
	if size > entries.room && len(schemas) > 1 { // the first page should still show every schema
		for _, s := range schemas {
			entries.table.AppendRow(fmt.Appendf(nil, `{%s"tableCount":%d}`, s.head, len(s.members)))
		}
	}
	for _, s := range schemas {
		entries.add(s.head, s.head, `"tables":{`, s.members, "}")
	}
	return call.List(entries.table, reply.Listing{
		Before: reply.Member("database", snapshot.Database), Array: "schemas", Whole: true,
		After: fmt.Sprintf(`,"schemaCount":%d,"tableCount":%d,"viewCount":%d`, len(schemas), len(snapshot.Tables)-views, views),
	})
}

// rowsOrState is a table's row count as JSON, or why there is none.
func rowsOrState(snapshot *catalog.Snapshot, table *catalog.Table) string {
	switch rows, exact := snapshot.RowsOf(table); {
	case exact:
		return strconv.FormatInt(rows, 10)
	case rows != catalog.UnknownRows:
		return fmt.Sprintf(`"~%d"`, rows)
	case table.View:
		return `"view"`
	case table.File != nil && table.File.Problem != "":
		return string(textCell(reply.Shorten(table.Comment, reply.MinCellChars)))
	case table.File != nil:
		return `"not read yet"`
	default:
		return "null"
	}
}

func search(call *Call, snapshot *catalog.Snapshot, query string) (reply.Reply, error) {
	matches := snapshot.Search(query)
	if unread := countUnread(snapshot); unread > 0 {
		call.Note(fmt.Sprintf("%d files have not been read yet, so only their names were searched.", unread))
	}
	if len(matches) == 0 {
		call.Note("Nothing matches. Call search_catalog without query to see every table.")
	}
	var firstPage []*catalog.Table
	for i, match := range matches {
		if i < runnersUp || matches[i-runnersUp].Leads {
			firstPage = append(firstPage, match.Table)
		}
	}
	snapshot.Count(call.Call, firstPage)
	after := fmt.Sprintf(`,"matchCount":%d`, len(matches))
	if len(matches) > matchesKept {
		after += fmt.Sprintf(`,"listed":"the best %d"`, matchesKept)
	}
	rows := &engine.Table{Columns: make([]engine.Column, 1)}
	room := entryChars(call)
	for i, match := range matches[:min(len(matches), matchesKept)] {
		table := match.Table
		entry := "{" + reply.Member("table", snapshot.Reference(table)) + `"rows":` + rowsOrState(snapshot, table) + ","
		if table.Comment != "" && table.File == nil {
			entry += reply.Member("comment", reply.Shorten(table.Comment, min(reply.MinCellChars, room/4)))
		}
		entry += reply.Member("columns", columnSummary(snapshot, match, room/2))
		if i == 0 {
			if values := matchedValues(call, snapshot, match); len(entry)+len(values) < room {
				entry += values
			}
		}
		rows.AppendRow([]byte(strings.TrimSuffix(entry, ",") + "}"))
	}
	return call.ListFirst(max(len(firstPage), 1), rows, reply.Listing{Array: "matches", Whole: true, After: after})
}

// matchedValues returns a member with the values of the columns that the query
// named, which are usually the ones that it will filter on.
func matchedValues(call *Call, snapshot *catalog.Snapshot, match catalog.Match) string {
	var members []string
	sampled := false
	columns := slices.DeleteFunc(match.Columns(), func(i int) bool { return !match.Table.Columns[i].IsText() })
	for _, i := range columns[:min(len(columns), valuesShown)] {
		if values := snapshot.ValuesOf(call.Call, match.Table, i); values.List != nil {
			members, sampled = append(members, string(textCell(match.Table.Columns[i].Name))+":"+string(values.List)), values.Sampled
		}
	}
	if members == nil {
		return ""
	}
	return raw(valuesName(sampled), []byte("{"+strings.Join(members, ",")+"}"))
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
func columnSummary(snapshot *catalog.Snapshot, match catalog.Match, room int) string {
	columns, matched := match.Table.Columns, match.Columns()
	// The matching columns come first in being kept, and all go in their own order.
	wanted := slices.Clone(matched)
	for i := range min(len(columns), columnsShown) {
		wanted = append(wanted, i)
	}
	room -= len("and 100000 more")
	kept := map[int]string{}
	for _, i := range wanted {
		if kept[i] != "" {
			continue
		}
		part := sqltext.NameIfNeeded(columns[i].Name)
		if join, ok := snapshot.JoinOf(match.Table, columns[i]); ok {
			if part += " -> " + join.To; join.Guess {
				part += " (guess)"
			}
		}
		// A comment shows why a column matched. A file's tells how a column was read, which a query must heed.
		if comment := columns[i].Comment; comment != "" && (match.Table.File != nil || slices.Contains(matched, i)) {
			part += " (" + reply.Shorten(comment, commentChars) + ")"
		}
		if room -= len(textCell(part)); room < 0 || len(kept) == columnsShown {
			break
		}
		kept[i] = part
	}
	var parts []string
	for _, i := range slices.Sorted(maps.Keys(kept)) {
		parts = append(parts, kept[i])
	}
	if more := len(columns) - len(kept); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}
