package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// FromPublished reads a tool that --init-sql declared with mcp_publish_tool.
func FromPublished(p duckdb.Published) (Named, error) {
	named := Named{Name: p.Name, Description: p.Description, SQL: p.SQL, Format: p.Format, Origin: "--init-sql"}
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
		schema := Schema(properties[name])
		param := Param{Name: name, Type: schema.paramType(), Description: schema.Description, Default: schema.Default, Required: slices.Contains(required, name)}
		if param.Type == Array {
			schema = *cmp.Or(schema.Items, &Schema{})
			param.Items = schema.paramType()
		}
		param.Enum, param.Minimum, param.Maximum = schema.Enum, schema.Minimum, schema.Maximum
		named.Params = append(named.Params, param)
	}
	return named, nil
}

// property is a schema, or just the name of a type.
type property Schema

func (p *property) UnmarshalJSON(text []byte) error {
	if jsontext.IsString(text) {
		return json.Unmarshal(text, &p.Type)
	}
	return json.Unmarshal(text, (*Schema)(p))
}

func (s *Schema) paramType() Type {
	return cmp.Or(map[string]Type{"date": Date, "date-time": Timestamp}[s.Format], s.Type, String)
}
