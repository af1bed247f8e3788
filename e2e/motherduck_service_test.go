package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/testkit/pgduck"
)

func TestMotherDuckColdStart(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for 21 s")
	}
	// The wait begins ahead of the parallel tests, and the subtest queues behind them all, so it holds none of them up.
	_, reach := standIn(t, pgduck.Options{ColdStart: 21 * time.Second})
	s := reach.with("md:", "--query-timeout", "600").start(t)
	call := s.sendQuery(t, "SELECT 1")
	t.Parallel()
	t.Run("is waited for", func(t *testing.T) {
		t.Parallel()
		s.awaitReply(t, call).wantRows(`[[1]]`)
	})
}

func TestMotherDuckConnectionTimeout(t *testing.T) {
	t.Parallel()
	const flag = "--motherduck-connection-parameters"
	_, asleep := standIn(t, pgduck.Options{ColdStart: time.Hour})
	for _, args := range [][]string{
		{"md:?connection_timeout=100ms"}, {"md:", flag, "connection_timeout=0.1"}, {"md:?connection_timeout=0.1 seconds", flag, "connection_timeout=2m"},
	} {
		asleep.with(args...).start(t).query(t, "SELECT 1").wantError("TimeoutError", "connection_timeout of 100ms")
	}
	_, waking := standIn(t, pgduck.Options{ColdStart: 200 * time.Millisecond})
	waking.with("md:?connection_timeout=2m", flag, "connection_timeout=1ms").start(t).query(t, "SELECT 1").wantRows(`[[1]]`)
	for _, value := range []string{"soon", "-1s", ""} {
		ended := asleep.with("md:?connection_timeout=" + value).run(t)
		ended.wantCode(t, 2)
		wantContains(t, ended.stderr, "connection_timeout must be a time")
	}
}

func TestMotherDuckDynamicPivot(t *testing.T) {
	t.Parallel()
	const pivot = "PIVOT sales ON kind USING sum(n) GROUP BY shop"
	named := writeFile(t, filepath.Join(t.TempDir(), "tools.yaml"), `tools:
  - name: of_shop
    description: One shop.
    sql: SELECT *, $more, $absent FROM (`+pivot+`) WHERE shop = $shop
    parameters: {shop: {type: string}, more: {type: array, items: {type: integer}}, absent: {type: integer, required: false}}`)
	_, reach := standIn(t, pgduck.Options{})
	exports := tempDir(t)
	s := reach.with("md:", "--read-write", "--config", named, "--export-dir", exports).start(t)
	s.query(t, "CREATE TABLE sales AS FROM (VALUES ('é''; --', 'a', 1), ('north', 'a', 2), ('north', 'b', 3)) v(shop, kind, n)").wantSuccess()

	const rows = `[["north",2,3],["é'; --",1,null]]`
	s.call(t, "query", object{"sql": pivot + " ORDER BY shop; -- the end;"}).wantRows(rows).wantField("columns", `["shop","a","b"]`)
	s.query(t, "WITH p AS ("+pivot+") FROM p ORDER BY shop").wantRows(rows)
	s.query(t, "DESCRIBE "+pivot).wantRowCount(3)
	s.query(t, "EXPLAIN "+pivot).wantField("columns", `["explain_key","explain_value"]`)
	s.query(t, "CREATE TABLE wide AS "+pivot).wantSuccess()
	s.query(t, "INSERT INTO wide "+pivot).wantField("columns", `["Success"]`)
	s.query(t, "SELECT count(*) FROM wide").wantRows(`[[4]]`)
	s.call(t, "of_shop", object{"shop": "é'; --", "more": []int{7}}).wantRows(`[["é'; --",1,null,[7],null]]`)
	s.call(t, "export", object{"query": pivot + " ORDER BY shop", "output": "p.csv"}).wantField("rows", "2")
	wantText(t, readFile(t, filepath.Join(exports, "p.csv")), "shop,a,b\nnorth,2,3\né'; --,1,\n")

	s.query(t, "PIVOT absent ON kind").wantError("CatalogException", "absent")
	s.query(t, "SELECT ';' FROM ("+pivot+")").wantError("PermissionError", "semicolon", "chr(59)")
	s.query(t, "SELECT ';' FROM (PIVOT sales ON kind IN ('a') USING sum(n) GROUP BY shop) LIMIT 1").wantRows(`[[";"]]`)
	s.query(t, "CREATE SEQUENCE ids; CREATE VIEW hidden AS SELECT nextval('ids') AS id").wantSuccess()
	s.call(t, "query", object{"sql": "PIVOT hidden ON id"}).wantError("PermissionError", "read-only")
}
