package param

import "encoding/json"

// Schema is a flat JSON Schema: one type a node and no alternatives or
// references, since some clients reject a whole server over those. The SDK's
// own type would round a large bound to a float.
type Schema struct {
	Type        Type              `json:"type"`
	Format      string            `json:"format,omitempty"`
	Description string            `json:"description,omitempty"`
	Properties  map[string]Schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
	Items       *Schema           `json:"items,omitempty"`
	Enum        []json.RawMessage `json:"enum,omitempty"`
	Default     json.RawMessage   `json:"default,omitempty"`
	Minimum     json.RawMessage   `json:"minimum,omitempty"`
	Maximum     json.RawMessage   `json:"maximum,omitempty"`
}

// SchemaOf describes a tool's arguments.
func SchemaOf(params []Param) Schema {
	schema := Schema{Type: "object", Properties: map[string]Schema{}}
	for _, p := range params {
		schema.Properties[p.Name] = p.schema()
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	return schema
}

func (p *Param) schema() Schema {
	schema := Schema{Type: p.scalar(), Enum: p.Enum, Minimum: p.Minimum, Maximum: p.Maximum}
	if format, ok := map[Type]string{Date: "date", Timestamp: "date-time"}[schema.Type]; ok {
		schema.Type, schema.Format = String, format
	}
	if p.Type == Array {
		schema = Schema{Type: Array, Items: new(schema)}
	}
	schema.Description, schema.Default = p.Description, p.Default
	return schema
}
