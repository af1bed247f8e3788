package secret_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/text/secret"
)

// FuzzRedact wants a known credential gone from any text, and a look-alike to hide no SQL.
func FuzzRedact(f *testing.F) {
	f.Add("SET token = '", "made-up-token", "'; FROM t")
	f.Add("postgres://me:", "p@ss w0rd", "@db/shop?password=a&b=(c, d)")
	f.Add("eyJa.b", "ababab", "ab.c 'Bearer é'")
	f.Add("secret 'a'", "123456", "\nAPI_KEY := 'b'")
	f.Fuzz(func(t *testing.T, before, known, after string) {
		text := before + known + after
		if got := secret.Redact(text, known); len(known) >= 6 && !strings.Contains(known, "*") && strings.Contains(got, known) {
			t.Fatalf("%q is left in %q", known, got)
		}
		got := secret.Redact(text)
		for _, mark := range []string{" ", "\n", ",", ";", "(", ")", "'", `"`} {
			if strings.Count(got, mark) != strings.Count(text, mark) {
				t.Fatalf("%q lost a %q: %q", text, mark, got)
			}
		}
		if (got != text && !strings.Contains(got, secret.Mask)) || (utf8.ValidString(text) && !utf8.ValidString(got)) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
