package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/duckgate/duckgate/internal/param"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/google/jsonschema-go/jsonschema"
)

// reader walks one YAML file. It reads scalars as they were typed, so that YAML
// cannot turn the text 007 or no into something else.
type reader struct {
	path    string
	anchors map[string]ast.Node
	// err is the first mistake that was met.
	err error
}

// readFile takes in what only the config file can declare, and returns its settings.
func (c *Config) readFile() (Layer, error) {
	text, err := readText(c.File)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	parsed, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		// Not the library's message, which quotes the lines around.
		return nil, fmt.Errorf("%s:%d: %s", c.File, syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, err)
	}
	r := &reader{path: c.File, anchors: map[string]ast.Node{}}
	bodies := slices.DeleteFunc(parsed.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType || doc.Body.Type() == ast.CommentType
	})
	if len(bodies) > 1 {
		r.fail(bodies[1].Body, "a second YAML document")
	}
	if len(bodies) == 0 {
		return nil, nil
	}
	for _, node := range ast.Filter(ast.AnchorType, bodies[0].Body) {
		if anchor, ok := node.(*ast.AnchorNode); ok {
			r.anchors[anchor.Name.GetToken().Value] = anchor.Value
		}
	}
	settings := Layer{}
	c.shape(settings).read(r, bodies[0].Body)
	return settings, r.err
}

// JSONSchema describes the config file to editors.
func JSONSchema() ([]byte, error) {
	schema := new(Config).shape(nil).schema
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", "duckgate config file"
	return json.MarshalIndent(schema, "", "  ")
}

func (c *Config) shape(settings Layer) shape {
	top := keys{
		"instructions": textInto(&c.Instructions, "Text that the client gives to the model when it connects."),
		"tools":        listInto(&c.Tools, "Named tools: fixed SQL with bound parameters.", c.toolShape),
		"files":        listInto(&c.Files, "Options for data files that leave something open.", fileRuleShape),
		"tokens":       listInto(&c.HTTP.Tokens, "Bearer tokens for HTTP, each with its rights.", tokenShape),
	}
	for _, setting := range Settings {
		if setting.Name != configSetting {
			top[setting.Key()] = setting.shape(settings)
		}
	}
	return object(top)
}

// shape reads a setting as text, to be parsed as a flag's value is.
func (s *Setting) shape(layer Layer) shape {
	schema := &jsonschema.Schema{Description: s.Help, Types: slices.Clone(kindTypes[s.Kind])}
	if s.Kind == List {
		schema.Items = &jsonschema.Schema{Type: "string"}
	}
	if s.Name == builtinToolsSetting {
		schema.Types = append(schema.Types, "boolean")
	}
	return shape{schema, func(r *reader, node ast.Node) {
		layer[s.Name] = []Value{}
		items := []ast.Node{node}
		if s.Kind == List && r.resolve(node).Type() == ast.SequenceType {
			items = r.list(node)
		}
		for _, item := range items {
			layer[s.Name] = append(layer[s.Name], Value{Text: r.text(item), Origin: r.at(item) + ": " + s.Key(), Dir: filepath.Dir(r.path)})
		}
	}}
}

var kindTypes = map[Kind][]string{Text: {"string", "number"}, Switch: {"boolean"}, Number: {"integer"}, List: {"array", "string"}}

// Tool is a named tool, which the operator declared: fixed SQL with bound parameters.
type Tool struct {
	Name, Description, SQL string
	Params                 []param.Param
	// Claims maps the parameters that come from the caller's token to their claims.
	Claims map[string]string
	Format string
	Writes bool
	// Origin says where it was declared, for error messages.
	Origin string
}

// Formats lists the formats that a reply's rows can have.
var Formats = []string{"json", "jsonl", "csv", "markdown"}

// toolShape is one entry of tools. Package tools judges what it says.
func (c *Config) toolShape(tool *Tool) shape {
	tool.Claims = map[string]string{}
	name := textInto(&tool.Name, "What the model calls it.").then(func(r *reader, node ast.Node) { tool.Origin = r.at(node) })
	name.schema.Pattern = "^[A-Za-z0-9_-]{1,64}$"
	return object(keys{
		"name":        name,
		"description": textInto(&tool.Description, "What it does, for the model."),
		"sql":         textInto(&tool.SQL, "DuckDB SQL, with $name for each parameter."),
		"format":      choiceInto(&tool.Format, "The format of its replies.", Formats),
		"writes":      boolInto(&tool.Writes, "Whether it may write, on a server started with --read-write."),
		"parameters": mapOf("Its parameters, by name.", paramShape, func(name string, p paramEntry) {
			p.Name = name
			tool.Params, tool.Claims[name] = append(tool.Params, p.Param), p.claim
		}),
	}, "name", "description", "sql").then(func(r *reader, node ast.Node) {
		if tool.Origin == "" {
			r.fail(node, "a tool has no name")
		}
		for _, earlier := range c.Tools {
			if earlier.Name == tool.Name {
				r.err = cmp.Or(r.err, fmt.Errorf("%s: the tool %q is already declared at %s", tool.Origin, tool.Name, earlier.Origin))
			}
		}
	})
}

// paramEntry is one entry of parameters.
type paramEntry struct {
	param.Param
	claim string
	// These are read once the type is known, whatever the order of the keys.
	enum, fallback ast.Node
}

func paramShape(p *paramEntry) shape {
	p.Required = true
	scalar := choiceInto((*string)(&p.Items), "", param.ScalarTypes())
	enum := later(&p.enum, &jsonschema.Schema{Description: "The only values allowed.", Type: "array"})
	minimum := jsonInto(&p.Minimum, "The least value allowed.", "number")
	maximum := jsonInto(&p.Maximum, "The greatest value allowed.", "number")
	element := object(keys{"type": scalar, "enum": enum, "minimum": minimum, "maximum": maximum}, "type")
	return object(keys{
		"type":        choiceInto((*string)(&p.Type), "", append(param.ScalarTypes(), string(param.Array))),
		"items":       scalarOrMapping("The type of an array's elements.", scalar, element),
		"description": textInto(&p.Description, "What it means, for the model."),
		"required":    boolInto(&p.Required, "True by default, unless there is a default. An omitted parameter is NULL."),
		"default":     later(&p.fallback, &jsonschema.Schema{Description: "The value of an omitted parameter."}),
		"enum":        enum,
		"minimum":     minimum,
		"maximum":     maximum,
		"claim":       textInto(&p.claim, "The claim in the caller's token that gives the value. The model never sees the parameter."),
	}, "type").then(p.readValues)
}

func (p *paramEntry) readValues(r *reader, _ ast.Node) {
	asText := p.Type == param.String || p.Items == param.String
	if p.fallback != nil {
		p.Required, p.Default = false, r.json(p.fallback, asText)
	}
	if p.enum != nil {
		for _, item := range r.list(p.enum) {
			p.Enum = append(p.Enum, r.json(item, asText))
		}
	}
}

func later(target *ast.Node, schema *jsonschema.Schema) shape {
	return shape{schema, func(_ *reader, node ast.Node) { *target = node }}
}

func scalarOrMapping(help string, scalar, mapping shape) shape {
	schema := &jsonschema.Schema{Description: help, AnyOf: []*jsonschema.Schema{scalar.schema, mapping.schema}}
	return shape{schema, func(r *reader, node ast.Node) {
		if _, ok := r.resolve(node).(ast.MapNode); ok {
			mapping.read(r, node)
		} else {
			scalar.read(r, node)
		}
	}}
}
