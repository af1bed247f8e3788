package tools

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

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
	snapshot.Count(call, snapshot.Relations)
	list := overviewList{Database: snapshot.Current.Database}
	var schemas []listedSchema
	for i, table := range snapshot.Relations {
		if i == 0 || snapshot.Relations[i-1].Place != table.Place {
			schemas = append(schemas, listedSchema{Schema: table.Schema})
		}
		last := &schemas[len(schemas)-1]
		last.Tables = append(last.Tables, reply.Member{Name: table.Name, Value: rowsOrState(snapshot, table)})
		if table.Database != list.Database {
			last.Database = table.Database
		}
		if table.View {
			list.ViewCount++
		}
	}
	list.SchemaCount, list.TableCount = len(schemas), len(snapshot.Relations)-list.ViewCount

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
