package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// editJSON sets an entry's command, arguments and variables, and keeps every other byte.
func editJSON(c *Client, text []byte, entry Entry) (edited []byte, removed []string, err error) {
	newline := newlineOf(text)
	root, err := hujson.Parse(text)
	if err != nil {
		// A file that is empty, or all comments, lacks only a value.
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = append(text, newline...)
		}
		completed, stillBad := hujson.Parse(append(text, "{}"+newline...))
		if stillBad != nil || completed.StartOffset != len(text) {
			return nil, nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
		}
		root = completed
	}
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, nil, errors.New("it does not hold a JSON object")
	}
	file := object{Object: top, margin: newline, step: "  "}
	if len(top.Members) > 0 {
		file.step = cmp.Or(indentOf(top.Members[0]), file.step)
	}
	servers, err := file.child(c.servers)
	if err != nil {
		return nil, nil, err
	}
	server, err := servers.child(entry.Name)
	if err != nil {
		return nil, nil, err
	}
	if server.find("url") != nil || server.find("httpUrl") != nil {
		return nil, nil, errRemoteEntry
	}
	if c.typed {
		server.set("type", quote("stdio"))
	}
	server.set("command", quote(entry.Command))
	server.set("args", list(entry.Args))
	if c.listsTools && server.find("tools") == nil {
		server.set("tools", `["*"]`)
	}
	removed, err = setVariables(c, server, entry)
	return root.Pack(), removed, err
}

func setVariables(c *Client, server object, entry Entry) (removed []string, err error) {
	// What that file sets cannot be known here.
	removed = server.remove(func(key string) bool { return key == "envFile" })
	var references []string
	if c.PassesVariables() {
		references = entry.Variables
	}
	if old := server.find("env"); len(references)+len(entry.Values) == 0 && (old == nil || old.Value.Kind() != '{') {
		return removed, nil
	}
	env, err := server.child("env")
	if err != nil {
		return nil, err
	}
	removed = append(removed, env.remove(entry.Stale)...)
	for _, name := range references {
		if env.find(name) == nil {
			env.set(name, quote(fmt.Sprintf(c.reference, name)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Values)) {
		env.set(name, quote(entry.Values[name]))
	}
	return removed, nil
}

func hasJSONEntry(text []byte, servers, name string) bool {
	var file map[string]json.RawMessage
	var entries map[string]struct{ Command string }
	text, err := hujson.Standardize(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if err == nil && json.Unmarshal(text, &file) == nil {
		_ = json.Unmarshal(file[servers], &entries) // another entry's mistake does not hide this one
	}
	return entries[name].Command != ""
}

// object is a JSON object, with the layout for new members.
type object struct {
	*hujson.Object
	// margin is the line break and indent of its closing brace, and step one more level.
	margin, step string
}

// find returns the last member of a name, which is the one that clients read.
func (o object) find(name string) *hujson.Value {
	for i, member := range slices.Backward(o.Members) {
		if key, _ := member.Name.Value.(hujson.Literal); key.String() == name {
			return &o.Members[i].Value
		}
	}
	return nil
}

func (o object) add(name string, value hujson.ValueTrimmed) {
	member := hujson.ObjectMember{
		// A comment after the last member stays beside it.
		Name:  hujson.Value{BeforeExtra: hujson.Extra(strings.TrimRight(string(o.AfterExtra), " \t\r\n") + o.margin + o.step), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if n := len(o.Members); n > 0 && o.Members[n-1].Value.AfterExtra != nil {
		member.Value.AfterExtra = hujson.Extra{} // the trailing comma
	}
	o.Members, o.AfterExtra = append(o.Members, member), hujson.Extra(o.margin)
}

// remove takes out the members whose names match, but not the comments around them.
func (o object) remove(matches func(name string) bool) (names []string) {
	trailingComma := len(o.Members) > 0 && o.Members[len(o.Members)-1].Value.AfterExtra != nil
	var kept []hujson.ObjectMember
	var comments hujson.Extra
	for _, member := range o.Members {
		if key, _ := member.Name.Value.(hujson.Literal); matches(key.String()) {
			names = append(names, key.String())
			comments = joinExtra(joinExtra(comments, member.Name.BeforeExtra), member.Value.AfterExtra)
			continue
		}
		member.Name.BeforeExtra, comments = joinExtra(comments, member.Name.BeforeExtra), nil
		kept = append(kept, member)
	}
	o.Members, o.AfterExtra = kept, joinExtra(comments, o.AfterExtra)
	// Space after the last value would be written with a comma, which strict JSON forbids.
	if n := len(kept); n > 0 && !trailingComma {
		o.AfterExtra, kept[n-1].Value.AfterExtra = slices.Concat(kept[n-1].Value.AfterExtra, o.AfterExtra), nil
	}
	return names
}

// joinExtra joins the space and comments on the two sides of something removed, leaving no empty line.
func joinExtra(before, after hujson.Extra) hujson.Extra {
	if len(bytes.TrimSpace(before)) == 0 {
		return after
	}
	if bytes.HasPrefix(after, []byte(newlineOf(after))) {
		before = bytes.TrimRight(before, " \t\r\n")
	}
	return slices.Concat(before, after)
}

// child returns a member that is an object, and makes it if it is missing or null.
func (o object) child(name string) (object, error) {
	if o.find(name) == nil {
		o.add(name, &hujson.Object{})
	}
	member := o.find(name)
	if member.Value.Kind() == 'n' {
		member.Value = &hujson.Object{}
	}
	inner, ok := member.Value.(*hujson.Object)
	if !ok {
		return object{}, fmt.Errorf("its %q is not an object", name)
	}
	return object{inner, o.margin + o.step, o.step}, nil
}

// set leaves a member that has the value already as it is, with any comments in it.
func (o object) set(name, encoded string) {
	old := o.find(name)
	if old == nil {
		o.add(name, hujson.Literal(encoded))
	} else if compact(hujson.Value{Value: old.Value}.Pack()) != compact([]byte(encoded)) {
		old.Value = hujson.Literal(encoded)
	}
}

func compact(text []byte) string {
	text, _ = hujson.Minimize(text) // both sides are known to parse
	return string(text)
}

func indentOf(member hujson.ObjectMember) string {
	before := string(member.Name.BeforeExtra)
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

func newlineOf(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// quote makes a string that JSON and TOML read alike.
func quote(text string) string {
	encoded, _ := jsontext.Marshal(text) // any string can be encoded
	return strings.ReplaceAll(string(encoded), "\x7f", `\u007f`)
}

func list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
