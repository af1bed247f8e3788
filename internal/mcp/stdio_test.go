package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/mcp"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/testkit/fakeengine"
	"github.com/duckgate/duckgate/internal/tools"
)

// asRead starts each call's SQL, since only reads overlap.
const asRead = "SELECT "

// echo answers with the rest of its SQL, after waiting if that is a duration.
func echo(ctx context.Context, request engine.Query) (*engine.Results, error) {
	var isRead bool
	request.SQL, isRead = strings.CutPrefix(request.SQL, asRead)
	if !isRead {
		return fakeengine.Rows(request.SQL), nil
	}
	wait, _ := time.ParseDuration(request.SQL)
	select {
	case <-time.After(wait):
		return fakeengine.Rows(request.SQL), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// client is the other end of a server's pipes. The tests run on synctest's
// clock, so none of their waits takes real time.
type client struct {
	t     *testing.T
	in    *io.PipeWriter
	lines chan string
}

func connect(t *testing.T) *client {
	t.Helper()
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	c := &client{t: t, in: in, lines: make(chan string, 1000)}
	caller := gate.New(gate.Limits{Limits: reply.Limits{MaxRows: 10, MaxChars: 50000, PreviewChars: 50000}}).NewCaller(engine.Owner{}, gate.Connection{Dialect: dialect.DuckDB, Session: fakeengine.Func(echo)})
	go func() {
		builtin, _ := tools.NewSet(tools.Options{Dialect: dialect.DuckDB}, nil)
		served := tools.NewClient(caller, builtin, nil)
		serverOut.CloseWithError(mcp.ServeStdio(t.Context(), mcp.Info{Version: "test"}, served, serverIn, serverOut))
	}()
	go func() {
		defer close(c.lines)
		for scanner := bufio.NewScanner(out); scanner.Scan(); {
			c.lines <- scanner.Text()
		}
	}()
	t.Cleanup(func() { _ = in.Close() })
	c.send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	c.next()
	c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func (c *client) send(line string) {
	if _, err := io.WriteString(c.in, line+"\n"); err != nil {
		c.t.Errorf("the server stopped reading: %v", err)
	}
}

func call(id int, sql string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"execute_query","arguments":{"sql":%q}}}`, id, asRead+sql)
}

type message struct {
	ID     *int
	Method string
	Error  *struct{ Code int }
	Result struct{ Content []struct{ Text string } }
}

func (m message) answers(id int, words string) bool {
	return m.ID != nil && *m.ID == id && len(m.Result.Content) == 1 && strings.Contains(m.Result.Content[0].Text, words)
}

func (c *client) next() (m message) {
	c.t.Helper()
	if line := <-c.lines; json.Unmarshal([]byte(line), &m) != nil {
		c.t.Fatalf("the server wrote %q", line)
	}
	return m
}

func (c *client) expectAnswer(id int, words string) {
	c.t.Helper()
	if m := c.next(); !m.answers(id, words) {
		c.t.Errorf("got %+v, want the answer to %d with %q", m, id, words)
	}
}

func TestConcurrentCallsEachGetTheirOwnWholeLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const calls = 100
		c := connect(t)
		sql := func(id int) string { return strings.Repeat(fmt.Sprintf("<%d>", id), 500) }
		var senders sync.WaitGroup
		for id := range calls {
			senders.Go(func() { c.send(call(id+1, sql(id+1))) })
			senders.Go(func() { c.send("garbage") })
		}
		senders.Wait()
		answered, refused := map[int]bool{}, 0
		for range 2 * calls {
			switch m := c.next(); {
			case m.ID == nil && m.Error != nil && m.Error.Code == -32700:
				refused++
			case m.ID != nil && m.answers(*m.ID, sql(*m.ID)):
				answered[*m.ID] = true
			}
		}
		if len(answered) != calls || refused != calls {
			t.Errorf("%d calls were answered and %d bad lines refused, want %d of each", len(answered), refused, calls)
		}
	})
}

func TestASlowCallBlocksNoOtherAndCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := connect(t)
		c.send(call(1, "1h"))
		c.send(call(1, "same id"))
		if m := c.next(); m.ID != nil || m.Error == nil {
			t.Errorf("an id that is in use got %+v", m)
		}
		c.send(call(2, "quick"))
		c.expectAnswer(2, "quick")
		c.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		c.expectAnswer(1, "cancelled")
	})
}

func TestABatchIsAnsweredTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := connect(t)
		c.send("[" + call(1, "1m") + `,{"jsonrpc":"2.0","method":"notifications/unknown"},7,` + call(2, "1s") + "]")
		line := <-c.lines
		var all []message
		if json.Unmarshal([]byte(line), &all) != nil || len(all) != 3 || all[0].Error == nil || !all[1].answers(2, "1s") || !all[2].answers(1, "1m") {
			t.Errorf("got %s", line)
		}
	})
}

func TestProgressStopsAtTheReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := connect(t)
		c.send(strings.Replace(call(1, "2.5s"), `"name"`, `"_meta":{"progressToken":"p"},"name"`, 1))
		for range 2 {
			if m := c.next(); m.Method != "notifications/progress" {
				t.Fatalf("got %+v, want progress", m)
			}
		}
		c.expectAnswer(1, "2.5s")
		if time.Sleep(time.Minute); len(c.lines) > 0 {
			t.Errorf("after the reply came %s", <-c.lines)
		}
	})
}

func TestTheEndOfInputWaitsOnlyBrieflyForReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := connect(t)
		c.send(call(1, "1s"))
		c.send(call(2, "1h"))
		start := time.Now()
		_ = c.in.Close()
		c.expectAnswer(1, "1s")
		for line := range c.lines {
			t.Log("at the end came", line)
		}
		if waited := time.Since(start); waited > 2*time.Second {
			t.Errorf("the server ended after %v", waited)
		}
	})
}
