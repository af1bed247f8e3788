package config

import (
	"encoding/json"

	"github.com/goccy/go-yaml/ast"

	"github.com/duckgate/duckgate/internal/tools"
)

// tool reads one entry of tools. Package tools judges what it says.
func (r *reader) tool(node ast.Node) (tools.Named, error) {
	tool := tools.Named{Claims: map[string]string{}}
	err := r.mapping(node, fields{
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
				param, claim, err := r.param(value)
				param.Name = name
				tool.Params, tool.Claims[name] = append(tool.Params, param), claim
				return err
			})
		},
	})
	if err == nil && tool.Origin == "" {
		err = r.errorf(node, "a tool has no name")
	}
	return tool, err
}

func (r *reader) param(node ast.Node) (param tools.Param, claim string, err error) {
	param.Required = true
	// These are read once the type is known, whatever the order of the keys.
	var enum, fallback ast.Node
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
	items := r.textInto((*string)(&param.Items))
	known := fields{
		"type": r.textInto((*string)(&param.Type)), "description": r.textInto(&param.Description), "required": r.boolInto(&param.Required),
		"enum": later(&enum), "default": later(&fallback), "minimum": number(&param.Minimum), "maximum": number(&param.Maximum),
		"claim": r.textInto(&claim),
	}
	known["items"] = func(value ast.Node) error {
		if _, isMapping := r.resolve(value).(ast.MapNode); isMapping {
			return r.mapping(value, fields{"type": items, "enum": known["enum"], "minimum": known["minimum"], "maximum": known["maximum"]})
		}
		return items(value)
	}
	if err := r.mapping(node, known); err != nil {
		return param, claim, err
	}
	asText := param.Type == tools.String || param.Items == tools.String
	if fallback != nil {
		param.Required = false
		param.Default, err = r.json(fallback, asText)
	}
	if enum != nil && err == nil {
		err = r.each(enum, func(item ast.Node) error {
			choice, err := r.json(item, asText)
			param.Enum = append(param.Enum, choice)
			return err
		})
	}
	return param, claim, err
}
