package install

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlEntry struct {
	Command, URL string
	Args         []string
	// Variables holds names, or tables that name one.
	Variables []any `toml:"env_vars"`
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

// editTOML sets an entry's command and arguments, and keeps every other byte.
func editTOML(c *Client, text []byte, entry Entry) ([]byte, error) {
	old, err := readTOML(text, entry.Name)
	if err != nil {
		return nil, fmt.Errorf("it is not valid TOML: %w", err)
	}
	if old.URL != "" {
		return nil, errRemoteEntry
	}
	var variables []string
	for _, item := range old.Variables {
		if name, ok := item.(string); ok {
			variables = append(variables, name)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(entry.Variables), func(name string) bool { return slices.Contains(variables, name) })
	// Each new key goes to the top of the table.
	table := []string{c.servers, entry.Name}
	if len(missing) > 0 {
		if len(variables) < len(old.Variables) {
			return nil, fmt.Errorf("its env_vars holds tables, so add %s to it by hand", list(missing))
		}
		text = setTOML(text, table, "env_vars", list(append(variables, missing...)))
	}
	if !slices.Equal(old.Args, entry.Args) {
		text = setTOML(text, table, "args", list(entry.Args))
	}
	if old.Command != entry.Command {
		text = setTOML(text, table, "command", quote(entry.Command))
	}
	if now, err := readTOML(text, entry.Name); err != nil || now.Command != entry.Command || !slices.Equal(now.Args, entry.Args) {
		return nil, fmt.Errorf("it has %s as an inline or dotted table, which cannot be added to; --print shows what to put there", c.servers)
	}
	return text, nil
}

// setTOML replaces a key's value, or else adds the key, with its table if need be.
func setTOML(text []byte, table []string, key, value string) []byte {
	newline := newlineOf(text)
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = slices.Concat(text, []byte(newline))
	}
	var parser unstable.Parser
	var current []string
	afterHeader := -1
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		var path []string
		var keyEnd int
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			path, keyEnd = append(path, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
		}
		if node.Kind != unstable.KeyValue {
			current = path
			if slices.Equal(path, table) {
				afterHeader = keyEnd + bytes.IndexByte(text[keyEnd:], '\n') + 1
			}
		} else if slices.Equal(slices.Concat(current, path), append(slices.Clone(table), key)) {
			return slices.Concat(text[:keyEnd], []byte(" = "+value), text[node.Raw.Offset+node.Raw.Length:])
		}
	}
	if afterHeader < 0 {
		if len(text) > 0 {
			text = slices.Concat(text, []byte(newline))
		}
		text = fmt.Appendf(text, "[%s.%s]%s", table[0], table[1], newline)
		afterHeader = len(text)
	}
	return slices.Concat(text[:afterHeader], []byte(key+" = "+value+newline), text[afterHeader:])
}
