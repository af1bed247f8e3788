package e2e

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func startExporting(t *testing.T, flags ...string) (s *server, exports string) {
	t.Helper()
	exports = filepath.Join(tempDir(t), "exports")
	return start(t, append(flags, "--export-dir", exports, newShop(t))...), exports
}

func (c client) export(t *testing.T, query, output string) reply {
	t.Helper()
	return c.call(t, "export", object{"query": query, "output": output})
}

func (c client) exportOver(t *testing.T, output string) reply {
	t.Helper()
	return c.call(t, "export", object{"query": "SELECT 1 AS n", "output": output, "format": "csv", "overwrite": true})
}

func TestExportFormats(t *testing.T) {
	t.Parallel()
	s, exports := startExporting(t)
	const two = "FROM orders WHERE id < 3 ORDER BY id DESC; -- note"
	for _, c := range []struct{ output, query, rows, content string }{
		{"a.csv", two, "2", "id,kind,amount\n2,b,20.00\n1,a,10.50\n"},
		{"deep/er/it's.JSONL", two, "2", `{"id":2,"kind":"b","amount":20.0}` + "\n" + `{"id":1,"kind":"a","amount":10.5}` + "\n"},
		{"a.json", "SELECT 1 AS a, 2 AS a", "1", "[\n\t" + `{"a":1,"a_1":2}` + "\n]\n"},
		{"digits.jsonl", "SELECT 1234567890123456.78 AS d, 9007199254740993 AS i", "1", `{"d":1234567890123456.78,"i":9007199254740993}` + "\n"},
		{"empty.csv", "FROM orders WHERE false", "0", "id,kind,amount\n"},
		{"nulls.csv", "SELECT NULL AS n, '' AS e, 'x,\"' AS q", "1", "n,e,q\n,\"\",\"x,\"\"\"\n"},
		{"pivot.csv", "PIVOT (SELECT kind, amount FROM orders) ON kind USING sum(amount)", "1", "a,b\n15.75,20.00\n"},
		{
			"floats.jsonl", "SELECT 'nan'::DOUBLE AS d, 0.1::FLOAT AS f, {'NaN': [0.1::FLOAT, '-inf'::FLOAT], 'FLOAT': 'NaN'} AS s", "1",
			`{"d":"NaN","f":0.1,"s":{"NaN":[0.1,"-Infinity"],"FLOAT":"NaN"}}` + "\n",
		},
	} {
		path := filepath.Join(exports, c.output)
		r := s.export(t, c.query, c.output).wantSuccess()
		wantText(t, readFile(t, path), c.content)
		r.wantField("path", toJSON(t, path)).wantField("rows", c.rows).wantField("bytes", strconv.Itoa(len(c.content)))
	}

	s.export(t, "SELECT 1 AS n", "a.csv.gz").wantSuccess()
	unzipped, err := gzip.NewReader(strings.NewReader(readFile(t, filepath.Join(exports, "a.csv.gz"))))
	must(t, err)
	content, err := io.ReadAll(unzipped)
	must(t, err)
	wantText(t, string(content), "n\n1\n")

	s.export(t, "SELECT 1", "a.txt").wantError("ValueError", "format")
	s.export(t, "SELECT 1", "a.parquet.gz").wantError("ValueError", "compressed")
	s.export(t, "SELECT 1; SELECT 2", "b.csv").wantError("ValueError", "one query")
	s.call(t, "export", object{"query": "SELECT 1", "output": "b.csv", "format": "parquet"}).wantError("ValueError", "does not match")
}

func TestParquetExportRoundsNothing(t *testing.T) {
	t.Parallel()
	s, exports := startExporting(t)
	const query = `SELECT sum(9007199254740993) AS total, [sum(9007199254740993)] AS totals,
		INTERVAL '1 microsecond' AS tiny, INTERVAL '-1 day' AS negative, {'wait': INTERVAL 2000 HOUR} AS long`
	s.export(t, query, "a.parquet").wantField("rows", "1")
	got := runDirectly(t, ":memory:", "SELECT total, totals, tiny, negative, long.wait FROM "+literal(filepath.Join(exports, "a.parquet")))
	wantText(t, strings.Join(got[0], "|"), "9007199254740993|[9007199254740993]|00:00:00.000001|-1 day|2000:00:00")
}

func TestExportKeepsFormulasText(t *testing.T) {
	t.Parallel()
	s, exports := startExporting(t)
	const (
		query   = `SELECT unnest(['=1+1', ' @x', '+cmd', '-5', 'a=b', NULL]) AS "=head", -1 AS n`
		defused = "'=head,n\n'=1+1,-1\n' @x,-1\n'+cmd,-1\n-5,-1\na=b,-1\n,-1\n"
	)
	s.export(t, query, "safe.csv").wantField("escapedCells", "4")
	wantText(t, readFile(t, filepath.Join(exports, "safe.csv")), defused)
	s.call(t, "export", object{"query": query, "output": "exact.csv", "exact": true}).wantSuccess().wantField("escapedCells", "")
	wantText(t, readFile(t, filepath.Join(exports, "exact.csv")), strings.ReplaceAll(defused, "'", ""))

	inline, _ := s.callText(t, "export", object{"query": query})
	wantContains(t, inline, defused+"# notice: escapedCells: 4.")
	inline, _ = s.callText(t, "export", object{"query": query, "exact": true})
	wantText(t, inline, strings.ReplaceAll(defused, "'", ""))
}

// The optimizer must not move the count to where there are more rows, or fewer.
func TestExportCountsEachEscapedCellOnce(t *testing.T) {
	t.Parallel()
	s, exports := startExporting(t)
	s.query(t, "CREATE TEMP TABLE t AS SELECT range AS i, ['=a', 'b', '@c'][1 + range % 3] AS s FROM range(300000)").wantSuccess()
	for query, cells := range map[string]int{
		"FROM t":                                   200000,
		"SELECT s, s, '=x' FROM t":                 700000,
		"SELECT DISTINCT s FROM t":                 2,
		"SELECT s, count(*) FROM t GROUP BY s":     2,
		"SELECT s FROM t UNION SELECT s FROM t":    2,
		"FROM t ORDER BY i LIMIT 4":                3,
		"SELECT s FROM t, range(5) WHERE i < 3":    10,
		"FROM t SEMI JOIN range(3) ON i = range":   2,
		"SELECT '=x'::ENUM ('=x') FROM range(500)": 500,
		"SELECT '=x' AS a, '=x' AS b FROM t":       600000,
	} {
		s.call(t, "export", object{"query": query, "output": "a.csv", "overwrite": true}).wantField("escapedCells", strconv.Itoa(cells))
		_, body, _ := strings.Cut(readFile(t, filepath.Join(exports, "a.csv")), "\n")
		if marks := strings.Count(body, "'"); marks != cells {
			t.Errorf("%s: the file has %d marks, want %d", query, marks, cells)
		}
	}
	s.export(t, "FROM t ORDER BY i DESC", "ordered.csv").wantSuccess()
	lines := strings.Fields(readFile(t, filepath.Join(exports, "ordered.csv")))[1:]
	if len(lines) != 300000 {
		t.Fatalf("the file has %d rows, want 300000", len(lines))
	}
	for i, line := range lines {
		if !strings.HasPrefix(line, strconv.Itoa(len(lines)-1-i)+",") {
			t.Fatalf("row %d is out of order: %s", i, line)
		}
	}
}

func TestExportStaysInItsFolder(t *testing.T) {
	t.Parallel()
	s, exports := startExporting(t)
	root := filepath.Dir(exports)
	kept := writeFile(t, filepath.Join(root, "exports-private", "kept.csv"), canary)
	must(t, os.Symlink(filepath.Dir(kept), filepath.Join(exports, "door")))
	must(t, os.Symlink(kept, filepath.Join(exports, "link.csv")))
	must(t, os.Symlink(filepath.Join(root, "absent.csv"), filepath.Join(exports, "dangling.csv")))
	before := snapshot(t, root)
	for _, output := range []string{
		"../new.csv", "a/../../new.csv", kept, "door/kept.csv", "door/new/new.csv", "link.csv", "dangling.csv", "~/new.csv", "shop.duckdb.wal",
	} {
		s.exportOver(t, output).wantError("PermissionError")
		s.query(t, "COPY orders TO "+literal(output)).wantError("PermissionError")
	}
	wantText(t, snapshot(t, root), before)
	s.export(t, "SELECT 1", filepath.Join(exports, "absolute.csv")).wantSuccess()
}

func TestExportOverwritesOnlyWhenTold(t *testing.T) {
	t.Parallel()
	s, exports := startExporting(t, "--query-timeout=2")
	path := writeFile(t, filepath.Join(exports, "a.csv"), "old")
	before := snapshot(t, exports)
	s.export(t, "SELECT 1", "a.csv").wantError("ValueError", "overwrite")
	s.query(t, "COPY orders TO 'a.csv'").wantError("ValueError", "already exists")
	for query, errorType := range map[string]string{
		"SELECT CASE WHEN range < 500000 THEN range ELSE error('late') END FROM range(600000)": "InvalidInputException",
		endlessSQL: "TimeoutError",
	} {
		s.call(t, "export", object{"query": query, "output": "a.csv", "overwrite": true}).wantError(errorType)
	}
	wantText(t, snapshot(t, exports), before)
	s.exportOver(t, "a.csv").wantSuccess()
	wantText(t, readFile(t, path), "n\n1\n")
	s.query(t, "COPY (SELECT 2 AS n) TO 'b.csv' (HEADER false)").wantRows(`[[1]]`)
	wantText(t, readFile(t, filepath.Join(exports, "b.csv")), "2\n")
}

func TestExportNeverOverwritesWhatTheServerUses(t *testing.T) {
	t.Parallel()
	shop := newShop(t)
	dir := filepath.Dir(shop)
	runDirectly(t, filepath.Join(dir, "unserved.duckdb"), "CREATE TABLE t (i INTEGER)")
	later := writeFile(t, filepath.Join(dir, "allowed", "later.csv"), "n\n5\n")
	s := start(t, "--export-dir", dir, "--allow-switch-databases", "--allow-dir", filepath.Dir(later),
		"--config", writeFile(t, filepath.Join(dir, "config.yaml"), "max_rows: 5"),
		"--init-sql", writeFile(t, filepath.Join(dir, "init.sql"), "SELECT 1"),
		shop, writeFile(t, filepath.Join(dir, "sales.csv"), "n\n7\n"))
	s.switchTo(t, later).wantSuccess()
	before := snapshot(t, dir)
	for _, output := range []string{"shop.duckdb", "unserved.duckdb", "sales.csv", "config.yaml", "init.sql", "allowed/later.csv"} {
		s.exportOver(t, output).wantError("PermissionError", "never overwritten")
	}
	wantText(t, snapshot(t, dir), before)
}

func TestExportStreamsInFlatMemory(t *testing.T) {
	t.Parallel()
	s, _ := startExporting(t, "--threads=2")
	worker := s.worker(t)
	// About 400 MB of text.
	s.export(t, "SELECT range, repeat('x', 200) || range AS text FROM range(2000000)", "big.csv").wantField("rows", "2000000")
	if used := worker.peakMegabytes(t) + s.process().peakMegabytes(t); used > 300 {
		t.Errorf("the export took %d MB", used)
	}
}

func TestExportWithoutAFolder(t *testing.T) {
	t.Parallel()
	s := start(t, "--builtin-tools=export", "--max-rows=2", newShop(t))
	s.export(t, "FROM orders", "a.csv").wantError("PermissionError", "--export-dir")
	s.call(t, "export", object{"query": "FROM orders", "format": "parquet"}).wantError("ValueError", "output")
	s.call(t, "export", object{"query": "FROM orders", "format": "json"}).wantRowCount(2).wantCut()
}
