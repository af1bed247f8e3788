package tools

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/text/jsontext"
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
	Params:      []param.Param{{Name: "query", Type: param.String}},
	Run: func(call *Call) (reply.Content, error) {
		query := strings.TrimSpace(call.Args.String("query"))
		snapshot, err := call.Cache.Get(call, catalog.Need{Columns: query != "", Files: true})
		switch {
		case err != nil:
			return nil, err
		case query == "":
			return overview(call, snapshot), nil
		default:
			return search(call, snapshot, query), nil
		}
	},
}

type matchList struct {
	Matches    reply.Items `json:"matches"`
	MatchCount int         `json:"matchCount"`
	Listed     string      `json:"listed,omitempty"`
}

type listedMatch struct {
	Table        string          `json:"table"`
	Rows         json.RawMessage `json:"rows"`
	Comment      string          `json:"comment,omitempty"`
	Columns      string          `json:"columns"`
	Values       reply.Members   `json:"values,omitempty"`
	SampleValues reply.Members   `json:"sampleValues,omitempty"`
}

func search(call *Call, snapshot *catalog.Snapshot, query string) reply.Content {
	matches := snapshot.Search(query)
	tellUnread(call, snapshot)
	if len(matches) == 0 {
		call.Tell("Nothing matches. Call search_catalog without query to see every table.")
	}
	var firstPage []*catalog.Table
	for i, match := range matches {
		if i < runnersUp || matches[i-runnersUp].Leads {
			firstPage = append(firstPage, match.Table)
		}
	}
	snapshot.Count(call, firstPage)
	list := matchList{MatchCount: len(matches)}
	if len(matches) > matchesKept {
		list.Listed = fmt.Sprintf("the best %d", matchesKept)
	}
	room := call.Limits().ItemChars()
	var entries []listedMatch
	for i, match := range matches[:min(len(matches), matchesKept)] {
		table := match.Table
		entry := listedMatch{Table: shortName(snapshot.Reference(table)), Rows: rowsOrState(snapshot, table), Columns: columnSummary(snapshot, match, room/2)}
		if table.File == nil {
			entry.Comment = reply.Shorten(table.Comment, min(reply.MinCellChars, room/4))
		}
		if i == 0 {
			if fuller := withValues(entry, call, snapshot, match); sizeOf(fuller) < room {
				entry = fuller
			}
		}
		entries = append(entries, entry)
	}
	listing := reply.ListWhole(list, entries)
	listing.FirstPage = max(len(firstPage), 1)
	return listing
}

// withValues adds the values of the columns that the query named, which are
// usually the ones that it will filter on.
func withValues(entry listedMatch, call *Call, snapshot *catalog.Snapshot, match catalog.Match) listedMatch {
	columns := slices.DeleteFunc(match.Columns(), func(i int) bool { return !match.Table.Columns[i].Type.IsString() })
	for _, i := range columns[:min(len(columns), valuesShown)] {
		values := snapshot.ValuesOf(call, match.Table, i)
		switch member := (reply.Member{Name: match.Table.Columns[i].Name, Value: values.List}); {
		case values.List == nil:
		case values.Sampled:
			entry.SampleValues = append(entry.SampleValues, member)
		default:
			entry.Values = append(entry.Values, member)
		}
	}
	return entry
}

func tellUnread(call *Call, snapshot *catalog.Snapshot) {
	unread, sampled := 0, 0
	for _, table := range snapshot.Relations {
		switch file := table.File; {
		case file == nil || file.Read || file.Problem != "" || file.ListedAs != "":
		case file.Sample != "":
			sampled++
		case !file.IsStack:
			unread++
		}
	}
	if unread > 0 {
		call.Tell("%d files have not been read yet, so only their names were searched.", unread)
	}
	if sampled > 0 {
		call.Tell("The columns of a table that is not read yet are from a sample.")
	}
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
			part += " -> " + join.To
			if join.Guess {
				part += " (guess)"
			}
		}
		// A comment shows why a column matched. A file's tells how a column was read, which a query must heed.
		if comment := columns[i].Comment; comment != "" && (match.Table.File != nil || slices.Contains(matched, i)) {
			part += " (" + reply.Shorten(comment, commentChars) + ")"
		}
		room -= len(jsontext.AppendString(nil, part))
		if room < 0 || len(kept) == columnsShown {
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

type overviewList struct {
	Database    string      `json:"database"`
	Schemas     reply.Items `json:"schemas"`
	SchemaCount int         `json:"schemaCount"`
	TableCount  int         `json:"tableCount"`
	ViewCount   int         `json:"viewCount"`
}

// listedSchema holds some of a schema's tables with their row counts, or only how many there are.
type listedSchema struct {
	Database   string        `json:"database,omitempty"`
	Schema     string        `json:"schema"`
	TableCount int           `json:"tableCount,omitempty"`
	Tables     reply.Members `json:"tables,omitzero"`
}

// overview is search_catalog's reply to no query.
func overview(call *Call, snapshot *catalog.Snapshot) reply.Content {
	listed := snapshot.Listed()
	snapshot.Count(call, listed)
	tellUnserved(call, snapshot.Databases...)
	tellStacks(call, snapshot, "")
	list := overviewList{Database: snapshot.Current.Database}
	var schemas []listedSchema
	for i, table := range listed {
		if i == 0 || listed[i-1].Place != table.Place {
			schemas = append(schemas, listedSchema{Schema: shortName(table.Schema)})
		}
		last := &schemas[len(schemas)-1]
		last.Tables = append(last.Tables, reply.Member{Name: shortName(table.Name), Value: rowsOrState(snapshot, table)})
		if table.Database != list.Database {
			last.Database = table.Database
		}
		if table.View {
			list.ViewCount++
		}
	}
	list.SchemaCount, list.TableCount = len(schemas), len(listed)-list.ViewCount

	var counts, entries []listedSchema
	room, total := call.Limits().ItemChars(), 0
	size := func(m reply.Member) int { return len(jsontext.AppendString(nil, m.Name)) + len(":") + len(m.Value) }
	for _, s := range schemas {
		total += sizeOf(s) + len(",")
		counts = append(counts, listedSchema{Database: s.Database, Schema: s.Schema, TableCount: len(s.Tables)})
		left := room - sizeOf(listedSchema{Database: s.Database, Schema: s.Schema, Tables: reply.Members{}})
		for _, part := range split(s.Tables, size, left, left) {
			entries = append(entries, listedSchema{Database: s.Database, Schema: s.Schema, Tables: part})
		}
	}
	if total > room && len(schemas) > 1 { // the first page should still show every schema
		entries = append(counts, entries...)
	}
	return reply.ListWhole(list, entries)
}

// rowsOrState is a table's row count, or a string that says why there is none.
func rowsOrState(snapshot *catalog.Snapshot, table *catalog.Table) json.RawMessage {
	switch rows, exact := snapshot.RowsOf(table); {
	case exact:
		return strconv.AppendInt(nil, rows, 10)
	case rows != engine.UnknownRows:
		return reply.Encode(fmt.Sprint("~", rows))
	case table.View:
		return reply.Encode("view")
	case table.File != nil && table.File.Problem != "":
		return reply.Encode(reply.Shorten(table.Comment, reply.MinCellChars))
	case table.File != nil:
		return reply.Encode("not read yet")
	default:
		return json.RawMessage("null")
	}
}
