package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/duckgate/duckgate/internal/tools"
)

// file is what a config file holds.
type file struct {
	settings     Layer
	instructions string
	tools        []tools.Named
	tokens       []Token
}

// reader walks one YAML file. It reads scalars as they were typed, so that YAML
// cannot turn the text 007 or no into something else.
type reader struct {
	path    string
	anchors map[string]ast.Node
}

func readFile(path string) (*file, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	parsed, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		// Not the library's message, which quotes the lines around.
		return nil, fmt.Errorf("%s:%d: %s", path, syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := &reader{path: path, anchors: map[string]ast.Node{}}
	f := &file{settings: Layer{}}
	bodies := slices.DeleteFunc(parsed.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType || doc.Body.Type() == ast.CommentType
	})
	if len(bodies) > 1 {
		return nil, r.errorf(bodies[1].Body, "a second YAML document")
	}
	if len(bodies) == 0 {
		return f, nil
	}
	for _, node := range ast.Filter(ast.AnchorType, bodies[0].Body) {
		if anchor, ok := node.(*ast.AnchorNode); ok {
			r.anchors[anchor.Name.GetToken().Value] = anchor.Value
		}
	}
	return f, r.mapping(bodies[0].Body, r.topFields(f))
}

func (r *reader) topFields(f *file) fields {
	top := fields{
		"instructions": r.textInto(&f.instructions),
		"tools": func(node ast.Node) error {
			return r.each(node, func(item ast.Node) error {
				tool, err := r.tool(item)
				if at := slices.IndexFunc(f.tools, func(t tools.Named) bool { return t.Name == tool.Name }); at >= 0 && err == nil {
					err = fmt.Errorf("%s: the tool %q is already declared at %s", tool.Origin, tool.Name, f.tools[at].Origin)
				}
				f.tools = append(f.tools, tool)
				return err
			})
		},
		"tokens": func(node ast.Node) error {
			return r.each(node, func(item ast.Node) error {
				token, err := r.token(item)
				f.tokens = append(f.tokens, token)
				return err
			})
		},
	}
	for _, setting := range Settings {
		if !setting.InFile() {
			continue
		}
		top[setting.Key()] = func(node ast.Node) error {
			f.settings[setting.Name] = []Value{}
			add := func(item ast.Node) error {
				text, err := r.text(item)
				value := Value{Text: text, Origin: r.at(item) + ": " + setting.Key(), Dir: filepath.Dir(r.path)}
				f.settings[setting.Name] = append(f.settings[setting.Name], value)
				return err
			}
			if setting.Kind == List && r.resolve(node).Type() == ast.SequenceType {
				return r.each(node, add)
			}
			return add(node)
		}
	}
	return top
}
