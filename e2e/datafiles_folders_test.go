package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// parquetFolder is folderOf, where the content of a Parquet file is the query that gives its rows.
func parquetFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := folderOf(t, files)
	var sql strings.Builder
	for name, query := range files {
		if strings.HasSuffix(name, ".parquet") {
			fmt.Fprintf(&sql, "COPY (%s) TO %s (FORMAT parquet);", query, literal(filepath.Join(dir, filepath.FromSlash(name))))
		}
	}
	runDirectly(t, ":memory:", sql.String())
	return dir
}

func TestOnlyKeysBelowATablesFolderAreColumns(t *testing.T) {
	t.Parallel()
	dir := parquetFolder(t, map[string]string{
		"é/year=2020/k=9/other=1/ds/k=1/s=a%20b/p.parquet":                      "SELECT 1999 AS year, 'f' AS filename",
		"é/year=2020/k=9/other=1/ds/k=__HIVE_DEFAULT_PARTITION__/s=c/p.parquet": "SELECT 1998 AS year, 'g' AS filename",
	})
	const rows = `[[1999,"f",1,"a b"],[1998,"g",null,"c"]]`
	start(t, filepath.Join(dir, "é/year=2020/k=9/other=1/ds")).query(t, "FROM ds ORDER BY year DESC").wantRows(rows).wantField("notice", "")
	start(t, dir).query(t, "FROM é_year_2020_k_9_other_1_ds ORDER BY year DESC").wantRows(rows)
}

func TestAKeyThatIsAlsoAColumnLosesNoValue(t *testing.T) {
	t.Parallel()
	s := start(t, parquetFolder(t, map[string]string{
		"same/zip=501/p.parquet": "SELECT '501' AS zip, 1 AS n", "same/zip=502/p.parquet": "SELECT '502' AS zip, 2 AS n, true AS more",
		"cased/k=1/p.parquet":            `SELECT 1 AS "K", 5 AS n`,
		"finer/day=2026-01-31/p.parquet": "SELECT TIMESTAMP '2026-01-31 10:00:00' AS day",
		"worded/k=unknown/p.parquet":     "SELECT NULL::INT AS k",
		"uneven/a=1/p.parquet":           "SELECT 1 AS n",
		"uneven/a=2/b=x/p.parquet":       "SELECT 2 AS n",
	}))
	s.query(t, "FROM same ORDER BY n").wantRows(`[["501",1,null],["502",2,true]]`).wantField("notice", "")
	s.query(t, "FROM cased").wantRows(`[[1,5]]`).wantField("notice", "")
	wantContains(t, s.query(t, "SELECT hour(day), day_folder FROM finer").wantRows(`[[10,"2026-01-31"]]`).field("notice"), "day_folder")
	s.query(t, "FROM worded").wantRows(`[[null,"unknown"]]`)
	s.query(t, "FROM uneven ORDER BY n").wantRows(`[[1,1,null],[2,2,"x"]]`)
}

func TestAKeyIsCheckedAgainstEveryRowOfItsColumn(t *testing.T) {
	t.Parallel()
	dir := parquetFolder(t, map[string]string{
		"nulls/k=1/p.parquet": "SELECT unnest([1, NULL]) AS k", "range/k=1/p.parquet": "SELECT unnest([1, 2]) AS k",
		"other/k=1/p.parquet": "SELECT 1 AS k", "other/k=2/p.parquet": "SELECT 3 AS k",
		"day/k=2026-01-31/p.parquet": "SELECT DATE '2026-01-30' AS k", "word/k=a/p.parquet": "SELECT 'A' AS k",
		"nested/k=1/p.parquet": "SELECT 2 AS k, {k: 1} AS s", "groups/k=1/p.parquet": "SELECT 1",
		"sure/d=2026-01-31/month=01/s=a%20b/p.parquet": "SELECT DATE '2026-01-31' AS d, 1 AS month, 'a b' AS s",
		"sure/d=1969-12-31/month=-2/s=c/p.parquet":     "SELECT DATE '1969-12-31' AS d, -2 AS month, 'c' AS s",
	})
	runDirectly(t, ":memory:", "COPY (SELECT if(range // 2048 = 1, 2, 1) AS k FROM range(6144)) TO "+literal(filepath.Join(dir, "groups/k=1/p.parquet"))+" (ROW_GROUP_SIZE 2048)")
	// Its first page is spoilt, so only its statistics can show that it repeats the keys.
	path := filepath.Join(dir, "sure/d=1969-12-31/month=-2/s=c/p.parquet")
	writeFile(t, path, "PAR1"+strings.Repeat("\xff", 16)+readFile(t, path)[20:])
	s := start(t, dir)
	for _, table := range []string{"nulls", "range", "other", "day", "word", "nested", "groups"} {
		s.query(t, `SELECT bool_or(k IS DISTINCT FROM k_folder) FROM "`+table+`"`).wantRows(`[[true]]`)
	}
	s.query(t, "FROM sure WHERE month = 1").wantRows(`[["2026-01-31",1,"a b"]]`).wantField("notice", "")
}

func TestOddPartitionFoldersKeepTheirValues(t *testing.T) {
	t.Parallel()
	const one, two = "SELECT 1 AS n", "SELECT 2 AS n"
	files := map[string]string{
		"equals/k=YQ==/p.parquet": one, "equals/k=b/p.parquet": two,
		"versions/v=1.1/p.parquet": one, "versions/v=1.10/p.parquet": two,
		"twice/a=1/a=2/p.parquet": one, "twice/a=3/p.parquet": two,
		"cased/Year=2020/p.parquet": one, "cased/year=2021/k=x/p.parquet": two,
		"word/k=NULL/p.parquet": one, "word/k=a/p.parquet": two, "above=1/word/k=NULL/p.parquet": one,
		"number/k=NULL/p.parquet": one, "number/k=5/p.parquet": two,
	}
	rows := map[string]string{
		"equals": `[[1,"YQ=="],[2,"b"]]`, "versions": `[[1,"1.1"],[2,"1.10"]]`, "twice": `[[1,1,2],[2,3,null]]`,
		"cased": `[[1,2020,null],[2,2021,"x"]]`, "number": `[[1,null],[2,5]]`,
	}
	if filepath.Separator == '/' {
		files[`slash/k=a\b/p.parquet`], rows["slash"] = one, `[[1,"a\\b"]]`
	}
	s := start(t, parquetFolder(t, files))
	for table, want := range rows {
		s.query(t, "FROM "+table+" ORDER BY n").wantRows(want).wantField("notice", "")
	}
	for _, table := range []string{"word", "above_1_word"} {
		wantContains(t, s.query(t, "FROM "+table+" WHERE n = 1").wantRows(`[[1,"NULL"]]`).field("notice"), "nullif(k, 'NULL')")
	}
}

func TestPartsWithDifferingTypesAreNotRoundedSilently(t *testing.T) {
	t.Parallel()
	s := start(t, parquetFolder(t, map[string]string{
		"t/part-0.parquet": "SELECT 16777217 AS small, 5::BIGINT AS big, TIMESTAMP '2026-01-31 10:00:00' AS moment",
		"t/part-1.parquet": "SELECT 1.5::FLOAT AS small, 1.5::DOUBLE AS big, TIMESTAMPTZ '2026-01-31 10:00:00Z' AS moment",
	}))
	s.query(t, "SELECT max(small)::BIGINT FROM t").wantRows(`[[16777217]]`).wantField("notice", "")
	wantContains(t, s.query(t, "SELECT big FROM t").field("notice"), "BIGINT", "rounded")
	wantContains(t, s.query(t, "SELECT moment FROM t").field("notice"), "no time zone")
}

func TestPartsWithDifferingColumnsAreReadByName(t *testing.T) {
	t.Parallel()
	wide := "SELECT 1 AS n"
	for i := range 400 { // more schema than the first read of a footer holds
		wide += fmt.Sprintf(", 1.5 AS a_long_column_name_%d", i)
	}
	dir := parquetFolder(t, map[string]string{
		"t/k=1/p.parquet":     `SELECT 1 AS n, {a: 1} AS s, 'x' AS "it's", '[1]'::JSON AS j FROM range(2)`,
		"t/k=2/p.parquet":     `SELECT [2] AS l, {b: 'z', a: 2} AS s, 2.5::DOUBLE AS "N", NULL AS "it's"`,
		"wide/part-0.parquet": wide, "wide/part-1.parquet": wide + ", 7 AS last",
		"cut/part-0.parquet": "SELECT 1",
	})
	writeFile(t, filepath.Join(dir, "cut", "part-1.parquet"), "PAR1 and no more")
	s := start(t, dir)
	s.query(t, `SELECT DISTINCT k, n, s.a, s.b, "it's", l, j->>0 FROM t ORDER BY k`).wantRows(`[[1,1,1,null,"x",null,"1"],[2,2.5,2,"z",null,[2],null]]`)
	wantContains(t, s.call(t, "describe", object{"table": "t"}).text, `"rows":3`)
	s.query(t, "SELECT count(*), max(last) FROM wide").wantRows(`[[2,7]]`)
	s.query(t, "FROM cut").wantError("IOException", "part-1.parquet", "cut short")
}

func TestAPartitionFilterOpensOnlyItsFiles(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"t", "above=1/t"} {
		dir := filepath.Join(parquetFolder(t, map[string]string{
			table + "/k=1/p.parquet": "SELECT 1 AS n", table + "/k=2/p.parquet": "SELECT 2 AS n, 3 AS more", table + "/k=3/p.parquet": "SELECT 3 AS n",
		}), table)
		// The end of its metadata is spoilt, so DuckDB fails whenever it opens this file.
		path := filepath.Join(dir, "k=3", "p.parquet")
		content := readFile(t, path)
		writeFile(t, path, content[:len(content)-68]+strings.Repeat("\xff", 60)+content[len(content)-8:])
		s := start(t, dir)
		s.query(t, "SELECT n, more FROM t WHERE k = 2").wantRows(`[[2,3]]`)
		r := s.query(t, "SELECT n FROM t WHERE k = 3")
		r.want(r.field("error") != "", "an error")
	}
}

func TestTablesWithALogAreRefused(t *testing.T) {
	t.Parallel()
	const row = "SELECT 1 AS n"
	dir := parquetFolder(t, map[string]string{
		"ice/metadata/00001-8a14161c-65ad-45fc-b665-ec16dcbf647e.metadata.json": "{}", "ice/data/00000-0-a.parquet": row, "ice/data/k=1/00000-0-b.parquet": row,
		"hadoop/metadata/v2.gz.metadata.json": "{}", "hadoop/metadata/snap-1.avro": "", "hadoop/data/a.parquet": row,
		"delta/_delta_log/0.json": "{}", "delta/k=1/part-0.parquet": row,
		"hudi/.hoodie/hoodie.properties": "", "hudi/a.parquet": row,
		"plain/metadata/about.json": `{"a":1}`, "plain/data/part-0.parquet": row,
	})
	s := start(t, dir)
	s.wantTables(t, "delta hadoop hudi ice plain_data plain_metadata_about")
	s.call(t, "list_tables", nil).wantField("notice", "")
	for table, format := range map[string]string{"ice": "Iceberg", "hadoop": "Iceberg", "delta": "Delta Lake", "hudi": "Hudi"} {
		s.query(t, "FROM "+table).wantError("IOException", format, "deleted rows")
	}
	s.query(t, "FROM plain_data").wantRows(`[[1]]`)
	start(t, filepath.Join(dir, "plain", "data")).query(t, "FROM data").wantRows(`[[1]]`)
	must(t, os.Mkdir(filepath.Join(dir, "plain", "data", "_delta_log"), 0o755))
	s.query(t, "FROM plain_data").wantError("IOException", "Delta Lake")

	start(t, filepath.Join(dir, "delta", "k=1")).query(t, "FROM k_1").wantError("IOException", "Delta Lake")
	inside := start(t, filepath.Join(dir, "ice", "data"))
	inside.query(t, "FROM data").wantError("IOException", "Iceberg")
	must(t, os.Remove(filepath.Join(dir, "ice", "data", "00000-0-a.parquet")))
	inside.query(t, "FROM data").wantError("IOException", "Iceberg")
}

func TestAListingSaysWhatIsNotServed(t *testing.T) {
	t.Parallel()
	s := start(t, folderOf(t, map[string]string{
		"a.txt": "", "b.TAB.gz": "", "c.psv": "", "old.xls": "", "open.ods": "", "all.zip": "", "app.sqlite": "", "sub/wh.duckdb": "", "logo.png": "", ".secret.txt": "",
	}))
	for _, tool := range []string{"list_tables", "search_catalog"} {
		notice := s.call(t, tool, nil).wantSuccess().field("notice")
		wantContains(t, notice, "(a.txt, b.TAB.gz and 1 more): if one holds a table, name it as a source", "(old.xls, open.ods): save as .xlsx", "(all.zip): unpack", "app.sqlite", "sub/wh.duckdb", ".png")
		wantAbsent(t, notice, "secret")
	}

	dir := folderOf(t, map[string]string{"sales.csv": "n\n1\n", "README.txt": "", "notes.md": "", "logo.png": "", "~$book.xlsx": "", "_SUCCESS": "", "more.txt": "n\n1\n"})
	database := filepath.Join(dir, "wh.duckdb")
	runDirectly(t, database, "CREATE TABLE t (n INT)")
	s = start(t, dir, database, filepath.Join(dir, "more.txt"))
	s.call(t, "list_tables", nil).wantSuccess().wantField("notice", "")
	writeFile(t, filepath.Join(dir, "late.xls"), "")
	wantContains(t, s.call(t, "list_tables", nil).field("notice"), "late.xls")
	s.query(t, "FROM sales").wantRows(`[[1]]`).wantField("notice", "")
}

func TestTextFilesAreServedWhenNamed(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"a.txt": "n;s\n1;x\n", "b.TAB": "n\ts\n2\ty\n", "c.psv.gz": gzipped(t, "n|s\n3|z\n"), "d.txt": "n\n4\n"})
	s := start(t, filepath.Join(dir, "a.txt"), filepath.Join(dir, "b.TAB"), filepath.Join(dir, "c.psv.gz"))
	s.query(t, "FROM a, b, c").wantRows(`[[1,"x",2,"y",3,"z"]]`)
	s.query(t, "FROM read_text("+literal(filepath.Join(dir, "d.txt"))+")").wantError("PermissionError")
}

func TestAFirstListingNamesEveryFileAndReadsASmallFolder(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range 150 {
		files[fmt.Sprintf("t%c%c.csv", 'a'+i/26, 'a'+i%26)] = "n\n1\n"
	}
	s := start(t, folderOf(t, files))
	s.call(t, "list_tables", nil).wantSuccess().wantField("tableCount", "150")
	s.query(t, "FROM tft").wantRows(`[[1]]`)

	small := start(t, folderOf(t, map[string]string{"a.csv": "n\n1\n2\n", "b.csv": ""}))
	wantContains(t, small.call(t, "list_tables", nil).text, "it is empty")
	wantContains(t, small.call(t, "search_catalog", nil).text, `"a":2`)
}

func TestTextFilesAndIcebergTablesOnS3(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "a.txt", "n;s\n1;x\n")
	r.put(t, "lake/ice/metadata/v1.metadata.json", "{}")
	r.put(t, "lake/ice/data/a.parquet", parquetOf(t, "SELECT 1"))
	s := r.start(t, r.URL("a.txt"), r.URL("lake/"))
	s.query(t, "FROM a").wantRows(`[[1,"x"]]`)
	s.query(t, "FROM ice").wantError("IOException", "Iceberg")
}

func TestAListingOfAPrefixSaysWhatIsNotServed(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	for _, key := range []string{"sales.csv", "README.txt", "logo.png", ".secret.txt", "node_modules/a.zip", "named.txt", "ice/metadata/v1.metadata.json", "ice/metadata/snap-1.avro"} {
		r.put(t, "p/"+key, "n\n1\n")
	}
	s := r.start(t, everyCall, r.URL("p/"), r.URL("p/named.txt"))
	s.call(t, "list_tables", nil).wantSuccess().wantField("notice", "")
	s.call(t, "list_tables", nil).wantSuccess()
	r.put(t, "p/sub/old.xls", "x")
	for _, tool := range []string{"list_tables", "search_catalog", "list_tables"} {
		wantContains(t, s.call(t, tool, nil).wantSuccess().field("notice"), "(sub/old.xls): save as .xlsx")
	}
	s.query(t, "FROM sales").wantRows(`[[1]]`).wantField("notice", "")
	must(t, r.Delete("p/sub/old.xls"))
	s.call(t, "list_tables", nil).wantSuccess().wantField("notice", "")

	r.put(t, "q/all.zip", "x")
	r.start(t, r.URL("q/")).call(t, "list_tables", nil).wantError("FileNotFoundError", "(all.zip): unpack")
}

func TestDescribeLooksAtTheFirstRowsOfATableOfManyFiles(t *testing.T) {
	t.Parallel()
	files, part := map[string]string{}, parquetOf(t, "FROM range(500)")
	for key := range 250 {
		files[fmt.Sprintf("t/k=%d/p.parquet", key)] = part
	}
	wantContains(t, start(t, folderOf(t, files)).call(t, "describe", object{"table": "t"}).text, `"rows":125000`, "from a sample", `"sampleMax":499`)
}
