package tools

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/reply/chart"
)

var chartTool = Tool{
	Name:        "chart",
	Description: "Draw a query's whole result as a PNG. Select x, then numbers; or x, series name, number.",
	NoCursors:   true,
	Params: []Param{
		sqlParam,
		{Name: "type", Type: String, Enum: choices(chart.Line, chart.Bar, chart.Scatter, chart.Pie, chart.Histogram)},
		{Name: "x", Type: String},
		{Name: "y", Type: String, Description: "Columns, comma-separated."},
		{Name: "title", Type: String},
	},
	Run: func(call *Call) (reply.Reply, error) {
		args := call.Args
		response, err := call.Run(engine.Request{SQL: args.String("sql"), Access: engine.ReadOnly, Budget: chart.Budget})
		if err != nil {
			return reply.Reply{}, call.Catalog.Explain(call.Call, args.String("sql"), err)
		}
		png, summary, err := chart.Draw(response.Last(), chart.Spec{
			Type: args.String("type"), X: args.String("x"), Y: args.String("y"), Title: args.String("title"),
		})
		if err != nil {
			return reply.Reply{}, err
		}
		var object strings.Builder
		encoder := json.NewEncoder(&object)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(summary); err != nil {
			return reply.Reply{}, err
		}
		rendered := call.Object(strings.TrimSuffix(object.String()[1:], "}\n") + ",")
		if limit := call.Budget(0).MaxChars; utf8.RuneCountInString(rendered.Text) > limit {
			return reply.Reply{}, engine.Errorf(engine.ValueError, "The chart's text does not fit in %d characters (--max-chars).", limit).
				WithHint("Use shorter column names or fewer labels.")
		}
		rendered.Rows, rendered.PNG = summary.RowsRead, png
		return rendered, nil
	},
}
