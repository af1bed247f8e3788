package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
)

var kindNames = map[check.Kind]string{
	check.Forbidden: "Forbidden", check.SessionState: "SessionState", check.Variable: "Variable", check.Prepare: "Prepare", check.CreateTemp: "CreateTemp",
	check.Change: "Change", check.Sequence: "Sequence", check.Maintenance: "Maintenance",
	check.WriteFile: "WriteFile", check.Attach: "Attach", check.Detach: "Detach", check.Setting: "Setting",
	check.Load: "Load", check.Begin: "Begin", check.Commit: "Commit", check.Rollback: "Rollback",
}

// connect returns a connection with no database, since the check only parses.
func connect(t *testing.T) *capi.Conn {
	t.Helper()
	instance, err := capi.Open([]capi.Option{{Name: "autoload_known_extensions", Value: "false"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(instance.Close)
	conn, err := instance.Connect()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func actions(conn *capi.Conn, sql string) (all []check.Action, err error) {
	script, err := check.Parse(conn, sql)
	if err != nil {
		return nil, err
	}
	defer script.Close()
	for _, statement := range script {
		all = append(all, statement.Actions...)
	}
	return all, nil
}

// kinds names the kinds of effect in a script, or says "Read" or "Error".
func kinds(conn *capi.Conn, sql string) string {
	all, err := actions(conn, sql)
	if err != nil {
		return "Error"
	}
	if len(all) == 0 {
		return "Read"
	}
	var names []string
	for _, action := range all {
		names = append(names, kindNames[action.Kind])
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
}

// expect checks statements that are listed under the kinds of their effects.
func expect(t *testing.T, statements map[string][]string) {
	t.Helper()
	conn := connect(t)
	for want, list := range statements {
		for _, sql := range list {
			if got := kinds(conn, sql); got != want {
				t.Errorf("%q is %s, want %s", sql, got, want)
			}
		}
	}
}

func TestPlainStatements(t *testing.T) {
	expect(t, map[string][]string{
		"Read": {
			"SELECT 1", "from t", "VALUES (1)", "TABLE t", "(SELECT 1) UNION (SELECT 2)", "SHOW TABLES", "SHOW ALL TABLES",
			"DESCRIBE t", "DESC SELECT 1", "SUMMARIZE t", "PIVOT t ON a", "PIVOT t ON a IN (1)", "UNPIVOT t ON a, b",
			"CALL pragma_version()", "PRAGMA table_info('t')", "PRAGMA VERSION", "EXECUTE p(1)", "", ";;", "-- nothing",
		},
		"Variable": {"SET VARIABLE x = 1", "RESET VARIABLE x"},
		"Prepare":  {"DEALLOCATE p"},
		"SessionState": {
			"USE db.main", "SET TimeZone = 'UTC'", "SET TIME ZONE 'UTC'",
			`SET SESSION "timezone" TO 'UTC'`, "RESET TimeZone", "SET schema = 'main'", "SET search_path = 'a'",
		},
		"CreateTemp": {
			"CREATE TEMP TABLE t (a INT)", "CREATE OR REPLACE TEMPORARY VIEW v AS SELECT 1", "CREATE TEMP MACRO m() AS 1",
			"CREATE TEMP SEQUENCE s", "CREATE TABLE IF NOT EXISTS temp.t (a INT)",
		},
		"Change": {
			"INSERT INTO t VALUES (1)", "UPDATE t SET a = 1", "DELETE FROM t", "TRUNCATE t", "COPY t FROM 'f'", "COPY t (a) FROM 'f'",
			"ANALYZE t", "VACUUM ANALYZE s.t (a)",
			"MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE", "COPY FROM DATABASE a TO b", "CREATE TABLE temp (a INT)",
			"CREATE SCHEMA s", "CREATE UNIQUE INDEX i ON t (a)", "DROP TABLE t", "ALTER TABLE t ADD b INT",
			"COMMENT ON TABLE t IS 'x'", "CALL dbgen(sf = 0)", "SELECT 1; DELETE FROM t", "UPDATE extensions SET a = 1",
		},
		"Sequence":    {"SELECT nextval('s')", "SELECT ('s').nextval()", `SELECT main."NextVal" /**/ ('s')`},
		"Maintenance": {"CHECKPOINT", "FORCE CHECKPOINT", "VACUUM", "ANALYZE", "VACUUM ANALYZE", "CALL checkpoint()", "FROM t, force_checkpoint()"},
		"WriteFile":   {"COPY t TO 'f'", "COPY (FROM t) TO 'f'", "COPY s.t (a) TO 'f'", `COPY "from" TO 'f'`, "EXPORT DATABASE 'd'"},
		"Attach":      {"ATTACH 'f'", "ATTACH IF NOT EXISTS ':memory:' AS m"},
		"Detach":      {"DETACH db"},
		"Setting":     {"SET threads = 1", "RESET memory_limit", "PRAGMA threads = 1", "SET SESSION streaming_buffer_size = '1GB'"},
		"Load":        {"LOAD json", "INSTALL 'json'"},
		"Begin":       {"BEGIN", "START TRANSACTION READ ONLY"},
		"Commit":      {"COMMIT", "END"},
		"Rollback":    {"ROLLBACK", "ABORT"},
		"Forbidden": {
			"SET GLOBAL TimeZone = 'UTC'", "RESET GLOBAL TimeZone", "CREATE SECRET (TYPE http)", "CREATE TEMPORARY SECRET s (TYPE http)",
			"CREATE OR REPLACE PERSISTENT SECRET s (TYPE http)", "DROP SECRET s", "DROP PERSISTENT SECRET s", "IMPORT DATABASE 'd'",
			"UPDATE EXTENSIONS", "FORCE INSTALL json", "INSTALL json FROM community", "PRAGMA enable_profiling",
			"PRAGMA import_database('d')", "PRAGMA no_such_pragma", "CALL enable_logging()", `FROM system.main."Duckdb_Secrets"()`,
			"SELECT json_serialize_plan('SELECT 1')", "SELECT ('SELECT 1').json_serialize_plan()",
		},
		"Error": {"SELEC 1", "SELECT 'open", "SELECT 1; DELETE", "EXPLAIN"},
	})
}

func TestNamesThatLookLikeKeywords(t *testing.T) {
	expect(t, map[string][]string{
		"Read": {
			"SELECT 'drop table'", "SELECT '(COPY t TO ''f'')'", "SELECT $$) DELETE FROM t$$", "SELECT 'checkpoint()'",
			"SELECT copy, delete, update FROM t", "SELECT max(copy), (delete), count(insert) FROM t", `SELECT ("delete") FROM t`,
			"SELECT count(*) AS delete FROM t", "FROM (SELECT 1) copy", "FROM t JOIN u USING (merge)", "SELECT (truncate(a)) FROM t",
			"WITH copy (delete) AS (SELECT 1) SELECT (delete) FROM copy", "PIVOT t ON a USING sum(copy)",
			"FROM checkpoint", "SELECT nextval FROM t", "WITH checkpoint (a) AS (SELECT 1) FROM checkpoint",
		},
		"CreateTemp": {"CREATE TEMP TABLE checkpoint (copy INT, delete INT)", "CREATE TEMP TABLE secret (a INT)"},
		"Change":     {"INSERT INTO checkpoint (copy) VALUES (1)", "CREATE TABLE IF NOT EXISTS checkpoint (a INT)", "UPDATE copy SET delete = (update)"},
	})
}

func TestATableNamedLikeAFunctionIsNotACall(t *testing.T) {
	expect(t, map[string][]string{
		"Read":       {"WITH a AS (SELECT 1), checkpoint (b) AS (SELECT 2) FROM checkpoint", "FROM range(3) AS checkpoint (n)"},
		"CreateTemp": {"CREATE TABLE temp.checkpoint (a INT)"},
		"Change":     {"INSERT INTO main.checkpoint (a) VALUES (1)", "CREATE INDEX i ON checkpoint (a)"},
	})
}

func TestANameBesideARealChangeIsStillAName(t *testing.T) {
	expect(t, map[string][]string{"Change": {
		"WITH gone AS (DELETE FROM t RETURNING *) SELECT max(copy) AS newest FROM gone",
		"WITH a AS (SELECT 1) INSERT INTO t (copy) SELECT * FROM a",
	}})
}

func TestSpacesAndCommentsHideNothing(t *testing.T) {
	conn := connect(t)
	for _, gap := range []string{
		"\t", "\r\n", "\f", "\u00a0", "\u2003", "\u200b", "\u202f", "\u2060", "\u3000", "\ufeff",
		"/**/", "/* ' ( */", "/* /* nested */ SELECT */", "-- ' SELECT\n", "--\r", "/* é */\u00a0",
	} {
		for spaced, want := range map[string]string{
			" SELECT max( copy ) FROM t ":                     "Read",
			" DELETE FROM t":                                  "Change",
			"SELECT 1 ; DELETE FROM t":                        "Change",
			" EXPLAIN ANALYZE DELETE FROM t":                  "Change",
			"WITH c AS ( COPY t TO 'f' ) SELECT 1":            "WriteFile",
			"SELECT 'é' ; WITH c AS ( COPY t TO 'f' ) FROM t": "WriteFile",
			"SET GLOBAL TimeZone = 'UTC'":                     "Forbidden",
			"FROM enable_logging ( )":                         "Forbidden",
		} {
			sql := strings.ReplaceAll(spaced, " ", gap)
			if got := kinds(conn, sql); got != want {
				t.Errorf("%+q is %s, want %s", sql, got, want)
			}
		}
	}
}

func TestStatementsInsideWith(t *testing.T) {
	conn := connect(t)
	for inner, want := range map[string]string{
		"SELECT 1": "", "INSERT INTO t VALUES (1) RETURNING *": "Change", "UPDATE t SET a = 1 RETURNING a": "Change",
		"DELETE FROM t": "Change", "TRUNCATE t": "Change", "COPY t TO 'f'": "WriteFile", "COPY (SELECT 1) TO 'f'": "WriteFile",
		"WITH d AS (SELECT 1) DELETE FROM t": "Change", "FROM enable_logging()": "Forbidden",
	} {
		for _, outer := range []string{
			"WITH c AS (%s) SELECT 1", "WITH a AS (SELECT 1), c AS MATERIALIZED (%s) SELECT (copy) FROM a",
			"WITH a AS (WITH c AS (%s) SELECT 1) FROM a", "FROM (WITH c AS (%s) SELECT 1)", "SELECT (WITH c AS (%s) SELECT 1)",
			"DESCRIBE WITH c AS (%s) SELECT 1", "WITH c AS (%s) PIVOT t ON a", "CALL range((WITH c AS (%s) SELECT 1))",
			"PRAGMA table_info((WITH c AS (%s) SELECT 't'))",
		} {
			sql := fmt.Sprintf(outer, inner)
			if got := kinds(conn, sql); !strings.Contains(got, want) || got == "Error" || (want == "" && got != "Read") {
				t.Errorf("%q is %s, want %q", sql, got, want)
			}
		}
	}
	expect(t, map[string][]string{
		"Change":               {"WITH a AS (SELECT 1) DELETE FROM t", "WITH a AS (SELECT 1) UPDATE t SET b = 1"},
		"CreateTemp WriteFile": {"CREATE TEMP TABLE x AS WITH c AS (COPY t TO 'f') SELECT 1"},
		"Variable WriteFile":   {"SET VARIABLE x = (WITH c AS (COPY t TO 'f') SELECT 1)"},
		// The check does not look for these there, and relies on the parser's refusal.
		"Error": {
			"WITH c AS (CREATE TABLE x (a INT)) SELECT 1", "WITH c AS (DROP TABLE t) SELECT 1", "WITH c AS (ATTACH 'f') SELECT 1",
			"WITH c AS (EXPORT DATABASE 'd') SELECT 1", "WITH c AS (SET threads = 1) SELECT 1", "WITH c AS (CHECKPOINT) SELECT 1",
			"WITH c AS (EXPLAIN ANALYZE DELETE FROM t) SELECT 1", "WITH c AS (PRAGMA enable_profiling) SELECT 1",
			"WITH c AS (LOAD json) SELECT 1", "WITH c AS (COMMIT) SELECT 1",
		},
	})
}

func TestExplainIsJudgedByWhatItWraps(t *testing.T) {
	for _, explain := range []string{"EXPLAIN ", "explain analyze ", "EXPLAIN ANALYSE ", "EXPLAIN (FORMAT json) ", "EXPLAIN (ANALYZE, FORMAT json) "} {
		expect(t, map[string][]string{
			"Read":       {explain + "SELECT 1", explain + "FROM t"},
			"Change":     {explain + "DELETE FROM t", explain + "WITH c AS (DELETE FROM t) SELECT 1"},
			"CreateTemp": {explain + "CREATE TEMP TABLE t AS SELECT 1"},
			"Forbidden": {
				explain + "COPY t TO 'f'", explain + "SET threads = 1", explain + "COMMIT",
				explain + "WITH c AS (COPY t TO 'f') SELECT 1", explain + "CALL enable_logging()",
			},
			"Error": {explain + "EXPORT DATABASE 'd'", explain + "ATTACH 'f'"},
		})
	}
	expect(t, map[string][]string{
		"Read":      {"EXPLAIN (SELECT 1)", "EXPLAIN ANALYZE (SELECT 1) UNION (SELECT 2)", "EXPLAIN (FORMAT json) (SELECT 1)"},
		"Forbidden": {"EXPLAIN ANALYZE (WITH c AS (COPY t TO 'f') SELECT 1)", "EXPLAIN ANALYZE (WITH c AS (COPY t TO 'f') SELECT 1) UNION (SELECT 2)"},
	})
}

func TestOnlyReadsCanBePrepared(t *testing.T) {
	expect(t, map[string][]string{
		"Prepare": {"PREPARE p AS SELECT $1", `PREPARE "as" AS FROM t`},
		"Forbidden": {
			"PREPARE p AS DELETE FROM t", "PREPARE p AS COPY t TO 'f'", "PREPARE p AS WITH c AS (COPY t TO 'f') SELECT 1",
			"PREPARE p AS SELECT nextval('s')", "PREPARE p AS FROM enable_logging()", "EXPLAIN ANALYZE PREPARE p AS DELETE FROM t",
		},
	})
}

// The parser gives all of these one type, the same as a PIVOT that only reads.
func TestADynamicPivotHidesNothing(t *testing.T) {
	expect(t, map[string][]string{
		"Read":       {"FROM (PIVOT t ON a)", "WITH p AS (PIVOT t ON a) FROM p"},
		"WriteFile":  {"COPY (PIVOT t ON a) TO 'f'", "PIVOT (WITH c AS (COPY t TO 'f') FROM t) ON a"},
		"Setting":    {"SET threads = (SELECT count(*) FROM (PIVOT t ON a))"},
		"Variable":   {"SET VARIABLE x = (SELECT count(*) FROM (PIVOT t ON a))"},
		"CreateTemp": {"CREATE TEMP TABLE x AS PIVOT t ON a"},
		"Change":     {"INSERT INTO x PIVOT t ON a", "WITH p AS (PIVOT t ON a) DELETE FROM t", "UPDATE t SET a = (FROM (PIVOT t ON a))"},
		"Forbidden":  {"ATTACH 'f' (READ_ONLY (FROM (PIVOT t ON a)))", "SET GLOBAL TimeZone = (FROM (PIVOT t ON a))"},
	})
}

// A wrong target could pass a change to a source off as one to a temp table.
func TestTargets(t *testing.T) {
	conn := connect(t)
	for sql, want := range map[string]string{
		`INSERT OR REPLACE INTO Db.Main."A ""b" VALUES (1)`:     `[{tables [db main a "b]}]`,
		"UPDATE t AS temp SET a = 1":                            "[{tables [t]}]",
		`DELETE FROM "temp.t" USING temp.u`:                     "[{tables [temp.t]}]",
		"TRUNCATE TABLE temp . t":                               "[{tables [temp t]}]",
		"MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE": "[{tables [t]}]",
		"DROP VIEW IF EXISTS v":                                 "[{views [v]}]",
		"DROP MACRO TABLE m":                                    "[{functions [m]}]",
		"ALTER TABLE IF EXISTS t RENAME TO u":                   "[{tables [t]}]",
		"COMMENT ON COLUMN s.t.a IS 'x'":                        "[{tables [s t]}]",
		"CREATE INDEX i ON s.t (a)":                             "[{tables [s t]}]",
		"CREATE TABLE t AS FROM temp.t":                         "[{ [t]}]",
		"WITH c AS (DELETE FROM a) INSERT INTO b VALUES (1)":    "[{tables [a]} {tables [b]}]",
	} {
		all, err := actions(conn, sql)
		var targets []check.Target
		for _, action := range all {
			targets = append(targets, action.Targets...)
		}
		if got := fmt.Sprint(targets); got != want || err != nil {
			t.Errorf("%s: got %s (%v), want %s", sql, got, err, want)
		}
	}
}
