package datafile

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/duckgate/duckgate/internal/engine/feed"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// A column whose lists and objects have more places or levels than these stays JSON.
const maxPlaces, maxLevels = 400, 32

// kinds is a set of kinds of JSON value. Null is of none.
type kinds uint8

const (
	booleanKind kinds = 1 << iota
	wholeKind
	fractionKind
	stringKind
	listKind
	objectKind
	// opaque values have no SQL type but JSON, which is always exact.
	opaque
)

// shape is what has been seen at one place in a column's lists and objects.
type shape struct {
	kinds kinds
	keys  []string
	// within holds the shape of each key, or the one of a list's items.
	within []*shape
	// places counts those in all of a column's shape.
	places int
}

func (s *shape) clone() *shape {
	twin := &shape{kinds: s.kinds, keys: slices.Clone(s.keys), places: s.places}
	for _, inner := range s.within {
		twin.within = append(twin.within, inner.clone())
	}
	return twin
}

// kindAt is the kind of the value that text starts with. It takes any number for a whole one.
func kindAt(text cursor) kinds {
	switch text[0] {
	case 'n':
		return 0
	case 't', 'f':
		return booleanKind
	case '"':
		return stringKind
	case '[':
		return listKind
	case '{':
		return objectKind
	}
	return wholeKind
}

// nestedNumber reads a JSON number. Its kind is opaque if a DOUBLE could lose digits of it.
func nestedNumber(raw string) (whole int64, float float64, kind kinds) {
	const mostDigits = 19
	var v value
	switch {
	case !readNumber(raw, '.', true, &v), v.whole > shortDigits, v.whole+v.scale > mostDigits:
		return 0, 0, opaque
	case v.scale == 0 && !v.has(floating):
		return v.units, float64(v.units), wholeKind
	}
	return 0, v.float(), fractionKind
}

// admit widens a column's shape for a value, and reports whether it had to.
func (s *shape) admit(value string) bool {
	if s.kinds&opaque != 0 {
		return false
	}
	c, w := cursor(value), widening{column: s}
	w.widen(s, &c, 0)
	if w.fields > maxPlaces+2*len(value) { // as structs, its objects would be nearly all NULL, and far larger
		w.giveUp()
	}
	if w.tooMuch {
		*s = shape{kinds: opaque}
	}
	return w.changed
}

type widening struct {
	column           *shape
	changed, tooMuch bool
	// fields counts those that the value's objects have as structs.
	fields int
}

func (w *widening) note(s *shape, kind kinds) {
	w.changed, s.kinds = w.changed || s.kinds|kind != s.kinds, s.kinds|kind
}

func (w *widening) giveUp() { w.changed, w.tooMuch = true, true }

func (w *widening) addPlace(s *shape) {
	s.within, w.changed = append(s.within, new(shape)), true
	w.column.places++
	if w.column.places > maxPlaces {
		w.giveUp()
	}
}

func (w *widening) widen(s *shape, c *cursor, level int) {
	kind := kindAt(*c)
	if kind == wholeKind {
		_, _, kind = nestedNumber(c.peekValue())
	}
	if kind == opaque || level > maxLevels {
		w.giveUp()
		return
	}
	w.note(s, kind)
	switch {
	case kind == listKind && s.kinds == kind:
		if len(s.within) == 0 {
			w.addPlace(s)
		}
		for !w.tooMuch && c.nextItem() {
			w.widen(s.within[0], c, level+1)
		}
	case kind == objectKind && s.kinds == kind:
		var seen [maxPlaces + 1]bool
		for at := -1; !w.tooMuch && c.nextItem(); {
			key := c.key()
			if at = s.find(key, at+1); at < 0 {
				if key == "" || strings.ContainsRune(key, 0) || slices.ContainsFunc(s.keys, func(other string) bool { return strings.EqualFold(key, other) }) {
					w.note(s, opaque) // no struct can have such fields
				}
				at, s.keys = len(s.keys), append(s.keys, strings.Clone(key))
				w.addPlace(s)
			}
			if seen[at] {
				w.note(s, opaque)
			}
			seen[at] = true
			w.widen(s.within[at], c, level+1)
		}
		w.fields += len(s.keys)
	default:
		c.value()
	}
}

// find looks first where the key would be if records kept their order.
func (s *shape) find(key string, expected int) int {
	if expected < len(s.keys) && s.keys[expected] == key {
		return expected
	}
	return slices.Index(s.keys, key)
}

// kind is the one kind that the place is stored as.
func (s *shape) kind() kinds {
	switch {
	case s.kinds == wholeKind|fractionKind:
		return fractionKind
	case s.kinds&(s.kinds-1) != 0, s.kinds == objectKind && len(s.keys) == 0:
		return opaque
	}
	return s.kinds
}

func (s *shape) columnType() string {
	switch s.kind() {
	case booleanKind:
		return "BOOLEAN"
	case wholeKind:
		return "BIGINT"
	case fractionKind:
		return "DOUBLE"
	case opaque:
		return "JSON"
	case listKind:
		return s.within[0].columnType() + "[]"
	case objectKind:
		fields := make([]string, len(s.keys))
		for i, key := range s.keys {
			fields[i] = sqltext.Name(key) + " " + s.within[i].columnType()
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	}
	return textType
}

func (s *shape) vector() feed.Vector {
	v := feed.Vector{Layout: feed.Text}
	switch s.kind() {
	case booleanKind:
		v.Layout = feed.Bytes1
	case wholeKind, fractionKind:
		v.Layout = feed.Bytes8
	case listKind:
		v.Layout, v.Children = feed.List, []feed.Vector{s.within[0].vector()}
	case objectKind:
		v.Layout = feed.Struct
		for _, field := range s.within {
			v.Children = append(v.Children, field.vector())
		}
	}
	return v
}

// write adds a value to the shape's vector. If the value does not fit, the vector is of no more use.
func (s *shape) write(value string, out *feed.Vector) bool {
	c := cursor(value)
	return s.writeNext(&c, out)
}

func (s *shape) writeNext(c *cursor, out *feed.Vector) bool {
	switch given, stored := kindAt(*c), s.kind(); {
	case given == 0:
		c.value()
		out.AddNull()
	case stored == opaque && s.kinds == objectKind: // all so far were empty
		out.AddText("{}")
		return compact(c.value()) == "{}"
	case stored == opaque:
		out.AddText(compact(c.value()))
	case given == wholeKind:
		whole, float, kind := nestedNumber(c.value())
		if stored == fractionKind && kind != opaque {
			whole = int64(math.Float64bits(float))
		} else if kind != stored {
			return false
		}
		out.Add(uint64(whole))
	case given != stored:
		return false
	case given == booleanKind:
		out.Add(uint64(len("false") - len(c.value())))
	case given == stringKind:
		out.AddText(c.string())
	case given == listKind:
		start := out.Children[0].Len
		for c.nextItem() {
			if !s.within[0].writeNext(c, &out.Children[0]) {
				return false
			}
		}
		out.EndList(start)
	default:
		for at := -1; c.nextItem(); {
			at = s.find(c.key(), at+1)
			if at < 0 || out.Children[at].Len > out.Len || !s.within[at].writeNext(c, &out.Children[at]) {
				return false
			}
		}
		out.EndStruct()
	}
	return true
}

// jsonEscape matches a surrogate pair, half of one, or the start of any other escape.
var jsonEscape = regexp.MustCompile(`(?i)\\(?:ud[89ab]..\\ud[c-f]..|ud[89a-f]..|.)`)

// compact takes the spaces out of JSON. It replaces half a surrogate pair, for which DuckDB takes a value to be malformed.
func compact(value string) string {
	if strings.Contains(value, `\ud`) || strings.Contains(value, `\uD`) {
		value = jsonEscape.ReplaceAllStringFunc(value, func(escape string) string {
			if len(escape) == len(`\ud800`) {
				return `\ufffd`
			}
			return escape
		})
	}
	if !strings.ContainsAny(value, " \t\r\n") {
		return value
	}
	return gjson.Get(value, "@ugly").Raw
}
