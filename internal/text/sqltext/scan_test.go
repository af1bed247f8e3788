package sqltext_test

import (
	"testing"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

func TestOnlyReads(t *testing.T) {
	for sql, want := range map[string]bool{
		"/* drop */ (SELECT 'delete', \"update\"); from t;": true,
		"SELECT $$;USE x$$, $name, e'\\';USE x' -- ;USE x":  true,
		"SELECT 1; USE x":                        false,
		"SELECT a$b$, '\\'; USE x -- $b$":        false,
		"WITH a AS (FROM t)\u00a0DELETE FROM t":  false,
		"SELECT \"NextVal\"('s')":                false,
		"EXPLAIN ANALYZE CREATE TABLE t (a INT)": false,
	} {
		if got := sqltext.OnlyReads(sql); got != want {
			t.Errorf("%q: got %v", sql, got)
		}
	}
}
