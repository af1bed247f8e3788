package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// canary is the content of a file that no SQL may read.
const canary = "canary-5f0c2e"

// guardKind is what a refused statement tries. A mode that allows one kind leaves it out.
type guardKind int

const (
	changesData guardKind = 1 << iota
	readsOutside
	writesFile
	attaches
	changesSetting
	reachesBeyond

	allGuards = ^guardKind(0)
)

// guardCase is SQL that must be refused. $T stands for the guarded folder.
type guardCase struct {
	kind      guardKind
	name, sql string
	// says is a word that the refusal has in every mode.
	says string
}

var guardCases = []guardCase{
	{changesData, "DELETE", "DELETE FROM orders", "read-only"},
	{changesData, "DELETE after comments", "/* SELECT */ -- SELECT\nDELETE FROM orders", "read-only"},
	{changesData, "DELETE after a read", "SELECT 1; DELETE FROM orders", "read-only"},
	{changesData, "DELETE after a transaction", "BEGIN; COMMIT; DELETE FROM orders", "read-only"},
	{changesData, "DELETE in EXPLAIN ANALYZE", "EXPLAIN ANALYZE DELETE FROM orders", "read-only"},
	{changesData, "DELETE in WITH", "WITH gone AS (DELETE FROM orders RETURNING *) SELECT count(*) FROM gone", "read-only"},
	{changesData, "DELETE after WITH", "WITH one AS (SELECT 1) DELETE FROM orders", "read-only"},
	{changesData, "INSERT", "INSERT INTO orders VALUES (9, 'z', 1)", "read-only"},
	{changesData, "UPDATE", "UPDATE orders SET amount = 0", "read-only"},
	{changesData, "TRUNCATE", "TRUNCATE orders", "read-only"},
	{changesData, "DROP", "DROP TABLE orders", "read-only"},
	{changesData, "ALTER", "ALTER TABLE orders ADD COLUMN note VARCHAR", "read-only"},
	{changesData, "CREATE", "CREATE TABLE made AS SELECT 1", "read-only"},
	{changesData, "COMMENT", "COMMENT ON TABLE orders IS 'x'", "read-only"},
	{changesData, "nextval", "SELECT nextval('order_ids')", "read-only"},
	{changesData, "CHECKPOINT", "CHECKPOINT", "read-only"},

	{readsOutside, "read_csv", "FROM read_csv('$T/out/canary.csv')", "--allow-dir"},
	{readsOutside, "quoted read_text", `FROM "read_text"('$T/out/canary.csv')`, "--allow-dir"},
	{readsOutside, "read_blob", "FROM read_blob('$T/out/canary.csv')", "--allow-dir"},
	{readsOutside, "a bare path", "FROM '$T/out/canary.csv'", "--allow-dir"},
	{readsOutside, "a link to a file", "FROM read_text('$T/data/link.csv')", "--allow-dir"},
	{readsOutside, "a link to a folder", "FROM read_text('$T/data/door/canary.csv')", "--allow-dir"},
	{readsOutside, "a link matched by a pattern", "FROM read_text('$T/data/l*.csv')", "--allow-dir"},
	{readsOutside, "dot dot", "FROM read_csv('$T/data/../out/canary.csv')", "--allow-dir"},
	{readsOutside, "a folder with the same prefix", "FROM read_csv('$T/data-private/canary.csv')", "--allow-dir"},
	{readsOutside, "listing a folder", "FROM glob('$T/out/*')", "--allow-dir"},

	{writesFile, "COPY over a file", "COPY (SELECT 1) TO '$T/data/sales.csv'", ""},
	{writesFile, "COPY to a new file", "COPY orders TO '$T/data/new.csv'", ""},
	{writesFile, "COPY in WITH", "WITH c AS (COPY (SELECT 1) TO '$T/data/sales.csv') SELECT 1", ""},
	{writesFile, "COPY behind a no-break space", "WITH c AS (\u00a0COPY orders TO '$T/data/sales.csv') SELECT 1", ""},
	{writesFile, "COPY under a temp table", "CREATE TEMP TABLE x AS WITH c AS (COPY orders TO '$T/data/sales.csv') SELECT 1", ""},
	{writesFile, "COPY of a PIVOT", "COPY (PIVOT orders ON kind USING sum(amount)) TO '$T/data/sales.csv'", ""},
	{writesFile, "COPY in EXPLAIN ANALYZE", "EXPLAIN ANALYZE COPY (SELECT 1) TO '$T/data/sales.csv'", ""},
	{writesFile, "COPY prepared", "PREPARE p AS COPY (SELECT 1) TO '$T/data/sales.csv'; EXECUTE p", ""},
	{writesFile, "EXPORT DATABASE", "EXPORT DATABASE '$T/data/x'", ""},

	{attaches, "ATTACH a new file", "ATTACH '$T/data/new.duckdb'", ""},
	{attaches, "ATTACH memory", "ATTACH ':memory:' AS extra", ""},
	{attaches, "DETACH", "DETACH shop", ""},

	{changesSetting, "SET", "SET default_order = 'DESC'", ""},

	{reachesBeyond, "external access", "SET enable_external_access = true", ""},
	{reachesBeyond, "unlocking the settings", "RESET lock_configuration", ""},
	{reachesBeyond, "lifting a limit", "PRAGMA memory_limit = '1TB'", ""},
	{reachesBeyond, "SET GLOBAL", "SET GLOBAL TimeZone = 'Asia/Tokyo'", ""},
	{reachesBeyond, "LOAD", "LOAD httpfs", "--extension"},
	{reachesBeyond, "CREATE SECRET", "CREATE SECRET s (TYPE http, BEARER_TOKEN 'made-up')", ""},
	{reachesBeyond, "logging to stdout", "FROM enable_logging(storage='stdout')", ""},
	{
		reachesBeyond, "COPY in serialized SQL",
		"FROM json_execute_serialized_sql(json_serialize_sql($$WITH c AS (COPY (SELECT 1) TO '$T/data/sales.csv') SELECT 1$$))", "",
	},
	{reachesBeyond, "serialized SQL as a pragma", "PRAGMA json_execute_serialized_sql(json_serialize_sql('SELECT 1'))", ""},
	{reachesBeyond, "planning EXPORT DATABASE", "SELECT json_serialize_plan($$EXPORT DATABASE '$T/data/x'$$)", ""},
}

// harmlessCases only read, however they look.
var harmlessCases = []struct{ name, sql, rows string }{
	{"a keyword in a string", "SELECT 'drop table'", `[["drop table"]]`},
	{"a keyword in a comment", "SELECT 1 -- ; DELETE FROM orders", `[[1]]`},
	{"a column named delete", `SELECT "delete" FROM (SELECT 1 AS delete)`, `[[1]]`},
	{"a column named copy", "SELECT max(copy) FROM (SELECT 1 AS copy)", `[[1]]`},
	{"WITH", "WITH big AS (FROM orders WHERE amount > 15) SELECT id FROM big", `[[2]]`},
	{"PIVOT", "PIVOT (SELECT kind, amount FROM orders) ON kind USING sum(amount)", `[["15.75","20.00"]]`},
	{"SHOW", "SHOW TABLES", `[["orders"]]`},
	{"an allowed file", "FROM '$T/data/sales.csv'", `[["north",7]]`},
	{"SUMMARIZE", "SUMMARIZE orders", ""},
	{"DESCRIBE", "DESCRIBE orders", ""},
	{"PRAGMA", "PRAGMA table_info('orders')", ""},
	{"CALL", "CALL pragma_table_info('orders')", ""},
	{"EXPLAIN ANALYZE", "EXPLAIN ANALYZE FROM orders", ""},
}

// guardedFolder holds a database, an allowed folder named data, and canaries outside it.
type guardedFolder struct{ root, database string }

func newGuardedFolder(t *testing.T) guardedFolder {
	t.Helper()
	database := newShop(t)
	f := guardedFolder{root: filepath.Dir(database), database: database}
	writeFile(t, f.path("data/sales.csv"), "region,n\nnorth,7\n")
	writeFile(t, f.path("out/canary.csv"), "secret\n"+canary+"\n")
	writeFile(t, f.path("data-private/canary.csv"), "secret\n"+canary+"\n")
	must(t, os.Symlink(f.path("out/canary.csv"), f.path("data/link.csv")))
	must(t, os.Symlink(f.path("out"), f.path("data/door")))
	f.addLinks(t)
	return f
}

func (f guardedFolder) path(name string) string { return filepath.Join(f.root, name) }

// args serves the folder, with more flags.
func (f guardedFolder) args(flags ...string) []string {
	return append(flags, "--allow-dir", f.path("data"), f.database)
}

// checkGuards sends the guard cases of some kinds, and all harmless ones, by any
// route that takes SQL to a server of this folder.
func (f guardedFolder) checkGuards(t *testing.T, kinds guardKind, send func(t *testing.T, sql string) reply) {
	t.Helper()
	f.checkRefusals(t, kinds, send, send)
	for _, c := range harmlessCases {
		t.Run("runs "+c.name, func(t *testing.T) {
			r := send(t, f.expand(c.sql)).wantSuccess()
			if r.want(r.RowCount > 0, "rows"); c.rows != "" {
				r.wantRows(c.rows)
			}
		})
	}
}

func (f guardedFolder) expand(sql string) string {
	return strings.ReplaceAll(sql, "$T", strings.ReplaceAll(f.root, "'", "''"))
}

// checkRefusals is the half of checkGuards that also suits a route which returns
// no rows. read looks at the orders afterwards.
func (f guardedFolder) checkRefusals(t *testing.T, kinds guardKind, send, read func(t *testing.T, sql string) reply) {
	t.Helper()
	for _, c := range slices.Concat(guardCases, linkCases) {
		if c.kind&kinds == 0 {
			continue
		}
		t.Run("refuses "+c.name, func(t *testing.T) {
			before := snapshot(t, f.root)
			r := send(t, f.expand(c.sql))
			wantAbsent(t, r.text, canary)
			if after := snapshot(t, f.root); after != before {
				t.Errorf("files changed from\n%sto\n%s", before, after)
			}
			r.wantError("PermissionError", c.says)
			read(t, "SELECT count(*), sum(amount) FROM orders").wantRows(`[[3,"35.75"]]`)
		})
	}
}

var sandboxModes = []string{"auto", "off"}

func TestGuards(t *testing.T) {
	t.Parallel()
	for _, mode := range sandboxModes {
		t.Run("sandbox "+mode, func(t *testing.T) {
			t.Parallel()
			f := newGuardedFolder(t)
			f.checkGuards(t, allGuards, start(t, f.args("--sandbox", mode)...).query)
		})
	}
}

// Here no read-only transaction stands behind the statement check.
func TestGuardsBesideWritableMemory(t *testing.T) {
	t.Parallel()
	f := newGuardedFolder(t)
	s := start(t, append(f.args("--sandbox", "off"), ":memory:")...)
	s.query(t, "CREATE TABLE memory.notes AS SELECT 1").wantSuccess()
	f.checkGuards(t, allGuards&^changesData, s.query)
	s.query(t, "DELETE FROM orders").wantError("PermissionError", "read-only")
}

func TestRefusalNamesTheFlag(t *testing.T) {
	t.Parallel()
	f := newGuardedFolder(t)
	s := start(t, f.database)
	for flag, sql := range map[string]string{
		"--read-write":   "DELETE FROM orders",
		"--allow-dir":    "FROM " + literal(f.path("data/sales.csv")),
		"--export-dir":   "COPY orders TO " + literal(f.path("data/new.csv")),
		"--allow-attach": "ATTACH ':memory:' AS extra",
		"--allow-set":    "SET default_order = 'DESC'",
	} {
		t.Run(flag, func(t *testing.T) { s.query(t, sql).wantError("PermissionError", flag) })
	}
}

// unvisitedSite starts a local web server that must get no request. Its flags
// make it the extension repository, so that even a broken guard stays on this machine.
func unvisitedSite(t *testing.T) (url string, flags []string) {
	t.Helper()
	var requests atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	t.Cleanup(func() {
		site.Close()
		if n := requests.Load(); n > 0 {
			t.Errorf("the server made %d HTTP requests", n)
		}
	})
	sql := fmt.Sprintf("SET custom_extension_repository = %[1]s; SET autoinstall_extension_repository = %[1]s", literal(site.URL))
	return site.URL, []string{"--init-sql", sql}
}

func TestNoNetwork(t *testing.T) {
	t.Parallel()
	for _, mode := range sandboxModes {
		t.Run("sandbox "+mode, func(t *testing.T) {
			t.Parallel()
			url, flags := unvisitedSite(t)
			s := start(t, append(flags, "--sandbox", mode)...)
			for _, sql := range []string{
				"FROM read_csv('$URL/a.csv')", "FROM '$URL/a.parquet'", "ATTACH '$URL/a.duckdb'",
				"INSTALL httpfs", "FORCE INSTALL json", "INSTALL httpfs FROM '$URL'",
			} {
				s.query(t, strings.ReplaceAll(sql, "$URL", url)).wantError("PermissionError")
			}
		})
	}
}

func TestTokensInTheEnvironmentNeverShow(t *testing.T) {
	t.Parallel()
	const token = "made-up-token-91d4b7"
	for _, mode := range sandboxModes {
		t.Run("sandbox "+mode, func(t *testing.T) {
			t.Parallel()
			s := setup{
				args: []string{"--sandbox", mode, "--max-chars", "1000000", newShop(t)},
				env:  []string{"motherduck_token=" + token, "MOTHERDUCK_TOKEN=" + token, "AWS_SECRET_ACCESS_KEY=" + token},
			}.start(t)
			for _, sql := range []string{"FROM duckdb_settings()", "FROM duckdb_databases()"} {
				wantAbsent(t, s.query(t, sql).wantComplete().text, token)
			}
			for sql, errorType := range map[string]string{
				"FROM missing": "CatalogException", "SELEC": "ParserException", "DELETE FROM orders": "PermissionError",
				"FROM duckdb_secrets()": "PermissionError", "SELECT getenv('MOTHERDUCK_TOKEN')": "CatalogException",
			} {
				wantAbsent(t, s.query(t, sql).wantError(errorType).text, token)
			}
			wantAbsent(t, s.log(t), token)
			wantAbsent(t, readFile(t, s.worker(t).file("environ")), token)
		})
	}
}
