package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/policy"
)

// Set is the tools that a server, or one of its tokens, is served.
type Set struct {
	Tools   []Tool
	options Options
	claims  map[string]json.RawMessage
}

// NewSet returns the tools to serve: the chosen built-in ones and the named ones.
func NewSet(o Options, named []Tool) (*Set, error) {
	all := Builtins(o)
	names := make([]string, len(all))
	var served []Tool
	for i, b := range all {
		names[i] = b.Name
		chosen := slices.Contains(o.Builtin, b.Name)
		// The switch has a flag of its own, which a list need not repeat.
		implied := b.byDefault && (o.Builtin == nil || (b.OpenWorld && len(o.Builtin) > 0))
		switch {
		case chosen && b.lacks != "":
			return nil, fmt.Errorf("--builtin-tools: %s needs %s", b.Name, b.lacks)
		case (chosen || implied) && b.Name != fetchMore.Name:
			served = append(served, b.Tool)
		}
	}
	for _, name := range o.Builtin {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--builtin-tools: there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
		}
	}
	for _, tool := range named {
		if tool.Name == fetchMore.Name || slices.ContainsFunc(served, func(t Tool) bool { return t.Name == tool.Name }) {
			return nil, fmt.Errorf("two tools are named %q; rename one, or leave the built-in one out with --builtin-tools", tool.Name)
		}
		served = append(served, tool)
	}
	return &Set{Tools: withFetchMore(served), options: o}, nil
}

// withFetchMore adds fetch_more if any of the tools returns cursors.
func withFetchMore(served []Tool) []Tool {
	if slices.ContainsFunc(served, func(t Tool) bool { return !t.NoCursors }) {
		return append(served, fetchMore)
	}
	return served
}

// For narrows the set to a token's rights. Each tool that remains is rebuilt, so
// that it neither does nor advertises more than the token may.
func (s *Set) For(who *policy.Identity) *Set {
	o := s.options
	if who.Tools == nil && (who.Write || !o.ReadWrite) {
		return &Set{Tools: s.Tools, options: o, claims: who.Claims}
	}
	if o.ReadWrite && !who.Write {
		o.ReadWrite, o.WritableMemory, o.guest = false, false, true
	}
	if !who.MayUse("export") {
		o.Export = nil // COPY ... TO is the same right
	}
	builtins := Builtins(o)
	var narrowed []Tool
	for _, tool := range s.Tools {
		switch {
		case !who.MayUse(tool.Name) || tool.Name == fetchMore.Name:
		case !tool.named:
			if b := find(builtins, tool.Name); b.lacks == "" {
				narrowed = append(narrowed, b.Tool)
			}
		case who.Write || !tool.Writes:
			narrowed = append(narrowed, tool)
		}
	}
	return &Set{Tools: withFetchMore(narrowed), options: o, claims: who.Claims}
}

func find(builtins []Builtin, name string) Builtin {
	return builtins[slices.IndexFunc(builtins, func(b Builtin) bool { return b.Name == name })]
}

// Only returns a set of just one built-in tool, whether or not this one has it.
func (s *Set) Only(name string) *Set {
	return &Set{Tools: []Tool{find(Builtins(s.options), name).Tool}, options: s.options}
}

// HasBuiltin does not mistake a named tool for the built-in one of its name.
func (s *Set) HasBuiltin(name string) bool {
	return slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Name == name && !t.named })
}

// CanWrite reports whether one of the tools is meant to change a source.
func (s *Set) CanWrite() bool {
	return s.options.ReadWrite && slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Writes && !t.OpenWorld && (t.Name != "export" || t.named) })
}

// Names lists the names of the tools. It is never nil.
func (s *Set) Names() []string {
	names := make([]string, len(s.Tools))
	for i, tool := range s.Tools {
		names[i] = tool.Name
	}
	return names
}

// Find returns one of the tools.
func (s *Set) Find(name string) (*Tool, error) {
	at := slices.IndexFunc(s.Tools, func(t Tool) bool { return t.Name == name })
	if at < 0 {
		return nil, engine.Errorf(engine.ValueError, "No tool named %q is served.", name).WithHint("The tools are: %s.", cmp.Or(strings.Join(s.Names(), ", "), "none"))
	}
	return &s.Tools[at], nil
}

// guidance is short because every chat pays for it, and only advice because
// some clients never show it. Each sentence is about one tool.
var guidance = []struct{ tool, sentence string }{
	{"search_catalog", "Find tables with search_catalog, naming everything you need in one query."},
	{"describe", "Use describe for types and for values to filter on. Check joins marked as guesses."},
	{"execute_query", "Aggregate in SQL rather than reading many rows. After an error, follow its hint."},
}

// Instructions returns the advice for the served tools, followed by the operator's own.
func (s *Set) Instructions(operator string) string {
	var sentences []string
	for _, advice := range guidance {
		if slices.Contains(s.Names(), advice.tool) {
			sentences = append(sentences, advice.sentence)
		}
	}
	return strings.TrimSpace(strings.Join(sentences, " ") + "\n\n" + operator)
}
