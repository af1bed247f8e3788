package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// storedAs runs SQL whose views keep a database's name, as those of DuckDB 1.x do, and puts the file at path.
// DuckDB 2.0 leaves out the name of a view's own database, so another stands in under that name.
func storedAs(t *testing.T, path, name, tables, views string) string {
	t.Helper()
	built := filepath.Join(tempDir(t), "built.duckdb")
	runDirectly(t, ":memory:", "ATTACH ':memory:' AS "+name+"; USE "+name+";"+tables+"; ATTACH "+literal(built)+" AS built; USE built;"+tables+";"+views)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.Rename(built, path))
	return path
}

const listDatabases = "SELECT string_agg(database_name, ' ' ORDER BY database_name) FROM duckdb_databases() WHERE NOT internal"

func TestADuckDBFileKeepsItsName(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(tempDir(t), "shop")
	file := storedAs(t, filepath.Join(dir, "shop.duckdb"), "shop", "CREATE TABLE orders AS SELECT 'table' AS kind", "CREATE VIEW v AS FROM shop.main.orders")
	writeFile(t, filepath.Join(dir, "orders.csv"), "kind,n\nfile,1\n")
	for _, sources := range [][]string{{dir, file}, {file, dir}} {
		start(t, sources...).query(t, "SELECT v.kind, o.kind FROM shop.v, shop_2.orders o").wantRows(`[["table","file"]]`)
	}
	second := newDatabase(t, "shop_2.duckdb", "CREATE TABLE own AS SELECT 2")
	start(t, dir, file, second).query(t, "FROM shop_2.own, shop_3.orders").wantRows(`[[2,"file",1]]`)
}

func TestNamedSources(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(newShop(t))
	writeFile(t, filepath.Join(dir, "year=2020", "t.csv"), "n\n1\n")
	config := writeFile(t, filepath.Join(dir, "c.yaml"), "db_path: [dev=shop.duckdb, raw=year=2020, year=2020/t.csv]\n")
	for want, s := range map[string]setup{
		"Dev my-files":  {args: []string{"Dev=shop.duckdb", "--db-path", "my-files=year=2020"}, dir: dir},
		"year_2020":     {args: []string{"year=2020"}, dir: dir},
		"a b":           {args: []string{"a=:memory:", "b=:memory:", "a=:memory:"}},
		"dev":           {env: []string{"DUCKGATE_DB_PATH=dev=~/shop.duckdb", "HOME=" + dir, "USERPROFILE=" + dir}},
		"dev raw t":     {args: []string{"--config", config}},
		"made_by_start": {args: []string{"--read-write", "made_by_start=new/a.duckdb"}},
	} {
		s.start(t).query(t, listDatabases).wantRows(`[["` + want + `"]]`)
	}
	r := fakeRemote(t)
	r.put(t, "t.csv", "n\n7\n")
	r.start(t, "lake="+r.URL("t.csv")).query(t, "FROM lake.t").wantRows(`[[7]]`)

	before := snapshot(t, dir)
	checked := setup{args: []string{"check", "--read-write", "dev=new.duckdb", "--init-sql", "CREATE TABLE dev.t (n INT)"}, dir: dir}.run(t)
	checked.wantCode(t, 0)
	wantContains(t, checked.stdout, "dev="+filepath.Join(dir, "new.duckdb"))
	wantText(t, snapshot(t, dir), before)

	setup{args: []string{"install", "cursor", "--scope", "project", "dev=shop.duckdb"}, dir: dir}.run(t).wantCode(t, 0)
	wantContains(t, readFile(t, filepath.Join(dir, ".cursor", "mcp.json")), toJSON(t, "dev="+filepath.Join(dir, "shop.duckdb")))
}

func TestBadNamesOfSources(t *testing.T) {
	t.Parallel()
	const credential = "made-up-credential"
	dir := filepath.Dir(newShop(t))
	writeFile(t, filepath.Join(dir, "data", "log.jsonl"), "{}\n")
	for _, c := range []struct {
		says string
		args []string
	}{
		{"letters, digits", []string{"=shop.duckdb"}},
		{"letters, digits", []string{"a.b=shop.duckdb"}},
		{"reserves", []string{"Temp=shop.duckdb"}},
		{"source is missing", []string{"a="}},
		{"two sources", []string{"a=shop.duckdb", "A=data"}},
		{"only one name", []string{"a=shop.duckdb", "b=shop.duckdb"}},
		{"belongs to", []string{"shop=data", "shop.duckdb"}},
		{"cannot be given a name", []string{"a=md:db?motherduck_token=" + credential}},
		{"cannot be given a name", []string{"a=trino://me:" + credential + "@127.0.0.1:1/c"}},
		{"no credentials", []string{"a=s3://key:" + credential + "@bucket/a"}},
		{"may hold a credential", []string{"motherduck_token=" + credential}},
		{"served as a data file", []string{"a=data", "--audit-log", "data/log.jsonl"}},
	} {
		result := setup{args: c.args, dir: dir}.run(t)
		result.wantCode(t, 2)
		wantContains(t, result.stderr, c.says)
		wantAbsent(t, result.stderr, credential)
	}
}

func TestARenamedDatabaseGetsAHint(t *testing.T) {
	t.Parallel()
	file := storedAs(t, filepath.Join(tempDir(t), "prod.duckdb"), "dev", "CREATE TABLE t AS SELECT 1 AS n; CREATE MACRO one() AS TABLE SELECT 1",
		"CREATE VIEW v AS FROM dev.main.t; CREATE VIEW short AS FROM dev.t; CREATE VIEW calls AS FROM dev.main.one()")
	s := start(t, file, "--export-dir", t.TempDir(), "--builtin-tools", "execute_query,query,export,chart,describe")
	for _, view := range []string{"v", "short", "calls"} {
		s.query(t, "FROM "+view).wantError("CatalogException", "dev=prod.duckdb")
	}
	for tool, arguments := range map[string]object{
		"query": {"sql": "FROM v"}, "export": {"query": "FROM v", "output": "v.csv"}, "chart": {"sql": "FROM v"}, "describe": {"table": "v"},
	} {
		text, _ := s.callText(t, tool, arguments)
		wantContains(t, text, "dev=prod.duckdb")
	}
	s.query(t, "FROM other.main.t").wantError("CatalogException", "Nearest tables")
	wantContains(t, run(t, "check", file).stdout, "The view prod.main.v cannot run", "dev=prod.duckdb")
	start(t, "dev="+file).query(t, "FROM v, short, calls").wantRows(`[[1,1,1]]`)
}

// newProject makes a database whose views read the files beside it, which all hold the project's name.
func newProject(t *testing.T, root, name string) string {
	t.Helper()
	dir := filepath.Join(root, name)
	for _, file := range []string{"s.csv", "parts/1.csv", "../" + name + "-shared/u.csv"} {
		writeFile(t, filepath.Join(dir, file), "who,n\n"+name+",1\n")
	}
	setup{dir: dir, args: []string{"call", "--read-write", "--allow-dir", root, "--db-path", name + ".duckdb", "execute_query", `sql=
		CREATE VIEW v AS SELECT who FROM 's.csv'; CREATE VIEW over_v AS FROM v; CREATE SCHEMA mart;
		CREATE VIEW mart.globbed AS SELECT who FROM read_csv('parts/*.csv');
		CREATE VIEW up AS SELECT who FROM read_csv(['../` + name + `-shared/u.csv']);
		CREATE MACRO rows_of() AS TABLE SELECT who FROM 's.csv'; CREATE MACRO first_of() AS (FROM v)`}}.run(t).wantCode(t, 0)
	return filepath.Join(dir, name+".duckdb")
}

func TestAViewsRelativePathsStartBesideItsDatabase(t *testing.T) {
	t.Parallel()
	root := tempDir(t)
	a, b, here := newProject(t, root, "a"), newProject(t, root, "b"), filepath.Dir(newProject(t, root, "here"))
	for _, mode := range sandboxModes {
		s := setup{dir: here, args: []string{"--sandbox", mode, "--allow-dir", root, a, b}}.start(t)
		for _, c := range [][2]string{
			{"FROM v", `"a"`}, {"FROM over_v, mart.globbed, up", `"a","a","a"`}, {"FROM b.over_v", `"b"`}, {"FROM b.mart.globbed", `"b"`},
			{"SELECT first_of(), * FROM rows_of()", `"a","a"`}, {"FROM query('FROM b.v')", `"b"`}, {"FROM query_table('v')", `"a"`},
			{"SELECT who FROM 's.csv'", `"here"`}, {"SELECT who FROM read_csv('s' || '.csv')", `"here"`},
			{"SELECT v.who, s.who, p.who FROM v, 's.csv', read_csv('parts/*.csv') p", `"a","here","here"`},
			{"SELECT 's.csv' IS DISTINCT FROM 's.csv', who FROM v", `false,"a"`},
			{"CREATE TEMP VIEW mine AS SELECT who FROM 's.csv'; CREATE TEMP VIEW theirs AS FROM b.v; FROM theirs", `"b"`},
			{"FROM mine", `"here"`}, {"FROM theirs", `"b"`}, {"PREPARE p AS FROM b.v; EXECUTE p", `"b"`},
			{"CREATE TEMP TABLE copied AS FROM b.v; FROM v, copied", `"a","b"`}, {"USE b; FROM v", `"b"`},
		} {
			s.query(t, c[0]).wantRows("[[" + c[1] + "]]")
		}
		s.query(t, "FROM a.v, b.v").wantError("ValueError", "two folders", "CREATE TEMP TABLE")
		s.query(t, "FROM query_table('a.' || 'v')").wantError("IOException", "s.csv", "outright")
	}

	s := setup{dir: here, args: []string{"--allow-dir", root, a, b}}.start(t)
	sent := map[int64]string{}
	for range 20 {
		for sql, who := range map[string]string{"FROM a.v": "a", "FROM b.v": "b", "SELECT who FROM 's.csv'": "here"} {
			sent[s.sendQuery(t, sql)] = who
		}
	}
	for id, who := range sent {
		s.awaitReply(t, id).wantRows(`[["` + who + `"]]`)
	}

	setup{dir: here, args: []string{"--allow-dir", here, a}}.start(t).query(t, "FROM v").wantError("PermissionError", "--allow-dir")
	config := writeFile(t, filepath.Join(tempDir(t), "c.yaml"), "tools: [{name: who, description: d, sql: 'FROM v, early'}]")
	s = setup{dir: here, args: []string{"--allow-dir", filepath.Dir(a), a, "--config", config, "--init-sql", "CREATE TEMP TABLE early AS FROM v"}}.start(t)
	s.call(t, "who", nil).wantRows(`[["a","a"]]`)
	s.query(t, "FROM query_table('over' || '_v')").wantRows(`[["a"]]`)

	s = setup{dir: here, args: []string{"--allow-dir", root, "--read-write", a}}.start(t)
	s.query(t, "CREATE VIEW made AS SELECT who FROM 's.csv'").wantSuccess()
	s.query(t, "FROM made, v").wantRows(`[["here","a"]]`)
	s.query(t, "CREATE VIEW mixed AS FROM v, (SELECT who AS own FROM 's.csv'); FROM mixed").wantRows(`[["a","here"]]`)
	for _, from := range []string{`"s.csv"`, "read_csv('s' || '.csv')"} {
		wantContains(t, s.query(t, "CREATE OR REPLACE VIEW moved AS FROM "+from).wantSuccess().Notice, "database's folder")
	}
}

func TestCheckReportsViewsThatCannotRun(t *testing.T) {
	t.Parallel()
	file := newProject(t, tempDir(t), "a")
	must(t, os.Remove(filepath.Join(filepath.Dir(file), "parts", "1.csv")))
	result := run(t, "check", "--json", "--allow-dir", filepath.Dir(file), file)
	wantReport(t, result, allHeld, false, 30)
	broken := fromJSON[struct {
		BrokenViews []struct{ Name, Error, Hint string }
	}](t, result.stdout).BrokenViews
	if len(broken) != 2 || broken[0].Name != "a.main.up" || broken[1].Name != "a.mart.globbed" {
		t.Fatalf("the broken views are %+v", broken)
	}
	wantContains(t, broken[0].Hint, "--allow-dir")
	wantContains(t, broken[1].Error, "parts/*.csv")
}

func TestAPathGivenToAMacroIsTheGivers(t *testing.T) {
	t.Parallel()
	root := tempDir(t)
	a, here := newProject(t, root, "a"), filepath.Dir(newProject(t, root, "here"))
	setup{dir: filepath.Dir(a), args: []string{"call", "--read-write", "--allow-dir", root, "--db-path", a, "execute_query", `sql=
		CREATE MACRO rd(path) AS TABLE SELECT who FROM read_csv(path); CREATE MACRO rd_in(dir) AS TABLE SELECT who FROM read_csv(dir || '/1.csv');
		CREATE MACRO part(n) AS TABLE SELECT who FROM read_csv('parts/' || n || '.csv'); CREATE VIEW through AS FROM rd('s.csv')`}}.run(t).wantCode(t, 0)
	s := setup{dir: here, args: []string{"--allow-dir", root, a}}.start(t)
	for sql, who := range map[string]string{"FROM rd('s.csv')": "here", "FROM rd_in('parts')": "here", "FROM part(1)": "a", "FROM through": "a"} {
		s.query(t, sql).wantRows(`[["` + who + `"]]`)
	}
	must(t, os.Remove(filepath.Join(filepath.Dir(a), "s.csv")))
	s.query(t, "FROM v").wantError("IOException", "a.v starts from", "its database's folder")
}
