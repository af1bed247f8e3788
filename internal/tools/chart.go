package tools

import (
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/reply/chart"
)

var chartTool = Tool{
	Name:        "chart",
	Description: "Draw a query's whole result as a PNG. Select x, then numbers; or x, series name, number.",
	NoCursors:   true,
	Effect:      fixedEffect(gate.Reads),
	Params: []param.Param{
		sqlParam,
		{Name: "type", Type: param.String, Enum: param.Choices(chart.Line, chart.Bar, chart.Scatter, chart.Pie, chart.Histogram)},
		{Name: "x", Type: param.String},
		{Name: "y", Type: param.String, Description: "Columns, comma-separated."},
		{Name: "title", Type: param.String},
	},
	Run: func(call *Call) (reply.Content, error) {
		args := call.Args
		results, err := call.Query(engine.Query{SQL: args.String("sql"), Access: engine.ReadOnly, Budget: chart.Budget})
		if err != nil {
			return nil, call.explain(args.String("sql"), err)
		}
		png, summary, err := chart.Draw(results.Last(), chart.Spec{
			Type: args.String("type"), X: args.String("x"), Y: args.String("y"), Title: args.String("title"),
		})
		if err != nil {
			return nil, err
		}
		return reply.Object[*chart.Summary]{Value: summary, Rows: summary.RowsRead, PNG: png}, nil
	},
}
