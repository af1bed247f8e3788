package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestHTTPAnswersInBothGenerations(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{}, {"--stateless-http"}, {"--stateless-http", "--json-response"}} {
		s := startHTTP(t, append(flags, newShop(t))...)
		for _, protocol := range bothProtocols {
			c := s.connect(t, ownerToken, protocol)
			c.query(t, "SELECT count(*), 9007199254740993 FROM orders").wantRows(`[[3,"9007199254740993"]]`)
			if _, ok := c.tools(t)["execute_query"]; !ok {
				t.Error("execute_query is not listed")
			}
			wantContains(t, c.exchange(t, "tools/list", nil).result(t), `"cacheScope":"private"`)
		}
	}
}

func TestGuardsHoldOverHTTP(t *testing.T) {
	t.Parallel()
	folder := newGuardedFolder(t)
	folder.checkGuards(t, allGuards, startHTTP(t, folder.args()...).connect(t, ownerToken, statelessProtocol).query)
}

func TestHTTPMakesAPrivateTokenOnce(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	var tokens []string
	for range 2 {
		s := setup{env: []string{"HOME=" + home}}.startHTTP(t)
		_, rest, _ := strings.Cut(s.log(t), "file=")
		path, _, _ := strings.Cut(rest, "\n")
		token := strings.TrimSpace(readFile(t, path))
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || len(token) < 32 {
			t.Errorf("the token file is %v (%v), and the token has %d characters", info.Mode(), err, len(token))
		}
		wantAbsent(t, s.log(t), token)
		for _, wrong := range []string{"", "Bearer", "Bearer " + token[1:], "Bearer " + token + "x", "Basic " + token} {
			refusal := s.wantStatus(t, http.StatusUnauthorized, "POST", "/mcp", initializeRequest, "Authorization", wrong)
			wantContains(t, refusal.header.Get("WWW-Authenticate"), "Bearer")
			s.wantStatus(t, http.StatusUnauthorized, "GET", "/metrics", "", "Authorization", wrong)
		}
		s.connect(t, token, defaultProtocol).wantAlive(t)
		tokens = append(tokens, token)
	}
	if tokens[0] != tokens[1] {
		t.Error("the second start made another token")
	}
	refused := setup{args: []string{"--allow-dir", home}, env: []string{"HOME=" + home}}.run(t)
	refused.wantCode(t, 2)
	wantContains(t, refused.stderr, "SQL could read", "token")
}

func TestHTTPRefusesForeignPagesAndHugeBodies(t *testing.T) {
	t.Parallel()
	s := setup{args: []string{"--no-auth", "--allow-origin", "https://App.example:443/", "--public-url", "https://data.example"}}.startHTTP(t)
	for _, foreign := range [][]string{
		{"Origin", "https://evil.example"}, {"Origin", "null"}, {"Origin", "http://localhost:1"}, {"Origin", "https://app.example.evil.example"},
		{"Host", "evil.example"}, {"Host", "192.0.2.1"}, {"Host", "localhost.evil.example"}, {"Host", "evil.example", "Origin", "http://evil.example"},
	} {
		s.wantStatus(t, http.StatusForbidden, "POST", "/mcp", initializeRequest, foreign...)
	}
	for _, known := range [][]string{{}, {"Host", "localhost:8000"}, {"Host", "data.example"}, {"Origin", "https://app.example"}} {
		s.wantStatus(t, http.StatusOK, "POST", "/mcp", initializeRequest, known...)
	}
	preflight := s.wantStatus(t, http.StatusNoContent, "OPTIONS", "/mcp", "", "Origin", "https://app.example")
	wantContains(t, preflight.header.Get("Access-Control-Allow-Origin"), "https://app.example")
	s.wantStatus(t, http.StatusRequestEntityTooLarge, "POST", "/mcp", strings.Repeat(" ", 8<<20)+initializeRequest)
	s.wantStatus(t, http.StatusBadRequest, "POST", "/mcp", "garbage")
	s.connect(t, "", defaultProtocol).wantAlive(t)
}

func TestHTTPOverTLS(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // only for its certificate, which names 127.0.0.1
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	dir := tempDir(t)
	flags := []string{
		"--tls-cert", writeFile(t, filepath.Join(dir, "cert.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}))),
		"--tls-key", writeFile(t, filepath.Join(dir, "key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
	}
	s := startHTTP(t, flags...)
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	s.http.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	wantContains(t, s.url, "https://")
	s.connect(t, ownerToken, defaultProtocol).wantAlive(t)
	wantContains(t, run(t, append(flags, "--transport", "http", "--allow-dir", dir)...).stderr, "SQL could read", "key.pem")
}

func TestHealthAndMetrics(t *testing.T) {
	t.Parallel()
	s := startHTTP(t)
	c := s.connect(t, ownerToken, defaultProtocol)
	c.wantAlive(t)
	c.query(t, "LOAD httpfs").wantError("PermissionError")
	c.exchange(t, "tools/call", callParams("made_up", object{})).wantUnknownTool(t, "made_up")
	s.wantStatus(t, http.StatusOK, "GET", "/health", "")
	metrics := s.wantStatus(t, http.StatusOK, "GET", "/metrics", "", c.headers()...).body
	wantContains(t, metrics, `duckgate_calls_total{outcome="ok",tool="execute_query"} 1`,
		`duckgate_calls_total{outcome="refused",tool="execute_query"} 1`, "duckgate_callers 1")
	wantAbsent(t, metrics, "made_up")

	broken := startHTTP(t, "--init-sql", "FROM missing")
	broken.connect(t, ownerToken, defaultProtocol).query(t, "SELECT 1").wantError("CatalogException", "--init-sql", "missing does not exist")
	broken.wantStatus(t, http.StatusServiceUnavailable, "GET", "/health", "")
}

func TestHTTPCancellationStopsTheQuery(t *testing.T) {
	t.Parallel()
	hangUp := func(_ *testing.T, _ *httpClient, disconnect func()) { disconnect() }
	for _, test := range []struct {
		name, protocol string
		cancel         func(*testing.T, *httpClient, func())
	}{
		{"a notification", defaultProtocol, func(t *testing.T, c *httpClient, _ func()) {
			t.Helper()
			c.notify(t, "notifications/cancelled", object{"requestId": c.lastID.Load()})
		}},
		{"ending the session", defaultProtocol, func(t *testing.T, c *httpClient, _ func()) {
			t.Helper()
			c.server.wantStatus(t, http.StatusNoContent, "DELETE", "/mcp", "", c.headers()...)
		}},
		{"a notification after hanging up", defaultProtocol, func(t *testing.T, c *httpClient, disconnect func()) {
			t.Helper()
			disconnect()
			c.notify(t, "notifications/cancelled", object{"requestId": c.lastID.Load()})
		}},
		{"hanging up", statelessProtocol, hangUp},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := startHTTP(t, "--query-timeout", "-1", "--threads", "1")
			c := s.connect(t, ownerToken, test.protocol)
			worker := c.onlyWorker(t)
			ctx, disconnect := context.WithCancel(t.Context())
			defer disconnect()
			c.occupy(ctx, t, worker, endlessSQL)
			cancelled := time.Now()
			test.cancel(t, c, disconnect)
			worker.awaitIdle(t)
			wantWithin(t, cancelled, stopBound)
			s.connect(t, ownerToken, test.protocol).wantAlive(t)
		})
	}
}

func TestHTTPReportsProgress(t *testing.T) {
	t.Parallel()
	s := startHTTP(t, "--query-timeout", "2.5", "--threads", "1")
	for _, protocol := range bothProtocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			params := queryParams(endlessSQL)
			params["_meta"] = object{"progressToken": "p"}
			got := <-s.connect(t, ownerToken, protocol).send(t.Context(), "tools/call", params)
			got.last(t).reply(t).wantError("TimeoutError")
			if !slices.ContainsFunc(got.messages(t), func(m message) bool { return m.Method == "notifications/progress" }) {
				t.Errorf("no progress in: %s", got.body)
			}
		})
	}
}

func TestSIGTERMLetsCallsFinish(t *testing.T) {
	t.Parallel()
	s := startHTTP(t)
	c := s.connect(t, ownerToken, statelessProtocol)
	listening := c.send(t.Context(), "subscriptions/listen", object{"notifications": object{"toolsListChanged": true}})
	running := c.occupy(t.Context(), t, c.onlyWorker(t), "SELECT max(hash(range)) > 0 FROM range(200000000); SELECT sleep_ms(1000)")
	must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	(<-running).last(t).reply(t).wantRowCount(1)
	answered := time.Now()
	must(t, (<-listening).err)
	if code := s.awaitExit(t); code != 0 {
		t.Errorf("exit code %d", code)
	}
	wantWithin(t, answered, time.Second)
}

func TestContradictoryHTTPSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	config := func(text string) string { return writeFile(t, filepath.Join(t.TempDir(), "c.yaml"), text) }
	for want, args := range map[string][]string{
		"--no-auth contradicts":  {"--no-auth", "--auth-token", "made-up"},
		"neither https":          {"--oauth-issuer", "http://issuer.example"},
		"needs --oauth-issuer":   {"--oauth-audience", "x"},
		"UNSET is not set":       {"--config", config("tokens: [{name: a, token_env: UNSET}]")},
		"the same name or value": {"--config", config("tokens: [{name: a, token_env: A}, {name: b, token_env: A}]")},
		`no tool named "nope"`:   {"--config", config("tokens: [{name: a, token_env: A, tools: [nope]}]")},
		"/proc":                  {"--allow-dir", "/"},
	} {
		got := setup{args: append(args, "--transport", "http", "--port", "0"), env: []string{"A=made-up"}}.run(t)
		got.wantCode(t, 2)
		wantContains(t, got.stderr, want)
	}
}

func TestSessionsShareACatalogButNotTheirTempTables(t *testing.T) {
	t.Parallel()
	shop := newShop(t)
	s := startHTTP(t, shop)
	plain, stateful := s.connect(t, ownerToken, defaultProtocol), s.connect(t, ownerToken, defaultProtocol)
	search := func(c *httpClient) string { return c.call(t, "search_catalog", object{}).wantSuccess().text }
	stateful.query(t, "CREATE TEMP TABLE private AS SELECT 1").wantSuccess()
	for range 2 {
		wantAbsent(t, search(plain), "private")
		wantContains(t, search(stateful), "private", "orders")
		wantAbsent(t, search(s.connect(t, ownerToken, defaultProtocol)), "private")
	}
	runDirectly(t, shop, "CREATE TABLE added AS SELECT 1")
	wantContains(t, search(s.connect(t, ownerToken, defaultProtocol)), "added")
	wantContains(t, search(plain), "added")
}
