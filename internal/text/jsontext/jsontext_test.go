package jsontext_test

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/testkit/property"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

func TestStringsReadBack(t *testing.T) {
	texts := rapid.OneOf(rapid.String(), rapid.StringMatching(`[\x00-\x20"\\/u\x7f\x{2028}🦆]*|null`))
	property.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		value := jsontext.AppendString([]byte("kept"), text)[len("kept"):]
		var got string
		if err := json.Unmarshal(value, &got); err != nil || got != text || string(jsontext.Text(value)) != text {
			t.Fatalf("%s read back as %q and %q (%v)", value, got, jsontext.Text(value), err)
		}
		// Tabs and newlines separate the cells of a table.
		if strings.ContainsAny(string(value), "\t\n") || !jsontext.IsString(value) || jsontext.IsNull(value) {
			t.Fatalf("%q is not a string on one line", value)
		}
	})
}

func TestIntegersSurviveAParserThatUsesDoubles(t *testing.T) {
	const edge = 1 << 53
	integers := rapid.OneOf(rapid.Int64(), rapid.Int64Range(edge-2, edge+1), rapid.Int64Range(-edge-1, -edge+2))
	property.Check(t, func(t *rapid.T) {
		n := integers.Draw(t, "n")
		digits := strconv.FormatInt(n, 10)
		want := digits
		if n <= -edge || n >= edge {
			want = `"` + digits + `"`
		}
		if got, fromDigits := jsontext.AppendInt(nil, n), jsontext.AppendDigits(nil, []byte(digits)); string(got) != want || string(fromDigits) != want {
			t.Fatalf("got %s and %s, want %s", got, fromDigits, want)
		}
	})
}

func TestFloatsReadBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		for bits, f := range map[int]float64{32: float64(rapid.Float32().Draw(t, "float")), 64: rapid.Float64().Draw(t, "double")} {
			value := jsontext.AppendFloat(nil, f, bits)
			got, err := strconv.ParseFloat(string(value), bits)
			if err != nil || !json.Valid(value) || math.Float64bits(got) != math.Float64bits(f) {
				t.Fatalf("%v at %d bits became %s", f, bits, value)
			}
		}
	})
}

func TestSpelling(t *testing.T) {
	for want, got := range map[string][]byte{
		`"NaN"`:                  jsontext.AppendFloat(nil, math.NaN(), 64),
		`"Infinity"`:             jsontext.AppendFloat(nil, math.Inf(1), 32),
		`"-Infinity"`:            jsontext.AppendFloat(nil, math.Inf(-1), 64),
		`0.1`:                    jsontext.AppendFloat(nil, float64(float32(0.1)), 32),
		`1e+18`:                  jsontext.AppendFloat(nil, 1e18, 64),
		`"18446744073709551616"`: jsontext.AppendDigits(nil, []byte("18446744073709551616")),
		`"<é>/"`:                 jsontext.AppendString(nil, "<é>/"),
		`["a\n"]`:                jsontext.Text([]byte(`["a\n"]`)),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
