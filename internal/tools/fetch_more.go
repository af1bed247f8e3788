package tools

import "github.com/duckgate/duckgate/internal/reply"

var fetchMore = Tool{
	Name:        "fetch_more",
	Description: "Get the next rows of a truncated reply, from the same execution.",
	Params:      []Param{{Name: "cursor", Type: String, Required: true}, {Name: "limit", Type: Integer, Minimum: limitParam.Minimum}},
	Light:       true,
	Run: func(call *Call) (reply.Reply, error) {
		return call.More(call.Args.String("cursor"), call.Args.Int("limit"))
	},
}
