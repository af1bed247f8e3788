package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// gateway is a mock of Trino Gateway and its clusters. A POST only queues a statement, on the cluster
// that route picks. The GET of its next page, which always finds that cluster, runs it.
type gateway struct {
	source string

	mu    sync.Mutex
	route func(sql string, turn int) (cluster int)
	// turnAway may answer a request in the cluster's place.
	turnAway func(w http.ResponseWriter, method, sql string) bool
	queued   []queuedStatement
	// open gives the cluster of each read-only transaction.
	open map[string]int
	// ran holds each statement that ran, and whether in a read-only transaction.
	ran []string
}

type queuedStatement struct {
	sql, transaction string
	cluster          int
}

// gatewayFailures are the statements that fail, with Trino's error.
var gatewayFailures = map[string]string{
	"SELECT 'writes'":   `{"errorName":"READ_ONLY_VIOLATION","message":"Cannot execute write in a read-only transaction"}`,
	"SELECT 'nameless'": `{"message":"It went wrong"}`,
}

func newGateway(t *testing.T, route func(sql string, turn int) int) *gateway {
	t.Helper()
	g := &gateway{route: route, open: map[string]int{}}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	g.source = "trino://tester@" + server.Listener.Addr().String() + "/c/s"
	return g
}

func oneCluster(string, int) int { return 0 }

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	g.mu.Lock()
	defer g.mu.Unlock()
	id, _ := strconv.Atoi(path.Base(r.URL.Path))
	if r.Method == http.MethodPost {
		id = len(g.queued)
		g.queued = append(g.queued, queuedStatement{string(body), r.Header.Get("X-Trino-Transaction-Id"), g.route(string(body), id)})
	}
	switch {
	case g.turnAway != nil && g.turnAway(w, r.Method, g.queued[id].sql):
	case r.Method == http.MethodPost:
		_, _ = fmt.Fprintf(w, `{"id":"%d","nextUri":"http://%s/v1/statement/queued/%[1]d"}`, id, r.Host)
	default:
		_, _ = fmt.Fprintf(w, `{"id":"%d",%s}`, id, g.run(w, id))
	}
}

func (g *gateway) run(w http.ResponseWriter, id int) string {
	s := g.queued[id]
	cluster, readOnly := g.open[s.transaction]
	switch {
	case s.sql == "ROLLBACK": // any cluster reports success
		if cluster == s.cluster {
			delete(g.open, s.transaction)
		}
	case s.transaction != "NONE" && (!readOnly || cluster != s.cluster):
		return `"error":{"errorName":"UNKNOWN_TRANSACTION","message":"Unknown transaction ID"}`
	case gatewayFailures[s.sql] != "":
		return `"error":` + gatewayFailures[s.sql]
	case s.sql == "START TRANSACTION READ ONLY":
		g.open[strconv.Itoa(id)] = s.cluster
		w.Header().Set("X-Trino-Started-Transaction-Id", strconv.Itoa(id))
	default:
		g.ran = append(g.ran, fmt.Sprint(s.sql, " ", readOnly))
	}
	return `"columns":[{"name":"n","typeSignature":{"rawType":"integer"}}],"data":[[1]]`
}

// refuse turns away the next request of a method for a statement.
func (g *gateway) refuse(method, sql string, status int, retryAfter string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.turnAway = func(w http.ResponseWriter, itsMethod, itsSQL string) bool {
		if itsMethod != method || itsSQL != sql {
			return false
		}
		g.turnAway = nil
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		w.WriteHeader(status)
		return true
	}
}

// wantRan checks which statements have run since it last did.
func (g *gateway) wantRan(t *testing.T, want ...string) {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Equal(g.ran, want) {
		t.Errorf("ran %q, want %q", g.ran, want)
	}
	g.ran = nil
}

func (g *gateway) posts(sql string) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(g.queued), func(s queuedStatement) bool { return s.sql != sql }))
}

const gatewayWrite = "INSERT INTO t VALUES 1"

func TestTrinoRepeatsWhatIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout} {
		g := newGateway(t, oneCluster)
		s := start(t, g.source, "--read-write")
		for _, request := range [][2]string{{"POST", "START TRANSACTION READ ONLY"}, {"POST", "SELECT 1"}, {"GET", "SELECT 1"}} {
			g.refuse(request[0], request[1], status, "")
			s.query(t, "SELECT 1").wantRows(`[[1]]`)
			g.wantRan(t, "SELECT 1 true")
		}
		g.refuse("POST", gatewayWrite, status, "")
		wantContains(t, s.query(t, gatewayWrite).wantError("IOException", strconv.Itoa(status)).Notice, "not repeated")
		wantText(t, strconv.Itoa(g.posts(gatewayWrite)), "1")
		g.refuse("GET", gatewayWrite, status, "")
		s.query(t, gatewayWrite).wantSuccess()
		g.wantRan(t, gatewayWrite+" false")
	}
}

func TestTrinoWaitsAsItIsAsked(t *testing.T) {
	t.Parallel()
	g := newGateway(t, oneCluster)
	s := start(t, g.source, "--read-write")
	g.refuse("POST", "SELECT 1", http.StatusTooManyRequests, "1")
	began := time.Now()
	s.query(t, "SELECT 1").wantRows(`[[1]]`)
	if waited := time.Since(began); waited < time.Second {
		t.Errorf("asked again after %v, before the second was over", waited)
	}
	g.refuse("POST", gatewayWrite, http.StatusTooManyRequests, "soon")
	s.query(t, gatewayWrite).wantSuccess()
	g.wantRan(t, "SELECT 1 true", gatewayWrite+" false")

	for _, tooLong := range []string{"100", strings.Repeat("9", 30), time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		g.refuse("POST", "SELECT 1", http.StatusTooManyRequests, tooLong)
		s.query(t, "SELECT 1").wantError("IOException", "429", "asks for a pause of")
	}
	g.wantRan(t)
}

func TestTrinoBehindAGateway(t *testing.T) {
	t.Parallel()
	for _, clusters := range []int{2, 3} {
		g := newGateway(t, func(_ string, turn int) int { return turn % clusters })
		s := start(t, g.source, "--read-write")
		for _, sql := range slices.Repeat([]string{"SELECT 1", "SHOW TABLES", "EXPLAIN ANALYZE SELECT 1"}, 3) {
			s.query(t, sql).wantRows(`[[1]]`)
			g.wantRan(t, sql+" true")
		}
		s.query(t, gatewayWrite).wantSuccess()
		g.wantRan(t, gatewayWrite+" false")
	}
}

func TestTrinoBehindAGatewayThatNeverLeadsBack(t *testing.T) {
	t.Parallel()
	g := newGateway(t, func(_ string, turn int) int { return turn })
	s := start(t, g.source)
	s.query(t, "SELECT 1").wantRows(`[[1]]`)
	s.query(t, "SELECT 2").wantSuccess()
	wantText(t, strconv.Itoa(g.posts("SELECT 2")), "1")
	s.query(t, "EXPLAIN ANALYZE SELECT 1").wantError("UnknownTransactionException", "gateway", "one cluster")
	for _, sql := range []string{gatewayWrite, "SELECT 1; " + gatewayWrite, "EXPLAIN ANALYZE " + gatewayWrite, "SELECT * FROM TABLE(c.system.query('DELETE FROM t'))"} {
		s.query(t, sql).wantError("PermissionError", "read-only")
	}
	g.wantRan(t, "SELECT 1 false", "SELECT 2 false")
	wantContains(t, s.log(t), "only the statement check")
}

func TestTrinoFailuresHaveTypesAndHints(t *testing.T) {
	t.Parallel()
	const token = "made-up-token-for-tests"
	config := writeFile(t, filepath.Join(t.TempDir(), "config.yaml"), "tokens: [{name: reader, token_env: READER}]")
	command := setup{args: []string{newGateway(t, oneCluster).source, "--read-write", "--config", config}, env: []string{"READER=" + token}}
	reader := command.startHTTP(t).connect(t, token, defaultProtocol)
	reader.query(t, "SELECT 'writes'").wantError("PermissionError", "token may not write")
	reader.query(t, "SELECT 'nameless'").wantError("InternalException", "It went wrong")
}

func TestTrinoExportFailsWithoutShowingOwnSQL(t *testing.T) {
	t.Parallel()
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Trino-Started-Transaction-Id", "1")
		_, _ = io.WriteString(w, `{"id":"1","columns":[{"name":"day","typeSignature":{"rawType":"date"}}],"data":[["+5881580-07-12"]]}`)
	}))
	t.Cleanup(cluster.Close)
	s := start(t, "trino://tester@"+cluster.Listener.Addr().String()+"/c/s", "--export-dir", tempDir(t))
	for _, output := range []string{"a.csv", "a.parquet", "a.xlsx"} {
		failed := s.call(t, "export", object{"query": "SELECT day FROM t", "output": output}).wantError("ConversionException", "5881580-07-12")
		for _, own := range []string{"LINE", "COPY", "read_json", ".jsonl"} {
			wantAbsent(t, failed.text, own)
		}
	}
}
