package config

import (
	"encoding/json"

	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/tools"
)

// schema is the part of JSON Schema that describes the config file.
type schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	// Others is false, or the schema of the values whose keys are free.
	Others any `json:"additionalProperties,omitempty"`
}

// JSONSchema describes the config file to editors.
func JSONSchema() ([]byte, error) { return json.MarshalIndent(fileSchema(), "", "  ") }

func typed(description string, types ...string) schema {
	return schema{Description: description, Type: types}
}

func listOf(description string, item schema) schema {
	return schema{Description: description, Type: []string{"array"}, Items: &item}
}

func strictObject(properties map[string]schema, required ...string) schema {
	return schema{Type: []string{"object"}, Properties: properties, Required: required, Others: false}
}

func fileSchema() schema {
	keys := map[string]schema{
		"instructions": typed("Text that the client gives to the model when it connects.", "string"),
		"tools":        listOf("Named tools: fixed SQL with bound parameters.", toolSchema()),
		"tokens":       listOf("Bearer tokens for HTTP, each with its rights.", tokenSchema()),
	}
	for _, setting := range Settings {
		if setting.InFile() {
			keys[setting.Key()] = setting.schema()
		}
	}
	file := strictObject(keys)
	file.Dialect, file.Title = "http://json-schema.org/draft-07/schema#", "duckgate config file"
	return file
}

func (s *Setting) schema() schema {
	switch s.Kind {
	case Switch:
		return typed(s.Help, "boolean")
	case Number:
		return typed(s.Help, "integer")
	case List:
		list := listOf(s.Help, typed("", "string"))
		if list.Type = append(list.Type, "string"); s.Name == builtinToolsSetting {
			list.Type = append(list.Type, "boolean")
		}
		return list
	default:
		return typed(s.Help, "string", "number")
	}
}

func toolSchema() schema {
	return strictObject(map[string]schema{
		"name":        {Description: "What the model calls it.", Type: []string{"string"}, Pattern: "^[A-Za-z0-9_-]{1,64}$"},
		"description": typed("What it does, for the model.", "string"),
		"sql":         typed("DuckDB SQL, with $name for each parameter.", "string"),
		"format":      {Description: "The format of its replies.", Enum: reply.Formats},
		"writes":      typed("Whether it may write, on a server started with --read-write.", "boolean"),
		"parameters":  {Description: "Its parameters, by name.", Type: []string{"object"}, Others: paramSchema()},
	}, "name", "description", "sql")
}

func tokenSchema() schema {
	return strictObject(map[string]schema{
		"name":       typed("What the audit log calls it.", "string"),
		"token_env":  typed("The environment variable that holds the token.", "string"),
		"tools":      listOf("The tools that it may use; by default all that are served.", typed("", "string")),
		"read_write": typed("Whether it may write, on a server started with --read-write.", "boolean"),
		"claims":     typed("Values for the parameters of named tools.", "object"),
	}, "name", "token_env")
}

func paramSchema() schema {
	scalar := schema{Enum: tools.ScalarTypes()}
	enum := listOf("The only values allowed.", schema{})
	minimum, maximum := typed("The least value allowed.", "number"), typed("The greatest value allowed.", "number")
	items := strictObject(map[string]schema{"type": scalar, "enum": enum, "minimum": minimum, "maximum": maximum}, "type")
	return strictObject(map[string]schema{
		"type":        {Enum: append(tools.ScalarTypes(), string(tools.Array))},
		"items":       {Description: "The type of an array's elements.", AnyOf: []schema{scalar, items}},
		"description": typed("What it means, for the model.", "string"),
		"required":    typed("True by default, unless there is a default. An omitted parameter is NULL.", "boolean"),
		"default":     {Description: "The value of an omitted parameter."},
		"enum":        enum,
		"minimum":     minimum,
		"maximum":     maximum,
		"claim":       typed("The claim in the caller's token that gives the value. The model never sees the parameter.", "string"),
	}, "type")
}
