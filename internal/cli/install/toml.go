package install

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlEntry struct {
	Command, URL string
	Args         []string
	// Variables holds names, or tables that name one.
	Variables []any `toml:"env_vars"`
	Env       map[string]any
}

func variableName(item any) string {
	if table, ok := item.(map[string]any); ok {
		item = table["name"]
	}
	name, _ := item.(string)
	return name
}

// stale lists the variables that the entry must lose.
func (e tomlEntry) stale(entry Entry) []string {
	names := slices.Sorted(maps.Keys(e.Env))
	for _, item := range e.Variables {
		names = append(names, variableName(item))
	}
	return slices.DeleteFunc(names, func(name string) bool { return !entry.Stale(name) })
}

func readTOML(text []byte, name string) (tomlEntry, error) {
	var file struct {
		Servers map[string]tomlEntry `toml:"mcp_servers"`
	}
	err := toml.Unmarshal(text, &file)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return file.Servers[name], err
}

// editTOML sets an entry's command, arguments and variables, and keeps every other byte.
func editTOML(c *Client, text []byte, entry Entry) (edited []byte, removed []string, err error) {
	old, err := readTOML(text, entry.Name)
	if err != nil {
		return nil, nil, fmt.Errorf("it is not valid TOML: %w", err)
	}
	if old.URL != "" {
		return nil, nil, errRemoteEntry
	}
	table := []string{c.servers, entry.Name}
	removed = old.stale(entry)
	for _, name := range removed {
		text = removeTOML(text, append(slices.Clone(table), "env", name))
	}
	// Those that are left have no line of their own.
	rest, _ := readTOML(text, entry.Name) // the result is checked below
	if slices.ContainsFunc(removed, func(name string) bool { return rest.Env[name] != nil }) {
		maps.DeleteFunc(rest.Env, func(name string, _ any) bool { return entry.Stale(name) })
		text = setTOML(text, table, "env", inlineTOML(rest.Env))
	}
	variables := slices.DeleteFunc(slices.Clone(old.Variables), func(item any) bool { return entry.Stale(variableName(item)) })
	for _, name := range entry.Variables {
		if !slices.ContainsFunc(variables, func(item any) bool { return variableName(item) == name }) {
			variables = append(variables, name)
		}
	}
	// Each new key goes to the top of the table.
	if inlineTOML(variables) != inlineTOML(old.Variables) {
		text = setTOML(text, table, "env_vars", inlineTOML(variables))
	}
	if !slices.Equal(old.Args, entry.Args) {
		text = setTOML(text, table, "args", list(entry.Args))
	}
	if old.Command != entry.Command {
		text = setTOML(text, table, "command", quote(entry.Command))
	}
	now, err := readTOML(text, entry.Name)
	if err != nil || now.Command != entry.Command || !slices.Equal(now.Args, entry.Args) || len(now.stale(entry)) > 0 {
		return nil, nil, fmt.Errorf("it has %s as an inline or dotted table, which cannot be added to; --print shows what to put there", c.servers)
	}
	return text, removed, nil
}

func inlineTOML(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return quote(value)
	case []any:
		for _, item := range value {
			parts = append(parts, inlineTOML(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, quote(key)+" = "+inlineTOML(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

// place is where a table's header, or a key with its value, lies in a file.
type place struct {
	isHeader           bool
	start, keyEnd, end int
}

func findTOML(text []byte, wanted []string) (found place, ok bool) {
	var parser unstable.Parser
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		found = place{isHeader: node.Kind != unstable.KeyValue, start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length)}
		var path []string
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			path, found.keyEnd = append(path, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
		}
		if found.isHeader {
			table, path = path, nil
		}
		if slices.Equal(slices.Concat(table, path), wanted) {
			return found, true
		}
	}
	return place{}, false
}

// removeTOML takes out a key's line, unless the key is inside an inline table. A comment on the line stays.
func removeTOML(text []byte, path []string) []byte {
	at, ok := findTOML(text, path)
	if !ok || at.isHeader {
		return text
	}
	before, after := text[:at.start], bytes.TrimLeft(text[at.end:], " \t")
	if !bytes.HasPrefix(after, []byte("#")) {
		before = bytes.TrimRight(before, " \t")
		_, after, _ = bytes.Cut(after, []byte("\n"))
	}
	return slices.Concat(before, after)
}

// setTOML replaces a key's value, or else adds the key, with its table if need be.
func setTOML(text []byte, table []string, key, value string) []byte {
	newline := newlineOf(text)
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = slices.Concat(text, []byte(newline))
	}
	if at, ok := findTOML(text, append(slices.Clone(table), key)); ok && !at.isHeader {
		return slices.Concat(text[:at.keyEnd], []byte(" = "+value), text[at.end:])
	}
	line := []byte(key + " = " + value + newline)
	if at, ok := findTOML(text, table); ok && at.isHeader {
		afterHeader := at.keyEnd + bytes.IndexByte(text[at.keyEnd:], '\n') + 1
		return slices.Concat(text[:afterHeader], line, text[afterHeader:])
	}
	if len(text) > 0 {
		text = slices.Concat(text, []byte(newline))
	}
	return fmt.Appendf(text, "[%s.%s]%s%s", table[0], table[1], newline, line)
}
