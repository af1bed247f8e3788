package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestCallCommand(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	for _, c := range []struct {
		name   string
		args   []string
		code   int
		prints string
	}{
		{"a query", []string{"execute_query", "sql=SELECT id FROM orders WHERE kind = 'b'"}, 0, `"rows":[[2]]`},
		{"an integer argument", []string{"execute_query", "sql=SELECT id FROM orders", "limit=2"}, 0, `"rows":[[1],[2]]`},
		{"no arguments", []string{"list_tables"}, 0, `"name":"orders"`},
		{"an error in SQL", []string{"execute_query", "sql=FROM missing"}, 1, "CatalogException"},
		{"a refusal", []string{"execute_query", "sql=DELETE FROM orders"}, 1, "PermissionError"},
		{"a wrong argument", []string{"execute_query", "sql=SELECT 1", "limit=many"}, 1, "ValueError"},
		{"an unknown tool", []string{"nothing"}, 1, "execute_query"},
		{"failed --init-sql", []string{"--init-sql", "FROM missing", "list_tables"}, 1, "--init-sql"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			temp := t.TempDir()
			result := setup{args: append([]string{"call", "--db-path", path}, c.args...), env: []string{"TMPDIR=" + temp}}.run(t)
			result.wantCode(t, c.code)
			wantContains(t, result.reply(t).text, c.prints)
			if left := snapshot(t, temp); left != "" {
				t.Errorf("left behind:\n%s", left)
			}
		})
	}
}

func TestBadStartNamesTheCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ args, env, says string }{
		{"--no-such-flag", "", "no-such-flag"},
		{"--max-rows many", "", "--max-rows"},
		{"--max-rows 0", "", "--max-rows"},
		{"--query-timeout soon", "", "--query-timeout"},
		{"--memory-limit lots", "", "--memory-limit"},
		{"--sandbox maybe", "", "--sandbox"},
		{"--allow-dir missing", "", "--allow-dir"},
		{"--init-sql missing.sql", "", "missing.sql"},
		{"missing.duckdb", "", "missing.duckdb"},
		{"", "DUCKGATE_MAX_ROWS=many", "DUCKGATE_MAX_ROWS"},
		{"call", "", "tool"},
		{"call execute_query SELECT", "", "name=value"},
		{"call --no-such-flag list_tables", "", "no-such-flag"},
	} {
		t.Run(strings.TrimSpace(c.env+" "+c.args), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			result := setup{args: strings.Fields(c.args), env: strings.Fields(c.env), dir: dir}.run(t)
			result.wantCode(t, 2)
			wantContains(t, result.stderr, c.says)
			if made := snapshot(t, dir); result.stdout != "" || made != "" {
				t.Errorf("want no output and no files, got %q and %q", result.stdout, made)
			}
		})
	}
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	for flag, prints := range map[string]string{"--help": "--max-rows", "--version": "DuckDB"} {
		result := run(t, flag)
		result.wantCode(t, 0)
		wantContains(t, result.stdout, prints)
	}
}

func TestWaysToNameASource(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	dir := filepath.Dir(path)
	for name, config := range map[string]setup{
		"relative":            {args: []string{"shop.duckdb"}, dir: dir},
		"tilde":               {args: []string{"~/shop.duckdb"}, env: []string{"HOME=" + dir, "USERPROFILE=" + dir}},
		"flag":                {args: []string{"--db-path", path}},
		"flags after it":      {args: []string{path, "--max-rows", "5"}},
		"DUCKGATE_DB_PATH":    {env: []string{"DUCKGATE_DB_PATH=" + path}},
		"MCP_DB_PATH":         {env: []string{"MCP_DB_PATH=" + path}},
		"flag beats variable": {args: []string{path}, env: []string{"DUCKGATE_DB_PATH=missing.duckdb"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config.start(t).query(t, countOrders).wantRows(`[[3]]`)
		})
	}
}

func TestSourcesCanBeJoined(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t), newDatabase(t, "labels.duckdb", "CREATE TABLE kinds AS SELECT 'b' AS kind, 'bulk' AS label"))
	s.query(t, "SELECT current_database(), id, label FROM orders JOIN labels.kinds USING (kind)").wantRows(`[["shop",2,"bulk"]]`)
}

func TestFileThatIsNotADatabase(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"text":      strings.Repeat("not a database\n", 1000),
		"empty":     "",
		"cut short": readFile(t, newShop(t))[:5000],
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := writeFile(t, filepath.Join(tempDir(t), "shop.duckdb"), content)
			s := start(t, path)
			s.query(t, countOrders).wantError("IOException", path)
			if readFile(t, path) != content {
				t.Error("the file was changed")
			}
			writeFile(t, path, readFile(t, newShop(t)))
			s.query(t, countOrders).wantRows(`[[3]]`)
		})
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	s := setup{args: []string{"--demo"}, emptyEnv: true}.start(t)
	tables := s.call(t, "list_tables", nil).wantComplete()
	wantContains(t, tables.text, `"customers"`, `"orders"`, `"products"`)
	wantAbsent(t, tables.text, `"comment":null`)
	s.query(t, "SELECT count(*) > 0 FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'").wantRows(`[[true]]`)
	s.query(t, "SELECT count(*) > 0 FROM orders JOIN customers ON customers.id = customer_id").wantRows(`[[true]]`)
	s.query(t, "DELETE FROM order_items").wantError("PermissionError", "read-only")

	run(t, "call", "--demo", "execute_query", "sql="+countOrders).reply(t).wantRows(s.query(t, countOrders).field("rows"))
}

func TestExtensionThatIsLinkedIn(t *testing.T) {
	t.Parallel()
	_, flags := unvisitedSite(t)
	home := t.TempDir()
	s := start(t, append(flags, "--extension", "json", "--home-dir", home)...)
	s.query(t, `INSTALL json; LOAD json; SELECT '{"a":7}'::JSON ->> 'a'`).wantRows(`[["7"]]`)
	if made := snapshot(t, home); made != "" {
		t.Errorf("something was installed:\n%s", made)
	}
}

func TestHomeDir(t *testing.T) {
	t.Parallel()
	home := tempDir(t)
	writeFile(t, filepath.Join(home, "seed.csv"), "n\n7\n")
	s := start(t, "--home-dir", home, "--init-sql", "CREATE TABLE seed AS FROM '~/seed.csv'")
	s.query(t, "FROM seed").wantRows(`[[7]]`)
	s.query(t, "FROM '~/seed.csv'").wantError("PermissionError") // it is not an allowed folder
}
