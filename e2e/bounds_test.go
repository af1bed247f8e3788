package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/duckgate/duckgate/internal/testkit/pgduck"
)

func wantSmallServer(t *testing.T, s *server) {
	t.Helper()
	if runtime.GOOS != "linux" {
		return
	}
	if peak := s.process().peakMegabytes(t); peak > 300 {
		t.Errorf("the server took %d MB", peak)
	}
}

// wideRow selects a value in each of 300 columns.
func wideRow(value string) string {
	return "SELECT " + strings.Repeat("v, ", 299) + "v FROM (SELECT " + value + " AS v FROM range(1))"
}

func TestAWideRowIsCutInLittleMemory(t *testing.T) {
	t.Parallel()
	const controls = "repeat(chr(1), 300000)"
	s := start(t, "--builtin-tools", "execute_query,export,chart")
	for _, value := range []string{controls, "[" + controls + "]", controls + "::BLOB"} {
		r := s.query(t, wideRow(value)).wantCut().wantRowCount(1).wantFits(50000)
		for _, cell := range r.Rows[0] {
			r.want(strings.HasSuffix(fmt.Sprint(cell), "…[cut]"), "each cell to be marked as cut")
		}
	}
	text, _ := s.callText(t, "export", object{"query": wideRow(controls)})
	wantContains(t, text, "…[cut]", "# truncated")
	s.call(t, "chart", object{"sql": wideRow(controls)}).wantError("ValueError", "64 MiB")
	s.query(t, wideRow("{"+strings.Repeat("a", 100000)+": 1}")).wantCut()
	s.query(t, "SELECT error(repeat('x', 3000000))").wantError("InvalidInputException", "…[cut]")
	wantSmallServer(t, s)
}

func TestARemotesWideRowIsCut(t *testing.T) {
	t.Parallel()
	_, remote := standIn(t, pgduck.Options{})
	s := remote.start(t)
	s.query(t, wideRow("repeat(chr(1), 100000)")).wantCut().wantRowCount(1)
	wantSmallServer(t, s)
}

func TestLongNamesAreExploredWithinTheTimeout(t *testing.T) {
	t.Parallel()
	name := strings.Repeat("a_", 80000)
	s := start(t, "--query-timeout", "15", newDatabase(t, "long.duckdb", fmt.Sprintf("CREATE TABLE t (%[1]s INT); CREATE TABLE %[1]s (id INT)", name)))
	for _, arguments := range []object{{"table": "t"}, {"table": name}} {
		wantContains(t, s.call(t, "describe", arguments).wantSuccess().text, "a_a_…[cut]")
	}
	s.call(t, "search_catalog", object{"query": name}).wantSuccess()
	s.call(t, "search_catalog", object{}).wantSuccess().wantField("tableCount", "2")
	s.query(t, "SELECT nope FROM t -- "+strings.Repeat("t ", 9000)).wantError("BinderException", "Columns: t(")
	s.call(t, "describe", object{"table": strings.Repeat(".", 5000000)}).wantError("CatalogException")
	wantSmallServer(t, s)
}

func TestDeepNestingIsRefusedBeforeParsing(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, open := range []string{"(", "[", "{a:", "f(", "(/*)*/", "(')',"} {
		s.query(t, "SELECT "+strings.Repeat(open, 5000)).wantError("ParserException", "2000 deep")
	}
	nested := func(depth int) string { return strings.Repeat("(", depth) + "SELECT 1" + strings.Repeat(")", depth) }
	s.query(t, nested(2000)).wantRows(`[[1]]`)
	s.call(t, "describe", object{"query": nested(2001)}).wantError("ParserException", "2000 deep")
	for _, hidden := range []string{`'''%s'`, `E'\'%s'`, `$a$ $$ %s$a$`, `1 AS "%s"`, "1 -- %s", "1 /* /* */ %s */"} {
		s.query(t, "SELECT "+fmt.Sprintf(hidden, strings.Repeat("(", 5000))).wantRowCount(1)
	}
}

func TestTenTimesALimitIsRefusedOrCut(t *testing.T) {
	t.Parallel()
	s := start(t, "--query-timeout", "20", "--threads", "1")
	s.query(t, "SELECT 1 --"+strings.Repeat("x", 5<<20)).wantError("ValueError", "1 MiB")
	s.roundTrip(t, "tools/call", queryParams(strings.Repeat("x", 10<<20))).wantProtocolError(t, jsonrpc.CodeInvalidRequest, "8 MiB")
	s.call(t, "execute_query", object{"sql": "FROM range(100000)", "limit": 10240}).wantCut().wantRowCount(1024)
	s.call(t, "execute_query", object{"sql": "SELECT repeat('x', 500000)", "limit": 1}).wantCut().wantFits(50000)
	s.call(t, "chart", object{"sql": "SELECT 1, 2 FROM range(10000000)"}).wantError("ValueError", "1,000,000 rows")
	s.sendLine(t, "["+strings.Repeat("1,", 100000)+"1]")
	s.await(t, "a refusal", func(m message) bool { return string(m.ID) == "null" }).wantProtocolError(t, jsonrpc.CodeInvalidRequest, "10000 messages")

	// Calls that wait for an earlier one count as waiting.
	first, last := s.sendQuery(t, "CREATE TEMP TABLE never AS "+endlessSQL), int64(0)
	for range 2560 {
		last = s.sendQuery(t, "SELECT 1")
	}
	s.awaitReply(t, last).wantError("TimeoutError", "busy")
	s.cancel(t, first)
	wantSmallServer(t, s)
}

func TestWorkersShareOneMemoryLimit(t *testing.T) {
	t.Parallel()
	const limitSQL = "SELECT current_setting('memory_limit')"
	wantLimit := func(c *httpClient, limit string) {
		t.Helper()
		eventually(t, "the limit is "+limit, func() bool { return c.query(t, limitSQL).scalar() == limit })
	}
	s := startTeam(t, "--memory-limit", "600MiB", "--allow-switch-databases")
	first := s.connectAs(t, "writer")
	wantLimit(first, "600.0 MiB")
	second := s.connectAs(t, "reader")
	wantLimit(second, "300.0 MiB")
	switched := s.connectAs(t, "writer")
	switched.call(t, "switch_database_connection", object{"path": ":memory:"}).wantSuccess()
	for _, c := range []*httpClient{first, second, switched} {
		c.query(t, limitSQL).wantRows(`[["200.0 MiB"]]`)
	}
	first.query(t, "SELECT len(list(range)) FROM range(30000000)").wantError("OutOfMemoryException", "/200.0 MiB")
	first.query(t, "SET memory_limit = '600MiB'").wantError("PermissionError")
	s.wantStatus(t, http.StatusNoContent, "DELETE", "/mcp", "", switched.headers()...)
	wantLimit(first, "300.0 MiB")
}

func TestRunningOutOfMemoryFailsOneCall(t *testing.T) {
	t.Parallel()
	t.Run("a tiny limit", func(t *testing.T) {
		t.Parallel()
		const countSQL = "SELECT count(DISTINCT range) FROM range(100000)"
		s := start(t, "--allow-set")
		s.query(t, "SET memory_limit = '1kb'").wantSuccess()
		s.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()
		wantContains(t, s.query(t, countSQL).wantError("OutOfMemoryException").Notice, "memory_limit")
		s.query(t, countSQL).wantRows(`[[100000]]`)
		s.query(t, "FROM kept").wantRows(`[[1]]`)
	})
	for name, create := range map[string]string{
		"small temp tables": "CREATE TEMP TABLE t%d AS SELECT 1 AS a",
		"indexed ones":      "CREATE TEMP TABLE t%d (a INT PRIMARY KEY); INSERT INTO t%[1]d FROM range(100)",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, "--memory-limit", "2MB", "--max-temp-size", "1MB", "--threads", "1")
			notices := ""
			for i, failures := 0, 0; failures < 5 && !strings.Contains(notices, "lost"); i++ {
				r := s.query(t, fmt.Sprintf(create, i)).want(i < 2000, "memory to run out")
				if !r.Success {
					failures++
					notices += r.Notice + s.query(t, "SELECT 42").wantRows(`[[42]]`).Notice
				}
			}
			lost := s.query(t, "FROM t0").ErrorType == "CatalogException"
			if lost != strings.Contains(notices, "lost") {
				t.Errorf("the temp tables were lost: %v; the notices were %q", lost, notices)
			}
		})
	}
}

func TestExtensionsAreDownloadedThroughTheProxy(t *testing.T) {
	t.Parallel()
	var direct, proxied atomic.Value
	recorder := func(seen *atomic.Value) string {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen.Store(r.Header.Get("Proxy-Authorization"))
			http.NotFound(w, r)
		}))
		t.Cleanup(s.Close)
		return strings.TrimPrefix(s.URL, "http://127.0.0.1")
	}
	// Only in lower case is localhost exempt from a proxy. A request that misses the proxy stays on this machine.
	extension := "http://LOCALHOST" + recorder(&direct) + "/made_up.duckdb_extension"
	proxy := "HTTP_PROXY=http://ann:pa%40ss@127.0.0.1" + recorder(&proxied) + "/"
	install := func(env ...string) {
		r := setup{args: []string{"--extension", extension}, env: env}.start(t).query(t, "SELECT 1").wantError("IOException", "--extension", "404")
		wantAbsent(t, r.text, "pa@ss")
	}
	install(proxy)
	if want := "Basic " + base64.StdEncoding.EncodeToString([]byte("ann:pa@ss")); proxied.Load() != want || direct.Load() != nil {
		t.Errorf("the proxy got %v and the origin %v", proxied.Load(), direct.Load())
	}
	install(proxy, "NO_PROXY=localhost")
	if direct.Load() != "" {
		t.Errorf("with NO_PROXY the origin got %v", direct.Load())
	}
}

func TestAFailedLookAtValuesIsTriedAgain(t *testing.T) {
	t.Parallel()
	// Every other look fails, so all eight tables show their values only after some have been tried again.
	const tables = 8
	sql := ""
	for i := range tables {
		sql += fmt.Sprintf("CREATE TABLE t%d (n INT, kind VARCHAR AS (if(random() < n / 2, error('no'), 'found'))); ", i)
		sql += fmt.Sprintf("INSERT INTO t%d SELECT 0; UPDATE t%[1]d SET n = 1;", i)
	}
	s := start(t, newDatabase(t, "fickle.duckdb", sql))
	for i := range tables {
		eventually(t, "the values are shown", func() bool {
			return strings.Contains(s.call(t, "search_catalog", object{"query": fmt.Sprintf("t%d kind", i)}).text, `["found"]`)
		})
	}
}
