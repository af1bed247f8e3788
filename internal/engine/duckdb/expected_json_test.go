package duckdb_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// The expected JSON of a value is worked out without the encoder. SQL takes the
// value apart into a list of tokens, with each leaf cast to VARCHAR, and Go
// applies the rule for that kind of leaf. A token's first character is its kind.
const (
	punctuation = 'p' // a bracket, null, true or false
	text        = 's'
	wholeNumber = 'i'
	float32Text = 'f'
	float64Text = 'd'
	// tokenEnd is in none of the values that the tests use.
	tokenEnd = "\x1e"
)

// tokensSQL is an expression for the tokens of a value, as one string.
func (s shape) tokensSQL(value string, depth int) string {
	token := func(kind rune, sql string) string { return fmt.Sprintf("('%c' || %s || chr(30))", kind, sql) }
	mark := func(mark string) string { return token(punctuation, sqltext.String(mark)) }
	asText := func(sql string) string { return "CAST(" + sql + " AS VARCHAR)" }
	item := fmt.Sprintf("item%d", depth)
	each := func(list, body string) string {
		return fmt.Sprintf("coalesce(array_to_string(list_transform(%s, lambda %s: %s), ''), '')", list, item, body)
	}
	var parts []string
	switch s.kind {
	case "LIST", "ARRAY":
		parts = []string{mark("["), each(value, s.children[0].tokensSQL(item, depth+1)), mark("]")}
	case "MAP":
		entry := token(text, asText(item+".key")) + " || " + s.children[1].tokensSQL(item+".value", depth+1)
		parts = []string{mark("{"), each("map_entries("+value+")", entry), mark("}")}
	case "STRUCT":
		parts = []string{mark("{")}
		for i, name := range s.fields {
			field := fmt.Sprintf("struct_extract(%s, %s)", value, sqltext.String(name))
			parts = append(parts, token(text, sqltext.String(name)), s.children[i].tokensSQL(field, depth))
		}
		parts = append(parts, mark("}"))
	case "TUPLE":
		parts = []string{mark("[")}
		for i, child := range s.children {
			parts = append(parts, child.tokensSQL(fmt.Sprintf("struct_extract(%s, %d)", value, i+1), depth))
		}
		parts = append(parts, mark("]"))
	case "UNION":
		for i, name := range s.fields {
			member := s.children[i].tokensSQL(fmt.Sprintf("union_extract(%s, %s)", value, sqltext.String(name)), depth)
			parts = append(parts, fmt.Sprintf("if(union_tag(%s) = %s, %s, '')", value, sqltext.String(name), member))
		}
	default:
		parts = []string{token(leafKind(s.name), asText(value))}
	}
	return fmt.Sprintf("if(%s IS NULL, %s, %s)", value, mark("null"), strings.Join(parts, " || "))
}

func leafKind(sqlType string) rune {
	switch {
	case sqlType == "BOOLEAN":
		return punctuation
	case sqlType == "FLOAT":
		return float32Text
	case sqlType == "DOUBLE":
		return float64Text
	case strings.HasSuffix(sqlType, "INT"), strings.HasSuffix(sqlType, "INTEGER"), sqlType == "BIGNUM":
		return wholeNumber
	default:
		return text
	}
}

// matchTokens returns how a JSON cell differs from the tokens of tokensSQL, if it does.
func matchTokens(cell, tokens string) error {
	if !json.Valid([]byte(cell)) || !utf8.ValidString(cell) {
		return fmt.Errorf("%q is not valid JSON", cell)
	}
	decoder := json.NewDecoder(strings.NewReader(cell))
	decoder.UseNumber()
	for want := range strings.SplitSeq(strings.TrimSuffix(tokens, tokenEnd), tokenEnd) {
		got, err := decoder.Token()
		if err != nil || !matchToken(got, want[0], want[1:]) {
			return fmt.Errorf("%.300s has %#v where DuckDB has %q (kind %c)", cell, got, want[1:], want[0])
		}
	}
	return nil
}

func matchToken(got json.Token, kind byte, want string) bool {
	switch kind {
	case punctuation:
		marks := map[string]json.Token{
			"null": nil, "true": true, "false": false,
			"[": json.Delim('['), "]": json.Delim(']'), "{": json.Delim('{'), "}": json.Delim('}'),
		}
		return got == marks[want]
	case wholeNumber:
		if n, _ := new(big.Int).SetString(want, 10); n.BitLen() <= 53 {
			return got == json.Number(want)
		}
	case float32Text:
		return matchFloat(got, want, 32)
	case float64Text:
		return matchFloat(got, want, 64)
	}
	return got == want
}

func matchFloat(got json.Token, want string, bits int) bool {
	if word, ok := map[string]string{"nan": "NaN", "-nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[want]; ok {
		return got == word
	}
	number, _ := got.(json.Number)
	gotValue, err := strconv.ParseFloat(string(number), bits)
	wantValue, _ := strconv.ParseFloat(want, bits)
	return err == nil && gotValue == wantValue && significantDigits(string(number)) <= significantDigits(want)
}

func significantDigits(number string) int {
	mantissa, _, _ := strings.Cut(number, "e")
	return len(strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0"))
}

// parseShape reads the name of a type whose field names hold no commas or spaces.
func parseShape(name string) shape {
	s := shape{randomType: randomType{name: name}}
	if strings.HasSuffix(name, "]") {
		s.kind, s.children = "LIST", []shape{parseShape(name[:strings.LastIndex(name, "[")])}
		return s
	}
	kind, members, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(")
	if !slices.Contains([]string{"STRUCT", "UNION", "MAP", "TUPLE"}, kind) {
		return s
	}
	s.kind = kind
	member := ""
	for piece := range strings.SplitAfterSeq(members, ", ") {
		if member += piece; member == "" || strings.Count(member, "(") != strings.Count(member, ")") {
			continue
		}
		if kind == "STRUCT" || kind == "UNION" {
			field, rest, _ := strings.Cut(member, " ")
			s.fields, member = append(s.fields, strings.Trim(field, `"`)), rest
		}
		s.children, member = append(s.children, parseShape(strings.TrimSuffix(member, ", "))), ""
	}
	return s
}
