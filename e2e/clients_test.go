package e2e

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestLimitsThatMotherDucksServerTakes(t *testing.T) {
	t.Parallel()
	s := setup{
		args: []string{"--max-chars", "100", "--max-rows", "9999999999", "--query-timeout", "0"},
		env:  []string{"MCP_EPHEMERAL_CONNECTIONS=y"},
	}.start(t)
	s.query(t, "FROM range(999)").wantCut().wantFits(600)
	wantContains(t, s.log(t), "--max-chars: using 600", "--max-rows: using 100000000")
}

func TestHangingUpInASessionDoesNotCancel(t *testing.T) {
	t.Parallel()
	// The pause outlasts a second progress notification, which has nowhere to go.
	const slowWrite = "INSERT INTO orders SELECT 9, 'z', 1 FROM (SELECT sleep_ms(2300)) x(n) WHERE n IS NULL"
	hangUpOnAWrite := func(t *testing.T, protocol string) *httpClient {
		t.Helper()
		s := startHTTP(t, "--read-write", newShop(t))
		c := &httpClient{server: s, token: ownerToken, client: client{protocol: protocol}}
		c.session = s.wantStatus(t, http.StatusOK, "POST", "/mcp", strings.Replace(initializeRequest, defaultProtocol, protocol, 1), c.headers()...).header.Get("Mcp-Session-Id")
		c.notify(t, "notifications/initialized", object{})
		params := queryParams(slowWrite)
		params["_meta"] = object{"progressToken": "p"}
		body := toJSON(t, object{"jsonrpc": "2.0", "id": "w", "method": "tools/call", "params": params})
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url, strings.NewReader(body))
		must(t, err)
		headers := c.headers("Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		response, err := s.http.Do(request)
		must(t, err)
		_, err = response.Body.Read(make([]byte, 1)) // progress shows that the call has begun
		must(t, err)
		must(t, response.Body.Close())
		return c
	}
	for _, protocol := range []string{"2025-06-18", "2025-11-25"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			c := hangUpOnAWrite(t, protocol)
			eventually(t, "the write has landed", func() bool {
				return (<-c.send(t.Context(), "tools/call", queryParams(countOrders))).last(t).reply(t).field("rows") == `[[4]]`
			})
		})
	}
}

func TestAnAbandonedCallEndsAtTheIdleTimeout(t *testing.T) {
	t.Parallel()
	s := startHTTP(t, "--query-timeout", "-1", "--threads", "1", "--idle-timeout", "2")
	worker := s.connect(t, ownerToken, statelessProtocol).onlyWorker(t)
	ctx, hangUp := context.WithCancel(t.Context())
	s.connect(t, ownerToken, defaultProtocol).occupy(ctx, t, worker, endlessSQL)
	hangUp()
	worker.awaitIdle(t)
}

func TestTheBundleStartsWithoutItsRunBit(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("there is no run bit")
	}
	manifest := fromJSON[struct {
		Server struct {
			Config clientEntry `json:"mcp_config"`
		}
	}](t, readFile(t, "../packaging/manifest.json")).Server.Config
	dir := filepath.Join(tempDir(t), "Claude's $Extensions")
	must(t, os.Mkdir(dir, 0o700))
	// Copied by another process, since a file that this one has open for writing may not be run.
	must(t, exec.Command("install", "-m", "600", binary, filepath.Join(dir, "duckgate")).Run())
	fill := strings.NewReplacer("${__dirname}", dir, "${user_config.read_write}", "false", "${user_config.demo}", "false",
		"${user_config.files}", newShop(t), "${user_config.folders}", filepath.Dir(writeFile(t, filepath.Join(dir, "my data", "a.csv"), "n\n1\n")))
	for i, arg := range manifest.Args {
		manifest.Args[i] = fill.Replace(arg)
	}
	s := setup{wrap: func(...string) *exec.Cmd { return exec.Command(fill.Replace(manifest.Command), manifest.Args...) }}.start(t)
	s.query(t, "SELECT count(*) FROM orders, a").wantRows(`[[3]]`)
}

func TestZoneNamesNeedNoTableOnTheSystem(t *testing.T) {
	t.Parallel()
	hideZones := func(command ...string) *exec.Cmd {
		const script = `mount -t tmpfs tmpfs /usr/share/zoneinfo && exec "$@"`
		return exec.Command("unshare", append([]string{"--user", "--map-root-user", "--mount", "sh", "-c", script, "sh"}, command...)...)
	}
	how := setup{env: []string{"GOROOT=" + tempDir(t), "PATH=" + os.Getenv("PATH")}}
	if _, err := os.Stat("/usr/share/zoneinfo"); err == nil {
		if hideZones("true").Run() != nil {
			t.Skip("hiding the system's zones needs a mount namespace")
		}
		how.wrap = hideZones
	}
	trino := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Trino-Started-Transaction-Id", "read-only")
		_, _ = io.WriteString(w, `{"id":"1","data":[["2026-07-01 12:00:00.000 Europe/Berlin"]],"columns":[{"name":"at",
			"type":"timestamp(3) with time zone","typeSignature":{"rawType":"timestamp with time zone","arguments":[]}}]}`)
	}))
	t.Cleanup(trino.Close)
	how.with("trino://tester@"+trino.Listener.Addr().String()+"/c/s").start(t).query(t, "SELECT at FROM t").wantRows(`[["2026-07-01 12:00:00+02"]]`)
}
