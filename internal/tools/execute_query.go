package tools

import (
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/result"
)

func executeQuery(options Options) Tool {
	description := "Run DuckDB SQL. Read-only; temp tables last between calls."
	if options.WritableMemory {
		description = "Run DuckDB SQL on an in-memory database."
	}
	return Tool{
		Name:        "execute_query",
		Description: description,
		Params:      []Param{{Name: "sql", Type: String, Required: true}, limitParam},
		Writes:      options.WritableMemory,
		Run: func(call *Call) (result.Reply, error) {
			request := engine.Request{SQL: call.Args.String("sql"), Access: engine.Memory}
			return call.Query(request, result.JSON{}, call.Args.Int("limit"))
		},
	}
}
