package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.1000q\nwant %.1000q", got, want)
	}
}

// wantInDuckDB1 checks what DuckDB 1.x reads from a file, if there is one to run.
func wantInDuckDB1(t *testing.T, path, sql, want string) {
	t.Helper()
	const variable = "DUCKGATE_TEST_DUCKDB1"
	program := os.Getenv(variable)
	if program == "" {
		t.Logf("%s names no program, so the file is not opened in DuckDB 1.x", variable)
		return
	}
	output, err := exec.Command(program, "-init", os.DevNull, "-batch", "-readonly", "-list", "-noheader", path, sql).Output()
	if err != nil {
		t.Fatalf("DuckDB 1.x cannot read the file: %#v", err)
	}
	wantText(t, strings.TrimSpace(string(output)), want)
}

// awaitUnlocked waits until another program can write to a database.
func awaitUnlocked(t *testing.T, path string) {
	t.Helper()
	eventually(t, "the file is unlocked", func() bool {
		_, err := duckfile.Run(path, "SELECT 1")
		return err == nil
	})
}

const storageVersionSQL = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = current_database()"

func TestReadWriteCreatesAFileThatDuckDB1Opens(t *testing.T) {
	t.Parallel()
	path := filepath.Join(tempDir(t), "new", "folders", "notes.db")
	s := start(t, "--read-write", path)
	s.query(t, "CREATE TABLE notes (id INTEGER PRIMARY KEY, body VARCHAR); INSERT INTO notes SELECT range, 'n' || range FROM range(200000)").wantRows(`[[200000]]`)
	s.query(t, storageVersionSQL).wantRows(`[["v1.0.0+"]]`)
	s.stop(t)
	entries, err := os.ReadDir(filepath.Dir(path))
	if must(t, err); len(entries) != 1 {
		t.Errorf("want only the database, got %v", entries)
	}
	wantInDuckDB1(t, path, "SELECT count(*), max(body) FROM notes", "200000|n99999")
}

func TestWritesKeepAFilesFormat(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"v1.0.0", "v1.2.0", "v1.5.0"} {
		path := filepath.Join(tempDir(t), "old.duckdb")
		runDirectly(t, ":memory:", "ATTACH "+literal(path)+" (STORAGE_VERSION "+literal(version)+"); CREATE TABLE old.t (i BIGINT)")
		s := start(t, "--read-write", path)
		s.query(t, "INSERT INTO t FROM range(1000)").wantSuccess()
		s.query(t, "CHECKPOINT").wantSuccess()
		s.stop(t)
		run(t, "call", "--db-path", path, "execute_query", "sql="+storageVersionSQL).reply(t).wantRows(`[["` + version + `+"]]`)
		wantInDuckDB1(t, path, "SELECT count(*) FROM t", "1000")
	}
}

func TestWritesCommitTogetherOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := start(t, "--read-write", "--query-timeout=2", newShop(t), newDatabase(t, "other.duckdb", "CREATE TABLE t (i INTEGER)"))
	const insert = "INSERT INTO orders VALUES (4, 'c', 1)"
	for sql, errorType := range map[string]string{
		insert + "; INSERT INTO orders VALUES (NULL, 'c', 1)": "ConstraintException",
		insert + "; FROM missing":                             "CatalogException",
		insert + "; SELEC":                                    "ParserException",
		insert + "; SET threads = 1":                          "PermissionError",
		insert + "; " + endlessSQL:                            "TimeoutError",
		insert + "; CHECKPOINT":                               "TransactionException",
		insert + "; INSERT INTO other.t VALUES (1)":           "TransactionException",
		"BEGIN; " + insert:                                    "TransactionException",
		"BEGIN; " + insert + "; COMMIT; SELECT error('late')": "InvalidInputException",
	} {
		s.query(t, sql).wantError(errorType)
		s.query(t, countOrders).wantRows(`[[3]]`)
	}
	s.query(t, "BEGIN; "+insert+"; ROLLBACK; "+countOrders).wantRows(`[[3]]`)
	r := s.query(t, insert+"; UPDATE orders SET amount = 0 WHERE kind = 'a'").wantRows(`[[2]]`)
	r.wantField("earlier", `[{"success":true,"columns":["Count"],"columnTypes":["BIGINT"],"rows":[[1]],"rowCount":1}]`)
	for _, alone := range []string{"CHECKPOINT", "VACUUM ANALYZE orders", "INSERT INTO other.t VALUES (1)"} {
		s.query(t, alone).wantSuccess()
	}
	s.query(t, "SELECT count(*), sum(amount) FROM orders").wantRows(`[[4,"21.00"]]`)
}

func TestCutReplyDoesNotCutTheWrite(t *testing.T) {
	t.Parallel()
	s := start(t, "--read-write", newShop(t))
	s.query(t, "INSERT INTO orders SELECT range, 'z', 1 FROM range(50000) RETURNING id").wantCut()
	s.query(t, countOrders).wantRows(`[[50003]]`)
}

func TestDryRun(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	dir := filepath.Dir(path)
	s := start(t, "--read-write", "--allow-attach", "--export-dir", filepath.Join(dir, "exports"), path)
	dryRun := s.route("execute_query", "sql", object{"dry_run": true})
	before := snapshot(t, dir)
	for sql, rows := range map[string]string{
		"DELETE FROM orders WHERE kind = 'a'":                               `[[2]]`,
		"UPDATE orders SET amount = 0 WHERE id = 2 RETURNING id, amount":    `[[2,"0.00"]]`,
		"INSERT INTO orders VALUES (nextval('order_ids'), 'c', 1)":          `[[1]]`,
		"CREATE TABLE big AS SELECT md5(range::VARCHAR) FROM range(400000)": `[[400000]]`,
		"BEGIN; TRUNCATE orders; COMMIT":                                    `[[3]]`,
		"DROP TABLE orders":                                                 `[]`,
		"COPY orders TO 'orders.csv'":                                       `[[3]]`,
	} {
		dryRun(t, sql).wantRows(rows).wantField("dryRun", "true")
		s.query(t, "SELECT count(*), sum(amount) FROM orders").wantRows(`[[3,"35.75"]]`)
	}
	dryRun(t, "INSERT INTO orders VALUES (NULL, 'c', 1)").wantError("ConstraintException")
	dryRun(t, "CHECKPOINT").wantError("PermissionError", "no dry run")
	dryRun(t, "ATTACH ':memory:' AS extra").wantError("PermissionError", "no dry run")
	s.stop(t)
	wantText(t, snapshot(t, dir), before)
}

func TestLockIsReleasedAfterAWriteAndTempTablesLast(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	s := start(t, "--read-write", path)
	s.query(t, "CREATE TEMP TABLE mine AS SELECT 7 AS n; INSERT INTO orders VALUES (4, 'c', 1)").wantSuccess()
	answered := time.Now()
	awaitUnlocked(t, path)
	wantWithin(t, answered, 250*time.Millisecond)
	runDirectly(t, path, "DELETE FROM orders WHERE id < 4")
	s.query(t, "INSERT INTO orders SELECT n, 'd', 1 FROM mine; SELECT id FROM orders ORDER BY id").wantRows(`[[4],[7]]`)
}

func TestQueryWritesOnlyAsTheOnlySQLTool(t *testing.T) {
	t.Parallel()
	const insert = "INSERT INTO orders VALUES (4, 'c', 1)"
	s := start(t, "--read-write", "--builtin-tools=query,execute", newShop(t))
	s.call(t, "query", object{"sql": insert}).wantError("PermissionError", "read-only")
	s.call(t, "execute", object{"sql": insert}).wantRows(`[[1]]`)
	s.call(t, "execute", object{"statement": insert, "dry_run": true}).wantRows(`[[1]]`)
	s.call(t, "query", object{"query": countOrders}).wantRows(`[[4]]`)
	s.call(t, "query", object{}).wantError("ValueError", `"sql"`)
	s.call(t, "query", object{"sql": "SELECT 1", "query": "SELECT 2"}).wantError("ValueError", "once")

	s = start(t, "--read-write", "--builtin-tools=query,list_tables", newShop(t))
	s.call(t, "query", object{"query": insert}).wantRows(`[[1]]`)
}

func TestAllowAttach(t *testing.T) {
	t.Parallel()
	shop, outside := newShop(t), newShop(t)
	allowed := newDatabase(t, "kinds.duckdb", "CREATE TABLE names AS SELECT 'a' AS kind, 'apples' AS name")
	dir := filepath.Dir(allowed)
	before := snapshot(t, dir)
	s := start(t, "--read-write", "--allow-attach", "--allow-dir", dir, shop)
	s.query(t, "ATTACH "+literal(allowed)+" AS k; SELECT name, count(*) FROM orders JOIN k.names USING (kind) GROUP BY ALL").wantRows(`[["apples",2]]`)
	s.query(t, "DELETE FROM k.names").wantError("PermissionError", "read-only")
	s.query(t, "ATTACH "+literal(outside)+" AS o").wantError("PermissionError", "--allow-dir")
	s.query(t, "ATTACH "+literal(filepath.Join(dir, "new.duckdb"))).wantError("PermissionError")
	s.query(t, "DETACH shop").wantError("PermissionError")
	s.query(t, "ATTACH ':memory:' AS m; CREATE TABLE m.t AS FROM k.names").wantRows(`[[1]]`)
	wantText(t, snapshot(t, dir), before)
	awaitUnlocked(t, allowed)
	s.query(t, "DETACH k").wantSuccess()
	s.query(t, "FROM k.names").wantError("CatalogException", `"k" does not exist`)
	s.query(t, "SELECT name FROM m.t").wantRows(`[["apples"]]`)
}

func TestAllowSet(t *testing.T) {
	t.Parallel()
	s := start(t, "--allow-set", "--threads=2", "--memory-limit=500MB", newShop(t))
	s.query(t, "SET default_order = 'DESC'").wantSuccess()
	s.query(t, "SELECT id FROM orders ORDER BY id").wantRows(`[[3],[2],[1]]`)
	s.query(t, "SET threads = 1; SET memory_limit = '200MB'; SELECT current_setting('threads')").wantRows(`[[1]]`)
	for _, sql := range []string{
		"SET threads = 3", "RESET threads", "SET memory_limit = '501MB'", "SET memory_limit = '-1'", "SET memory_limit = '1' || 'TB'",
		"SET max_temp_directory_size = '1TB'", "SET temp_directory = '.'", "SET allowed_directories = ['/']",
	} {
		s.query(t, sql).wantError("PermissionError")
	}
}
