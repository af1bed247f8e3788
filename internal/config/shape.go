package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/text/jsontext"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml/ast"
	"github.com/google/jsonschema-go/jsonschema"
)

// shape declares a value of the config file: what editors are told, and how it is read.
// The schema is only advice, so a rule that must hold needs a check in read.
type shape struct {
	schema *jsonschema.Schema
	read   readFunc
}

type readFunc func(*reader, ast.Node) error

// keys are those that a mapping may have.
type keys map[string]shape

// then adds a step that follows a successful read.
func (s shape) then(step readFunc) shape {
	return shape{s.schema, func(r *reader, node ast.Node) error {
		if err := s.read(r, node); err != nil {
			return err
		}
		return step(r, node)
	}}
}

func textInto(target *string, help string) shape {
	return shape{&jsonschema.Schema{Description: help, Type: "string"}, func(r *reader, node ast.Node) (err error) {
		*target, err = r.text(node)
		return err
	}}
}

func choiceInto(target *string, help string, choices []string) shape {
	choice := textInto(target, help)
	for _, name := range choices {
		choice.schema.Enum = append(choice.schema.Enum, name)
	}
	return choice
}

func boolInto(target *bool, help string) shape {
	return shape{&jsonschema.Schema{Description: help, Type: "boolean"}, func(r *reader, node ast.Node) error {
		text, err := r.text(node)
		if err != nil {
			return err
		}
		if *target, err = parseBool(Value{Text: text}); err != nil {
			return r.errorf(node, "%v", err)
		}
		return nil
	}}
}

func jsonInto(target *json.RawMessage, help string, types ...string) shape {
	return shape{&jsonschema.Schema{Description: help, Types: types}, func(r *reader, node ast.Node) (err error) {
		*target, err = r.json(node, false)
		return err
	}}
}

// listInto leaves the target nil only if its key is absent.
func listInto[T any](target *[]T, help string, item func(*T) shape) shape {
	schema := &jsonschema.Schema{Description: help, Type: "array", Items: item(new(T)).schema}
	return shape{schema, func(r *reader, node ast.Node) error {
		*target = []T{}
		return r.each(node, func(node ast.Node) error {
			var value T
			err := item(&value).read(r, node)
			*target = append(*target, value)
			return err
		})
	}}
}

// mapOf is a mapping whose keys are free. Its entries go to add in the file's order.
func mapOf[T any](help string, item func(*T) shape, add func(key string, value T)) shape {
	schema := &jsonschema.Schema{Description: help, Type: "object", AdditionalProperties: item(new(T)).schema}
	return shape{schema, func(r *reader, node ast.Node) error {
		return r.pairs(node, func(key string, _, node ast.Node) error {
			var value T
			err := item(&value).read(r, node)
			add(key, value)
			return err
		})
	}}
}

// object is a mapping that may hold only the known keys.
func object(known keys, required ...string) shape {
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	schema := &jsonschema.Schema{Type: "object", Required: required, Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing}
	for key, value := range known {
		schema.Properties[key] = value.schema
	}
	return shape{schema, func(r *reader, node ast.Node) error {
		return r.pairs(node, func(key string, keyNode, node ast.Node) error {
			if value, ok := known[key]; ok {
				return value.read(r, node)
			}
			nearest := slices.MinFunc(slices.Sorted(maps.Keys(known)), func(a, b string) int {
				return levenshtein.ComputeDistance(key, a) - levenshtein.ComputeDistance(key, b)
			})
			return r.errorf(keyNode, "unknown key %q; the nearest is %q", key, nearest)
		})
	}}
}

func (r *reader) at(node ast.Node) string {
	return fmt.Sprintf("%s:%d", r.path, node.GetToken().Position.Line)
}

func (r *reader) errorf(node ast.Node, format string, args ...any) error {
	return fmt.Errorf("%s: %s", r.at(node), fmt.Sprintf(format, args...))
}

// resolve looks through an anchor or an alias.
func (r *reader) resolve(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.AnchorNode:
		return n.Value
	case *ast.AliasNode:
		if target := r.anchors[n.Value.GetToken().Value]; target != nil {
			return target
		}
	}
	return node
}

// pairs visits a mapping's entries in order. An empty value is an empty mapping.
func (r *reader) pairs(node ast.Node, visit func(key string, keyNode, value ast.Node) error) error {
	node = r.resolve(node)
	mapping, ok := node.(ast.MapNode)
	if !ok {
		if node.Type() == ast.NullType {
			return nil
		}
		return r.errorf(node, "expected keys and values")
	}
	for entries := mapping.MapRange(); entries.Next(); {
		if err := visit(entries.Key().GetToken().Value, entries.Key(), entries.Value()); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) each(node ast.Node, visit func(ast.Node) error) error {
	node = r.resolve(node)
	sequence, ok := node.(*ast.SequenceNode)
	if !ok {
		if node.Type() == ast.NullType {
			return nil
		}
		return r.errorf(node, "expected a list")
	}
	for _, item := range sequence.Values {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) text(node ast.Node) (string, error) {
	switch n := r.resolve(node).(type) {
	case *ast.LiteralNode:
		return n.Value.Value, nil
	case *ast.StringNode:
		return n.Value, nil
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return n.GetToken().Value, nil
	case *ast.NullNode:
		return "", r.errorf(node, "a value is missing")
	default:
		return "", r.errorf(node, "expected a single value; put text in quotes if it holds a colon or starts with a bracket")
	}
}

// json reads a value or a flat list of them. With asText, or quotes, a value is a string.
func (r *reader) json(node ast.Node, asText bool) (json.RawMessage, error) {
	one := func(item ast.Node) (string, error) {
		text, err := r.text(item)
		if asText || r.resolve(item).Type() == ast.StringType || !json.Valid([]byte(text)) {
			text = string(jsontext.AppendString(nil, text))
		}
		return text, err
	}
	if r.resolve(node).Type() != ast.SequenceType {
		text, err := one(node)
		return json.RawMessage(text), err
	}
	var items []string
	err := r.each(node, func(item ast.Node) error {
		text, err := one(item)
		items = append(items, text)
		return err
	})
	return json.RawMessage("[" + strings.Join(items, ",") + "]"), err
}
