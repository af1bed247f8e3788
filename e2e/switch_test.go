package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
)

const switchTool = "switch_database_connection"

func (c client) switchTo(t *testing.T, path string) reply {
	t.Helper()
	return c.call(t, switchTool, object{"path": path})
}

func switched(t *testing.T, from, to, rest string) string {
	t.Helper()
	return fmt.Sprintf(`{"success":true,"message":%s,"previousDatabase":%s,"currentDatabase":%s,%s}`,
		toJSON(t, "Switched to database: "+to), toJSON(t, from), toJSON(t, to), rest)
}

func TestSwitch(t *testing.T) {
	t.Parallel()
	shop, other := newShop(t), newDatabase(t, "other.duckdb", "CREATE TABLE notes AS SELECT 'hello' AS body")
	s := start(t, "--allow-switch-databases", "--max-rows=5", shop)
	s.query(t, "CREATE TEMP TABLE mine AS SELECT 1").wantSuccess()
	wantContains(t, s.call(t, "list_tables", nil).wantSuccess().text, "orders")
	first := s.worker(t)

	wantText(t, s.switchTo(t, other).text, switched(t, shop, other, `"readOnly":true`))
	first.awaitGone(t)
	s.query(t, "FROM notes").wantRows(`[["hello"]]`)
	s.query(t, "FROM mine").wantError("CatalogException")
	s.query(t, "DELETE FROM notes").wantError("PermissionError", "read-only")
	s.query(t, "FROM range(6)").wantRowCount(5).wantCut()
	tables := s.call(t, "list_tables", nil).wantSuccess().text
	wantContains(t, tables, "notes")
	wantAbsent(t, tables, "orders")

	wantText(t, s.switchTo(t, ":memory:").text,
		switched(t, other, ":memory:", `"readOnly":false,"warning":"In-memory databases cannot be read-only (DuckDB limitation)"`))
	s.query(t, "CREATE TABLE t AS SELECT 1").wantSuccess()
}

func TestFailedSwitchKeepsTheConnection(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	missing := filepath.Join(dir, "sub", "missing.duckdb")
	notes, secrets := writeFile(t, filepath.Join(dir, "notes.md"), canary), writeFile(t, filepath.Join(dir, "secrets.csv"), canary)
	before := snapshot(t, dir)
	s := start(t, "--allow-switch-databases", newShop(t))
	s.query(t, "CREATE TEMP TABLE mine AS SELECT 1").wantSuccess()

	wantText(t, s.switchTo(t, "a/b.duckdb").wantError("ValueError").Error, "Relative paths are not allowed. Please use an absolute path. Got: a/b.duckdb")
	wantText(t, s.switchTo(t, missing).wantError("FileNotFoundError").Error,
		"Database file does not exist: "+missing+". Set create_if_not_exists=True to create a new database.")
	wantText(t, s.call(t, switchTool, object{"path": missing, "create_if_not_exists": true}).wantError("PermissionError").Error,
		"Cannot create new database file in read-only mode. The server must be started with --read-write to create databases.")
	wantAbsent(t, s.switchTo(t, notes).wantError("IOException", notes+" is not a DuckDB database").text, canary)
	s.switchTo(t, secrets).wantError("PermissionError", "--allow-dir")
	s.switchTo(t, dir).wantError("PermissionError", "--allow-dir")

	s.query(t, "SELECT count(*) FROM orders, mine").wantRows(`[[3]]`)
	wantText(t, snapshot(t, dir), before)
}

func TestSwitchOnAReadWriteServer(t *testing.T) {
	t.Parallel()
	shop, created := newShop(t), filepath.Join(tempDir(t), "sub", "new.duckdb")
	s := start(t, "--allow-switch-databases", "--read-write", "--keep-connection", shop)
	s.query(t, "DELETE FROM orders WHERE id = 1").wantSuccess()
	s.switchTo(t, shop).wantSuccess()
	s.switchTo(t, created).wantError("FileNotFoundError")
	wantText(t, s.call(t, switchTool, object{"path": created, "create_if_not_exists": true}).text, switched(t, shop, created, `"readOnly":false`))
	s.query(t, "CREATE TABLE t AS SELECT 7").wantSuccess()
	s.switchTo(t, shop).wantSuccess()
	s.query(t, countOrders).wantRows(`[[2]]`)
	wantText(t, s.switchTo(t, ":memory:").text, switched(t, shop, ":memory:", `"readOnly":false`))
	awaitUnlocked(t, created)
	wantInDuckDB1(t, created, "FROM t", "7")
}

func TestSeveralFiles(t *testing.T) {
	t.Parallel()
	s := start(t, "--read-write", "--builtin-tools=execute_query,database_info", newShop(t), newShop(t))
	s.query(t, "DELETE FROM shop_2.orders WHERE id > 1; CREATE VIEW shop_2.main.few AS SELECT 1").wantSuccess()
	s.query(t, "SELECT count(*), count(b.id) FROM orders a LEFT JOIN shop_2.orders b USING (id)").wantRows(`[[3,1]]`)
	s.call(t, "database_info", nil).wantField("currentDatabase", `"shop"`).wantField("databases",
		`[{"name":"shop","type":"duckdb","schemas":["main"],"tableCount":1,"viewCount":0},`+
			`{"name":"shop_2","type":"duckdb","schemas":["main"],"tableCount":1,"viewCount":1}]`)
}
