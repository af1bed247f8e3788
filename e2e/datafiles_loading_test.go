package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// twoFolders returns the folders a and b, each with a sales.csv.
func twoFolders(t *testing.T) (a, b string) {
	t.Helper()
	root := tempDir(t)
	return filepath.Dir(writeFile(t, filepath.Join(root, "a", "sales.csv"), "n\n1\n")),
		filepath.Dir(writeFile(t, filepath.Join(root, "b", "sales.csv"), "n\n2\n"))
}

func TestANameInTwoFoldersAlwaysMeansTheFirst(t *testing.T) {
	t.Parallel()
	a, b := twoFolders(t)
	first := filepath.Join(a, "sales.csv")
	s := start(t, a, b)
	s.query(t, "FROM sales").wantRows(`[[1]]`)
	writeFile(t, first, "n\n11\n")
	s.query(t, "FROM sales").wantRows(`[[11]]`)
	s.query(t, "FROM b.sales").wantRows(`[[2]]`)

	s.query(t, "CREATE TEMP VIEW v AS FROM sales").wantSuccess()
	writeFile(t, first, "n\n111\n")
	s.query(t, "FROM v").wantRows(`[[111]]`)

	writeFile(t, first, "n,m\n1,2\n3,4,5\n")
	s.query(t, "FROM sales").wantError("IOException", "sales.csv cannot be read", "line 3")
	s.query(t, "FROM b.sales").wantRows(`[[2]]`)
	s.call(t, "describe", object{"table": "sales"}).wantError("IOException", "sales.csv cannot be read")

	must(t, os.Remove(first))
	s.query(t, "FROM sales").wantRows(`[[2]]`)
	writeFile(t, first, "m\nnew\n")
	wantContains(t, s.call(t, "list_columns", object{"table": "sales"}).text, `"database":"a"`, `"columns":[{"name":"m"`)
	s.query(t, "FROM sales").wantRows(`[["new"]]`)
}

func TestAnUnreadFileIsNotPassedOverAlongTheSearchPath(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"orders.csv": "id\n7\n"})
	for _, move := range []string{"USE data", "SET search_path = 'data.main,shop.main'"} {
		start(t, newShop(t), dir).query(t, move+"; "+countOrders).wantRows(`[[1]]`)
		s := start(t, newShop(t), dir)
		s.query(t, move).wantSuccess()
		s.query(t, countOrders).wantRows(`[[1]]`)
	}
}

func TestAScriptThatNeedsAnUnreadFileRunsOnce(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"sales.csv": "n\n5\n"})
	s := start(t, "--read-write", newDatabase(t, "main_db.duckdb", "CREATE SEQUENCE s"), dir)
	s.query(t, "SELECT nextval('s'); FROM sales").wantRows(`[[5]]`).wantField("earlier",
		`[{"success":true,"columns":["nextval('s')"],"columnTypes":["BIGINT"],"rows":[[1]],"rowCount":1}]`)
	s.query(t, "SELECT nextval('s')").wantRows(`[[2]]`)

	// DuckDB works out a table function's arguments as it binds.
	s = start(t, dir)
	s.query(t, "CREATE TEMP SEQUENCE s").wantSuccess()
	s.query(t, "SELECT count(*) FROM range(nextval('s')), sales").wantRows(`[[1]]`)
	s = start(t, dir)
	s.query(t, "CREATE TEMP SEQUENCE s; CREATE TEMP MACRO next() AS nextval('s')").wantSuccess()
	s.query(t, "SELECT count(*) FROM range(next()), query('FROM sa' || 'les')").wantRows(`[[1]]`)

	const log = "CREATE TABLE log (n INT)"
	s = start(t, "--read-write", newDatabase(t, "one.duckdb", log), newDatabase(t, "two.duckdb", log), dir)
	s.query(t, "INSERT INTO log VALUES (1); USE two; FROM data.sales").wantRows(`[[5]]`)
	s.query(t, "SELECT (SELECT count(*) FROM one.log), (SELECT count(*) FROM two.log)").wantRows(`[[1,0]]`)
}

func TestAnUnreadFileIsFoundHoweverSQLReachesIt(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"sales.csv": "n\n5\n"})
	const table = "CREATE TABLE sales (n INT); CREATE VIEW v AS FROM sales; CREATE MACRO m(k) AS TABLE FROM sales WHERE n = k; CREATE MACRO total() AS (SELECT max(n) FROM sales); DROP TABLE sales"
	const after = "CREATE TEMP TABLE t AS SELECT 5 AS n; "
	shop := newDatabase(t, "shop.duckdb", table)
	for _, sql := range []string{
		"FROM v", "FROM m(5)", "FROM 'sales'", "FROM query_table('sales')", "FROM query('FROM sa' || 'les')",
		"SELECT 5 FROM pragma_table_info('sales')", "SELECT 5 FROM (DESCRIBE sales)", "SELECT min::INT FROM (SUMMARIZE sales)",
		"PIVOT (SELECT n, 'a' AS k FROM sales) ON k USING max(n)", "PREPARE p AS FROM sales; EXECUTE p",
		"SET VARIABLE name = 'sales'; FROM query_table(getvariable('name'))", "FROM read_csv(" + literal(dir) + " || '/sales.csv')",
		after + "FROM t JOIN sales USING (n)", after + "SELECT t.n FROM t, data.main.\"Sales\"", after + "FROM t JOIN v USING (n)",
		after + "SELECT t.n FROM t, m(5)", after + "FROM t WHERE n IN (SELECT n FROM (sales JOIN t USING (n)))",
		after + "SELECT total() FROM t", after + "FROM t JOIN s: sales USING (n)", "SET VARIABLE name = 'sa' || 'les'; FROM query_table(getvariable('name'))",
		after + "FROM query('FROM t JOIN sales USING (n)')", "CREATE TEMP TABLE sales (n INT); DROP TABLE sales; FROM sales",
	} {
		t.Run(sql, func(t *testing.T) { start(t, shop, dir).query(t, sql).wantRows(`[[5]]`) })
	}
	start(t, shop, dir).query(t, "PRAGMA table_info('sales')").wantRowCount(1)
	start(t, dir, "--init-sql", "BEGIN; "+after+"CREATE TEMP TABLE u AS FROM t JOIN sales USING (n); COMMIT").query(t, "FROM u").wantRows(`[[5]]`)
	config := writeFile(t, filepath.Join(tempDir(t), "config.yaml"),
		"tools: [{name: any, description: Any table., sql: FROM query_table($t), parameters: {t: {type: string}}}]")
	start(t, dir, "--config", config).call(t, "any", object{"t": "sales"}).wantRows(`[[5]]`)
	start(t, dir, "--allow-attach", "--allow-dir", filepath.Dir(shop)).query(t, "ATTACH "+literal(shop)+"; FROM shop.v").wantRows(`[[5]]`)
	start(t, shop, dir).query(t, "USE shop; FROM v").wantError("CatalogException", "sales does not exist")
}

func TestAColumnNamedLikeAFileDoesNotFetchIt(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "p/orders.csv", "n\n1\n")
	r.put(t, "p/small.csv", "orders\n2\n")
	s := r.start(t, r.URL("p/"))
	s.query(t, "SELECT orders FROM small").wantRows(`[[2]]`)
	s.query(t, "CREATE TEMP TABLE t AS SELECT count(*) AS orders FROM small; SELECT 'orders', orders FROM t ORDER BY 1, orders").wantRows(`[["orders",1]]`)
	r.wantDownloads(t, "p/small.csv")
}

func TestAFileMissedInMidCallIsFetchedButTheCallIsNotRepeated(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "p/one.csv", "n\n1\n")
	r.put(t, "p/two.csv", "n\n2\n")
	s := r.start(t, r.URL("p/"))
	s.query(t, "FROM query_table('o' || 'ne')").wantRows(`[[1]]`)
	s.query(t, "CREATE TEMP SEQUENCE s").wantSuccess()
	const script = "SELECT nextval('s'); SELECT n, currval('s') FROM query_table('t' || 'wo')"
	s.query(t, script).wantError("IOException", "two.csv has not been downloaded yet", "can be sent again")
	s.query(t, script).wantRows(`[[2,2]]`)
}

func TestAComputedNameReadsItsOwnSourceBesideALoadedNamesake(t *testing.T) {
	t.Parallel()
	s := start(t, "a="+folderOf(t, map[string]string{"sales.csv": "n\n1\n"}), "b="+folderOf(t, map[string]string{"sales.csv": "n\n2\n"}))
	s.query(t, "FROM sales").wantRows(`[[1]]`)
	s.query(t, "FROM query_table('b.sa' || 'les')").wantRows(`[[2]]`)
}
