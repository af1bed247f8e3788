package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

const ownerToken = "made-up-owner-token"

var bothProtocols = []string{defaultProtocol, statelessProtocol}

// httpServer is a running duckgate that listens on loopback.
type httpServer struct {
	*server
	// url is the address of /mcp.
	url  string
	http *http.Client
}

// startHTTP runs a server that takes ownerToken.
func startHTTP(t *testing.T, args ...string) *httpServer {
	t.Helper()
	return setup{args: args, env: []string{"DUCKGATE_AUTH_TOKEN=" + ownerToken}}.startHTTP(t)
}

var servedURL = regexp.MustCompile(`url=(\S+)\n`)

func (s setup) startHTTP(t *testing.T) *httpServer {
	t.Helper()
	s.args = append([]string{"--transport", "http", "--port", "0"}, s.args...)
	srv := &httpServer{server: s.launch(t), http: &http.Client{Transport: &http.Transport{}}}
	t.Cleanup(func() {
		srv.http.CloseIdleConnections()
		_ = srv.cmd.Process.Signal(syscall.SIGTERM) // a test may have stopped it already
	})
	eventually(t, "the server listens", func() bool {
		if srv.hasExited() {
			t.Fatalf("the server exited: %s", srv.log(t))
		}
		if match := servedURL.FindStringSubmatch(srv.log(t)); match != nil {
			srv.url = match[1]
		}
		return srv.url != ""
	})
	return srv
}

// answer is an HTTP response.
type answer struct {
	status int
	header http.Header
	body   string
}

// request sends headers given as pairs. Its error is the transport's.
func (s *httpServer) request(ctx context.Context, method, path, body string, headers ...string) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(s.url, "/mcp")+path, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		if headers[i] == "Host" {
			request.Host = headers[i+1]
		} else if headers[i+1] != "" {
			request.Header.Set(headers[i], headers[i+1])
		}
	}
	response, err := s.http.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(text)}, err
}

func (s *httpServer) wantStatus(t *testing.T, status int, method, path, body string, headers ...string) answer {
	t.Helper()
	got, err := s.request(t.Context(), method, path, body, headers...)
	must(t, err)
	if got.status != status {
		t.Errorf("%s %s with %q: status %d, want %d: %.300s", method, path, headers, got.status, status, got.body)
	}
	return got
}

// messages reads a body of plain JSON or of events.
func (a answer) messages(t *testing.T) (all []message) {
	t.Helper()
	if strings.HasPrefix(a.header.Get("Content-Type"), "application/json") {
		return []message{fromJSON[message](t, a.body)}
	}
	lines := bufio.NewScanner(strings.NewReader(a.body))
	for lines.Buffer(nil, len(a.body)+1); lines.Scan(); {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			all = append(all, fromJSON[message](t, data))
		}
	}
	if len(all) == 0 {
		t.Fatalf("status %d with no message: %.300s", a.status, a.body)
	}
	return all
}

const initializeRequest = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"e2e","version":"1"}}}`

// httpClient is one MCP connection.
type httpClient struct {
	client
	server         *httpServer
	token, session string
	lastID         atomic.Int64
}

func (s *httpServer) connect(t *testing.T, token, protocol string) *httpClient {
	t.Helper()
	c := &httpClient{server: s, token: token}
	c.client = client{protocol: protocol, exchange: func(t *testing.T, method string, params object) message {
		t.Helper()
		return (<-c.send(t.Context(), method, params)).last(t)
	}}
	if protocol < statelessProtocol {
		c.session = s.wantStatus(t, http.StatusOK, "POST", "/mcp", initializeRequest, "Authorization", "Bearer "+token).header.Get("Mcp-Session-Id")
		c.notify(t, "notifications/initialized", object{})
	}
	return c
}

func (c *httpClient) headers(more ...string) []string {
	return append([]string{"Authorization", "Bearer " + c.token, "Mcp-Protocol-Version", c.protocol, "Mcp-Session-Id", c.session}, more...)
}

func (c *httpClient) notify(t *testing.T, method string, params object) {
	t.Helper()
	c.server.wantStatus(t, http.StatusAccepted, "POST", "/mcp", toJSON(t, object{"jsonrpc": "2.0", "method": method, "params": params}), c.headers()...)
}

// outcome is how a request that ran in the background ended.
type outcome struct {
	answer
	err error
}

func (o outcome) last(t *testing.T) message {
	t.Helper()
	must(t, o.err)
	all := o.messages(t)
	return all[len(all)-1]
}

// send starts a request, whose id is then lastID.
func (c *httpClient) send(ctx context.Context, method string, params object) <-chan outcome {
	name, _ := params["name"].(string)
	body, _ := json.Marshal(object{"jsonrpc": "2.0", "id": c.lastID.Add(1), "method": method, "params": c.withMeta(params)})
	done := make(chan outcome, 1)
	go func() {
		got, err := c.server.request(ctx, "POST", "/mcp", string(body), c.headers("Mcp-Method", method, "Mcp-Name", name)...)
		done <- outcome{got, err}
	}()
	return done
}

// occupy starts a query and waits until it is using the worker's CPU.
func (c *httpClient) occupy(ctx context.Context, t *testing.T, worker process, sql string) <-chan outcome {
	t.Helper()
	before := worker.cpuTicks()
	done := c.send(ctx, "tools/call", queryParams(sql))
	eventually(t, "the query is running", func() bool { return worker.cpuTicks() > before+10 })
	return done
}

// onlyWorker returns the worker of a server that has one, once it has started.
func (c *httpClient) onlyWorker(t *testing.T) process {
	t.Helper()
	c.wantAlive(t)
	return c.server.process().child(t)
}
