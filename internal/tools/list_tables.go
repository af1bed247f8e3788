package tools

import (
	"cmp"
	"fmt"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/reply"
)

var listTables = Tool{
	Name:        "list_tables",
	Description: "List a database's tables and views, with comments.",
	Params:      []Param{{Name: "database", Type: String}, {Name: "schema", Type: String}},
	Run: func(call *Call) (reply.Reply, error) {
		snapshot, err := call.Catalog.Get(call.Call, catalog.Need{Files: true})
		if err != nil {
			return reply.Reply{}, err
		}
		database, err := snapshot.FindDatabase(call.Args.String("database"))
		if err != nil {
			return reply.Reply{}, err
		}
		schema := call.Args.String("schema")
		if schema != "" {
			if schema, err = database.FindSchema(schema); err != nil {
				return reply.Reply{}, err
			}
		}
		rows, counts := newListing("schema", "name", "type", "comment"), map[string]int{}
		for _, table := range snapshot.Tables {
			if table.Database == database.Name && (schema == "" || table.Schema == schema) {
				rows.AppendRow(textCell(table.Schema), textCell(table.Name), textCell(table.Kind()), optionalCell(table.Comment))
				counts[table.Kind()]++
			}
		}
		return call.List(rows, reply.Listing{
			Before: reply.Member("database", database.Name) + reply.Member("schema", cmp.Or(schema, "all")),
			Array:  "tables",
			After:  fmt.Sprintf(`,"tableCount":%d,"viewCount":%d`, counts["table"], counts["view"]),
		})
	},
}
