package encode

import (
	"strconv"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// encoder writes a vector's values as JSON, straight from DuckDB's memory.
type encoder struct {
	vector capi.Vector
	// value appends a row that is not NULL. It may stop early, leaving invalid
	// JSON or a shortened string, once out is longer than limit.
	value func(out []byte, row, limit int) []byte
}

func (e *encoder) append(out []byte, row, limit int) []byte {
	if e.vector.IsNull(row) {
		return append(out, "null"...)
	}
	return e.value(out, row, limit)
}

func newEncoder(v capi.Vector) (encoder, error) {
	e := encoder{vector: v}
	if ofIntegers := integerTypes[v.Type]; ofIntegers != nil {
		return encoder{v, ofIntegers(&v)}, nil
	}
	var err error
	switch v.Type {
	case capi.Boolean:
		values := capi.Values[bool](&v)
		e.value = func(out []byte, row, _ int) []byte { return strconv.AppendBool(out, values[row]) }
	case capi.Float:
		values := capi.Values[float32](&v)
		e.value = func(out []byte, row, _ int) []byte { return jsontext.AppendFloat(out, float64(values[row]), 32) }
	case capi.Double:
		values := capi.Values[float64](&v)
		e.value = func(out []byte, row, _ int) []byte { return jsontext.AppendFloat(out, values[row], 64) }
	case capi.Blob:
		e.value = blobs(&v)
	case capi.List, capi.Array, capi.Map, capi.Struct, capi.Tuple, capi.Union:
		e.value, err = nestedValues(&v)
	default:
		e.value, err = textValues(&v)
	}
	return e, err
}

type valueFunc = func(out []byte, row, limit int) []byte

var integerTypes = map[capi.TypeID]func(*capi.Vector) valueFunc{
	capi.TinyInt: integers[int8], capi.SmallInt: integers[int16], capi.Integer: integers[int32], capi.BigInt: integers[int64],
	capi.UTinyInt: integers[uint8], capi.USmallInt: integers[uint16], capi.UInteger: integers[uint32],
}

func integers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](v *capi.Vector) valueFunc {
	values := capi.Values[T](v)
	return func(out []byte, row, _ int) []byte { return jsontext.AppendInt(out, int64(values[row])) }
}

// textValues leaves the spelling of a value to DuckDB's cast to VARCHAR.
func textValues(v *capi.Vector) (valueFunc, error) {
	switch v.Type {
	case capi.UBigInt, capi.HugeInt, capi.UHugeInt, capi.BigNum:
		text, err := v.Text()
		values := capi.Values[capi.String](&text)
		return func(out []byte, row, _ int) []byte { return jsontext.AppendDigits(out, values[row].Bytes()) }, err
	default:
		return stringValues(v)
	}
}

func stringValues(v *capi.Vector) (valueFunc, error) {
	text, err := v.Text()
	values := capi.Values[capi.String](&text)
	return func(out []byte, row, limit int) []byte {
		if text.IsNull(row) { // a VARIANT can hold a null without being NULL
			return append(out, "null"...)
		}
		return jsontext.AppendString(out, jsontext.Prefix(values[row].Bytes(), limit-len(out)))
	}, err
}

// blobs spells bytes as DuckDB's cast does, without expanding all of a large one.
func blobs(v *capi.Vector) valueFunc {
	values := capi.Values[capi.String](v)
	return func(out []byte, row, limit int) []byte {
		blob := values[row].Bytes()
		return jsontext.AppendBlob(out, blob[:min(len(blob), max(limit-len(out), 0))])
	}
}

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
