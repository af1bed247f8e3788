package param

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Args are a call's validated arguments. An omitted one reads as the zero value.
type Args map[string]json.RawMessage

// String returns a string argument.
func (a Args) String(name string) string { return string(jsontext.Text(a[name])) }

// Strings returns an array of strings.
func (a Args) Strings(name string) []string { return jsontext.Strings(a[name]) }

// Int returns an integer argument, capped at the range of an int32.
func (a Args) Int(name string) int {
	n, _ := strconv.ParseFloat(a.String(name), 64)
	return int(max(min(n, math.MaxInt32), math.MinInt32))
}

// Bool returns a boolean argument.
func (a Args) Bool(name string) bool { return string(a[name]) == "true" }

// Read checks a call's arguments, a JSON object, and fills in the defaults.
func Read(params []Param, arguments json.RawMessage) (Args, error) {
	args := Args{}
	if len(arguments) > 0 && !jsontext.IsNull(arguments) && json.Unmarshal(arguments, &args) != nil {
		return nil, Refuse(params, "The arguments must be a JSON object.")
	}
	// Some clients send null for an argument that the model left out.
	maps.DeleteFunc(args, func(_ string, value json.RawMessage) bool { return jsontext.IsNull(value) })
	for name := range args {
		if !slices.ContainsFunc(params, func(p Param) bool { return p.Name == name }) {
			return nil, Refuse(params, "Unknown argument %.100q.", name)
		}
	}
	for _, p := range params {
		value, given := args[p.Name]
		switch {
		case given:
			if err := p.Check(value); err != nil {
				return nil, Refuse(params, "The argument %q %v; got %.100s.", p.Name, err, value)
			}
		case p.Default != nil:
			args[p.Name] = p.Default
		case p.Required:
			return nil, Refuse(params, "The argument %q is required.", p.Name)
		}
	}
	return args, nil
}

// Refuse rejects a call's arguments, and lists those that the tool takes.
func Refuse(params []Param, format string, args ...any) error {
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

// FromText turns an argument typed on a command line into JSON. An array is
// JSON or a comma-separated list. Text that is not of the parameter's type
// becomes a string, which validation then rejects.
func FromText(params []Param, name, text string) json.RawMessage {
	var p Param
	if at := slices.IndexFunc(params, func(p Param) bool { return p.Name == name }); at >= 0 {
		p = params[at]
	}
	if p.Type != Array || strings.HasPrefix(text, "[") {
		return fromText(p.Type, text)
	}
	var items []json.RawMessage
	for item := range strings.SplitSeq(text, ",") {
		items = append(items, fromText(p.Items, item))
	}
	array, _ := json.Marshal(items) // each item is valid JSON
	return array
}

func fromText(wanted Type, text string) json.RawMessage {
	if slices.Contains([]Type{Integer, Number, Boolean, Array}, wanted) && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return jsontext.AppendString(nil, text)
}
