package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestEveryRevision(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	for _, protocol := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			s := setup{args: []string{path}, protocol: protocol}.launch(t)
			text := s.handshake(t).result(t)
			hello := fromJSON[struct {
				ProtocolVersion   string
				SupportedVersions []string
				Capabilities      object
			}](t, text)
			if (hello.ProtocolVersion != protocol && !slices.Contains(hello.SupportedVersions, protocol)) || hello.Capabilities["tools"] == nil {
				t.Errorf("want tools on %s, got %s", protocol, text)
			}
			wantContains(t, text, `"duckgate"`)
			if _, listed := s.tools(t)["execute_query"]; !listed {
				t.Error("execute_query is not listed")
			}
			s.query(t, "CREATE TEMP TABLE mine AS FROM orders").wantSuccess()
			s.query(t, "SELECT count(*) FROM mine").wantRows(`[[3]]`)
			s.query(t, "FROM missing").wantError("CatalogException")
			if code := s.stop(t); code != 0 {
				t.Errorf("exit code %d", code)
			}
		})
	}
}

func TestSDKClient(t *testing.T) {
	t.Parallel()
	var stderr strings.Builder
	transport := &mcp.CommandTransport{Command: setup{args: []string{newShop(t)}}.command(t), TerminateDuration: patience}
	transport.Command.Stderr = &stderr
	t.Cleanup(func() { wantNoRace(t, stderr.String()) })
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	defer func() { must(t, session.Close()) }()

	listed, err := session.ListTools(t.Context(), nil)
	must(t, err)
	wantContains(t, toJSON(t, listed.Tools), `"execute_query"`)
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "execute_query", Arguments: object{"sql": countOrders}})
	must(t, err)
	message{Result: json.RawMessage(toJSON(t, result))}.reply(t).wantRows(`[[3]]`)
}

func TestToolList(t *testing.T) {
	t.Parallel()
	tools := start(t, newShop(t)).tools(t)
	for name, required := range map[string]string{
		"execute_query": `["sql"]`, "fetch_more": `["cursor"]`, "list_columns": `["table"]`, "list_databases": "null", "list_tables": "null",
	} {
		if one, listed := tools[name]; !listed || toJSON(t, one.InputSchema["required"]) != required {
			t.Errorf("want %s listed and requiring %s, got %+v", name, required, one)
		}
	}
	for name, one := range tools {
		if one.Description == "" || one.OutputSchema != nil || one.InputSchema["type"] != "object" {
			t.Errorf("%s: want a description, an object as input and no output schema, got %+v", name, one)
		}
		if one.Annotations["readOnlyHint"] != true || one.Annotations["openWorldHint"] != false {
			t.Errorf("%s: want read-only in a closed world, got %v", name, one.Annotations)
		}
		wantFlatSchema(t, name, one.InputSchema)
	}
	if writer := start(t, ":memory:").tools(t)["execute_query"]; writer.Annotations["readOnlyHint"] == true {
		t.Error("execute_query claims to be read-only on a writable :memory:")
	}
}

// wantFlatSchema rules out what makes some clients reject a whole server.
func wantFlatSchema(t *testing.T, path string, schema object) {
	t.Helper()
	if _, ok := schema["type"].(string); !ok {
		t.Errorf("%s: the type is %v, want one string", path, schema["type"])
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf", "$ref"} {
		if schema[keyword] != nil {
			t.Errorf("%s uses %s", path, keyword)
		}
	}
	properties, _ := schema["properties"].(object)
	children := object{}
	maps.Copy(children, properties)
	if schema["type"] == "array" {
		children["items"] = schema["items"]
	}
	for name, child := range children {
		node, _ := child.(object)
		wantFlatSchema(t, path+"."+name, node)
	}
}

func TestBatch(t *testing.T) {
	t.Parallel()
	s := setup{protocol: "2025-03-26"}.start(t)
	s.sendLine(t, toJSON(t, []any{
		object{"jsonrpc": "2.0", "id": 101, "method": "tools/call", "params": queryParams("SELECT 1")},
		object{"jsonrpc": "2.0", "method": "notifications/unknown"},
		object{"jsonrpc": "2.0", "id": 102, "method": "ping"},
		object{"id": 103},
	}))
	s.awaitReply(t, 101).wantRows(`[[1]]`)
	wantText(t, s.response(t, 102).result(t), "{}")
	if m := s.response(t, 103); m.Error == nil || m.batchSize != 3 {
		t.Errorf("want an error in an array of three responses, got %+v", m)
	}
	s.wantAlive(t)
}

func TestBadLines(t *testing.T) {
	t.Parallel()
	oversized := toJSON(t, queryParams("SELECT '"+strings.Repeat("x", 20<<20)+"'"))
	for _, c := range []struct {
		name, line, id string
		code           int
	}{
		{"garbage", "this is not JSON", "null", jsonrpc.CodeParseError},
		{"binary", "\x00\xff\xfe", "null", jsonrpc.CodeParseError},
		{"half a message", `{"jsonrpc":"2.0","method":"to`, "null", jsonrpc.CodeParseError},
		{"deep nesting", strings.Repeat("[", 1000000), "null", jsonrpc.CodeParseError},
		{"a number", "42", "null", jsonrpc.CodeInvalidRequest},
		{"an empty batch", "[]", "null", jsonrpc.CodeInvalidRequest},
		{"another version", `{"jsonrpc":"1.0","id":"a","method":"ping"}`, `"a"`, jsonrpc.CodeInvalidRequest},
		{"an unknown method", `{"jsonrpc":"2.0","id":"a","method":"nothing"}`, `"a"`, jsonrpc.CodeMethodNotFound},
		{"an unknown tool", `{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"nothing"}}`, `"a"`, jsonrpc.CodeInvalidParams},
		{"oversized, id first", `{"jsonrpc":"2.0","id":"a","method":"tools/call","params":` + oversized + `}`, `"a"`, jsonrpc.CodeInvalidRequest},
		{"oversized, id last", `{"method":"tools/call","params":` + oversized + `,"jsonrpc":"2.0","id":"a"}`, `"a"`, jsonrpc.CodeInvalidRequest},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			s.sendLine(t, c.line)
			m := s.await(t, "an error", func(m message) bool { return m.Error != nil })
			if string(m.ID) != c.id || m.Error.Code != c.code {
				t.Errorf("got id %s and %+v, want id %s and code %d", m.ID, *m.Error, c.id, c.code)
			}
			s.wantAlive(t)
		})
	}
}

func TestLinesThatGetNoReply(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.notify(t, "notifications/unknown", object{})
	s.cancel(t, 999)
	s.sendLine(t, "")
	s.sendLine(t, `[{"jsonrpc":"2.0","method":"notifications/unknown"}]`)
	s.wantAlive(t)
	s.stop(t)
	if all := s.messages(); len(all) != 2 {
		t.Errorf("want only the handshake's and the query's responses, got %+v", all)
	}
}

func TestBadSQL(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t))
	s.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()
	nested := func(open, end string, depth int) string {
		return "SELECT " + strings.Repeat(open, depth) + "1" + strings.Repeat(end, depth)
	}
	const mebibyte = 1 << 20
	for _, c := range []struct{ name, sql, errorType, says string }{
		{"over 1 MiB", "SELECT 1 --" + strings.Repeat("x", mebibyte), "ValueError", "1 MiB"},
		{"deep brackets", nested("(", ")", 100000), "ParserException", "nested too deeply"},
		{"deep subqueries", nested("(SELECT ", ")", 20000), "ParserException", "nested too deeply"},
		{"deep calls", nested("abs(", ")", 20000), "ParserException", "nested too deeply"},
		{"a long chain", nested("1 + ", "", 100000), "ParserException", "nested too deeply"},
		{"NUL", "SELECT 1\x00; DELETE FROM orders", "ValueError", "NUL"},
		{"empty", "", "ValueError", "no statement"},
		{"only a comment", "-- nothing", "ValueError", "no statement"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s.query(t, c.sql).wantError(c.errorType, c.says).wantFits(maxChars)
			s.query(t, "FROM kept").wantRows(`[[1]]`) // so the worker did not crash either
		})
	}
	s.query(t, ("SELECT 1 --" + strings.Repeat("x", mebibyte))[:mebibyte]).wantRows(`[[1]]`)
}

func TestWrongArguments(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, c := range []struct{ tool, arguments, says string }{
		{"execute_query", `{}`, `"sql"`},
		{"execute_query", `{"sql":null}`, `"sql"`},
		{"execute_query", `{"sql":7}`, "string"},
		{"execute_query", `{"sql":"SELECT 1","limt":1}`, `"limt"`},
		{"execute_query", `{"sql":"SELECT 1","limit":"many"}`, `"limit"`},
		{"execute_query", `{"sql":"SELECT 1","limit":1.5}`, `"limit"`},
		{"execute_query", `{"sql":"SELECT 1","limit":-1}`, `"limit"`},
		{"execute_query", `["SELECT 1"]`, "object"},
		{"fetch_more", `{}`, `"cursor"`},
		{"list_columns", `{}`, `"table"`},
		{"list_tables", `{"schema":["main"]}`, `"schema"`},
		{"execute_query", `{"sql":"SELECT 1","all":true}`, `"all"`}, // it can write to :memory:
	} {
		t.Run(c.tool+" "+c.arguments, func(t *testing.T) {
			s.exchange(t, "tools/call", callParams(c.tool, json.RawMessage(c.arguments))).reply(t).wantError("ValueError", c.says)
		})
	}
	// Clients send these for arguments that the model left out.
	s.call(t, "execute_query", object{"sql": "SELECT 1", "limit": nil}).wantRows(`[[1]]`)
	s.exchange(t, "tools/call", object{"name": "list_databases"}).reply(t).wantSuccess()
}

func TestProgress(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{defaultProtocol, statelessProtocol} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			s := setup{args: []string{"--threads", "1", "--query-timeout", "-1"}, protocol: protocol}.start(t)
			params := queryParams(endlessSQL)
			params["_meta"] = object{"progressToken": "mine"}
			id := s.send(t, "tools/call", params)

			type progress struct {
				ProgressToken string
				Progress      float64
			}
			last := progress{Progress: -1}
			for range 2 {
				m := s.await(t, "more progress", func(m message) bool {
					return m.Method == "notifications/progress" && fromJSON[progress](t, string(m.Params)).Progress > last.Progress
				})
				if last = fromJSON[progress](t, string(m.Params)); last.ProgressToken != "mine" {
					t.Errorf("the token is %q", last.ProgressToken)
				}
			}
			wantContains(t, s.toolNames(t), "execute_query") // a long query does not hold up the protocol
			s.cancel(t, id)
			s.wantAlive(t)
		})
	}
}

func TestConcurrentCallsGetTheirOwnReplies(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t))
	ids := make([]int64, 50)
	for i := range ids {
		ids[i] = s.sendQuery(t, fmt.Sprintf("SELECT %d, count(*) FROM orders", i))
	}
	for i, id := range ids {
		s.awaitReply(t, id).wantRows(fmt.Sprintf("[[%d,3]]", i))
	}
}

func TestReplyInFlightSurvivesTheEndOfInput(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.wantAlive(t)
	id := s.sendQuery(t, "SELECT 1")
	s.stop(t)
	s.awaitReply(t, id).wantRows(`[[1]]`)
}
