package tools

import "github.com/duckgate/duckgate/internal/reply"

func execute(o Options) Tool {
	params := append(sqlParams("statement"), dryRunParam)
	return Tool{
		Name:        "execute",
		Description: "Run " + o.dialect().Name + " SQL that changes data or tables. " + o.writeRule(),
		Params:      params,
		Writes:      true,
		Run: func(call *Call) (reply.Reply, error) {
			sql, err := call.givenSQL(params, "statement")
			if err != nil {
				return reply.Reply{}, err
			}
			return call.runWithWrites(o, sql)
		},
	}
}
