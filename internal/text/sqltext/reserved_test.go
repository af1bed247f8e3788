package sqltext_test

import (
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

func TestExactlyDuckDBsReservedWordsAreQuoted(t *testing.T) {
	rows, err := duckfile.Run(":memory:", "SELECT keyword_name, bool_or(keyword_category IN ('reserved', 'type_function')) FROM duckdb_keywords() GROUP BY 1")
	if err != nil || len(rows) < 100 {
		t.Fatal(len(rows), err)
	}
	for _, row := range rows {
		if quoted := sqltext.NameIfNeeded(row[0]) != row[0]; quoted != (row[1] == "true") {
			t.Errorf("%s: quoted is %t", row[0], quoted)
		}
	}
}
