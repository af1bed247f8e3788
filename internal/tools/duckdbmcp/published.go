// Package duckdbmcp reads the tools that a script for the duckdb_mcp extension declares.
package duckdbmcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Tool reads a tool that --init-sql declared with mcp_publish_tool.
func Tool(p engine.Published) (config.Tool, error) {
	named := config.Tool{Name: p.Name, Description: p.Description, SQL: p.SQL, Format: p.Format, Origin: "--init-sql"}
	var properties map[string]property
	var required []string
	if err := json.Unmarshal([]byte(cmp.Or(p.Properties, "{}")), &properties); err != nil {
		return named, fmt.Errorf("--init-sql: tool %q: properties_json is not a JSON object of schemas: %w", p.Name, err)
	}
	if err := json.Unmarshal([]byte(cmp.Or(p.Required, "[]")), &required); err != nil {
		return named, fmt.Errorf("--init-sql: tool %q: required_json is not a JSON array of names: %w", p.Name, err)
	}
	for _, name := range required {
		if _, ok := properties[name]; !ok {
			return named, fmt.Errorf("--init-sql: tool %q: %q is required but not among the properties", p.Name, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		schema := param.Schema(properties[name])
		one := param.Param{Name: name, Type: typeOf(schema), Description: schema.Description, Default: schema.Default, Required: slices.Contains(required, name)}
		if one.Type == param.Array {
			schema = *cmp.Or(schema.Items, &param.Schema{})
			one.Items = typeOf(schema)
		}
		one.Enum, one.Minimum, one.Maximum = schema.Enum, schema.Minimum, schema.Maximum
		named.Params = append(named.Params, one)
	}
	return named, nil
}

// property is a schema, or just the name of a type.
type property param.Schema

func (p *property) UnmarshalJSON(text []byte) error {
	if jsontext.IsString(text) {
		return json.Unmarshal(text, &p.Type)
	}
	return json.Unmarshal(text, (*param.Schema)(p))
}

func typeOf(s param.Schema) param.Type {
	return cmp.Or(map[string]param.Type{"date": param.Date, "date-time": param.Timestamp}[s.Format], s.Type, param.String)
}
