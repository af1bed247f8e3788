package tools

import (
	"cmp"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/result"
)

// query never writes, so that a client can approve it once, unless it is the
// only way to write to a read-write server.
func query(o Options, writes bool) Tool {
	params := []Param{{Name: "sql", Type: String}, {Name: "query", Type: String, Description: "The same as sql."}, limitParam, formatParam}
	description := "Run read-only DuckDB SQL."
	if writes {
		description = "Run DuckDB SQL, writes included."
	}
	return Tool{
		Name: "query", Description: description, Params: params, Writes: writes,
		Run: func(call *Call) (result.Reply, error) {
			sql, other := call.Args.String("sql"), call.Args.String("query")
			if (sql == "") == (other == "") && (sql == "" || sql != other) {
				return result.Reply{}, badArguments(params, `Give the SQL once, as "sql" or as "query".`)
			}
			if writes {
				return call.runWithWrites(o, cmp.Or(sql, other))
			}
			return call.runSQL(o, engine.Request{SQL: cmp.Or(sql, other), Access: engine.Scratch})
		},
	}
}
