package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/jsontext"
	"github.com/duckgate/duckgate/internal/result"
)

// Type is the type of a parameter.
type Type string

// The parameter types.
const (
	String  Type = "string"
	Integer Type = "integer"
	Boolean Type = "boolean"
)

// Param declares one argument of a tool.
type Param struct {
	Name        string
	Type        Type
	Description string
	Required    bool
	Minimum     *float64
}

// Schema is a flat JSON Schema: one type a node and no alternatives or
// references, since some clients reject a whole server over those.
type Schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Properties  map[string]Schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
	Minimum     *float64          `json:"minimum,omitempty"`
}

// InputSchema describes the tool's arguments.
func (t *Tool) InputSchema() Schema {
	schema := Schema{Type: "object", Properties: map[string]Schema{}}
	for _, p := range t.Params {
		schema.Properties[p.Name] = Schema{Type: string(p.Type), Description: p.Description, Minimum: p.Minimum}
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	return schema
}

// Args are a call's validated arguments. An omitted one reads as the zero value.
type Args map[string]json.RawMessage

// String returns a string argument.
func (a Args) String(name string) string { return string(jsontext.Text(a[name])) }

// Int returns an integer argument, capped at the range of an int32.
func (a Args) Int(name string) int {
	n, _ := strconv.ParseFloat(a.String(name), 64)
	return int(max(min(n, math.MaxInt32), math.MinInt32))
}

// Bool returns a boolean argument.
func (a Args) Bool(name string) bool { return string(a[name]) == "true" }

func validate(params []Param, arguments json.RawMessage) (Args, error) {
	var args Args
	if len(arguments) > 0 && json.Unmarshal(arguments, &args) != nil {
		return nil, badArguments(params, "The arguments must be a JSON object.")
	}
	// Some clients send null for an argument that the model left out.
	maps.DeleteFunc(args, func(_ string, value json.RawMessage) bool { return jsontext.IsNull(value) })
	for name := range args {
		if !slices.ContainsFunc(params, func(p Param) bool { return p.Name == name }) {
			return nil, badArguments(params, "Unknown argument %q.", result.Shorten(name, 100))
		}
	}
	for _, p := range params {
		value, given := args[p.Name]
		if !given {
			if p.Required {
				return nil, badArguments(params, "The argument %q is required.", p.Name)
			}
			continue
		}
		if err := p.check(value); err != nil {
			return nil, badArguments(params, "The argument %q %v; got %s.", p.Name, err, result.Shorten(string(value), 100))
		}
	}
	return args, nil
}

func (p *Param) check(value json.RawMessage) error {
	switch p.Type {
	case String:
		if !jsontext.IsString(value) {
			return errors.New("must be a string")
		}
	case Boolean:
		if text := string(value); text != "true" && text != "false" {
			return errors.New("must be true or false")
		}
	case Integer:
		n, _, err := big.ParseFloat(string(value), 10, 256, big.ToNearestEven)
		if err != nil || !n.IsInt() {
			return errors.New("must be an integer")
		}
		if p.Minimum != nil && n.Cmp(big.NewFloat(*p.Minimum)) < 0 {
			return fmt.Errorf("must be at least %v", *p.Minimum)
		}
	}
	return nil
}

func badArguments(params []Param, format string, args ...any) error {
	takes := make([]string, len(params))
	for i, p := range params {
		takes[i] = fmt.Sprintf("%s (%s)", p.Name, p.Type)
		if p.Required {
			takes[i] = fmt.Sprintf("%s (%s, required)", p.Name, p.Type)
		}
	}
	if len(takes) == 0 {
		takes = []string{"no arguments"}
	}
	return engine.Errorf(engine.ValueError, format, args...).WithHint("This tool takes %s.", strings.Join(takes, ", "))
}

// FromText turns an argument typed on a command line into JSON. Text that is
// not of the parameter's type becomes a string, which validation then rejects.
func (t *Tool) FromText(name, text string) json.RawMessage {
	at := slices.IndexFunc(t.Params, func(p Param) bool { return p.Name == name })
	if at >= 0 && t.Params[at].Type != String && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return jsontext.AppendString(nil, text)
}
