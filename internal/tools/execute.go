package tools

import "github.com/duckgate/duckgate/internal/result"

func execute(o Options) Tool {
	return Tool{
		Name:        "execute",
		Description: "Run DuckDB SQL that changes data or tables. A call's statements commit together or not at all.",
		Params:      []Param{sqlParam, dryRunParam},
		Writes:      true,
		Run:         func(call *Call) (result.Reply, error) { return call.runWithWrites(o, call.Args.String("sql")) },
	}
}
