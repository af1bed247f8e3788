package e2e

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// coordinator is a mock that answers every statement with no rows, and notes what it was sent.
type coordinator struct {
	*httptest.Server
	trust string

	mu sync.Mutex
	// sent holds each statement, after its caller, its credentials and its transaction.
	sent []string
}

const trinoPassword = "made-up-trino-password"

func newCoordinator(t *testing.T, transactions bool) *coordinator {
	t.Helper()
	c := &coordinator{}
	c.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		credential := cmp.Or(password, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		c.mu.Lock()
		c.sent = append(c.sent, strings.Join([]string{r.Header.Get("X-Trino-Client-Info"), credential, r.Header.Get("X-Trino-Transaction-Id"), string(body)}, "|"))
		c.mu.Unlock()
		switch sql := string(body); {
		case credential != trinoPassword:
			http.Error(w, "Access Denied: "+r.Header.Get("Authorization")+" "+credential, http.StatusUnauthorized)
			return
		case strings.HasPrefix(sql, "INSERT"):
			w.WriteHeader(http.StatusBadGateway)
			return
		case sql == "START TRANSACTION READ ONLY" && transactions:
			w.Header().Set("X-Trino-Started-Transaction-Id", "read-only")
		}
		_, _ = io.WriteString(w, `{"id":"1"}`)
	}))
	certificate, trust := loopbackCertificate(t)
	c.TLS, c.trust = &tls.Config{Certificates: []tls.Certificate{certificate}}, trust
	c.StartTLS()
	t.Cleanup(c.Close)
	return c
}

func (c *coordinator) source() string {
	return "trino://tester@" + c.Listener.Addr().String() + "/c/s?tls=true"
}

func (c *coordinator) reach(env ...string) setup {
	return setup{args: []string{c.source()}, env: append(env, c.trust)}
}

func (c *coordinator) log() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.sent, "\n")
}

func TestTrinoCredentials(t *testing.T) {
	t.Parallel()
	c, other := newCoordinator(t, true), newCoordinator(t, true)
	wrong := "made-up-wrong-password" + strings.Repeat("-long", 20)
	for _, variable := range []string{"TRINO_PASSWORD=", "TRINO_TOKEN="} {
		c.reach(variable+trinoPassword).start(t).query(t, "SELECT 1").wantSuccess()
		audit := filepath.Join(t.TempDir(), "audit.jsonl")
		s := c.reach(variable+wrong).with("--audit-log", audit).start(t)
		refused := s.query(t, "SELECT '"+wrong+"'").wantError("PermissionError", "refused the user tester", "TRINO_PASSWORD")
		s.stop(t)
		wantAbsent(t, refused.text+s.log(t)+readFile(t, audit), wrong[:20])
		wantAbsent(t, refused.text, base64.StdEncoding.EncodeToString([]byte("tester:" + wrong))[:20])
		long := c.reach(variable + wrong + strings.Repeat("-longer", 100)).start(t)
		wantAbsent(t, long.query(t, "SELECT 1").wantError("PermissionError").text, wrong[:20])
	}
	right := c.reach("TRINO_PASSWORD=" + trinoPassword)
	right.withEnv("SSL_CERT_FILE=").start(t).query(t, "SELECT 1").wantError("IOException", "certificate")

	switching := right.with("--allow-switch-databases")
	s := switching.start(t)
	s.call(t, "switch_database_connection", object{"path": other.source()}).wantError("PermissionError", "--trino-host")
	wantAbsent(t, other.log(), trinoPassword)
	s.call(t, "switch_database_connection", object{"path": strings.Replace(c.source(), "tester", "admin", 1)}).wantError("PermissionError", "only as the user tester")
	s.call(t, "switch_database_connection", object{"path": strings.Replace(c.source(), "true", "false", 1)}).wantError("ValueError", "only sent over TLS")
	s.call(t, "switch_database_connection", object{"path": ":memory:"}).wantField("dialect", `"DuckDB"`)
	switching.with("--trino-host", other.Listener.Addr().String()).start(t).call(t, "switch_database_connection", object{"path": other.source()}).wantField("currentDatabase", toJSON(t, other.source()))
	wantContains(t, other.log(), trinoPassword)
}

func TestTrinoIsSentOnlyWhatIsAllowed(t *testing.T) {
	t.Parallel()
	c, without := newCoordinator(t, true), newCoordinator(t, false)
	without.reach("TRINO_TOKEN="+trinoPassword).start(t).query(t, "SELECT 7").wantError("PermissionError", "read-only transaction")
	wantAbsent(t, without.log(), "SELECT 7")

	reach := c.reach("TRINO_TOKEN=" + trinoPassword)
	reader, writer := reach.start(t), reach.with("--read-write").start(t)
	never := []string{
		"CALL system.runtime.kill_query('a', 'b')", "GRANT SELECT ON t TO me", "SET SESSION AUTHORIZATION admin", "SET ROLE admin", "COMMIT",
		"SET SESSION query_max_run_time = '9d'", "EXECUTE IMMEDIATE 'DELETE FROM t'", "CREATE CATALOG c USING memory", "ALTER TABLE t SET AUTHORIZATION me",
		"EXPLAIN ANALYZE CALL p()", "SELECT 1 -- \r; CALL p()", "SELECT '\\'; CALL p()", "SELECT 1 /* /* */; CALL p()",
		"WITH SESSION query_max_run_time = '9d' SELECT 1", "EXPLAIN ANALYZE WITH SESSION hive.a = 1 SELECT 1", "CREATE SCHEMA s AUTHORIZATION admin",
	}
	for _, sql := range slices.Concat(never, []string{
		"EXPLAIN (TYPE IO) DELETE FROM t", `SELECT * FROM TABLE /**/ (pg."system".query(query => 'DELETE FROM t'))`,
		`WITH FUNCTION f() RETURNS int LANGUAGE PYTHON AS $$ # " $$ SELECT * FROM TABLE(pg.system.query(query => 'DELETE FROM t'))`,
	}) {
		reader.query(t, sql).wantError("PermissionError")
	}
	for _, sql := range never {
		writer.query(t, sql).wantError("PermissionError")
	}
	writer.query(t, "DELETE FROM a; DELETE FROM b").wantError("TransactionException", "Nothing was changed")
	writer.call(t, "execute_query", object{"sql": "DELETE FROM a", "dry_run": true}).wantError("PermissionError", "no dry run")
	wantText(t, c.log(), "")

	wantContains(t, writer.query(t, "INSERT INTO t VALUES 1").wantError("IOException", "502").Notice, "not repeated")
	wantText(t, c.log(), "|"+trinoPassword+"|NONE|INSERT INTO t VALUES 1")

	reader.query(t, "WITH session AS (SELECT 1) TABLE session").wantSuccess()

	const token = "made-up-token-for-tests"
	reach.with("--auth-token", token).startHTTP(t).connect(t, token, defaultProtocol).query(t, "SELECT 8;").wantSuccess()
	wantContains(t, c.log(), "default|"+trinoPassword+"|read-only|SELECT 8")
	eventually(t, "the transaction is rolled back", func() bool { return strings.Contains(c.log(), "|read-only|ROLLBACK") })
}
