package tools

import (
	"cmp"
	"encoding/json"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/source/datafile"
)

var reread = Tool{
	Name:        "reread",
	Description: "Read a data file again with options that settle a notice. Without any, reset them.",
	Params: []param.Param{
		{Name: "table", Type: param.String, Required: true},
		{Name: "encoding", Type: param.String},
		{Name: "separator", Type: param.String},
		{Name: "header_row", Type: param.Integer, Minimum: json.RawMessage("0"), Description: "0 for none."},
		{Name: "date_order", Type: param.String, Enum: param.Choices(datafile.DateOrders...)},
		{Name: "decimal_mark", Type: param.String, Enum: param.Choices(datafile.DecimalMarks...)},
		{Name: "types", Type: param.Object, Description: "SQL types by column."},
	},
	Effect: fixedEffect(gate.Changes),
	Run:    runReread,
}

func runReread(call *Call) (reply.Content, error) {
	given, err := fileOptions(call.Args)
	if err != nil {
		return nil, err
	}
	_, tables, err := findTables(call, []string{call.Args.String("table")})
	if err != nil {
		return nil, err
	}
	table := tables[0]
	if table.File == nil || !table.File.TakesOptions {
		return nil, engine.Errorf(engine.ValueError, "%s is not made from a CSV file, a JSON file or a sheet, so it has no options.", shortName(table.Name))
	}
	var before datafile.Options
	call.Reread(table.Database, table.Name, func(earlier datafile.Options) datafile.Options {
		before = earlier
		if given.String() == "" {
			return given
		}
		return earlier.With(given)
	})
	content, err := describeReread(call, table, given)
	if err != nil && call.Err() == nil && given.String() != "" { // after a timeout the reading goes on
		call.Reread(table.Database, table.Name, func(datafile.Options) datafile.Options { return before })
		call.Tell("These options were not kept.")
	}
	return content, err
}

// describeReread waits for the whole file, since the options must suit all of it.
func describeReread(call *Call, table *catalog.Table, given datafile.Options) (reply.Content, error) {
	columns, err := call.Describe("SELECT * FROM " + table.SQL())
	if err != nil {
		return nil, err
	}
	for name := range given.Types {
		if _, err := catalog.FindColumn(columns, name); err != nil {
			return nil, err
		}
	}
	return describeTables(call, []string{table.SQL()})
}

func fileOptions(args param.Args) (datafile.Options, error) {
	o := datafile.Options{
		Encoding: args.String("encoding"), Separator: args.String("separator"), DateOrder: args.String("date_order"),
		DecimalMark: args.String("decimal_mark"), Types: args.Texts("types"),
	}
	if o.Separator == `\t` { // as a model that escapes twice sends a tab
		o.Separator = "\t"
	}
	if args["header_row"] != nil {
		o.HeaderRow = cmp.Or(args.Int("header_row"), datafile.NoHeader)
	}
	if err := o.Check(); err != nil {
		return o, engine.Errorf(engine.ValueError, "%v.", err)
	}
	return o, nil
}
