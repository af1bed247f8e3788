package sqltext_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/testkit/property"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

var texts = rapid.StringMatching(`([aZ_1.'"\\;$ \n\x{a0}É🦆]|--|/\*){1,12}|[a-zA-Z0-9_]{1,4}|Select|null|left`)

func open(t *testing.T) *duckfile.DB {
	t.Helper()
	db, err := duckfile.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

func TestDuckDBReadsBackWhatWasQuoted(t *testing.T) {
	db := open(t)
	property.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		for _, sql := range []string{
			"SELECT " + sqltext.String(text),
			"SELECT " + sqltext.List([]string{"first", text}) + "[2]",
			"SELECT column_name FROM (DESCRIBE SELECT 1 AS " + sqltext.Name(text) + ")",
			fmt.Sprintf("SELECT %s FROM (SELECT %s AS %s) AS %[3]s", sqltext.Name(text, text), sqltext.String(text), sqltext.Name(text)),
			fmt.Sprintf("SELECT %s FROM (SELECT %s AS %s)", sqltext.NameIfNeeded(text), sqltext.String(text), sqltext.Name(text)),
		} {
			if rows, err := db.Query(sql); err != nil || !slices.Equal(slices.Concat(rows...), []string{text}) {
				t.Fatalf("%s gave %q (%v)", sql, rows, err)
			}
		}
		if sqltext.Unquote(sqltext.String(text)) != text || sqltext.Unquote(sqltext.Name(text)) != text {
			t.Fatalf("Unquote does not undo the quoting")
		}
	})
}

func TestEveryKeywordWorksAsAName(t *testing.T) {
	db := open(t)
	keywords, err := db.Query("SELECT DISTINCT keyword_name FROM duckdb_keywords()")
	if err != nil {
		t.Fatal(err)
	}
	for _, word := range slices.Concat(keywords...) {
		sql := fmt.Sprintf("WITH %[1]s AS (SELECT 7 AS %[1]s) SELECT %[2]s FROM %[2]s", sqltext.Name(word), sqltext.NameIfNeeded(word))
		if rows, err := db.Query(sql); err != nil || rows[0][0] != "7" {
			t.Errorf("%s gave %v (%v)", sql, rows, err)
		}
	}
}

func TestOnlyWhatIsNeededChanges(t *testing.T) {
	for _, pair := range [][2]string{
		{sqltext.NameIfNeeded("Order_2"), "Order_2"},
		{sqltext.NameIfNeeded("Order"), `"Order"`},
		{sqltext.NameIfNeeded("2nd"), `"2nd"`},
		{sqltext.Unquote(`"`), `"`},
		{sqltext.Unquote(`'a"`), `'a"`},
		{sqltext.Fold("ÉtÉ_AZ\u212a"), "ÉtÉ_az\u212a"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %s, want %s", pair[0], pair[1])
		}
	}
}
