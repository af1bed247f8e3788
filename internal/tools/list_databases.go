package tools

import (
	"fmt"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/reply"
)

var listDatabases = Tool{
	Name:        "list_databases",
	Description: "List the databases.",
	Run: func(call *Call) (reply.Reply, error) {
		snapshot, err := call.Catalog.Get(call.Call, catalog.Need{})
		if err != nil {
			return reply.Reply{}, err
		}
		rows := newListing("name", "type")
		for _, database := range snapshot.Databases {
			if database.Name != catalog.TempDatabase {
				rows.AppendRow(textCell(database.Name), textCell(database.Type))
			}
		}
		return call.List(rows, reply.Listing{Array: "databases", After: fmt.Sprintf(`,"databaseCount":%d`, rows.RowCount)})
	},
}
