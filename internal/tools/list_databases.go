package tools

import (
	"fmt"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/result"
)

var listDatabases = Tool{
	Name:        "list_databases",
	Description: "List the databases.",
	Run: func(call *Call) (result.Reply, error) {
		snapshot, err := call.Catalog.Get(call.Call, catalog.Need{})
		if err != nil {
			return result.Reply{}, err
		}
		rows := newListing("name", "type")
		for _, database := range snapshot.Databases {
			if database.Name != catalog.TempDatabase {
				rows.AppendRow(textCell(database.Name), textCell(database.Type))
			}
		}
		return call.List(rows, result.Listing{Array: "databases", After: fmt.Sprintf(`,"databaseCount":%d`, rows.RowCount)})
	},
}
