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
