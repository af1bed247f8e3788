package datatable

import (
	"testing"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

func TestOnlySQLThatShowsFirstRowsIsAnsweredFromASample(t *testing.T) {
	instance, err := capi.Open(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer instance.Close()
	c, err := instance.Connect()
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	for sql, want := range map[string]int{
		"DESCRIBE t": 0, "describe table d.t;": 0, "DESCRIBE SELECT * FROM t": 0, `SELECT a, "from" FROM "d"."t" /* c */ LIMIT 5`: 5, "FROM t LIMIT 7": 7,
		"FROM t": -1, "FROM t LIMIT 5%": -1, "FROM t LIMIT 5 OFFSET 9": -1, "SELECT DISTINCT a FROM t LIMIT 5": -1, "SELECT max(a) FROM t LIMIT 1": -1,
		"FROM t ORDER BY a LIMIT 1": -1, "FROM t WHERE a LIMIT 1": -1, "FROM t, u LIMIT 1": -1, "SUMMARIZE t": -1, "FROM t LIMIT 99999999999999999999": -1,
		"CREATE TEMP TABLE u AS FROM t LIMIT 5": -1, "SELECT DISTINCT FROM t LIMIT 5 PERCENT": -1,
	} {
		tokens, err := c.Tokens(sql)
		if got := previewRows(tokens); err != nil || got != want {
			t.Errorf("%s: got %d, %v; want %d", sql, got, err, want)
		}
	}
}
