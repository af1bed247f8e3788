package config

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/duckgate/duckgate/internal/text/jsontext"
)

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
