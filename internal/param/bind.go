package param

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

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
