package e2e

import "testing"

func TestScratchStateLastsOnAReadOnlyServer(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t), newDatabase(t, "other.duckdb", "CREATE TABLE elsewhere AS SELECT 7"))
	// In order: each step builds on those before it.
	for _, c := range []struct{ do, read, rows string }{
		{"CREATE TEMP TABLE t AS SELECT id FROM orders", "SELECT sum(id) FROM t", `[[6]]`},
		{"INSERT INTO t VALUES (10)", "SELECT sum(id) FROM t", `[[16]]`},
		{"UPDATE temp.t SET id = 20 WHERE id = 10", "SELECT sum(id) FROM t", `[[26]]`},
		{"DELETE FROM T WHERE id < 20", "FROM t", `[[20]]`},
		{"ALTER TABLE t ADD COLUMN n INTEGER DEFAULT 1", "FROM t", `[[20,1]]`},
		{"CREATE TEMP VIEW v AS SELECT n FROM t", "FROM v", `[[1]]`},
		{"CREATE TEMP MACRO twice(x) AS 2 * x", "SELECT twice(4)", `[[8]]`},
		{"DROP VIEW v; DROP TABLE t", "SELECT count(*) FROM duckdb_tables() WHERE temporary", `[[0]]`},
		{"SET VARIABLE answer = 42", "SELECT getvariable('answer')", `[[42]]`},
		{"SET TimeZone = 'Asia/Tokyo'", "SELECT TIMESTAMPTZ '2026-01-01 00:00:00+00'", `[["2026-01-01 09:00:00+09"]]`},
		{"USE other", "FROM elsewhere", `[[7]]`},
	} {
		s.query(t, c.do).wantSuccess()
		s.query(t, c.read).wantRows(c.rows)
	}
}

func TestTempTableDoesNotOpenItsNamesake(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t))
	s.query(t, "CREATE TEMP TABLE orders AS SELECT 1 AS id; DELETE FROM orders").wantSuccess()
	s.query(t, "DELETE FROM shop.orders").wantError("PermissionError", "read-only")
	s.query(t, "DROP TABLE orders; DELETE FROM orders").wantError("PermissionError", "read-only")
	s.query(t, "SELECT count(*) FROM shop.orders").wantRows(`[[3]]`)
}

func TestACallIsOneTransaction(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ source, create string }{
		"temp table on a file": {newShop(t), "CREATE OR REPLACE TEMP TABLE t (n INTEGER)"},
		"table in memory":      {":memory:", "CREATE OR REPLACE TABLE t (n INTEGER)"},
	} {
		s := start(t, c.source)
		for _, step := range []struct{ name, sql, errorType, rows string }{
			{"statements in order", "INSERT INTO t VALUES (1); INSERT INTO t SELECT n + 1 FROM t", "", `[[2]]`},
			{"a late failure", "INSERT INTO t VALUES (1); SELECT error('stop')", "InvalidInputException", `[[0]]`},
			{"a late refusal", "INSERT INTO t VALUES (1); SET threads = 1", "PermissionError", `[[0]]`},
			{"COMMIT", "BEGIN; INSERT INTO t VALUES (1); COMMIT", "", `[[1]]`},
			{"a failure after COMMIT", "BEGIN; INSERT INTO t VALUES (1); COMMIT; SELECT error('stop')", "InvalidInputException", `[[0]]`},
			{"ROLLBACK", "BEGIN; INSERT INTO t VALUES (1); ROLLBACK", "", `[[0]]`},
			{"left open", "BEGIN; INSERT INTO t VALUES (1)", "TransactionException", `[[0]]`},
			{"COMMIT alone", "COMMIT", "TransactionException", `[[0]]`},
			{"RETURNING past the reply", "INSERT INTO t FROM range(50000) RETURNING n", "", `[[50000]]`},
		} {
			t.Run(name+": "+step.name, func(t *testing.T) {
				s.query(t, c.create).wantSuccess()
				r := s.query(t, step.sql)
				r.want(r.ErrorType == step.errorType, "the error type %q", step.errorType)
				s.query(t, "SELECT count(*) FROM t").wantRows(step.rows)
			})
		}
	}
}

func TestPivotLeavesNoTypeBehind(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t))
	s.query(t, "PIVOT orders ON kind USING sum(amount)").wantSuccess()
	s.query(t, "CREATE TEMP TABLE wide AS PIVOT orders ON kind USING sum(amount)").wantSuccess()
	s.query(t, "SELECT type_name FROM duckdb_types() WHERE NOT internal").wantRows(`[]`)
}
