package remote

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Shape is how a type holds other values.
type Shape int

// The shapes.
const (
	Scalar Shape = iota
	// List has one field, and Map a key and a value.
	List
	Map
	Struct
	// Tuple is a Struct whose fields have no names.
	Tuple
	// Union arrives as an object whose only member is named for one of the fields.
	Union
)

// Type is a remote's SQL type.
type Type struct {
	// Name is the remote's own.
	Name   string
	Shape  Shape
	Fields []Field
	// Local is the DuckDB type that holds a Scalar exactly.
	Local string
	// Encode appends a Scalar, given as the remote's text, as the JSON of a reply.
	Encode Encoder
}

// Field is a column, or a part of a nested type.
type Field struct {
	Name string
	Type *Type
}

// Encoder appends a value's text as JSON.
type Encoder func(out []byte, text string) []byte

// Text encodes a string.
func Text(out []byte, text string) []byte { return jsontext.AppendString(out, text) }

// Boolean encodes true or t, and false or f.
func Boolean(out []byte, text string) []byte {
	return strconv.AppendBool(out, text == "true" || text == "t")
}

// Integer encodes digits, however many.
func Integer(out []byte, text string) []byte {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return jsontext.AppendInt(out, n)
	}
	return Text(out, text)
}

// Float encodes a floating-point number of a width.
func Float(bits int) Encoder {
	return func(out []byte, text string) []byte {
		if text == "-nan" {
			text = "nan"
		}
		if f, err := strconv.ParseFloat(text, bits); err == nil {
			return jsontext.AppendFloat(out, f, bits)
		}
		return Text(out, text)
	}
}

// Append appends a value, given as the remote's JSON, as the JSON of a reply.
func (t *Type) Append(out []byte, value gjson.Result) []byte {
	switch {
	case value.Type == gjson.Null:
		return append(out, "null"...)
	case t.Shape == Scalar && value.Type == gjson.String:
		return t.Encode(out, value.Str)
	case t.Shape == Scalar:
		return t.Encode(out, value.Raw)
	case t.Shape == Union:
		members := value.Map()
		for _, field := range t.Fields {
			if member, ok := members[field.Name]; ok {
				return field.Type.Append(out, member)
			}
		}
		return append(out, "null"...)
	default:
		return t.appendMembers(out, value)
	}
}

func (t *Type) appendMembers(out []byte, value gjson.Result) []byte {
	brackets := "{}"
	if t.Shape == List || t.Shape == Tuple {
		brackets = "[]"
	}
	out = append(out, brackets[0])
	count := 0
	value.ForEach(func(key, member gjson.Result) bool {
		if count > 0 {
			out = append(out, ',')
		}
		field := t.Fields[min(count, len(t.Fields)-1)]
		switch t.Shape {
		case Map:
			field = t.Fields[1]
			out = append(t.Fields[0].Type.appendKey(out, key.Str), ':')
		case Struct:
			out = append(jsontext.AppendString(out, field.Name), ':')
		}
		out = field.Type.Append(out, member)
		count++
		return true
	})
	return append(out, brackets[1])
}

// appendKey appends a map's key, which is a string whatever its type.
func (t *Type) appendKey(out []byte, text string) []byte {
	if t.Shape == Scalar {
		if encoded := t.Encode(nil, text); jsontext.IsString(encoded) {
			return append(out, encoded...)
		}
	}
	return Text(out, text)
}
