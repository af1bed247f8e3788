package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// folderOf writes files, by their paths with slashes, into a new folder called data.
func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(tempDir(t), "data")
	must(t, os.Mkdir(dir, 0o755))
	for name, content := range files {
		writeFile(t, filepath.Join(dir, filepath.FromSlash(name)), content)
	}
	return dir
}

func (c client) wantTables(t *testing.T, names string) {
	t.Helper()
	r := c.call(t, "list_tables", nil).wantSuccess()
	var listed []string
	for _, table := range fromJSON[struct{ Tables []struct{ Name string } }](t, r.text).Tables {
		listed = append(listed, table.Name)
	}
	r.want(strings.Join(listed, " ") == names, "the tables %s, not %s", names, listed)
}

func TestDataFileNames(t *testing.T) {
	t.Parallel()
	const table = "n\n1\n"
	dir := folderOf(t, map[string]string{
		"Q1 Sales.csv": table, "Europe/Köln (old).CSV": table, "it's; a \"name\".tsv": table, "log.jsonl.gz": gzipped(t, `{"n":1}`),
		"twin.csv": table, "twin.json": `[{"n":2}]`, "a b.csv": table, "a-b.csv": table, "copy [1].csv": table, "copy 1x.csv": table,
		".hidden.csv": table, ".git/x.csv": table, "~$book.xlsx": "lock", "notes.txt": table, "node_modules/package.json": "{}",
	})
	outside := folderOf(t, map[string]string{"secret.csv": table})
	must(t, os.Symlink(filepath.Join(outside, "secret.csv"), filepath.Join(dir, "link.csv")))
	must(t, os.Symlink(outside, filepath.Join(dir, "linked")))
	s := start(t, dir)
	s.wantTables(t, "a_b_csv_5f65f9a2 a_b_csv_e3fbea7c copy_1 copy_1x europe_köln_old it_s_a_name log q1_sales twin_csv twin_json")
	s.query(t, "SELECT * FROM twin_csv, twin_json, europe_köln_old, it_s_a_name, log, copy_1").wantRows(`[[1,2,1,1,1,1]]`)
	start(t, filepath.Join(dir, "Q1 Sales.csv")).wantTables(t, "q1_sales")
}

func TestDataFolderExposesOnlyItsTables(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-canary"
	dir := folderOf(t, map[string]string{"sales.csv": "n\n1\n", ".env": "KEY=" + secret, "notes.txt": secret, ".private.csv": secret})
	must(t, os.Symlink(writeFile(t, filepath.Join(tempDir(t), "out.csv"), secret), filepath.Join(dir, "link.csv")))
	for _, mode := range []string{"auto", "off"} {
		s := start(t, "--sandbox", mode, dir)
		s.query(t, "FROM sales").wantRows(`[[1]]`)
		s.query(t, "FROM read_csv("+literal(filepath.Join(dir, "sales.csv"))+")").wantRows(`[[1]]`)
		for _, name := range []string{".env", "notes.txt", ".private.csv", "link.csv", "*"} {
			for _, function := range []string{"read_text", "read_csv"} {
				r := s.query(t, "FROM "+function+"("+literal(filepath.Join(dir, name))+")").wantError("PermissionError", "--allow-dir")
				wantAbsent(t, r.text, secret)
			}
		}
	}
}

func TestBrokenDataFilesAreListedWithTheirCause(t *testing.T) {
	t.Parallel()
	whole := gzipped(t, "a,b\n"+strings.Repeat("1,2\n", 1000))
	broken := map[string][2]string{
		"ragged.csv":    {"a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 values"},
		"open.csv":      {"a,b\n1,\"x\n2,y\n3,z\n", "line 2 opens a quotation mark"},
		"mixed.csv":     {"city\nKöln\nZ\xfcrich\n", "mixes UTF-8"},
		"wide.csv":      {strings.Repeat("a,", 20_000) + "a\n" + strings.Repeat("1,", 20_000) + "1\n", "more than 16384 columns"},
		"wider.csv":     {strings.Repeat("a;", 163_840) + "a\n" + strings.Repeat("1;", 163_840) + "1\n", "more than 16384 columns"},
		"empty.csv":     {"", "it is empty"},
		"bytes.csv":     {"a\x00b\x00\n", "not text"},
		"cut.csv.gz":    {whole[:len(whole)-12], "cut short"},
		"short.json":    {`[{"a":1},{"a":2}`, "cut short after 2 records"},
		"invalid.jsonl": {"{\"a\":1}\n{a:2}\n", "not valid JSON after 1 records"},
		"fake.xlsx":     {"a,b\n1,2\n", "not an xlsx workbook"},
		"junk.parquet":  {"this is no Parquet file", "magic bytes"},
	}
	files := map[string]string{"good.csv": "n\n1\n"}
	for name, c := range broken {
		files[name] = c[0]
	}
	s := start(t, folderOf(t, files))
	for name, c := range broken {
		table, _, _ := strings.Cut(name, ".")
		s.query(t, "FROM "+table).wantError("IOException", name, c[1])
		wantContains(t, s.call(t, "list_tables", nil).wantSuccess().text, c[1])
	}
	s.query(t, "FROM good").wantRows(`[[1]]`)
}

func TestGzipBombIsRefused(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"bomb.csv.gz": gzipped(t, strings.Repeat("1\n", 2_000_000))})
	start(t, "--max-temp-size", "1MB", dir).query(t, "FROM bomb").wantError("IOException", "--max-temp-size")
}

func TestDataFileChangesShowInTheNextCall(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"a.csv": "n\n1\n", "sub/b.csv": "n\n1\n", "late.csv": "n\n1\n"})
	a, sub := filepath.Join(dir, "a.csv"), filepath.Join(dir, "sub")
	// Folders that changed long ago are not listed again, which is the harder case.
	past := time.Now().Add(-time.Hour)
	age := func(paths ...string) {
		for _, path := range paths {
			must(t, os.Chtimes(path, past, past))
		}
	}
	age(dir, sub, a)
	s := start(t, dir)
	s.query(t, "FROM a").wantRows(`[[1]]`)
	writeFile(t, a, "n\n2\n")
	s.query(t, "FROM a").wantRows(`[[2]]`)
	writeFile(t, filepath.Join(dir, "late.csv"), "n\n33\n")
	s.query(t, "FROM late").wantRows(`[[33]]`)
	writeFile(t, filepath.Join(dir, "late.csv"), "n,m\n1,2\n3,4,5\n")
	s.query(t, "FROM late").wantError("IOException", "late.csv cannot be read", "line 3")
	writeFile(t, filepath.Join(dir, "late.csv"), "m\nx\n")
	s.query(t, "SELECT m FROM late").wantRows(`[["x"]]`)
	writeFile(t, filepath.Join(sub, "c.csv"), "n\n4\n")
	s.query(t, "FROM sub_c").wantRows(`[[4]]`)

	age(a)
	s.query(t, "FROM a").wantRows(`[[2]]`)
	twin := writeFile(t, filepath.Join(dir, "a.tmp"), "n\n5\n")
	age(twin)
	must(t, os.Rename(twin, a))
	s.query(t, "FROM a").wantRows(`[[5]]`)
	must(t, os.Remove(a))
	s.query(t, "FROM a").wantError("CatalogException", "does not exist")
	s.wantTables(t, "late sub_b sub_c")
}

func TestDataTablesAreReadOnlyAndJoinADatabase(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"auto", "off"} {
		dir := folderOf(t, map[string]string{"kinds.csv": "kind;label\na;Apples\nb;Beans\n"})
		before := snapshot(t, dir)
		s := start(t, "--read-write", "--sandbox", mode, newShop(t), dir)
		for range 2 { // before the file is read, and after
			for _, sql := range []string{
				"DELETE FROM kinds", "UPDATE data.kinds SET label = ''", "INSERT INTO data.main.kinds VALUES ('c', 'Corn')",
				"DROP TABLE kinds", "ALTER TABLE kinds RENAME TO x", "CREATE TABLE data.more (n INT)",
			} {
				s.query(t, sql).wantError("PermissionError", "data files are read-only")
			}
			s.query(t, "SELECT label, sum(amount)::DOUBLE FROM orders JOIN kinds USING (kind) GROUP BY 1 ORDER BY 1").wantRows(`[["Apples",15.75],["Beans",20]]`)
		}
		s.query(t, "CREATE TABLE copied AS FROM kinds").wantSuccess()
		s.stop(t)
		if after := snapshot(t, dir); after != before {
			t.Fatalf("the folder changed from\n%s\nto\n%s", before, after)
		}
	}
}

func TestParquetFilesAndFolders(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"events/_SUCCESS": "", "spark/_SUCCESS": "", "lake/_delta_log/0.json": "{}"})
	write := func(name, query string) {
		path := filepath.Join(dir, filepath.FromSlash(name))
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		runDirectly(t, ":memory:", fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet)", query, literal(path)))
	}
	write("one.parquet", "SELECT 1 AS n")
	write("v[1].parquet", "SELECT 'brackets' AS n")
	write("events/year=2025/month=01/zip=00501/a.parquet", "SELECT 1 AS n")
	write("events/year=2026/month=11/zip=10001/a.parquet", "SELECT 2 AS n, 'x' AS later")
	write("spark/part-00000.parquet", "SELECT 1 AS n")
	write("spark/part-00001.parquet", "SELECT 2 AS n")
	write("lake/part-00000.parquet", "SELECT 1 AS n")
	s := start(t, dir)
	s.wantTables(t, "events lake one spark v_1")
	s.query(t, "FROM one, v_1").wantRows(`[[1,"brackets"]]`)
	s.query(t, "SELECT sum(n)::INT FROM spark").wantRows(`[[3]]`)
	s.query(t, "FROM lake").wantError("IOException", "Delta Lake")
	s.query(t, "SELECT n, later, year, month, zip FROM events ORDER BY n").wantRows(`[[1,null,2025,1,"00501"],[2,"x",2026,11,"10001"]]`)
	write("events/year=2027/month=02/zip=10001/a.parquet", "SELECT 3 AS n")
	s.query(t, "SELECT count(*) FROM events").wantRows(`[[3]]`)
	start(t, filepath.Join(dir, "events")).query(t, "SELECT max(year) FROM events").wantRows(`[[2027]]`)

	write("v1.parquet", "SELECT 'other' AS n")
	s.query(t, "FROM v_1").wantRows(`[["brackets"]]`)
	start(t, dir).query(t, "FROM v_1").wantRows(`[["brackets"]]`)
	// Only in a folder that SQL may list can the name match another file.
	start(t, "--allow-dir", dir, dir).query(t, "FROM v_1").wantError("IOException", "rename it")
}
