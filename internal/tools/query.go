package tools

import (
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
)

// query never writes, so that a client can approve it once, unless it is the
// only way to write to a read-write server.
func query(o Options, writes bool) Tool {
	params := append(sqlParams("query"), limitParam, formatParam)
	description := "Run read-only " + o.Dialect.Name + " SQL."
	if writes {
		description = "Run " + o.Dialect.Name + " SQL, writes included."
	}
	return Tool{
		Name: "query", Description: description, Params: params, Writes: writes,
		Run: func(call *Call) (reply.Content, error) {
			sql, err := call.givenSQL(params, "query")
			if err != nil {
				return nil, err
			}
			if writes {
				return call.runWithWrites(o, sql)
			}
			return call.runSQL(o, engine.Query{SQL: sql, Access: engine.Scratch})
		},
	}
}
