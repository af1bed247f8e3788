package tools

import "github.com/duckgate/duckgate/internal/reply"

func executeQuery(o Options) Tool {
	tool := Tool{
		Name:        "execute_query",
		Description: "Run " + o.dialect().Name + " SQL. Read-only.",
		Params:      []Param{sqlParam, limitParam, formatParam},
		Writes:      o.ReadWrite || o.WritableMemory || o.Export != nil,
		Run:         func(call *Call) (reply.Reply, error) { return call.runWithWrites(o, call.Args.String("sql")) },
	}
	switch {
	case o.ReadWrite:
		tool.Description = "Run " + o.dialect().Name + " SQL, writes included. " + o.writeRule()
		tool.Params = append(tool.Params, dryRunParam)
	case o.WritableMemory:
		tool.Description = "Run DuckDB SQL on an in-memory database."
	case o.dialect().TempTables:
		tool.Description = "Run " + o.dialect().Name + " SQL. Read-only; temp tables last between calls."
	}
	return tool
}
