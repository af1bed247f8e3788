// Package param declares the arguments of a tool, checks the values that a call
// gives for them, and turns those into values that SQL can bind.
package param

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/engine"

	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Type is the type of a parameter.
type Type string

// The parameter types.
const (
	String    Type = "string"
	Integer   Type = "integer"
	Number    Type = "number"
	Boolean   Type = "boolean"
	Date      Type = "date"
	Timestamp Type = "timestamp"
	Array     Type = "array"
	// Object maps names to strings. Only built-in tools have one.
	Object Type = "object"
)

// Param declares one argument of a tool.
type Param struct {
	Name string
	Type Type
	// Items is the type of an Array's elements, to which Enum and the bounds then apply.
	Items       Type
	Description string
	Required    bool
	// Enum, Default, Minimum and Maximum are JSON values.
	Enum                      []json.RawMessage
	Default, Minimum, Maximum json.RawMessage
}

// scalar is the type of the value, or of each element.
func (p *Param) scalar() Type {
	if p.Type == Array {
		return p.Items
	}
	return p.Type
}

// Choices is an Enum of strings.
func Choices(names ...string) []json.RawMessage {
	values := make([]json.RawMessage, len(names))
	for i, name := range names {
		values[i] = jsontext.AppendString(nil, name)
	}
	return values
}

// Check returns what is wrong with a value, worded to follow the parameter's name. It converts nothing.
func (p *Param) Check(value json.RawMessage) error {
	if p.Type != Array {
		return p.checkScalar(value)
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		return errors.New("must be an array")
	}
	for i, item := range items {
		if err := p.checkScalar(item); err != nil {
			return fmt.Errorf("has an element, number %d, that %w", i+1, err)
		}
	}
	return nil
}

func (p *Param) checkScalar(value json.RawMessage) error {
	text, isString := string(jsontext.Text(value)), jsontext.IsString(value)
	switch p.scalar() {
	case Boolean:
		if isString || (text != "true" && text != "false") {
			return errors.New("must be true or false")
		}
	case Integer, Number:
		return p.checkNumber(value)
	case Object:
		if json.Unmarshal(value, new(map[string]string)) != nil {
			return errors.New("must be an object whose values are strings")
		}
	case Date:
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return errors.New("must be a date such as 2026-03-31")
		}
	case Timestamp:
		if _, ok := parseTimestamp(text); !ok {
			return errors.New("must be a timestamp such as 2026-03-31T14:30:00, with or without an offset")
		}
	default:
		if !isString {
			return errors.New("must be a string")
		}
	}
	return p.checkEnum(func(choice json.RawMessage) bool { return string(jsontext.Text(choice)) == text })
}

func (p *Param) checkNumber(value json.RawMessage) error {
	n, ok := parseNumber(value)
	// Replies give large integers as strings, so they are taken back that way.
	if ok && jsontext.IsString(value) {
		ok = new(big.Rat).Abs(n).Cmp(big.NewRat(jsontext.MaxSafeInteger, 1)) > 0
	}
	if p.scalar() == Integer && (!ok || !n.IsInt() || n.Num().BitLen() > 127) {
		return errors.New("must be an integer")
	}
	if !ok {
		return errors.New("must be a number")
	}
	if least, ok := parseNumber(p.Minimum); ok && n.Cmp(least) < 0 {
		return fmt.Errorf("must be at least %s", p.Minimum)
	}
	if most, ok := parseNumber(p.Maximum); ok && n.Cmp(most) > 0 {
		return fmt.Errorf("must be at most %s", p.Maximum)
	}
	return p.checkEnum(func(choice json.RawMessage) bool {
		other, ok := parseNumber(choice)
		return ok && n.Cmp(other) == 0
	})
}

func (p *Param) checkEnum(matches func(json.RawMessage) bool) error {
	if len(p.Enum) == 0 || slices.ContainsFunc(p.Enum, matches) {
		return nil
	}
	list, _ := json.Marshal(p.Enum)
	return fmt.Errorf("must be one of %s", list)
}

// parseNumber reads a JSON number exactly. It bounds the text, so that an
// exponent cannot ask for millions of digits.
func parseNumber(value json.RawMessage) (*big.Rat, bool) {
	text := string(jsontext.Text(value))
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) > 400 || len(exponent) > 4 || !json.Valid([]byte(text)) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// parseTimestamp reports whether text is a timestamp, and whether it has an offset.
func parseTimestamp(text string) (hasOffset, ok bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if _, err := time.Parse(layout, text); err == nil {
			return strings.Contains(layout, "Z"), true
		}
	}
	return false, false
}

var sqlTypes = map[Type]string{String: "VARCHAR", Integer: "INTEGER", Number: "DOUBLE", Boolean: "BOOLEAN", Date: "DATE", Timestamp: "TIMESTAMP"}

// ScalarTypes names the types of a parameter that is not an array, and of an array's elements.
func ScalarTypes() (names []string) {
	for _, t := range slices.Sorted(maps.Keys(sqlTypes)) {
		names = append(names, string(t))
	}
	return names
}

// CheckDeclaration finds what is wrong with a parameter that an operator declared.
func (p *Param) CheckDeclaration() error {
	if (p.Type == Array) != (p.Items != "") {
		return errors.New("items goes with the type array, and only with it")
	}
	if sqlTypes[p.scalar()] == "" {
		return fmt.Errorf("the type %q is not string, integer, number, boolean, date, timestamp, or array of one of those", p.scalar())
	}
	least, hasLeast := parseNumber(p.Minimum)
	most, hasMost := parseNumber(p.Maximum)
	isNumeric := p.scalar() == Integer || p.scalar() == Number
	switch {
	case (p.Minimum != nil && (!hasLeast || !isNumeric)) || (p.Maximum != nil && (!hasMost || !isNumeric)):
		return errors.New("minimum and maximum are numbers, for the types integer and number")
	case hasLeast && hasMost && least.Cmp(most) > 0:
		return errors.New("its minimum is above its maximum")
	}
	for _, choice := range p.Enum {
		if err := p.checkScalar(choice); err != nil {
			return fmt.Errorf("the enum value %s %w", choice, err)
		}
	}
	if p.Default != nil {
		if err := p.Check(p.Default); err != nil {
			return fmt.Errorf("the default %s %w", p.Default, err)
		}
	}
	return nil
}

// Schema is a flat JSON Schema: one type a node and no alternatives or
// references, since some clients reject a whole server over those. The SDK's
// own type would round a large bound to a float.
type Schema struct {
	Type        Type              `json:"type"`
	Format      string            `json:"format,omitempty"`
	Description string            `json:"description,omitempty"`
	Properties  map[string]Schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
	Items       *Schema           `json:"items,omitempty"`
	Enum        []json.RawMessage `json:"enum,omitempty"`
	Default     json.RawMessage   `json:"default,omitempty"`
	Minimum     json.RawMessage   `json:"minimum,omitempty"`
	Maximum     json.RawMessage   `json:"maximum,omitempty"`
}

// SchemaOf describes a tool's arguments.
func SchemaOf(params []Param) Schema {
	schema := Schema{Type: Object, Properties: map[string]Schema{}}
	for _, p := range params {
		schema.Properties[p.Name] = p.schema()
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	return schema
}

func (p *Param) schema() Schema {
	schema := Schema{Type: p.scalar(), Enum: p.Enum, Minimum: p.Minimum, Maximum: p.Maximum}
	if format, ok := map[Type]string{Date: "date", Timestamp: "date-time"}[schema.Type]; ok {
		schema.Type, schema.Format = String, format
	}
	if p.Type == Array {
		schema = Schema{Type: Array, Items: new(schema)}
	}
	schema.Description, schema.Default = p.Description, p.Default
	return schema
}

// maxDecimalDigits is the precision of DuckDB's widest DECIMAL.
const maxDecimalDigits = 38

// Bind turns a checked value, nil if omitted, into one that the engine binds.
func (p *Param) Bind(value json.RawMessage) engine.Param {
	bound := engine.Param{Name: p.Name, Type: sqlTypes[p.scalar()], Null: value == nil, List: p.Type == Array}
	if bound.Null {
		return bound
	}
	values := []json.RawMessage{value}
	if bound.List {
		values = nil
		_ = json.Unmarshal(value, &values) // checked already
	}
	var numbers []*big.Rat
	for _, value := range values {
		text := string(jsontext.Text(value))
		switch p.scalar() {
		case Integer, Number:
			n, _ := parseNumber(value)
			places, _ := n.FloatPrec()
			text, numbers = n.FloatString(places), append(numbers, n)
		case Timestamp:
			if hasOffset, _ := parseTimestamp(text); hasOffset {
				bound.Type = "TIMESTAMPTZ"
			}
		}
		bound.Items = append(bound.Items, text)
	}
	if p.scalar() == Integer {
		bound.Type = integerType(numbers)
	} else if slices.ContainsFunc(numbers, losesDigitsAsDouble) {
		bound.Type = decimalType(bound.Items)
	}
	if !bound.List {
		bound.Text, bound.Items = bound.Items[0], nil
	}
	return bound
}

// integerType is the narrowest type that a literal would have, since round() and
// date arithmetic take no BIGINT.
func integerType(numbers []*big.Rat) string {
	bits := 0
	for _, n := range numbers {
		bits = max(bits, n.Num().BitLen())
	}
	switch {
	case bits < 32:
		return "INTEGER"
	case bits < 64:
		return "BIGINT"
	default:
		return "HUGEINT"
	}
}

func losesDigitsAsDouble(n *big.Rat) bool {
	double, _ := n.Float64()
	back, ok := new(big.Rat).SetString(strconv.FormatFloat(double, 'g', -1, 64))
	return !ok || back.Cmp(n) != 0
}

// decimalType holds all of the numbers exactly, if any DECIMAL can.
func decimalType(texts []string) string {
	digits, scale := 0, 0
	for _, text := range texts {
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
		digits, scale = max(digits, len(whole)), max(scale, len(fraction))
	}
	if digits+scale > maxDecimalDigits {
		return sqlTypes[Number]
	}
	return fmt.Sprintf("DECIMAL(%d, %d)", digits+scale, scale)
}
