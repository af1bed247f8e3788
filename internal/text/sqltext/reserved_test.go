package sqltext

import (
	"slices"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

func TestReservedWordsAreDuckDBs(t *testing.T) {
	rows, err := duckfile.Run(":memory:",
		"SELECT DISTINCT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function') ORDER BY 1")
	if err != nil {
		t.Fatal(err)
	}
	if want := " " + strings.Join(slices.Concat(rows...), " ") + " "; reserved != want {
		t.Errorf("the list is\n%q\nbut DuckDB's is\n%q", reserved, want)
	}
}
