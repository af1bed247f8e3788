package config

import (
	"encoding/json"

	"github.com/goccy/go-yaml/ast"

	"github.com/duckgate/duckgate/internal/tools"
)

// tool reads one entry of tools. Package tools judges what it says.
func (r *reader) tool(node ast.Node) (tools.Named, error) {
	tool := tools.Named{Claims: map[string]string{}}
	err := r.mapping(node, r.toolFields(&tool))
	if err == nil && tool.Origin == "" {
		err = r.errorf(node, "a tool has no name")
	}
	return tool, err
}

func (r *reader) toolFields(tool *tools.Named) fields {
	return fields{
		"name": func(name ast.Node) error {
			tool.Origin = r.at(name)
			return r.textInto(&tool.Name)(name)
		},
		"description": r.textInto(&tool.Description),
		"sql":         r.textInto(&tool.SQL),
		"format":      r.textInto(&tool.Format),
		"writes":      r.boolInto(&tool.Writes),
		"parameters": func(all ast.Node) error {
			return r.pairs(all, func(name string, _, value ast.Node) error {
				entry, err := r.param(name, value)
				tool.Params, tool.Claims[name] = append(tool.Params, entry.Param), entry.claim
				return err
			})
		},
	}
}

// paramEntry is one entry of parameters.
type paramEntry struct {
	tools.Param
	claim string
	// These are read once the type is known, whatever the order of the keys.
	enum, fallback ast.Node
}

func (r *reader) param(name string, node ast.Node) (entry paramEntry, err error) {
	entry.Name, entry.Required = name, true
	if err := r.mapping(node, r.paramFields(&entry)); err != nil {
		return entry, err
	}
	asText := entry.Type == tools.String || entry.Items == tools.String
	if entry.fallback != nil {
		entry.Required = false
		entry.Default, err = r.json(entry.fallback, asText)
	}
	if entry.enum != nil && err == nil {
		err = r.each(entry.enum, func(item ast.Node) error {
			choice, err := r.json(item, asText)
			entry.Enum = append(entry.Enum, choice)
			return err
		})
	}
	return entry, err
}

func (r *reader) paramFields(entry *paramEntry) fields {
	later := func(target *ast.Node) func(ast.Node) error {
		return func(value ast.Node) error {
			*target = value
			return nil
		}
	}
	number := func(target *json.RawMessage) func(ast.Node) error {
		return func(value ast.Node) (err error) {
			*target, err = r.json(value, false)
			return err
		}
	}
	items := r.textInto((*string)(&entry.Items))
	known := fields{
		"type": r.textInto((*string)(&entry.Type)), "description": r.textInto(&entry.Description), "required": r.boolInto(&entry.Required),
		"enum": later(&entry.enum), "default": later(&entry.fallback), "minimum": number(&entry.Minimum), "maximum": number(&entry.Maximum),
		"claim": r.textInto(&entry.claim),
	}
	known["items"] = func(value ast.Node) error {
		if _, isMapping := r.resolve(value).(ast.MapNode); isMapping {
			return r.mapping(value, fields{"type": items, "enum": known["enum"], "minimum": known["minimum"], "maximum": known["maximum"]})
		}
		return items(value)
	}
	return known
}
