package config

import (
	"encoding/json"
	"maps"
	"slices"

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
