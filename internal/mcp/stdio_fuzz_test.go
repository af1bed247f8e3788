package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"
)

// FuzzStdio sends any input. Only protocol messages may come back, and the next good call is answered.
func FuzzStdio(f *testing.F) {
	for _, seed := range []string{
		call(1, "quick"), call(1, "1h") + "\n" + call(1, "same id"), "[" + call(1, "1s") + ",7,{}," + call(2, "a") + "]",
		"", "[]", "[[]]", "null", "\ufeff{}\r", `{"id":5,"jsonrpc":"1.0"}`, `{"a":1,"id":"x"}`, `{"jsonrpc":"2.0","id":1,"result":{}}`,
		`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`, `{"jsonrpc":"2.0","id":"a","method":"tools/list","params":null}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call"}`, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"_meta":{"progressToken":"p"},"name":"execute_query","arguments":{"sql":"SELECT 3s","limit":2,"format":"csv"}}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"fetch_more","arguments":{"cursor":"a.1"}}}`,
		`{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`,
		call(1, "1m") + "\n" + `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`,
		"{\"id\":\"\xff\"}", strings.Replace(call(1, "é"), "é", "\xe9", 1),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		if strings.Count(input, "\n") > 500 { // the client holds only so many replies unread
			return
		}
		synctest.Test(t, func(t *testing.T) {
			const id = 918273645
			c := connect(t)
			c.send(input)
			c.send(call(id, "still there"))
			synctest.Wait()
			_ = c.in.Close()
			answered := false
			for line := range c.lines {
				checkLine(t, line)
				var m message
				answered = answered || (json.Unmarshal([]byte(line), &m) == nil && m.answers(id, "still there"))
			}
			if !answered {
				t.Error("the next call was not answered")
			}
		})
	})
}

func checkLine(t *testing.T, line string) {
	t.Helper()
	if !strings.HasPrefix(line, "[") {
		line = "[" + line + "]"
	}
	var messages []struct {
		JSONRPC, Method string
		ID, Result      json.RawMessage
		Error           *struct{ Message string }
	}
	if err := json.Unmarshal([]byte(line), &messages); err != nil || len(messages) == 0 || !utf8.ValidString(line) {
		t.Fatalf("not JSON in UTF-8 (%v): %q", err, line)
	}
	for _, m := range messages {
		isResponse := m.ID != nil && (m.Result == nil) != (m.Error == nil)
		if m.JSONRPC != "2.0" || isResponse == (m.Method != "") {
			t.Fatalf("not a protocol message: %s", line)
		}
	}
}
