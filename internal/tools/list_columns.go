package tools

import (
	"fmt"
	"strconv"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/reply"
)

var listColumns = Tool{
	Name:        "list_columns",
	Description: "List a table's columns, with types and comments.",
	Params:      []Param{{Name: "table", Type: String, Required: true}, {Name: "database", Type: String}, {Name: "schema", Type: String}},
	Run: func(call *Call) (reply.Reply, error) {
		snapshot, err := call.Catalog.Get(call.Call, catalog.Need{Columns: true})
		if err != nil {
			return reply.Reply{}, err
		}
		table, err := snapshot.FindTable(call.Call, call.Args.String("table"), call.Args.String("database"), call.Args.String("schema"))
		if err != nil {
			return reply.Reply{}, err
		}
		columns, err := catalog.CurrentColumns(call.Call, table)
		if err != nil {
			return reply.Reply{}, err
		}
		rows := newListing("name", "type", "nullable", "comment")
		for _, column := range columns {
			rows.AppendRow(textCell(column.Name), textCell(column.Type), strconv.AppendBool(nil, column.Nullable), optionalCell(column.Comment))
		}
		return call.List(rows, reply.Listing{
			Before: reply.Member("database", table.Database) + reply.Member("schema", table.Schema) +
				reply.Member("table", table.Name) + reply.Member("objectType", table.Kind()),
			Array: "columns",
			After: fmt.Sprintf(`,"columnCount":%d`, len(columns)),
		})
	},
}
