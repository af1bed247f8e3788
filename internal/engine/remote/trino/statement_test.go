package trino

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/testkit/property"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

func TestQuotedTextIsNeverSyntax(t *testing.T) {
	tricky := rapid.StringOfN(rapid.RuneFrom([]rune("'\";-/*$a\\\n\r `é")), 0, 12, -1)
	property.Check(t, func(t *rapid.T) {
		var statements []string
		for range rapid.IntRange(1, 3).Draw(t, "count") {
			comment := strings.ReplaceAll(tricky.Draw(t, "comment"), "*/", "* /")
			statements = append(statements, "SELECT "+sqltext.String(tricky.Draw(t, "text"))+" /*"+comment+"*/ AS "+sqltext.Name(tricky.Draw(t, "name"))+", $n")
		}
		var got []string
		for _, s := range split(strings.Join(statements, "; -- ';\n") + ";") {
			if got = append(got, s.text("", "", nil)); !slices.Equal(s.parameters(), []string{"n"}) {
				t.Fatalf("parameters %q", s.parameters())
			}
		}
		if !slices.Equal(got, statements) {
			t.Fatalf("got %q, want %q", got, statements)
		}
	})
}
