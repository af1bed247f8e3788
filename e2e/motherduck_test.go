package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/pgduck"
)

func TestMotherDuckValuesEqualLocalOnes(t *testing.T) {
	t.Parallel()
	_, reach := standIn(t, pgduck.Options{})
	exports := tempDir(t)
	remote, local := reach.with("md:", "--export-dir", exports).start(t), start(t, "--export-dir", exports)
	// A union or a tuple is exported as its JSON, and a type of an extension as its text.
	const exportable = `SELECT * EXCLUDE ("union", tuple, empty_struct, geometry) FROM test_all_types()`
	for _, ending := range []string{".csv", ".jsonl"} {
		remote.call(t, "export", object{"query": exportable, "output": "remote" + ending}).wantField("rows", "3")
		local.call(t, "export", object{"query": exportable, "output": "local" + ending}).wantField("rows", "3")
		wantText(t, readFile(t, filepath.Join(exports, "remote"+ending)), readFile(t, filepath.Join(exports, "local"+ending)))
	}
	var everyType []string
	for _, column := range local.call(t, "execute_query", object{"sql": "SELECT column_name FROM (DESCRIBE FROM test_all_types())", "limit": 100}).wantComplete().Rows {
		everyType = append(everyType, fmt.Sprintf("SELECT %q FROM test_all_types()", column[0]))
	}
	for _, sql := range append(everyType,
		`SELECT (1, 'a'), {'a, "b" (c)': 'x''y'::ENUM('x''y', ')'), 'at': [TIMESTAMPTZ '2024-01-02 03:04:05+00']}, MAP {[1]: {'j': '{"a": 1}'::JSON}}, -'nan'::DOUBLE`,
		"PIVOT (FROM (VALUES ('a', 1), ('b', 2)) v(k, n)) ON k USING sum(n)",
		"SUMMARIZE SELECT 1 AS n", "VALUES (1)", "(SELECT 1) UNION ALL (SELECT 2) ORDER BY 1 DESC", "SELECT 'https://example.invalid/' AS url, E'a\\n'",
	) {
		arguments := object{"sql": sql, "limit": 10}
		wantText(t, remote.call(t, "execute_query", arguments).text, local.call(t, "execute_query", arguments).wantSuccess().text)
	}
}

func TestMotherDuckCredentials(t *testing.T) {
	t.Parallel()
	server, reach := standIn(t, pgduck.Options{})
	const wrong = "made-up-wrong-token"
	audit := filepath.Join(t.TempDir(), "audit.jsonl")
	s := reach.with("md:my_db?motherduck_token="+wrong, "--allow-switch-databases", "--audit-log", audit,
		"--motherduck-connection-parameters", "session_name=a b&attach_mode=workspace").withEnv("PGOPTIONS=--other=1", "PGSSLMODE=disable").start(t)
	seen := s.query(t, "SELECT 1").wantError("PermissionError", "refused the token").text
	seen += s.call(t, "switch_database_connection", object{"path": "md:absent"}).wantError("IOException", "absent").text
	seen += s.call(t, "switch_database_connection", object{"path": "motherduck:my_db?attach_mode=single&motherduck_token=" + standInToken}).
		wantField("previousDatabase", `"md:my_db"`).wantField("currentDatabase", `"motherduck:my_db"`).wantField("readOnly", "true").text
	s.wantAlive(t)
	wantText(t, toJSON(t, server.Startup.Load()),
		`{"application_name":"duckgate","database":"my_db","options":"--attach_mode=single --session_name=a\\ b","user":"postgres"}`)
	s.stop(t)
	seen += s.log(t) + readFile(t, audit)
	wantAbsent(t, seen, wrong)
	wantAbsent(t, seen, standInToken)

	reach.with("md:").withEnv("motherduck_token=").start(t).query(t, "SELECT 1").wantError("PermissionError", "motherduck_token")
	reach.with("md:").withEnv("SSL_CERT_FILE=").start(t).query(t, "SELECT 1").wantError("IOException", "certificate")
}

func TestMotherDuckReadOnlyFailsClosed(t *testing.T) {
	t.Parallel()
	_, reach := standIn(t, pgduck.Options{})
	reach.with("md:", "--read-write").start(t).query(t, "CREATE SEQUENCE ids; CREATE VIEW hidden AS SELECT nextval('ids')").wantSuccess()
	reach.with("md:").start(t).query(t, "FROM hidden").wantError("PermissionError", "read-only")

	server, reach := standIn(t, pgduck.Options{IgnoreReadOnly: true})
	reader := reach.with("md:").start(t)
	for _, id := range []string{"", "me.rw", "me.rs.3"} {
		if id != "" {
			must(t, server.Run("CREATE OR REPLACE MACRO __md_duckling_id() AS TABLE SELECT "+literal(id)))
		}
		if answer := reader.query(t, "SELECT 1"); id == "me.rs.3" {
			answer.wantRows(`[[1]]`)
		} else {
			answer.wantError("PermissionError", "Nothing was run", "read-scaling")
		}
	}
}

func TestMotherDuckShareDoesNotPassForAReadOnlyTransaction(t *testing.T) {
	t.Parallel()
	for _, ignored := range []bool{false, true} {
		server, reach := standIn(t, pgduck.Options{IgnoreReadOnly: ignored})
		must(t, server.Share("shared", newDatabase(t, "shared.duckdb", "SELECT 1")))
		must(t, server.Run("CREATE SEQUENCE ids"))
		must(t, server.Run("CREATE VIEW hidden AS SELECT nextval('my_db.ids')"))
		s := reach.with("md:", "--read-write").start(t)
		s.query(t, "DROP TABLE IF EXISTS absent; USE shared").wantSuccess()
		answer := s.call(t, "query", object{"sql": "FROM my_db.hidden"}).wantError("PermissionError", "read-only")
		if ignored {
			wantContains(t, answer.text, "Nothing was run")
		} else {
			s.wantAlive(t)
		}
	}
}

func TestMotherDuckIsSentOnlyWhatIsAllowed(t *testing.T) {
	t.Parallel()
	server, reach := standIn(t, pgduck.Options{})
	s := reach.with("md:", "--read-write", "--allow-set", "--allow-attach", "--export-dir", tempDir(t)).start(t)
	for _, sql := range []string{
		"FROM read_csv('a.csv')", `FROM "READ_TEXT"('a')`, "FROM 'https://127.0.0.1:1/a.csv'", `FROM range(1), "s3://bucket/a.csv"`,
		"DESCRIBE 'https://127.0.0.1:1/a.csv'", "FROM histogram('https://127.0.0.1:1/a.csv', n)", "FROM duckdb_logs()",
		"FROM brand_new('a')", `SELECT (SELECT 1 FROM range(1), LATERAL a.b."Brand new"(1) WITH ORDINALITY x(n))`, "CALL main.brand_new()",
		"EXPLAIN ANALYZE CALL brand_new()", "PIVOT brand_new() ON k", "DELETE FROM t USING brand_new()", "CREATE VIEW v AS FROM (t JOIN brand_new() b ON true)",
		"FROM query('FROM t')", "CALL md_interrupt_server_connection('a')", "SELECT prompt('a')", "FROM duckdb_secrets()", "FROM pg_catalog.pg_settings",
		"SELECT current_setting('motherduck' || '_token')", "SELECT ('motherduck' || '_token').current_setting()", "PRAGMA print_md_token",
		"COPY t TO 'a.csv'", "WITH c AS (COPY t TO 'a.csv') SELECT 1", "COPY t FROM 'a.csv'",
		"ATTACH ':memory:' AS m", "SET threads = 1", "LOAD json", "CREATE SECRET (TYPE http)", "SET VARIABLE v = 1", "CREATE TEMP VIEW v AS SELECT 1",
	} {
		if answer := s.query(t, sql); answer.ErrorType != "PermissionError" {
			t.Errorf("%s: %s", sql, answer.text)
		}
	}
	for _, sql := range []string{`FROM E'https:\x2f/127.0.0.1:1/a.csv'`, "FROM $$https://127.0.0.1:1/a.csv$$", "FROM 'https:/'\n'/127.0.0.1:1/a.csv'"} {
		s.query(t, sql).wantError("ParserException", "syntax error")
	}
	if server.Startup.Load() != nil {
		t.Error("a refused statement led to a connection")
	}
	s.query(t, "CREATE TABLE read_log (query VARCHAR); INSERT INTO read_log (query) VALUES ('https://example.invalid/')").wantRows(`[[1]]`)
	s.query(t, "CREATE MACRO twice(n) AS 2 * n; WITH c(n) AS (FROM range(2, 3)) SELECT twice(m), histogram(m)"+strings.Repeat(", abs(m)", 100)+" FROM c AS d(m) GROUP BY m").wantRows(`[[4,{"2":1}` + strings.Repeat(",2", 100) + `]]`)
}

// abandonments are the ways in which a running query comes to be unwanted.
var abandonments = map[string]func(t *testing.T, s *server, call int64){
	"cancelled": func(t *testing.T, s *server, call int64) {
		t.Helper()
		s.cancel(t, call)
		s.awaitReply(t, call).wantError("InterruptException", "cancelled")
	},
	"input ends": func(t *testing.T, s *server, _ int64) {
		t.Helper()
		s.stop(t)
	},
	"terminated": func(t *testing.T, s *server, _ int64) {
		t.Helper()
		must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	},
}

func TestMotherDuckIsLeftNoQuery(t *testing.T) {
	t.Parallel()
	for name, abandon := range abandonments {
		t.Run(name, func(t *testing.T) {
			server, reach := standIn(t, pgduck.Options{})
			s := reach.with("md:", "--query-timeout", "600").start(t)
			call := s.sendQuery(t, duckSlow)
			eventually(t, "the query runs", func() bool { return server.Runs("FROM (" + duckSlow) })
			abandon(t, s, call)
			eventually(t, "the query is cancelled", func() bool { return server.Cancels.Load() > 0 && !server.Runs("") })
		})
	}
}

func TestMotherDuckCancels(t *testing.T) {
	t.Parallel()
	server, reach := standIn(t, pgduck.Options{})
	r := newRelay(t, server.Address())
	s := reach.with("md:", "--read-write", "--motherduck-host", r.address).start(t)
	idle := func() bool { return !server.Runs("") }
	s.query(t, "CREATE SCHEMA shed; CREATE TABLE shed.tools AS SELECT 7; USE shed").wantSuccess()

	// The first is stopped by its count of rows, and the second by their size.
	s.query(t, duckEndless).wantCut()
	eventually(t, "the query ends", idle)
	s.query(t, "SELECT repeat('x', 10000) FROM range(100000000000)").wantCut()
	eventually(t, "the query is cancelled", func() bool { return server.Cancels.Load() > 0 && idle() })
	s.query(t, "FROM tools").wantRows(`[[7]]`)

	id := s.sendQuery(t, "INSERT INTO tools VALUES (8); "+duckSlow)
	eventually(t, "the query runs", func() bool { return server.Runs("FROM (" + duckSlow) })
	r.cut()
	s.awaitReply(t, id).wantError("IOException", "was lost")
	eventually(t, "the query ends", idle)
	s.query(t, "FROM tools").wantRows(`[[7]]`)

	r.cut() // while idle
	s.query(t, "INSERT INTO tools SELECT range FROM range(20000) RETURNING *").wantCut()
	s.query(t, "SELECT count(*) FROM tools").wantRows(`[[20001]]`)
}
