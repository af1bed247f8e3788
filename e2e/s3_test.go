package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/duckgate/duckgate/internal/testkit/bucket"
)

// everyCall makes each call check its sources.
const everyCall = "--s3-check-interval=1ns"

func TestS3Database(t *testing.T) {
	onEachStore(t, func(t *testing.T, r *remote) {
		t.Helper()
		path := newShop(t)
		r.put(t, "db/shop.duckdb", readFile(t, path))
		s := r.start(t, r.URL("db/shop.duckdb"), everyCall)
		s.query(t, "SELECT current_database(), count(*) FROM orders").wantRows(`[["shop",3]]`).wantField("notice", "")
		s.wantTables(t, "orders")
		r.wantDownloads(t, "db/shop.duckdb")
		if runtime.GOOS == "linux" {
			wantAbsent(t, readFile(t, s.worker(t).file("environ")), "AWS_")
		}

		startWriter(t, path, "INSERT INTO orders VALUES (4, 'c', 1)").kill()
		r.put(t, "db/shop.duckdb.wal", readFile(t, path+".wal"))
		s.query(t, countOrders).wantRows(`[[4]]`)

		runDirectly(t, path, "DELETE FROM orders WHERE id < 4")
		must(t, r.Delete("db/shop.duckdb.wal"))
		r.put(t, "db/shop.duckdb", readFile(t, path))
		s.query(t, countOrders).wantRows(`[[1]]`)

		must(t, r.Delete("db/shop.duckdb"))
		s.query(t, countOrders).wantError("FileNotFoundError", r.URL("db/shop.duckdb"))
		r.put(t, "db/shop.duckdb", "not a database")
		s.query(t, countOrders).wantError("IOException", r.URL("db/shop.duckdb")+" is not a DuckDB")
	})
}

func TestS3IsReadOnlyBesideAWritableSource(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "shop.duckdb", readFile(t, newShop(t)))
	r.put(t, "Kinds 2026.csv", "kind,label\na,apples\n")
	s := r.start(t, "--read-write", newDatabase(t, "notes.duckdb", "SELECT 1"), r.URL("shop.duckdb"), r.URL("Kinds 2026.csv"))
	s.query(t, "CREATE TABLE mine AS SELECT label, count(*) FROM shop.orders JOIN kinds_2026 USING (kind) GROUP BY ALL").wantSuccess()
	s.query(t, "FROM mine").wantRows(`[["apples",2]]`)
	for _, sql := range []string{"DELETE FROM shop.orders", "CREATE TABLE shop.more (n INT)", "SELECT nextval('shop.order_ids')"} {
		s.query(t, sql).wantError("PermissionError", "S3 sources are always read-only")
	}
	s.query(t, "DELETE FROM kinds_2026").wantError("PermissionError", "read-only")
	s.query(t, "SELECT count(*) FROM shop.orders").wantRows(`[[3]]`)
	wantContains(t, s.call(t, "describe", object{"table": "kinds_2026"}).text, `"file":"`+r.URL("Kinds 2026.csv")+`"`)
}

func TestS3PrefixFetchesWhatIsNamed(t *testing.T) {
	onEachStore(t, func(t *testing.T, r *remote) {
		t.Helper()
		big := parquetOf(t, "SELECT range AS n FROM range(200000)")
		for _, key := range []string{"big.parquet", "other.parquet", "events/day=1/a.parquet", "events/day=2/a.parquet"} {
			r.put(t, "lake/"+key, big)
		}
		r.put(t, "lake/Köln a+b%20&c.csv", "n\n1\n")
		r.put(t, "lake/book.xlsx", bookOf(t, func(book *excelize.File) {
			putRows(t, book, "Sheet1", 1, 1, []any{"n"}, []any{1})
			putRows(t, book, "Costs", 1, 1, []any{"n"}, []any{2})
		}))
		r.put(t, "lakeside/neighbour.csv", "n\n1\n")
		s := r.start(t, r.URL("lake"), everyCall)
		s.wantAlive(t)
		r.wantDownloads(t)
		s.query(t, "SELECT day, count(*) FROM events GROUP BY ALL ORDER BY ALL").wantRows(`[[1,200000],[2,200000]]`)
		r.wantDownloads(t, "lake/events/day=1/a.parquet", "lake/events/day=2/a.parquet")
		s.query(t, "FROM book_costs").wantRows(`[[2]]`)
		r.wantDownloads(t, "lake/book.xlsx")
		s.wantTables(t, "big book_costs book_sheet1 events köln_a_b_20_c other")
		s.query(t, "SELECT count(*) FROM big JOIN köln_a_b_20_c USING (n)").wantRows(`[[1]]`)
		r.wantDownloads(t, "lake/Köln a+b%20&c.csv", "lake/big.parquet")
		wantContains(t, s.call(t, "list_tables", nil).text, "From "+r.URL("lake/other.parquet"), "From "+r.URL("lake/events/"))
		s.query(t, "FROM "+literal(r.URL("lake/big.parquet"))).wantError("PermissionError", "table name")

		r.put(t, "lake/events/day=3/a.parquet", parquetOf(t, "SELECT 7::BIGINT AS n"))
		r.put(t, "lake/events/day=2/a.parquet", parquetOf(t, "SELECT 8::BIGINT AS n"))
		must(t, r.Delete("lake/events/day=1/a.parquet"))
		must(t, r.Delete("lake/big.parquet"))
		s.query(t, "SELECT day, n FROM events ORDER BY day").wantRows(`[[2,8],[3,7]]`)
		s.query(t, "FROM big").wantError("CatalogException")
	})
}

func TestS3PrefixThatIsOneTable(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "sales.parquet/part-0.parquet", parquetOf(t, "SELECT 1 AS n"))
	r.put(t, "sales.parquet/part-1.parquet", parquetOf(t, "SELECT 2 AS n"))
	dir := tempDir(t)
	s := r.start(t, r.URL("sales.parquet/"), "--export-dir", dir)
	s.call(t, "export", object{"query": "FROM sales ORDER BY n", "output": "out.csv"}).wantSuccess()
	wantContains(t, readFile(t, filepath.Join(dir, "out.csv")), "n\n1\n2\n")
	wantContains(t, s.call(t, "describe", object{"table": "sales"}).text, `"file":"`+r.URL("sales.parquet/")+`"`)
}

func TestS3ListingIsPaged(t *testing.T) {
	onEachStore(t, func(t *testing.T, r *remote) {
		t.Helper()
		for i := range 1001 {
			r.put(t, fmt.Sprintf("a/%04d.txt", i), "")
		}
		r.put(t, "z.csv", "n\n1\n")
		r.start(t, "s3://"+r.Name).query(t, "FROM z").wantRows(`[[1]]`)
	})
}

func TestS3KeysStayInsideTheMirror(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "p/good.csv", "n\n1\n")
	r.interfere(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		if !request.URL.Query().Has("list-type") {
			store.ServeHTTP(w, request)
			return
		}
		// Stores differ in which of these they let anyone upload.
		var odd string
		for _, key := range []string{"p/../odd.csv", "p/a/../../../../odd.csv", "p//odd.csv", "p/.odd.csv", "p/.git/odd.csv", "q/odd.csv", "p/odd" + strings.Repeat("x", 300) + ".csv"} {
			odd += "<Contents><Key>" + key + "</Key><ETag>1</ETag><Size>4</Size></Contents>"
		}
		answerEdited(w, request, store, func(body string) string { return strings.Replace(body, "<Contents>", odd+"<Contents>", 1) })
	})
	s := r.start(t, r.URL("p/"))
	s.wantTables(t, "good")
	wantContains(t, s.query(t, "FROM good").wantRows(`[[1]]`).Notice, "2 of the data files", "p//odd.csv")
	r.wantDownloads(t, "p/good.csv")
	if stray := r.cached(t, "odd"); len(stray) > 0 {
		t.Errorf("made %v", stray)
	}
}

func TestS3Cache(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	for _, name := range []string{"a", "b", "c"} {
		r.put(t, "p/"+name+".parquet", parquetOf(t, "SELECT range AS n FROM range(100000)")) // 0.8 MB
	}
	count := func(s *server, table string) reply { return s.query(t, "SELECT count(*) FROM "+table) }
	args := []string{r.URL("p/"), "--max-download", "2MB"}
	first, second := r.start(t, args...), r.start(t, args...)
	id := first.sendQuery(t, "SELECT count(*) FROM a")
	count(second, "a").wantRows(`[[100000]]`)
	first.awaitReply(t, id).wantRows(`[[100000]]`)
	count(first, "b").wantRows(`[[100000]]`)
	r.wantDownloads(t, "p/a.parquet", "p/b.parquet")

	// Another server takes b from the cache, and evicts a, which the first two go on serving.
	third := r.start(t, args...)
	count(third, "b").wantRows(`[[100000]]`)
	count(third, "c").wantRows(`[[100000]]`)
	first.query(t, "SELECT max(n) FROM a").wantRows(`[[99999]]`)
	r.wantDownloads(t, "p/c.parquet")
	objects := r.cached(t, "objects")
	if len(objects) != 2 {
		t.Errorf("the cache holds %v", objects)
	}
	for path := range objects {
		second.query(t, "FROM read_blob("+literal(path)+")").wantError("PermissionError")
		dir, _, _ := strings.Cut(path, "objects")
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("the cache is not private: %v, %v", info, err)
		}
		exit := r.setup("--allow-dir", dir).run(t)
		exit.wantCode(t, 2)
		wantContains(t, exit.stderr, "SQL could read")
	}
	readable := 0
	for path := range r.cached(t, "c.parquet") { // in each server's mirror
		if got := first.query(t, "FROM read_blob("+literal(path)+")"); got.Success {
			readable++
		} else {
			got.wantError("PermissionError")
		}
	}
	if readable != 1 {
		t.Errorf("a server read from %d mirrors, want only its own", readable)
	}

	first.stop(t)
	second.stop(t)
	third.process().kill(t)
	last := r.start(t, args...)
	count(last, "c").wantRows(`[[100000]]`)
	r.wantDownloads(t)
	eventually(t, "only the last server has a mirror", func() bool { return len(r.cached(t, "c.parquet")) == 1 })
}

func TestS3MaxDownloadBoundsWhatIsNeededAtOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, r *remote) {
		t.Helper()
		part := parquetOf(t, "SELECT range AS n FROM range(100000)") // 0.8 MB
		for _, key := range []string{"a", "b", "c", "parts/k=x y+z/0", "parts/k=2/0", "big/k=1/0", "big/k=2/0", "big/k=3/0"} {
			r.put(t, "p/"+key+".parquet", part)
		}
		s := r.start(t, r.URL("p/"), "--max-download", "2MB")
		s.query(t, "FROM big").wantError("ValueError", "2.4 MB of "+r.URL("p/"), "--max-download is 2.0 MB", "Trino", "--extension httpfs --allow-dir s3://")
		r.wantDownloads(t)
		for range 2 {
			for _, step := range [][2]string{
				{"a", "100000"}, {"b", "100000"}, {"a JOIN c USING (n)", "100000"}, {"parts", "200000"}, {"b", "100000"}, {"parts", "200000"},
			} {
				s.query(t, "SELECT count(n) FROM "+step[0]).wantRows("[[" + step[1] + "]]")
				var held int64
				for _, size := range r.cached(t, ".parquet") {
					held += size
				}
				if held > 2e6 {
					t.Errorf("the mirror holds %d bytes after %s", held, step[0])
				}
			}
			s.query(t, "FROM a JOIN b USING (n) JOIN c USING (n)").wantError("ValueError", "2.4 MB", "--max-download is 2.0 MB")
		}

		// A new worker runs the init SQL again, so its tables stay.
		s = r.start(t, r.URL("p/"), "--max-download", "2MB", "--init-sql", "CREATE TEMP VIEW kept AS FROM a")
		for _, table := range []string{"b", "c", "b"} {
			s.query(t, "SELECT count(n) FROM "+table).wantRows(`[[100000]]`)
		}
		s.query(t, "FROM parts").wantError("ValueError", "2.4 MB")
		s.query(t, "SELECT count(n) FROM kept").wantRows(`[[100000]]`)
	})
}

func TestS3IsNotAskedWithinTheInterval(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "t.csv", "n\n1\n")
	s := r.start(t, r.URL("t.csv"))
	s.query(t, "FROM t").wantRows(`[[1]]`)
	r.put(t, "t.csv", "n\n2\n")
	s.query(t, "FROM t").wantRows(`[[1]]`)
	r.start(t, r.URL("t.csv")).query(t, "FROM t").wantRows(`[[2]]`)
}

func TestS3InitSQLAndNamedTools(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	for _, name := range []string{"sales", "costs", "unused"} {
		r.put(t, "p/"+name+".csv", "n\n1\n2\n")
	}
	config := writeFile(t, filepath.Join(tempDir(t), "config.yaml"), "tools:\n  - name: total\n    description: The total.\n    sql: SELECT sum(n) FROM costs\n")
	s := r.start(t, r.URL("p/"), "--config", config, "--init-sql", "CREATE TEMP VIEW doubled AS SELECT 2 * n FROM Sales")
	s.query(t, "FROM doubled").wantRows(`[[2],[4]]`)
	r.wantDownloads(t, "p/sales.csv")

	r.interfere(refuseWith(http.StatusServiceUnavailable, "SlowDown"))
	s = r.start(t, r.URL("p/"), "--config", config)
	s.call(t, "total", nil).wantError("IOException", "503 SlowDown")
	r.interfere(nil)
	s.call(t, "total", nil).wantRows(`[[3]]`)
}

func TestS3FetchDoesNotRepeatAnAttach(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "t.csv", "id\n1\n")
	shop := newShop(t)
	s := r.start(t, r.URL("t.csv"), "--allow-attach", "--allow-dir", filepath.Dir(shop))
	s.query(t, "ATTACH "+literal(shop)+"; SELECT kind FROM shop.orders JOIN t USING (id)").wantRows(`[["a"]]`)
}

func TestS3Switch(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	r.put(t, "shop.duckdb", readFile(t, newShop(t)))
	s := r.start(t, "--allow-switch-databases", "--read-write", "--query-timeout", "2")
	switchTo := func(key string) reply {
		return s.call(t, "switch_database_connection", object{"path": r.URL(key), "create_if_not_exists": true})
	}
	switchTo("missing.duckdb").wantError("FileNotFoundError", r.URL("missing.duckdb"))
	switchTo("missing/").wantError("FileNotFoundError", "no data files")
	release := r.holdDownloads(t)
	switchTo("shop.duckdb").wantError("TimeoutError", "the download goes on")
	r.wantDownloads(t, "shop.duckdb")
	release()
	switchTo("shop.duckdb").wantSuccess().wantField("readOnly", "true")
	s.query(t, countOrders).wantRows(`[[3]]`)
	r.wantDownloads(t)
}

func TestS3SettingsAreChecked(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	for _, url := range []string{"s3://", "s3://key:" + bucket.SecretKey + "@bucket/a.csv", "s3://bucket/a.csv?s3_secret_access_key=" + bucket.SecretKey, "s3://bucket/../a.csv"} {
		exit := r.setup(url).run(t)
		exit.wantCode(t, 2)
		wantContains(t, exit.stderr, "An S3 URL")
		wantAbsent(t, exit.stderr, bucket.SecretKey)
	}
	wantContains(t, r.setup(r.URL("a.csv"), "--allow-dir", r.cacheHome).run(t).stderr, "SQL could read", "credentials")
	s := r.start(t, "--allow-switch-databases", "--allow-dir", r.cacheHome)
	s.call(t, "switch_database_connection", object{"path": r.URL("a.csv")}).wantError("PermissionError", "SQL could read")
}

// Reading the allowed prefix takes the httpfs extension, so this goes only as far as asking for it.
func TestS3AllowedPrefix(t *testing.T) {
	t.Parallel()
	r := fakeRemote(t)
	s := r.start(t, "--allow-dir", r.URL("open"))
	s.query(t, "FROM read_csv("+literal(r.URL("open/a.csv"))+")").wantError("MissingExtensionException", "httpfs", "--extension")
	for _, key := range []string{"opener/a.csv", "open/../a.csv"} {
		s.query(t, "FROM read_csv("+literal(r.URL(key))+")").wantError("PermissionError")
	}
}
