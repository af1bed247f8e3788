package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/pgduck"
)

// served is an engine with a place for tables. The contract's SQL is valid in every dialect.
type served struct {
	setup
	dialect string
	// endless is a query of more rows than anyone could wait for, and slow one that gives none in time.
	endless, slow string
	// nested selects the list, the struct and the map of contractValues.
	nested string
	differences
}

// differences holds the answers that are an engine's own. A zero failure stands for success.
type differences struct {
	databases string
	// described is the rows of DESCRIBE keepers.
	described string

	failureAfterWrite, dryRun, rollback, strayCommit, badCast, exportedWrite, tempTable failure
}

var duckDifferences = differences{
	databases:         `[{"name":"my_db","type":"duckdb"}]`,
	described:         `[["id","INTEGER","YES",null,null,null],["name","VARCHAR","YES",null,null,null]]`,
	failureAfterWrite: failure{"CatalogException", "absent does not exist"},
	strayCommit:       failure{"TransactionException", "no transaction open"},
	badCast:           failure{"ConversionException", "Could not convert string 'calm'"},
	exportedWrite:     failure{"PermissionError", "this call is read-only"},
}

const (
	duckEndless = "SELECT range AS n, repeat('x', 50) AS padding FROM range(100000000000)"
	duckSlow    = "SELECT sum(hash(range)) FROM range(100000000000000)"
	duckNested  = `[9007199254740993, NULL, 1] AS l, {'day': DATE '2024-02-29', 'Odd name': [1.50], 'f': 'nan'::DOUBLE} AS s, MAP {2: true} AS m`
)

// everyEngine is joined by Trino with the build tag servers.
var everyEngine = map[string]func(*testing.T) served{
	"DuckDB": func(t *testing.T) served {
		t.Helper()
		return served{setup{args: []string{newDatabase(t, "my_db.duckdb", "SELECT 1")}}, "DuckDB", duckEndless, duckSlow, duckNested, duckDifferences}
	},
	"MotherDuck stand-in": func(t *testing.T) served {
		t.Helper()
		_, reach := standIn(t, pgduck.Options{})
		own := duckDifferences
		own.tempTable = failure{"PermissionError", "WITH clause"}
		return served{reach.with("md:"), "DuckDB", duckEndless, duckSlow, duckNested, own}
	},
}

var contractTables = []string{
	"CREATE TABLE digits AS SELECT d FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS v(d)",
	"CREATE TABLE keepers AS SELECT * FROM (VALUES (1, 'Ada'), (2, 'Bo')) AS v(id, name)",
	`CREATE TABLE hives AS SELECT n AS id, n % 2 + 1 AS keeper_id, CASE WHEN n % 3 = 0 THEN 'busy' ELSE 'calm' END AS mood, n % 5 = 0 AS shaded
	 FROM (SELECT a.d * 1000 + b.d * 100 + c.d * 10 + e.d AS n FROM digits a, digits b, digits c, digits e WHERE a.d < 3) AS numbers`,
	"COMMENT ON TABLE hives IS 'Where the bees live'",
	"CREATE VIEW busy_hives AS SELECT id FROM hives WHERE mood = 'busy'",
}

const (
	contractValues = `CAST(9007199254740991 AS BIGINT) AS safe, CAST(-9223372036854775807 AS BIGINT) AS big,
	CAST('12345678901234567890.120' AS DECIMAL(30, 3)) AS exact, CAST(0.1 AS REAL) AS single, CAST('1e300' AS DOUBLE) AS huge, CAST('-Infinity' AS DOUBLE) AS low,
	true AS yes, CAST(NULL AS INTEGER) AS nothing, '' AS blank, '=1+1 "é" 🦆' || chr(9) || chr(10) || '\' AS words, from_hex('00FF41') AS bytes,
	DATE '0987-06-05' AS day, TIME '01:02:03.500' AS clock, TIMESTAMP '2024-02-29 01:02:03.123456' AS stamp, TIMESTAMP '2024-02-29 00:00:00.000' AS midnight,
	CAST('2024-02-29 01:02:03 UTC' AS TIMESTAMP WITH TIME ZONE) AS instant, INTERVAL '14' MONTH AS months, INTERVAL '3' DAY + INTERVAL '90' SECOND AS span,
	CAST('0e984725-c51c-4bf4-9960-e1c80e27aba0' AS UUID) AS uid, `
	contractRow = `[[9007199254740991,"-9223372036854775807","12345678901234567890.120",0.1,1e+300,"-Infinity",true,null,"","=1+1 \"é\" 🦆\t\n\\","\\x00\\xFFA",` +
		`"0987-06-05","01:02:03.5","2024-02-29 01:02:03.123456","2024-02-29 00:00:00","2024-02-29 01:02:03+00","1 year 2 months","3 days 00:01:30",` +
		`"0e984725-c51c-4bf4-9960-e1c80e27aba0",["9007199254740993",null,1],{"day":"2024-02-29","Odd name":["1.50"],"f":"NaN"},{"2":true}]]`

	contractTools = `tools:
  - name: hives_in
    description: Hives in a mood.
    sql: SELECT id, '$mood' AS tag FROM hives WHERE mood = $mood AND ($least IS NULL OR id >= $least) ORDER BY id LIMIT $most; -- $unused
    parameters:
      mood: {type: string}
      least: {type: integer, required: false}
      most: {type: integer, default: 2}
  - name: echo
    description: Its arguments.
    sql: SELECT $words AS a, $day AS b, $stamp AS c, $instant AS d, $flag AS e, $ratio AS f, $days AS g
    parameters:
      words: {type: array, items: string}
      day: {type: date}
      stamp: {type: timestamp}
      instant: {type: timestamp}
      flag: {type: boolean}
      ratio: {type: number}
      days: {type: array, items: date}
`
)

// TestContract holds every engine to the same behaviour.
func TestContract(t *testing.T) {
	t.Parallel()
	for name, open := range everyEngine {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := open(t)
			writer := e.with("--read-write").start(t)
			for _, sql := range contractTables {
				writer.query(t, sql).wantSuccess()
			}
			t.Run("a table that another server made", func(t *testing.T) {
				reader := e.start(t)
				reader.call(t, "list_columns", object{"table": "latecomer"}).wantError("CatalogException", "does not exist")
				writer.query(t, "CREATE TABLE latecomer AS SELECT 1 AS n").wantSuccess()
				reader.call(t, "list_columns", object{"table": "latecomer"}).wantField("columnCount", "1")
				wantContains(t, reader.call(t, "describe", object{"table": "latecomer"}).text, `"name":"n"`)
			})
			t.Run("writes", func(t *testing.T) { contractWrites(t, writer, e) })
			writer.stop(t)
			t.Run("a token that may not write", func(t *testing.T) {
				config := writeFile(t, filepath.Join(t.TempDir(), "c.yaml"), "tokens: [{name: reader, token_env: READER}]")
				reader := e.with("--read-write", "--config", config).withEnv("READER="+tokenOf("reader")).startHTTP(t).connectAs(t, "reader")
				for _, sql := range []string{"INSERT INTO keepers VALUES (3, 'Cy')", "DROP TABLE keepers", "EXPLAIN ANALYZE INSERT INTO keepers VALUES (3, 'Cy')"} {
					reader.query(t, sql).wantError("PermissionError")
				}
				reader.query(t, "SELECT count(*) FROM keepers").wantRows(`[[2]]`)
			})
			exports := tempDir(t)
			s := e.with("--export-dir", exports, "--config", writeFile(t, filepath.Join(t.TempDir(), "tools.yaml"), contractTools)).start(t)
			wantContains(t, s.tools(t)["execute_query"].Description, e.dialect+" SQL")
			t.Run("values", func(t *testing.T) { s.query(t, "SELECT "+contractValues+e.nested).wantRows(contractRow) })
			t.Run("statements", func(t *testing.T) { contractStatements(t, s, e) })
			t.Run("read-only", func(t *testing.T) { contractReadOnly(t, s, e) })
			t.Run("exploring", func(t *testing.T) { contractExploring(t, s, e) })
			t.Run("named tools", func(t *testing.T) { contractNamed(t, s) })
			t.Run("export", func(t *testing.T) { contractExport(t, s, e, exports) })
			t.Run("paging", func(t *testing.T) { contractPaging(t, s, e) })
			t.Run("callers", func(t *testing.T) { contractCallers(t, e) })
			t.Run("timeout", func(t *testing.T) {
				hasty, began := e.with("--query-timeout", "3").start(t), time.Now()
				hasty.query(t, e.slow).wantError("TimeoutError", "timed out")
				wantWithin(t, began, 3*time.Second)
				awaitAnswer(t, hasty)
			})
		})
	}
}

func contractWrites(t *testing.T, s *server, e served) {
	t.Helper()
	wantAbsent(t, s.call(t, "list_tables", object{}).wantSuccess().text, "notes")
	s.query(t, "CREATE TABLE notes (n INTEGER)").wantSuccess()
	wantContains(t, s.call(t, "list_tables", object{}).text, `"name":"notes","type":"table"`)
	s.query(t, "INSERT INTO notes VALUES (1), (2)").wantRows(`[[2]]`)
	// An engine either undoes these or refuses them.
	s.query(t, "INSERT INTO notes VALUES (3); SELECT * FROM absent").wantFailure(e.failureAfterWrite)
	s.call(t, "execute_query", object{"sql": "INSERT INTO notes VALUES (4)", "dry_run": true}).wantRowsUnless(e.dryRun, `[[1]]`)
	s.query(t, "BEGIN; INSERT INTO notes VALUES (5); ROLLBACK").wantRowsUnless(e.rollback, `[[1]]`)
	s.call(t, "query", object{"sql": "INSERT INTO notes VALUES (6)"}).wantError("PermissionError", "read-only")
	s.query(t, "SELECT n FROM notes ORDER BY n").wantRows(`[[1],[2]]`)
	s.query(t, "DROP TABLE notes").wantSuccess()
}

func contractStatements(t *testing.T, s *server, e served) {
	t.Helper()
	several := s.query(t, "SELECT 'a;b' AS \"c;d\" /* ; */; SELECT 2 AS x, 3 AS x; -- the end;").wantRows(`[[2,3]]`).wantField("columns", `["x","x"]`)
	wantContains(t, several.field("earlier"), `"columns":["c;d"]`, `[["a;b"]]`)
	s.query(t, "SELECT id FROM hives WHERE id < 0").wantRows(`[]`).wantField("columnTypes", `["INTEGER"]`)
	wantContains(t, s.query(t, "SHOW TABLES").wantComplete().field("rows"), `["busy_hives"],["digits"],["hives"],["keepers"]`)
	s.query(t, "DESCRIBE keepers").wantRows(e.described)
	wantContains(t, s.query(t, "EXPLAIN SELECT * FROM hives").wantSuccess().field("rows"), "Scan", "keeper_id")
	s.query(t, " ; ").wantError("ValueError", "no statement")
	s.query(t, "SELECT 1 +").wantError("ParserException")
	s.query(t, "SELECT * FROM hivez").wantError("CatalogException", "Nearest tables: hives")
	s.query(t, "SELECT moood FROM hives").wantError("BinderException", "Columns: hives(id, keeper_id, mood, shaded)")
	s.query(t, "SELECT CAST(CASE WHEN id = 2999 THEN mood ELSE '1' END AS INTEGER) FROM hives").wantFailure(e.badCast)
}

func contractReadOnly(t *testing.T, s *server, e served) {
	t.Helper()
	for _, sql := range []string{
		"INSERT INTO keepers VALUES (3, 'Cy')", "DELETE FROM keepers", "DROP TABLE keepers", "CREATE TABLE more AS SELECT 1 AS n",
		"EXPLAIN ANALYZE INSERT INTO keepers VALUES (3, 'Cy')", "SELECT 1; /* */ insert into keepers VALUES (3, 'Cy')",
	} {
		s.query(t, sql).wantError("PermissionError", "read-only", "--read-write")
	}
	s.query(t, "COMMIT; INSERT INTO keepers VALUES (3, 'Cy')").wantFailure(e.strayCommit)
	s.query(t, "SELECT count(*) FROM keepers").wantRows(`[[2]]`)
}

func contractExploring(t *testing.T, s *server, e served) {
	t.Helper()
	s.call(t, "list_databases", object{}).wantField("databases", e.databases).wantField("databaseCount", fmt.Sprint(strings.Count(e.databases, "{")))
	wantContains(t, s.call(t, "list_tables", object{}).text, `"name":"hives","type":"table","comment":"Where the bees live"`, `"name":"busy_hives","type":"view"`)
	wantContains(t, s.call(t, "list_columns", object{"table": "HIVES"}).text, `{"name":"id","type":"INTEGER"`, `"columnCount":4`)
	wantContains(t, s.call(t, "search_catalog", object{}).text, `"keepers":`, `"busy_hives":"view"`)
	wantContains(t, s.call(t, "search_catalog", object{"query": "bees"}).text, `"matches":[{"table":"hives"`, "keeper_id -> keepers.id")
	wantContains(t, s.call(t, "describe", object{"query": "SELECT shaded FROM hives;"}).text, `[{"name":"shaded","type":"BOOLEAN"}]`)
	// Statistics are left out when they are slow, as on a cold cluster.
	var described string
	eventually(t, "describe gives statistics", func() bool {
		described = s.call(t, "describe", object{"tables": []string{"hives", "busy_hives"}}).wantSuccess().text
		return !strings.Contains(described, "too slow")
	})
	wantContains(t, described, `"rows":3000`, `"min":0,"max":2999`, `"values":["calm","busy"]`, `"values":[false,true]`, `"view":true,"rows":1000`)
	drawn, picture := s.chart(t, object{"sql": "SELECT mood, count(*) AS n FROM hives GROUP BY mood ORDER BY mood", "type": "bar"})
	bars := marks(picture)
	drawn.want(len(bars) == 2, "two bars")
	wantRatio(t, "the bars", bars[1].Dy(), bars[0].Dy(), 2)
}

func contractNamed(t *testing.T, s *server) {
	t.Helper()
	s.call(t, "hives_in", object{"mood": "busy"}).wantRows(`[[0,"$mood"],[3,"$mood"]]`)
	s.call(t, "hives_in", object{"mood": "busy", "least": 10, "most": 1}).wantRows(`[[12,"$mood"]]`)
	s.call(t, "hives_in", object{"mood": "' OR true --"}).wantRows(`[]`)
	s.call(t, "echo", object{
		"words": []string{"it's", `"?\`, ""}, "day": "2024-02-29", "stamp": "2024-02-29T01:02:03.123456", "instant": "2024-02-29T01:02:03Z",
		"flag": true, "ratio": 0.1, "days": []string{},
	}).wantRows(`[[["it's","\"?\\",""],"2024-02-29","2024-02-29 01:02:03.123456","2024-02-29 01:02:03+00",true,0.1,[]]]`)
}

// contractExport compares each file with the one that the local engine writes.
func contractExport(t *testing.T, s *server, e served, dir string) {
	t.Helper()
	localDir := tempDir(t)
	local := start(t, "--export-dir", localDir, "--allow-dir", localDir, "--allow-dir", dir)
	for _, name := range []string{"v.csv", "v.json", "v.jsonl", "v.csv.gz", "v.parquet", "v.xlsx"} {
		got := s.call(t, "export", object{"query": "SELECT " + contractValues + e.nested, "output": name}).wantField("rows", "1")
		want := local.call(t, "export", object{"query": "SELECT " + contractValues + duckNested, "output": name}).wantSuccess()
		got.wantField("escapedCells", want.field("escapedCells"))
		content := func(dir string) string {
			path := filepath.Join(dir, name)
			switch filepath.Ext(name) {
			case ".parquet":
				return local.query(t, "FROM "+literal(path)).wantSuccess().text
			case ".xlsx":
				return run(t, "call", "--db-path", path, "execute_query", "sql=FROM v").reply(t).wantSuccess().field("rows")
			}
			return readFile(t, path)
		}
		wantText(t, content(dir), content(localDir))
	}
	s.call(t, "export", object{"query": "SELECT a.id, d FROM hives a, digits ORDER BY 1 DESC, 2", "output": "all.csv"}).wantField("rows", "30000")
	wantContains(t, readFile(t, filepath.Join(dir, "all.csv")), "id,d\n2999,0\n2999,1\n", "\n0,8\n0,9\n")
	s.call(t, "export", object{"query": "SELECT id FROM hives WHERE id < 0", "output": "none.csv"}).wantField("rows", "0")
	wantText(t, readFile(t, filepath.Join(dir, "none.csv")), "id\n")
	s.call(t, "export", object{"query": "DELETE FROM hives", "output": "no.csv"}).wantFailure(e.exportedWrite)
	wantAbsent(t, snapshot(t, dir), "no.csv")
	s.query(t, "SELECT count(*) FROM hives").wantRows(`[[3000]]`)
}

func contractPaging(t *testing.T, s *server, e served) {
	t.Helper()
	next := 2999
	// On a busy machine the time for reading ahead can run out, which the last page then says.
	pages := s.pages(t, s.query(t, "SELECT id FROM hives ORDER BY id DESC").wantCut())
	for _, page := range pages {
		for _, row := range page.wantSuccess().Rows {
			page.want(fmt.Sprint(row[0]) == fmt.Sprint(next), "the row %d", next)
			next--
		}
	}
	last := pages[len(pages)-1]
	last.want(next == -1 || (last.Truncated && next < 2000), "every row, or a stated cut")
	began := time.Now()
	s.call(t, "execute_query", object{"sql": e.endless, "limit": 5}).wantCut().wantRowCount(5)
	wantWithin(t, began, 10*time.Second)
	s.query(t, "SELECT rpad('é', 300000, 'é') AS long, 1 AS n").wantCut().wantRowCount(1).wantFits(8000)
	s.wantAlive(t)
}

func contractCallers(t *testing.T, e served) {
	t.Helper()
	const token, inZone = "made-up-token-for-tests", "SELECT CAST(TIMESTAMP '2024-07-01 12:00:00' AS TIMESTAMP WITH TIME ZONE)"
	shared := e.with("--auth-token", token).startHTTP(t)
	one, other := shared.connect(t, token, defaultProtocol), shared.connect(t, token, defaultProtocol)
	const before = `[["2024-07-01 12:00:00+00"]]`
	other.query(t, inZone).wantRows(before)
	one.query(t, "SET TIME ZONE 'Asia/Kolkata'").wantSuccess()
	one.query(t, "SELECT * FROM absent").wantError("CatalogException")
	one.query(t, inZone).wantRows(`[["2024-07-01 12:00:00+05:30"]]`)
	other.query(t, inZone).wantRows(before)

	sessionless := shared.connect(t, token, statelessProtocol)
	wantContains(t, sessionless.query(t, "SET TIME ZONE 'Asia/Kolkata'; "+inZone).wantRows(`[["2024-07-01 12:00:00+05:30"]]`).Notice, "only for this call")
	sessionless.query(t, inZone).wantRows(before)

	one.query(t, "CREATE TEMP TABLE mine AS SELECT 1 AS n").wantRowsUnless(e.tempTable, `[[1]]`)
	other.query(t, "SELECT * FROM mine").wantError("CatalogException")
}
