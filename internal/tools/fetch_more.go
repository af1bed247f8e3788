package tools

import (
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
)

var fetchMore = Tool{
	Name:        "fetch_more",
	Description: "Get the next rows of a truncated reply, from the same execution.",
	Params:      []param.Param{{Name: "cursor", Type: param.String, Required: true}, {Name: "limit", Type: param.Integer, Minimum: limitParam.Minimum}},
	Light:       true,
	Run: func(call *Call) (reply.Content, error) {
		return reply.More{Cursor: call.Args.String("cursor"), Limit: call.Args.Int("limit")}, nil
	},
}
