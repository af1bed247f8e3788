package config

import (
	"strconv"

	"github.com/goccy/go-yaml/ast"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/duckgate/duckgate/internal/source/datafile"
)

// fileRuleShape is one entry of files.
func fileRuleShape(rule *datafile.Rule) shape {
	headerRow := shape{&jsonschema.Schema{Description: "The line or row of the header, or 0 for none.", Type: "integer"}, func(r *reader, node ast.Node) {
		n, err := strconv.Atoi(r.text(node))
		if err != nil || n < 0 {
			r.fail(node, "header_row must be a whole number, 0 or more")
		}
		rule.HeaderRow = n
		if n == 0 {
			rule.HeaderRow = datafile.NoHeader
		}
	}}
	rule.Types = map[string]string{}
	sqlType := func(name *string) shape { return textInto(name, "") }
	return object(keys{
		"match":        textInto(&rule.Match, "A pattern for the files' paths inside the served folder, such as bank/*.csv."),
		"encoding":     textInto(&rule.Encoding, "The text's encoding, such as windows-1250."),
		"separator":    textInto(&rule.Separator, "The character between values."),
		"header_row":   headerRow,
		"date_order":   choiceInto(&rule.DateOrder, "The order of day, month and year.", datafile.DateOrders),
		"decimal_mark": choiceInto(&rule.DecimalMark, "The mark before decimals.", datafile.DecimalMarks),
		"types":        mapOf("SQL types, by column.", sqlType, func(column, name string) { rule.Types[column] = name }),
	}, "match").then(func(r *reader, node ast.Node) {
		if err := rule.Check(); err != nil {
			r.fail(node, "%v", err)
		}
	})
}
