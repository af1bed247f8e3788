package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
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

type readFunc func(*reader, ast.Node)

// keys are those that a mapping may have.
type keys map[string]shape

// then adds a step that follows the read.
func (s shape) then(step readFunc) shape {
	return shape{s.schema, func(r *reader, node ast.Node) {
		s.read(r, node)
		step(r, node)
	}}
}

func textInto(target *string, help string) shape {
	return shape{&jsonschema.Schema{Description: help, Type: "string"}, func(r *reader, node ast.Node) { *target = r.text(node) }}
}

func choiceInto(target *string, help string, choices []string) shape {
	choice := textInto(target, help)
	for _, name := range choices {
		choice.schema.Enum = append(choice.schema.Enum, name)
	}
	return choice
}

func boolInto(target *bool, help string) shape {
	return shape{&jsonschema.Schema{Description: help, Type: "boolean"}, func(r *reader, node ast.Node) {
		var err error
		if *target, err = parseBool(Value{Text: r.text(node)}); err != nil {
			r.fail(node, "%v", err)
		}
	}}
}

func jsonInto(target *json.RawMessage, help string, types ...string) shape {
	return shape{&jsonschema.Schema{Description: help, Types: types}, func(r *reader, node ast.Node) { *target = r.json(node, false) }}
}

// listInto leaves the target nil only if its key is absent.
func listInto[T any](target *[]T, help string, item func(*T) shape) shape {
	schema := &jsonschema.Schema{Description: help, Type: "array", Items: item(new(T)).schema}
	return shape{schema, func(r *reader, node ast.Node) {
		*target = []T{}
		for _, node := range r.list(node) {
			var value T
			item(&value).read(r, node)
			*target = append(*target, value)
		}
	}}
}

// mapOf is a mapping whose keys are free. Its entries go to add in the file's order.
func mapOf[T any](help string, item func(*T) shape, add func(key string, value T)) shape {
	schema := &jsonschema.Schema{Description: help, Type: "object", AdditionalProperties: item(new(T)).schema}
	return shape{schema, func(r *reader, node ast.Node) {
		for key, node := range r.pairs(node) {
			var value T
			item(&value).read(r, node)
			add(key.GetToken().Value, value)
		}
	}}
}

// object is a mapping that may hold only the known keys.
func object(known keys, required ...string) shape {
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	schema := &jsonschema.Schema{Type: "object", Required: required, Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing}
	for key, value := range known {
		schema.Properties[key] = value.schema
	}
	return shape{schema, func(r *reader, node ast.Node) {
		for keyNode, node := range r.pairs(node) {
			key := keyNode.GetToken().Value
			if value, ok := known[key]; ok {
				value.read(r, node)
				continue
			}
			nearest := slices.MinFunc(slices.Sorted(maps.Keys(known)), func(a, b string) int {
				return levenshtein.ComputeDistance(key, a) - levenshtein.ComputeDistance(key, b)
			})
			r.fail(keyNode, "unknown key %q; the nearest is %q", key, nearest)
		}
	}}
}

func (r *reader) at(node ast.Node) string {
	return fmt.Sprintf("%s:%d", r.path, node.GetToken().Position.Line)
}

func (r *reader) fail(node ast.Node, format string, args ...any) {
	r.err = cmp.Or(r.err, fmt.Errorf("%s: %s", r.at(node), fmt.Sprintf(format, args...)))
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

// pairs yields a mapping's keys and values in order, up to the first mistake. An empty value is an empty mapping.
func (r *reader) pairs(node ast.Node) iter.Seq2[ast.Node, ast.Node] {
	return func(yield func(key, value ast.Node) bool) {
		switch node := r.resolve(node).(type) {
		case ast.MapNode:
			for entries := node.MapRange(); r.err == nil && entries.Next(); {
				if !yield(entries.Key(), entries.Value()) {
					return
				}
			}
		case *ast.NullNode:
		default:
			r.fail(node, "expected keys and values")
		}
	}
}

func (r *reader) list(node ast.Node) []ast.Node {
	switch node := r.resolve(node).(type) {
	case *ast.SequenceNode:
		return node.Values
	case *ast.NullNode:
	default:
		r.fail(node, "expected a list")
	}
	return nil
}

func (r *reader) text(node ast.Node) string {
	switch n := r.resolve(node).(type) {
	case *ast.LiteralNode:
		return n.Value.Value
	case *ast.StringNode:
		return n.Value
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return n.GetToken().Value
	case *ast.NullNode:
		r.fail(node, "a value is missing")
	default:
		r.fail(node, "expected a single value; put text in quotes if it holds a colon or starts with a bracket")
	}
	return ""
}

// json reads a value or a flat list of them. With asText, or quotes, a value is a string.
func (r *reader) json(node ast.Node, asText bool) json.RawMessage {
	one := func(item ast.Node) json.RawMessage {
		text := r.text(item)
		if asText || r.resolve(item).Type() == ast.StringType || !json.Valid([]byte(text)) {
			return jsontext.AppendString(nil, text)
		}
		return json.RawMessage(text)
	}
	if r.resolve(node).Type() != ast.SequenceType {
		return one(node)
	}
	var items []string
	for _, item := range r.list(node) {
		items = append(items, string(one(item)))
	}
	return json.RawMessage("[" + strings.Join(items, ",") + "]")
}
