package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// server is a running duckgate and the client's end of its standard streams.
type server struct {
	client
	cmd     *exec.Cmd
	stdin   *os.File
	logPath string
	lastID  atomic.Int64
	// exited closes once the process has ended and all of its output is read.
	exited chan struct{}

	mu       sync.Mutex
	received []message
	// stray holds the lines of standard output that are not protocol messages.
	stray []string
}

// launch runs a server without a handshake. When the test ends, the server must
// exit cleanly at the end of its input, with no race and only protocol messages printed.
func (s setup) launch(t *testing.T) *server {
	t.Helper()
	srv := &server{cmd: s.command(t), logPath: filepath.Join(t.TempDir(), "stderr"), exited: make(chan struct{})}
	srv.client = client{protocol: cmp.Or(s.protocol, defaultProtocol), exchange: srv.roundTrip}
	// Not exec's own pipes, which it closes when the process that it started ends.
	serverIn, stdin, err := os.Pipe()
	must(t, err)
	stdout, serverOut, err := os.Pipe()
	must(t, err)
	log, err := os.Create(srv.logPath)
	must(t, err)
	srv.stdin, srv.cmd.Stdin, srv.cmd.Stdout, srv.cmd.Stderr = stdin, serverIn, serverOut, log
	must(t, srv.cmd.Start())
	for _, inherited := range []*os.File{serverIn, serverOut, log} {
		must(t, inherited.Close())
	}
	go srv.listen(stdout)
	t.Cleanup(func() {
		if code := srv.stop(t); code > 0 { // it is -1 after a kill
			t.Errorf("the server exited with code %d", code)
		}
		if t.Failed() && srv.log(t) != "" {
			t.Logf("the server's stderr: %.4000s", srv.log(t))
		}
		wantNoRace(t, srv.log(t))
		for _, line := range srv.stray {
			t.Errorf("stdout holds more than protocol messages: %.300q", line)
		}
	})
	return srv
}

func (s *server) listen(stdout *os.File) {
	defer close(s.exited)
	lines := bufio.NewReader(stdout)
	for {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			s.record(line)
		}
		if err != nil {
			_ = stdout.Close()
			_ = s.cmd.Wait() // awaitExit reports the code
			return
		}
	}
}

func (s *server) record(line []byte) {
	batch := bytes.HasPrefix(line, []byte("["))
	messages := make([]message, 1)
	var err error
	if batch {
		err = json.Unmarshal(line, &messages)
	} else {
		err = json.Unmarshal(line, &messages[0])
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || len(messages) == 0 || slices.ContainsFunc(messages, message.malformed) {
		s.stray = append(s.stray, string(line))
		return
	}
	for _, m := range messages {
		if batch {
			m.batchSize = len(messages)
		}
		s.received = append(s.received, m)
	}
}

// messages returns everything that the server has sent so far, in order.
func (s *server) messages() []message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.received)
}

// await returns the first message that matches, waiting for it if need be.
func (s *server) await(t *testing.T, what string, matches func(message) bool) (found message) {
	t.Helper()
	eventually(t, what+" arrives", func() bool {
		exited := s.hasExited()
		all := s.messages()
		at := slices.IndexFunc(all, matches)
		if at >= 0 {
			found = all[at]
		} else if exited {
			t.Fatalf("the server exited before sending %s", what)
		}
		return at >= 0
	})
	return found
}

// response waits for the response to a request.
func (s *server) response(t *testing.T, id int64) message {
	t.Helper()
	text := strconv.FormatInt(id, 10)
	return s.await(t, "the response to request "+text, func(m message) bool { return string(m.ID) == text })
}

// sendLine writes any text as one line of input.
func (s *server) sendLine(t *testing.T, line string) {
	t.Helper()
	_ = s.stdin.SetWriteDeadline(time.Now().Add(patience)) // Windows pipes have none
	_, err := s.stdin.WriteString(line + "\n")
	must(t, err)
}

// send writes a request and returns its id without waiting.
func (s *server) send(t *testing.T, method string, params object) int64 {
	t.Helper()
	id := s.lastID.Add(1)
	s.sendLine(t, toJSON(t, object{"jsonrpc": "2.0", "id": id, "method": method, "params": s.withMeta(params)}))
	return id
}

func (s *server) notify(t *testing.T, method string, params object) {
	t.Helper()
	s.sendLine(t, toJSON(t, object{"jsonrpc": "2.0", "method": method, "params": params}))
}

func (s *server) roundTrip(t *testing.T, method string, params object) message {
	t.Helper()
	return s.response(t, s.send(t, method, params))
}

// handshake opens the connection as the client's revision does, and returns the server's answer.
func (s *server) handshake(t *testing.T) message {
	t.Helper()
	if s.protocol >= statelessProtocol {
		return s.exchange(t, "server/discover", nil)
	}
	answer := s.exchange(t, "initialize", object{"protocolVersion": s.protocol, "capabilities": object{}, "clientInfo": clientInfo})
	s.notify(t, "notifications/initialized", object{})
	return answer
}

// sendQuery starts a query and returns its request's id without waiting.
func (s *server) sendQuery(t *testing.T, sql string) int64 {
	t.Helper()
	return s.send(t, "tools/call", queryParams(sql))
}

// awaitReply waits for the reply to a tool call.
func (s *server) awaitReply(t *testing.T, id int64) reply {
	t.Helper()
	return s.response(t, id).reply(t)
}

func (s *server) cancel(t *testing.T, id int64) {
	t.Helper()
	s.notify(t, "notifications/cancelled", object{"requestId": id})
}

// log returns the server's standard error so far.
func (s *server) log(t *testing.T) string {
	t.Helper()
	return readFile(t, s.logPath)
}

func (s *server) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// stop ends the server's input and returns its exit code.
func (s *server) stop(t *testing.T) int {
	t.Helper()
	_ = s.stdin.Close() // a test may have stopped it already
	return s.awaitExit(t)
}

func (s *server) awaitExit(t *testing.T) int {
	t.Helper()
	select {
	case <-s.exited:
	case <-time.After(patience):
		_ = s.cmd.Process.Kill()
		t.Fatal("the server did not exit")
	}
	return s.cmd.ProcessState.ExitCode()
}
