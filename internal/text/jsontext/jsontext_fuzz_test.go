package jsontext_test

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// FuzzValues reads each encoding back with another parser.
func FuzzValues(f *testing.F) {
	f.Add("a\t\"\\x41\u2028🦆", int64(1<<53), 0.1)
	f.Add("\xff\x00'", int64(math.MinInt64), 5e-324)
	f.Fuzz(func(t *testing.T, text string, n int64, x float64) {
		var got string
		if value := jsontext.AppendString(nil, text); utf8.ValidString(text) {
			if json.Unmarshal(value, &got) != nil || got != text || string(jsontext.Text(value)) != text {
				t.Fatalf("%q became %s", text, value)
			}
			if start := jsontext.Prefix([]byte(text), int(n%16)); !utf8.Valid(start) || len(start) < min(int(n%16), len(text)) {
				t.Fatalf("%q starts with %q", text, start)
			}
		}
		blob := jsontext.AppendBlob(nil, []byte(text))
		err := json.Unmarshal(blob, &got)
		if bytes, _ := strconv.Unquote(`"` + got + `"`); err != nil || bytes != text {
			t.Fatalf("the bytes %q became %s", text, blob)
		}
		digits := strconv.FormatInt(n, 10)
		var parsed any
		if value := jsontext.AppendDigits(nil, []byte(digits)); json.Unmarshal(value, &parsed) != nil ||
			(parsed != digits && (parsed != float64(n) || int64(float64(n)) != n)) {
			t.Fatalf("%d became %s", n, value)
		}
		value := jsontext.AppendFloat(nil, x, 64)
		if back, err := strconv.ParseFloat(strings.Trim(string(value), `"`), 64); err != nil || !json.Valid(value) || (back != x && !math.IsNaN(x)) {
			t.Fatalf("%v became %s", x, value)
		}
	})
}
