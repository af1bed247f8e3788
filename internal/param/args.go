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

// Texts returns an Object.
func (a Args) Texts(name string) (texts map[string]string) {
	_ = json.Unmarshal(a[name], &texts) // it has been checked, or is absent
	return texts
}

// Int returns an integer argument, capped at the range of an int32.
func (a Args) Int(name string) int {
	n, _ := strconv.ParseFloat(a.String(name), 64)
	return int(max(min(n, math.MaxInt32), math.MinInt32))
}

// Bool returns a boolean argument.
func (a Args) Bool(name string) bool { return string(a[name]) == "true" }

// Reader reads the arguments of one tool's calls. It takes values as they were meant and
// passes over what a client adds, but never where that could turn a trial into a write.
type Reader struct {
	Params []Param
	// Claimed names the parameters that only the caller's token can fill.
	Claimed []string
	// Writes says that a call can change something that lasts.
	Writes bool
}

// Read checks a call's arguments, a JSON object, and fills in the defaults.
// The notices say what it ignored or guessed.
func (r Reader) Read(arguments json.RawMessage) (args Args, notices []string, err error) {
	args = Args{}
	if len(arguments) > 0 && !jsontext.IsNull(arguments) && json.Unmarshal(arguments, &args) != nil {
		return nil, nil, Refuse(r.Params, "The arguments must be a JSON object.")
	}
	// Some clients send null for an argument that the model left out.
	maps.DeleteFunc(args, func(_ string, value json.RawMessage) bool { return jsontext.IsNull(value) })
	extras, err := r.dropExtras(args)
	if err != nil {
		return nil, nil, err
	}
	if len(extras) > 0 {
		notices = append(notices, ignoredNotice(extras))
	}
	for _, p := range r.Params {
		given := args[p.Name]
		switch {
		case given != nil && !p.isLeftBlank(given, r.Writes):
			value, split := p.asMeant(given)
			if err := p.Check(value); err != nil {
				return nil, nil, Refuse(r.Params, "The argument %q %v; got %.100s.", p.Name, err, given)
			}
			if split && p.isFreeText() {
				if r.Writes {
					return nil, nil, Refuse(r.Params, "The argument %q must be an array, since %.100s could be one value or several.", p.Name, given)
				}
				notices = append(notices, fmt.Sprintf("%q was split at its commas; send an array to keep one in a value.", p.Name))
			}
			args[p.Name] = value
		case p.Default != nil:
			args[p.Name] = p.Default
		case p.Required:
			return nil, nil, Refuse(r.Params, "The argument %q is required.", p.Name)
		default:
			delete(args, p.Name)
		}
	}
	return args, notices, nil
}

// dropExtras removes the arguments that the tool does not take, and returns their names.
func (r Reader) dropExtras(args Args) (names []string, err error) {
	for name := range args {
		if !slices.ContainsFunc(r.Params, func(p Param) bool { return p.Name == name }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if err := r.checkExtra(name, args); err != nil {
			return nil, err
		}
		delete(args, name)
	}
	return names, nil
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
