package motherduck

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/remote"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

var shapes = map[string]remote.Shape{"MAP": remote.Map, "STRUCT": remote.Struct, "TUPLE": remote.Tuple, "UNION": remote.Union}

// textTypes, like numbers and times, are types that the local DuckDB reads back from their text.
var textTypes = []string{"BLOB", "UUID", "JSON", "INTERVAL", "BIT", "ENUM", "TIME WITH TIME ZONE"}

const emptyStruct = "STRUCT"

// parseType reads a type as DESCRIBE spells it.
func parseType(name string) *remote.Type {
	t := &remote.Type{Name: name}
	if strings.HasSuffix(name, "]") {
		t.Shape, t.Fields = remote.List, []remote.Field{{Type: parseType(name[:strings.LastIndexByte(name, '[')])}}
		return t
	}
	if name == emptyStruct {
		t.Shape = remote.Struct
		return t
	}
	base, inside, _ := strings.Cut(name, "(")
	t.Shape = shapes[base]
	if t.Shape != remote.Scalar && len(inside) > 1 {
		for _, part := range sqltext.Split(inside[:len(inside)-1], ',') {
			part = strings.TrimSpace(part)
			words := sqltext.Split(part, ' ')
			// DuckDB 1 spells a tuple as a STRUCT whose fields have no names.
			if t.Shape == remote.Struct && (len(words) == 1 || words[1] == "WITH") {
				t.Shape = remote.Tuple
			}
			if t.Shape == remote.Map || t.Shape == remote.Tuple {
				t.Fields = append(t.Fields, remote.Field{Type: parseType(part)})
			} else {
				t.Fields = append(t.Fields, remote.Field{Name: sqltext.Unquote(words[0]), Type: parseType(strings.Join(words[1:], " "))})
			}
		}
		return t
	}
	t.Shape, t.Local, t.Encode = remote.Scalar, name, remote.Text
	switch kind := engine.Type(name).Kind(); {
	case kind == engine.Boolean:
		t.Encode = remote.Boolean
	case kind == engine.Integer:
		t.Encode = remote.Integer
	case name == "FLOAT":
		t.Encode = remote.Float(32)
	case kind == engine.Float:
		t.Encode = remote.Float(64)
	case kind == engine.Text && !slices.Contains(textTypes, base):
		t.Local = "VARCHAR"
	}
	return t
}

// ofStrings is a type of the same shape that holds only strings, so that its JSON loses nothing.
func ofStrings(t *remote.Type) string {
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = sqltext.Name(cmp.Or(field.Name, strconv.Itoa(i))) + " " + ofStrings(field.Type)
	}
	switch t.Shape {
	case remote.List:
		return ofStrings(t.Fields[0].Type) + "[]"
	case remote.Map:
		return "MAP(VARCHAR, " + ofStrings(t.Fields[1].Type) + ")"
	case remote.Struct, remote.Tuple:
		if len(parts) == 0 {
			return emptyStruct
		}
		return "STRUCT(" + strings.Join(parts, ", ") + ")"
	case remote.Union:
		return "UNION(" + strings.Join(parts, ", ") + ")"
	default:
		return "VARCHAR"
	}
}
