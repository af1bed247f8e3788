package e2e

import (
	"path/filepath"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/pgduck"
)

const hiddenEffects = shopSQL + `
CREATE VIEW folds AS FROM checkpoint(); CREATE VIEW over_folds AS FROM folds; CREATE MACRO fold() AS TABLE FROM force_checkpoint();
CREATE MACRO next_id() AS nextval('order_ids'); CREATE MACRO run(q) AS TABLE FROM query(q); CREATE MACRO rows_of(t) AS TABLE FROM query_table(t);
CREATE MACRO plus_id(n) AS n + next_id(); CREATE VIEW generates AS FROM dbgen(sf = 0);`

var hiddenCheckpoints = []string{
	"FROM query('FROM checkpoint()')", "FROM query('FROM force_checkpoint(''shop'')')", "FROM query('FROM system.main.checkpoint()')",
	"FROM query('FROM check' || 'point()')", "FROM query($$FROM checkpoint /**/ ()$$)", "FROM query('FROM\u00a0checkpoint()')",
	"FROM system.main.query('FROM check' || 'point()')", "FROM query('FROM system.main.qu' || 'ery(''FROM check'' || ''point()'')')",
	"FROM over_folds", "FROM fold()", "FROM query_table('fol' || 'ds')", "FROM run('FROM checkpoint()')", "FROM run('FROM folds')", "FROM rows_of('folds')",
	"CREATE TEMP VIEW v AS FROM query('FROM checkpoint()'); FROM v", "CREATE TEMP MACRO m(q) AS TABLE FROM query(q); FROM m('FROM checkpoint()')",
	"PREPARE p AS FROM query('FROM checkpoint()'); EXECUTE p", "EXPLAIN ANALYZE FROM folds",
}

func TestAReadHasNoHiddenEffect(t *testing.T) {
	t.Parallel()
	file := newDatabase(t, "shop.duckdb", hiddenEffects)
	s := start(t, "--read-write", "--keep-connection", file) // so the file is open for writing, and has a log to fold in
	read := func(sql string) reply { return s.call(t, "query", object{"sql": sql}) }
	read("SELECT count(*) FROM orders").wantRows(`[[3]]`)
	s.query(t, "CREATE VIEW late AS FROM checkpoint()").wantSuccess()
	before := snapshot(t, filepath.Dir(file))
	for _, sql := range append([]string{
		"FROM late", "FROM query('FROM dbgen(sf = 0)')", "FROM generates", "FROM query('FROM dsdgen(sf = 0)')",
		"FROM range(nextval('order_ids'))", "FROM query('FROM range(nextval(''order_ids''))')", "FROM range(next_id())", "FROM range((0).plus_id())",
		"DESCRIBE FROM range(setval('order_ids', 50))", "FROM run('FROM range(next' || 'val(''order_ids''))')", "FROM range(nextval('order' || '_ids'))",
		"CREATE TEMP SEQUENCE order_ids; FROM range(nextval('shop.order_ids'))",
		"CREATE TEMP SEQUENCE order_ids; DROP SEQUENCE order_ids; FROM range(nextval('order_ids'))",
	}, hiddenCheckpoints...) {
		t.Run(sql, func(t *testing.T) { s.call(t, "query", object{"sql": sql}).wantError("PermissionError", "read-only") })
	}
	s.call(t, "execute_query", object{"sql": "FROM folds", "dry_run": true}).wantError("PermissionError", "dry run")
	wantText(t, snapshot(t, filepath.Dir(file)), before)

	read("FROM run('SELECT count(*) FROM ' || 'orders')").wantRows(`[[3]]`)
	read("FROM query('SELECT ''checkpoint()'' AS checkpoint')").wantRows(`[["checkpoint()"]]`)
	read("CREATE TEMP SEQUENCE mine; FROM range(nextval('mine'))").wantRows(`[[0]]`)
	read("SELECT count(*) FROM duckdb_functions() WHERE database_name = 'temp'").wantRows(`[[0]]`)
	s.query(t, "SELECT nextval('order_ids')").wantRows(`[[4]]`)
	s.query(t, "CHECKPOINT").wantSuccess()
	if snapshot(t, filepath.Dir(file)) == before {
		t.Error("a checkpoint changes no file here, so nothing was tested")
	}
}

func TestAReadOnlyServerHasNoHiddenEffect(t *testing.T) {
	t.Parallel()
	s := start(t, newDatabase(t, "shop.duckdb", hiddenEffects))
	for _, sql := range hiddenCheckpoints {
		t.Run(sql, func(t *testing.T) { s.query(t, sql).wantError("PermissionError", "read-only") })
	}
	s = start(t, "--init-sql", shopSQL)
	s.query(t, "FROM range(nextval('order_ids'))").wantError("PermissionError", "read-only")
	s.query(t, "SELECT last_value IS DISTINCT FROM 4 FROM duckdb_sequences()").wantRows(`[[true]]`)
}

func TestNoExportChangesWhatIsServed(t *testing.T) {
	t.Parallel()
	root := tempDir(t)
	data, later := filepath.Join(root, "data"), filepath.Join(root, "later")
	writeFile(t, filepath.Join(data, "sales.csv"), "n\n1\n")
	writeFile(t, filepath.Join(data, "ev", "y=0", "p.parquet"), parquetOf(t, "SELECT 1 AS n"))
	writeFile(t, filepath.Join(data, "parts", "part-0.parquet"), parquetOf(t, "SELECT 1 AS n"))
	writeFile(t, filepath.Join(later, "costs.csv"), "n\n1\n")
	refused := func(s *server, output string) {
		t.Helper()
		before := snapshot(t, root)
		s.call(t, "export", object{"query": "SELECT 2 AS n", "output": output, "overwrite": true}).wantError("PermissionError")
		s.query(t, "COPY (SELECT 2 AS n) TO "+literal(output)).wantError("PermissionError")
		wantText(t, snapshot(t, root), before)
	}
	changes := []string{"ev/y=1/q.parquet", "parts/part-1.parquet", "sales.json", "Sales.csv.gz", "ev.csv", "sales.csv", "ev/_delta_log/0.json"}

	s := start(t, "files="+data, later, "--export-dir", data)
	for _, output := range append(changes, "costs.csv") {
		refused(s, output)
	}
	s.call(t, "export", object{"query": "SELECT 2 AS n", "output": "own.csv"}).wantSuccess()
	s.query(t, "COPY (SELECT 3 AS n) TO 'ev/other.parquet'").wantSuccess()
	s.query(t, "SELECT sales.n, ev.n, costs.n, own.n, ev_other.n FROM sales, ev, costs, own, ev_other").wantRows(`[[1,1,1,2,3]]`)

	s = start(t, "--allow-switch-databases", "--allow-dir", data, "--export-dir", data)
	s.switchTo(t, data).wantSuccess()
	for _, output := range changes {
		refused(s, output)
	}
	s.switchTo(t, ":memory:").wantSuccess()
	s.call(t, "export", object{"query": "SELECT 2 AS n", "output": "sales.json"}).wantSuccess()
}

func TestHousekeepingOfTempObjectsRuns(t *testing.T) {
	t.Parallel()
	data := filepath.Dir(writeFile(t, filepath.Join(tempDir(t), "data", "sales.csv"), "n\n1\n"))
	writeFile(t, filepath.Join(data, "damaged.parquet"), "not Parquet")
	shop := newDatabase(t, "shop.duckdb", shopSQL+"CREATE VIEW v AS FROM orders; CREATE MACRO m() AS 1")
	for _, args := range [][]string{{data, "--read-write"}, {shop, data}} {
		s := start(t, args...)
		for range 2 {
			s.query(t, `DROP TABLE IF EXISTS tmp1; CREATE TEMP TABLE tmp1 AS SELECT 7 AS n; ANALYZE tmp1; VACUUM ANALYZE tmp1 (n);
				DROP VIEW IF EXISTS main.v1; CREATE TEMP VIEW v1 AS FROM tmp1; DROP MACRO IF EXISTS m1; CREATE TEMP MACRO m1() AS 1;
				DROP SEQUENCE IF EXISTS s1; DROP TYPE IF EXISTS t1; DROP INDEX IF EXISTS i1; FROM v1`).wantRows(`[[7]]`)
		}
		s.query(t, "VACUUM tmp1").wantSuccess()
		for _, sql := range []string{"DROP TABLE IF EXISTS sales", "DROP TABLE IF EXISTS damaged", "ANALYZE sales"} {
			s.query(t, sql).wantError("PermissionError", "read-only")
		}
	}
	s := start(t, shop)
	for _, sql := range []string{
		"DROP TABLE IF EXISTS ORDERS", "DROP VIEW IF EXISTS v", "DROP TABLE IF EXISTS v", "DROP MACRO IF EXISTS m", "DROP SEQUENCE IF EXISTS order_ids",
		"DROP TABLE IF EXISTS shop.nothing", "ANALYZE orders", "VACUUM orders", "ANALYZE",
	} {
		s.query(t, sql).wantError("PermissionError", "read-only")
	}
	start(t, shop, "--read-write").query(t, "ANALYZE orders; "+countOrders).wantRows(`[[3]]`)
}

func TestExtensionsCanBeListedButNotLoaded(t *testing.T) {
	t.Parallel()
	for _, mode := range sandboxModes {
		s := start(t, "--sandbox", mode, newShop(t))
		s.query(t, "SELECT loaded FROM duckdb_extensions() WHERE extension_name IN ('json', 'spatial') ORDER BY extension_name").wantRows(`[[true],[false]]`)
		s.query(t, "PRAGMA extension_versions").wantSuccess()
		for sql, name := range map[string]string{"SELECT st_point(1, 2)": "spatial", "SELECT '::1'::INET": "inet"} {
			wantAbsent(t, s.query(t, sql).wantError("CatalogException", "--extension "+name).text, "INSTALL")
		}
	}
}

func TestMotherDuckNamesTheTempTableThatItRefuses(t *testing.T) {
	t.Parallel()
	_, reach := standIn(t, pgduck.Options{})
	s := reach.with("md:", "--read-write").start(t)
	s.query(t, "CREATE TEMP TABLE t (n INT)").wantError("PermissionError", "CREATE TEMP TABLE is not allowed")
	s.query(t, "ANALYZE t").wantError("PermissionError", "not passed on")
}
