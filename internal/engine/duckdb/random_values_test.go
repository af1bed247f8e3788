package duckdb_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// randomType is a SQL type, and the means to draw an expression of it that is not NULL.
type randomType struct {
	name string
	draw func(*rapid.T) string
}

func (r randomType) value(t *rapid.T) string {
	if rapid.IntRange(0, 5).Draw(t, "null") == 5 {
		return "CAST(NULL AS " + r.name + ")"
	}
	return r.cast(t)
}

func (r randomType) cast(t *rapid.T) string { return "CAST(" + r.draw(t) + " AS " + r.name + ")" }

func oneOf(name string, texts ...string) randomType {
	return randomType{name, func(t *rapid.T) string { return sqltext.String(rapid.SampledFrom(texts).Draw(t, name)) }}
}

// integer favours the ends of its range and of the range that JSON keeps exact.
func integer(name string, bits uint, signed bool) randomType {
	size, least := new(big.Int).Lsh(big.NewInt(1), bits), new(big.Int)
	if signed {
		least.Neg(new(big.Int).Rsh(size, 1))
	}
	return randomType{name, func(t *rapid.T) string {
		n := new(big.Int).Lsh(big.NewInt(rapid.Int64Range(-1, 1).Draw(t, "sign")), rapid.SampledFrom([]uint{53, bits - 1, 0}).Draw(t, "power"))
		n.Add(n, big.NewInt(rapid.OneOf(rapid.Int64Range(-1, 1), rapid.Int64()).Draw(t, "offset")))
		n.Sub(n, least).Mod(n, size).Add(n, least)
		return sqltext.String(n.String())
	}}
}

func float(name string, bits int, finite *rapid.Generator[float64]) randomType {
	special := rapid.SampledFrom([]float64{0.1, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1e21, 1e-7})
	return randomType{name, func(t *rapid.T) string {
		return sqltext.String(strconv.FormatFloat(rapid.OneOf(finite, special).Draw(t, name), 'g', -1, bits))
	}}
}

func decimal(width, scale int) randomType {
	digits := rapid.StringMatching(fmt.Sprintf(`-?0[0-9]{0,%d}\.[0-9]{0,%d}`, width-scale, scale))
	return randomType{fmt.Sprintf("DECIMAL(%d,%d)", width, scale), func(t *rapid.T) string { return sqltext.String(digits.Draw(t, "decimal")) }}
}

func matching(name, pattern string) randomType {
	texts := rapid.StringMatching(pattern)
	return randomType{name, func(t *rapid.T) string { return sqltext.String(texts.Draw(t, name)) }}
}

const (
	dayPattern   = `(1[7-9]|2[01])[0-9]{2}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])`
	clockPattern = `(0[0-9]|1[0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,9})?`
	stampPattern = dayPattern + " " + clockPattern + "|-?infinity"
	// Text of over 12 bytes is laid out differently in DuckDB's memory.
	textPattern = `[a"'\\\t\n\x01\x7f é漢🦆\x{2028},\[{]{0,30}|NULL|null`
)

var scalarTypes = []randomType{
	matching("VARCHAR", textPattern),
	oneOf("BOOLEAN", "true", "false"),
	integer("TINYINT", 8, true), integer("SMALLINT", 16, true), integer("INTEGER", 32, true),
	integer("BIGINT", 64, true), integer("HUGEINT", 128, true), integer("BIGNUM", 200, true),
	integer("UTINYINT", 8, false), integer("USMALLINT", 16, false), integer("UINTEGER", 32, false),
	integer("UBIGINT", 64, false), integer("UHUGEINT", 128, false),
	float("FLOAT", 32, rapid.Map(rapid.Float32(), func(f float32) float64 { return float64(f) })),
	float("DOUBLE", 64, rapid.Float64()),
	decimal(4, 1), decimal(9, 0), decimal(18, 6), decimal(38, 9), decimal(38, 38),
	matching("DATE", dayPattern+`( \(BC\))?|-?infinity`),
	matching("TIME", clockPattern), matching("TIME_NS", clockPattern),
	matching("TIMETZ", clockPattern+`[+-]0[0-9](:30)?`),
	matching("TIMESTAMP", stampPattern), matching("TIMESTAMP_S", stampPattern),
	matching("TIMESTAMP_MS", stampPattern), matching("TIMESTAMP_NS", stampPattern),
	matching("TIMESTAMPTZ", stampPattern), matching("TIMESTAMPTZ_NS", stampPattern),
	matching("INTERVAL", `-?[0-9]{1,3} months -?[0-9]{1,3} days -?[0-9]{1,12} microseconds`),
	matching("UUID", `[0-9a-f]{32}`),
	matching("BLOB", `(\\x[0-9A-F]{2}|[a-z]){0,20}`),
	matching("BIT", `[01]{1,40}`),
	oneOf(`ENUM('a', 'it''s "b"', 'NULL')`, "a", `it's "b"`, "NULL"),
	oneOf("JSON", `{"a": [1, "é\n"]}`, "null", "12", `"text"`),
	oneOf("GEOMETRY", "POINT(1 2)", "LINESTRING(0 0, 1.5 1e20)", "POLYGON EMPTY"),
}

// shape is a type as a tree. It lets a test take a value apart in SQL.
type shape struct {
	randomType
	kind     string
	children []shape
	// fields names the children of a STRUCT or a UNION.
	fields []string
}

func drawScalar(t *rapid.T) shape {
	// Hashed, because rapid favours small numbers and so the start of a list.
	at := rapid.Uint32().Draw(t, "scalar") * 2654435761 >> 8 % uint32(len(scalarTypes))
	return shape{randomType: scalarTypes[at]}
}

var (
	nestedKinds = []string{"LIST", "STRUCT", "MAP", "UNION", "ARRAY", "TUPLE", "VARIANT", ""}
	fieldNames  = []string{"z", `a "b"`, "é\t\\"}
)

func drawShape(t *rapid.T, depth int) shape {
	if depth == 0 {
		return drawScalar(t)
	}
	s := shape{kind: rapid.SampledFrom(nestedKinds).Draw(t, "kind")}
	count := 1
	switch s.kind {
	case "":
		return drawScalar(t)
	case "MAP":
		s.children = []shape{drawScalar(t)}
	case "STRUCT", "TUPLE", "UNION":
		count = rapid.IntRange(1, len(fieldNames)).Draw(t, "fields")
		s.fields = fieldNames[:count]
	}
	for range count {
		s.children = append(s.children, drawShape(t, depth-1))
	}
	if s.kind == "VARIANT" && strings.Contains(s.children[0].name, "UNION(") {
		// DuckDB's own cast of a UNION with a NULL member to VARIANT gives varying results.
		return s.children[0]
	}
	s.randomType = s.nestedType(t)
	return s
}

func (s shape) nestedType(t *rapid.T) randomType {
	first := s.children[0]
	list := func(size int, draw func(i int) string) string {
		parts := make([]string, size)
		for i := range parts {
			parts[i] = draw(i)
		}
		return strings.Join(parts, ", ")
	}
	fields := list(len(s.fields), func(i int) string { return sqltext.Name(s.fields[i]) + " " + s.children[i].name })
	member := func(t *rapid.T, i int) string { return sqltext.Name(s.fields[i]) + " := " + s.children[i].value(t) }
	switch s.kind {
	case "LIST":
		return randomType{first.name + "[]", func(t *rapid.T) string {
			return "[" + list(rapid.IntRange(0, 3).Draw(t, "length"), func(int) string { return first.value(t) }) + "]"
		}}
	case "ARRAY":
		size := rapid.IntRange(1, 3).Draw(t, "size")
		return randomType{fmt.Sprintf("%s[%d]", first.name, size), func(t *rapid.T) string {
			return "array_value(" + list(size, func(int) string { return first.value(t) }) + ")"
		}}
	case "MAP":
		return randomType{"MAP(" + first.name + ", " + s.children[1].name + ")", func(t *rapid.T) string {
			keys := rapid.SliceOfN(rapid.Custom(first.cast), 0, 3).Draw(t, "keys")
			keys = slices.Compact(slices.Sorted(slices.Values(keys)))
			return "MAP {" + list(len(keys), func(i int) string { return keys[i] + ": " + s.children[1].value(t) }) + "}"
		}}
	case "STRUCT":
		return randomType{"STRUCT(" + fields + ")", func(t *rapid.T) string {
			return "struct_pack(" + list(len(s.fields), func(i int) string { return member(t, i) }) + ")"
		}}
	case "TUPLE":
		return randomType{"TUPLE(" + list(len(s.fields), func(i int) string { return s.children[i].name }) + ")", func(t *rapid.T) string {
			return "row(" + list(len(s.fields), func(i int) string { return s.children[i].value(t) }) + ")"
		}}
	case "UNION":
		return randomType{"UNION(" + fields + ")", func(t *rapid.T) string {
			return "union_value(" + member(t, rapid.IntRange(0, len(s.fields)-1).Draw(t, "member")) + ")"
		}}
	default:
		return randomType{"VARIANT", first.value}
	}
}
