package tools

import (
	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/result"
)

var describe = Tool{
	Name:        "describe",
	Description: "Get the columns and types of a table, or of a query without running it.",
	Params:      []Param{{Name: "table", Type: String}, {Name: "query", Type: String}},
	Run: func(call *Call) (result.Reply, error) {
		query := call.Args.String("query")
		if query == "" {
			return listColumns.Run(call)
		}
		columns, err := catalog.QueryColumns(call.Call, query)
		if err != nil {
			return result.Reply{}, err
		}
		rows := newListing("name", "type")
		for _, column := range columns {
			rows.AppendRow(textCell(column.Name), textCell(column.Type))
		}
		return call.List(rows, result.Listing{Array: "columns"})
	},
}
