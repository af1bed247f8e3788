package encode

import (
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

func nestedValues(v *capi.Vector) (valueFunc, error) {
	vectors, err := v.Children()
	if err != nil {
		return nil, err
	}
	if v.Type == capi.Map {
		return mapValues(v, &vectors[0])
	}
	children := make([]encoder, len(vectors))
	for i, vector := range vectors {
		if children[i], err = newEncoder(vector); err != nil {
			return nil, err
		}
	}
	switch v.Type {
	case capi.List:
		spans := capi.Values[capi.Span](v)
		return func(out []byte, row, limit int) []byte {
			return appendSequence(out, "[]", spans[row], limit, children[0].append)
		}, nil
	case capi.Array:
		size := uint64(v.ArraySize())
		return func(out []byte, row, limit int) []byte {
			return appendSequence(out, "[]", capi.Span{Offset: uint64(row) * size, Length: size}, limit, children[0].append)
		}, nil
	case capi.Union:
		tags := capi.Values[uint8](&vectors[0])
		return func(out []byte, row, limit int) []byte { return children[1+int(tags[row])].append(out, row, limit) }, nil
	default:
		return structValues(v, children), nil
	}
}

func appendSequence(out []byte, brackets string, span capi.Span, limit int, element valueFunc) []byte {
	out = append(out, brackets[0])
	for i := uint64(0); i < span.Length && len(out) <= limit; i++ {
		if i > 0 {
			out = append(out, ',')
		}
		out = element(out, int(span.Offset+i), limit)
	}
	return append(out, brackets[1])
}

// structValues writes a STRUCT as an object, and a TUPLE, whose fields have no
// names, as an array.
func structValues(v *capi.Vector, fields []encoder) valueFunc {
	brackets := "[]"
	keys := make([][]byte, len(fields))
	if v.Type == capi.Struct {
		brackets = "{}"
		for i := range keys {
			keys[i] = append(jsontext.AppendString(nil, v.FieldName(i)), ':')
		}
	}
	return func(out []byte, row, limit int) []byte {
		return appendSequence(out, brackets, capi.Span{Length: uint64(len(fields))}, limit, func(out []byte, field, limit int) []byte {
			return fields[field].append(append(out, keys[field]...), row, limit)
		})
	}
}

// mapValues writes a MAP as an object whose keys are DuckDB's text for them.
func mapValues(v, entries *capi.Vector) (valueFunc, error) {
	parts, err := entries.Children()
	if err != nil {
		return nil, err
	}
	key, err := stringValues(&parts[0])
	if err != nil {
		return nil, err
	}
	value, err := newEncoder(parts[1])
	if err != nil {
		return nil, err
	}
	entry := func(out []byte, row, limit int) []byte {
		return value.append(append(key(out, row, limit), ':'), row, limit)
	}
	spans := capi.Values[capi.Span](v)
	return func(out []byte, row, limit int) []byte { return appendSequence(out, "{}", spans[row], limit, entry) }, nil
}
