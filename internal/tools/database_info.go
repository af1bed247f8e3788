package tools

import (
	"bytes"
	"fmt"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
)

var databaseInfo = Tool{
	Name:        "database_info",
	Description: "Summarize the databases: schemas, table and view counts, version and extensions.",
	Run: func(call *Call) (reply.Reply, error) {
		snapshot, err := call.Catalog.Get(call.Call, catalog.Need{})
		if err != nil {
			return reply.Reply{}, err
		}
		response, err := call.Run(engine.Request{SQL: "SELECT " + call.Dialect().Builtin + "version()", About: true, Budget: engine.Whole})
		if err != nil {
			return reply.Reply{}, err
		}
		before := reply.Member("currentDatabase", snapshot.Database) + reply.Member("currentSchema", snapshot.Schema) +
			fmt.Sprintf(`"version":%s,"extensions":%s,`, bytes.TrimSpace(response.Last().Data), listCell(response.Extensions))
		counts := map[[2]string]int{}
		for _, table := range snapshot.Tables {
			counts[[2]string{table.Database, table.Kind()}]++
		}
		rows := newListing("name", "type", "schemas", "tableCount", "viewCount")
		for _, database := range snapshot.Databases {
			if database.Name == catalog.TempDatabase {
				continue
			}
			rows.AppendRow(textCell(database.Name), textCell(database.Type), listCell(database.Schemas),
				fmt.Append(nil, counts[[2]string{database.Name, "table"}]), fmt.Append(nil, counts[[2]string{database.Name, "view"}]))
		}
		return call.List(rows, reply.Listing{Before: before, Array: "databases"})
	},
}
