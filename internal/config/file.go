package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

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
		return nil, r.errorf(bodies[1].Body, "a second YAML document")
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
	return settings, c.shape(settings).read(r, bodies[0].Body)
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
	return shape{schema, func(r *reader, node ast.Node) error {
		layer[s.Name] = []Value{}
		add := func(item ast.Node) error {
			text, err := r.text(item)
			layer[s.Name] = append(layer[s.Name], Value{Text: text, Origin: r.at(item) + ": " + s.Key(), Dir: filepath.Dir(r.path)})
			return err
		}
		if s.Kind == List && r.resolve(node).Type() == ast.SequenceType {
			return r.each(node, add)
		}
		return add(node)
	}}
}

var kindTypes = map[Kind][]string{Text: {"string", "number"}, Switch: {"boolean"}, Number: {"integer"}, List: {"array", "string"}}
