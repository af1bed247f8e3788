package tools

import (
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
)

func executeQuery(o Options) Tool {
	tool := Tool{
		Name:        "execute_query",
		Description: "Run " + o.Dialect.Name + " SQL. Read-only.",
		Params:      []param.Param{sqlParam, limitParam, formatParam},
		Writes:      o.ReadWrite || o.WritableMemory || o.Export != nil,
		Run:         func(call *Call) (reply.Content, error) { return call.runWithWrites(o, call.Args.String("sql")) },
	}
	switch {
	case o.ReadWrite:
		tool.Description = "Run " + o.Dialect.Name + " SQL, writes included. " + o.writeRule()
		tool.Params = append(tool.Params, dryRunParam)
	case o.WritableMemory:
		tool.Description = "Run DuckDB SQL on an in-memory database."
	case o.Dialect.Local:
		tool.Description = "Run " + o.Dialect.Name + " SQL. Read-only; temp tables last between calls."
	}
	return tool
}
