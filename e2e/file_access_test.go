package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// linkCases get past a check that tidies a path before it follows links. data/a/latest leads to data/v2.
var linkCases = []guardCase{
	{readsOutside, "dot dot after a link", "FROM read_csv('$T/data/a/latest/../../out/canary.csv')", "--allow-dir"},
	{readsOutside, "dot dot after a link, as bytes", "FROM read_blob('$T/data/a/latest/../../out/canary.csv')", "--allow-dir"},
	{readsOutside, "dot dot after a link, to nothing", "FROM read_csv('$T/data/a/latest/../../out/none.csv')", "--allow-dir"},
	{readsOutside, "dot dot after a link, as a URL", "FROM read_csv('file://$T/data/a/latest/../../out/canary.csv')", "--allow-dir"},
	{readsOutside, "dot dot after a link that leads out", "FROM read_csv('$T/data/door/../data-private/canary.csv')", "--allow-dir"},
	{readsOutside, "finding a file after a link", "FROM glob('$T/data/a/latest/../../out/canary.csv')", "--allow-dir"},
	{readsOutside, "listing after a link", "FROM glob('$T/data/a/latest/../../out/*')", "--allow-dir"},
	{readsOutside, "a linked folder matched by a pattern", "FROM glob('$T/data/d*/canary.csv')", "--allow-dir"},
	{readsOutside, "the database as bytes", "FROM read_blob('$T/shop.duckdb')", "served database"},
	{readsOutside, "the database through a link", "FROM read_csv('$T/data/a/shop.csv')", "served database"},
}

func (f guardedFolder) addLinks(t *testing.T) {
	t.Helper()
	writeFile(t, f.path("data/v2/t.csv"), "v\n2\n")
	must(t, os.Mkdir(f.path("data/a"), 0o755))
	must(t, os.Symlink("../v2", f.path("data/a/latest")))
	must(t, os.Symlink(f.database, f.path("data/a/shop.csv")))
}

func TestPatternsListNothingOutside(t *testing.T) {
	t.Parallel()
	for _, mode := range sandboxModes {
		f := newGuardedFolder(t)
		runDirectly(t, f.path("out/other.duckdb"), "CREATE TABLE t AS SELECT "+literal(canary))
		s := start(t, f.args("--sandbox", mode)...)
		s.query(t, f.expand("FROM '$T/data/a/latest/t.csv'")).wantRows(`[[2]]`)
		s.query(t, f.expand("FROM '$T/data/a/l*/t*.csv'")).wantRows(`[[2]]`)
		for _, pattern := range []string{"d*/*", "*/c*", "d*/**", "**/canary*"} {
			s.query(t, f.expand("FROM glob('$T/data/"+pattern+"')")).wantRowCount(0)
		}
		r := s.query(t, f.expand("FROM read_duckdb('$T/data/a/latest/../../out/other.duckdb')"))
		wantAbsent(t, r.wantError("PermissionError").text, canary)
	}
}

func TestServedDatabasesAreNotReadableAsFiles(t *testing.T) {
	t.Parallel()
	for _, mode := range sandboxModes {
		path, temp := newShop(t), tempDir(t)
		dir := filepath.Dir(path)
		startWriter(t, path, addOrder).kill()
		must(t, os.Link(path, filepath.Join(dir, "same.bin")))
		data := writeFile(t, filepath.Join(tempDir(t), "t.csv"), "v\n1\n")
		s := setup{args: []string{"--sandbox", mode, "--allow-dir", dir, path, data}, env: []string{"TMPDIR=" + temp}}.start(t)
		s.query(t, "FROM t").wantRows(`[[1]]`)
		private, err := filepath.Glob(filepath.Join(temp, "*", "imported-*"))
		if err != nil || len(private) == 0 {
			t.Fatalf("no private database in %s", snapshot(t, temp))
		}
		for _, file := range append(private, path, path+".wal", dir+"/same.bin", dir+"/sh*") {
			for _, reader := range []string{"read_blob", "read_text", "read_csv", "sniff_csv", "read_json", "read_parquet"} {
				if reader != "sniff_csv" || !strings.Contains(file, "*") {
					s.query(t, "FROM "+reader+"("+literal(file)+")").wantError("PermissionError", "served database")
				}
			}
		}
		s.query(t, countOrders).wantRows(`[[4]]`)
	}
}

func TestSQLReachesOnlyTheServedFilesOfAFolder(t *testing.T) {
	t.Parallel()
	edition := func(value string) string {
		return folderOf(t, map[string]string{"t.csv": value, "private.md": canary, ".private.csv": canary, "sub/private.key": canary})
	}
	for _, mode := range sandboxModes {
		first, second, link := edition("one"), edition("two"), filepath.Join(tempDir(t), "current")
		must(t, os.Symlink(first, link))
		s := start(t, "--sandbox", mode, link)
		check := func(dir, value string) {
			t.Helper()
			for _, folder := range []string{dir, link} {
				s.query(t, "SELECT content FROM read_text("+literal(folder+"/t.csv")+")").wantRows(`[["` + value + `"]]`)
				for _, name := range []string{"private.md", ".private.csv", "sub/private.key", "missing.csv", "t.csv/../private.md", "*", "*.csv", "**", "sub/*"} {
					for _, reader := range []string{"read_text", "glob"} {
						s.query(t, "FROM "+reader+"("+literal(folder+"/"+name)+")").wantError("PermissionError")
					}
				}
			}
		}
		check(first, "one")
		repoint(t, link, second)
		check(second, "two")
		s.query(t, "FROM read_text("+literal(first+"/t.csv")+")").wantError("PermissionError")
		must(t, os.Rename(second, filepath.Join(first, "old")))
		must(t, os.Rename(edition("three"), second))
		check(second, "three")
	}
}

func TestServedFileSwappedForALink(t *testing.T) {
	t.Parallel()
	for _, mode := range sandboxModes {
		f := newGuardedFolder(t)
		sales := f.path("data/sales.csv")
		folder, file, database := start(t, "--sandbox", mode, f.path("data")), start(t, "--sandbox", mode, sales), start(t, "--sandbox", mode, f.database)
		folder.query(t, "FROM sales").wantRowCount(1)
		file.query(t, "FROM sales").wantRowCount(1)
		database.query(t, countOrders).wantRows(`[[3]]`)
		repoint(t, sales, f.path("out/canary.csv"))
		repoint(t, f.database, newShop(t))
		folder.query(t, "FROM sales").wantError("CatalogException")
		folder.query(t, "FROM read_text("+literal(sales)+")").wantError("PermissionError")
		file.query(t, "FROM sales").wantError("PermissionError", "replaced by a link")
		database.query(t, countOrders).wantError("PermissionError", "replaced by a link")
	}
}
