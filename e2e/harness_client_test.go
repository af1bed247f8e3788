package e2e

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	defaultProtocol = "2025-11-25"
	// statelessProtocol is the first revision with no initialize: each request names its version.
	statelessProtocol = "2026-07-28"
)

type object = map[string]any

var clientInfo = object{"name": "e2e", "version": "1"}

// client calls tools, whatever the transport.
type client struct {
	protocol string
	// exchange sends a request and waits for its response.
	exchange func(t *testing.T, method string, params object) message
}

// withMeta adds what the client's revision wants in every request.
func (c client) withMeta(params object) object {
	all := object{}
	maps.Copy(all, params)
	if c.protocol >= statelessProtocol {
		meta := object{
			"io.modelcontextprotocol/protocolVersion":    c.protocol,
			"io.modelcontextprotocol/clientInfo":         clientInfo,
			"io.modelcontextprotocol/clientCapabilities": object{},
		}
		given, _ := params["_meta"].(object)
		maps.Copy(meta, given)
		all["_meta"] = meta
	}
	return all
}

func callParams(tool string, arguments any) object {
	return object{"name": tool, "arguments": arguments}
}

func queryParams(sql string) object { return callParams("execute_query", object{"sql": sql}) }

// callText calls a tool whose reply need not be JSON.
func (c client) callText(t *testing.T, tool string, arguments object) (text string, isError bool) {
	t.Helper()
	return c.exchange(t, "tools/call", callParams(tool, arguments)).toolText(t)
}

func (c client) call(t *testing.T, tool string, arguments object) reply {
	t.Helper()
	text, isError := c.callText(t, tool, arguments)
	return parseReply(t, text, isError)
}

func (c client) query(t *testing.T, sql string) reply {
	t.Helper()
	return c.call(t, "execute_query", object{"sql": sql})
}

// wantAlive checks that the next call answers.
func (c client) wantAlive(t *testing.T) {
	t.Helper()
	c.query(t, "SELECT 42").wantRows(`[[42]]`)
}

// pages follows a reply's cursors and returns every page, the first included.
func (c client) pages(t *testing.T, first reply) []reply {
	t.Helper()
	pages := []reply{first}
	for cursor := first.Cursor; cursor != ""; cursor = pages[len(pages)-1].Cursor {
		pages = append(pages, c.call(t, "fetch_more", object{"cursor": cursor}))
	}
	return pages
}

// tool is an entry of tools/list.
type tool struct {
	Name, Description         string
	InputSchema, OutputSchema object
	Annotations               map[string]any
}

// tools returns the served tools by name.
func (c client) tools(t *testing.T) map[string]tool {
	t.Helper()
	byName := map[string]tool{}
	for _, one := range fromJSON[struct{ Tools []tool }](t, c.exchange(t, "tools/list", nil).result(t)).Tools {
		byName[one.Name] = one
	}
	return byName
}

// message is one JSON-RPC message from the server.
type message struct {
	JSONRPC            string
	ID, Params, Result json.RawMessage
	Method             string
	Error              *rpcError
	// batchSize is the length of the array that the message came in, if it did.
	batchSize int
}

type rpcError struct {
	Code    int
	Message string
}

func (m message) malformed() bool {
	isResponse := m.ID != nil && (m.Result == nil) != (m.Error == nil)
	return m.JSONRPC != "2.0" || isResponse == (m.Method != "")
}

// result returns the JSON of a successful response.
func (m message) result(t *testing.T) string {
	t.Helper()
	if m.Error != nil {
		t.Fatalf("protocol error %d: %s", m.Error.Code, m.Error.Message)
	}
	return string(m.Result)
}

// wantProtocolError checks for a JSON-RPC error, rather than a tool's.
func (m message) wantProtocolError(t *testing.T, code int, words ...string) {
	t.Helper()
	if m.Error == nil || m.Error.Code != code {
		t.Fatalf("want the protocol error %d, got %+v and %.1000s", code, m.Error, m.Result)
	}
	wantContains(t, m.Error.Message, words...)
}

// wantUnknownTool checks that a call was turned away for its tool's name.
func (m message) wantUnknownTool(t *testing.T, name string) {
	t.Helper()
	m.wantProtocolError(t, jsonrpc.CodeInvalidParams, `No tool named "`+name+`"`)
}

// toolText returns a tool's reply, which must be one block of text and nothing else.
func (m message) toolText(t *testing.T) (text string, isError bool) {
	t.Helper()
	result := fromJSON[struct {
		Content           []struct{ Type, Text string }
		StructuredContent json.RawMessage
		IsError           bool
	}](t, m.result(t))
	if len(result.Content) != 1 || result.Content[0].Type != "text" || result.StructuredContent != nil {
		t.Fatalf("the result is not one block of text: %.1000s", m.Result)
	}
	return result.Content[0].Text, result.IsError
}

func (m message) reply(t *testing.T) reply {
	t.Helper()
	text, isError := m.toolText(t)
	return parseReply(t, text, isError)
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

// fromJSON keeps untyped numbers exact, as json.Number.
func fromJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in: %.1000s", err, text)
	}
	return value
}
