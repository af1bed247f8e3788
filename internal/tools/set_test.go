package tools_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/reply/exportdir"
	"github.com/duckgate/duckgate/internal/testkit/fakeengine"
	"github.com/duckgate/duckgate/internal/tools"
)

var (
	local, remote = &engine.Dialect{Name: "Local", Local: true}, &engine.Dialect{Name: "Remote"}
	roomy         = reply.Limits{MaxRows: 100, MaxChars: 8000, PreviewChars: 8000}
)

func newClient(o tools.Options, limits reply.Limits, session engine.Session, named ...tools.Tool) *tools.Client {
	set, err := tools.NewSet(o, named)
	if err != nil {
		panic(err)
	}
	caller := gate.New(gate.Limits{Limits: limits}).NewCaller(engine.Owner{}, gate.Connection{Session: session, Dialect: o.Dialect})
	return tools.NewClient(caller, set, nil)
}

// recording keeps the last query that reached the engine.
func recording(last *engine.Query) fakeengine.Func {
	return func(_ context.Context, query engine.Query) (*engine.Results, error) {
		*last = query
		return fakeengine.Rows(), nil
	}
}

func TestWhatATokenIsServedAndMayDo(t *testing.T) {
	o := tools.Options{Dialect: local, ReadWrite: true, Export: new(exportdir.Folder), Builtin: []string{"execute_query", "query", "execute", "chart", "export"}}
	reads, writes := tools.Named{Name: "reads"}, tools.Named{Name: "writes", Writes: true}
	const scratch, write = engine.Scratch, engine.Write
	for name, c := range map[string]struct {
		who     policy.Identity
		served  string
		access  map[string]engine.Access
		copyOut bool
	}{
		"writer": {policy.Identity{Write: true}, "execute_query query execute chart export reads writes fetch_more",
			map[string]engine.Access{"execute_query": write, "query": scratch, "execute": write, "reads": scratch, "writes": write}, true},
		"reader": {policy.Identity{}, "execute_query query chart export reads fetch_more",
			map[string]engine.Access{"execute_query": scratch, "query": scratch, "reads": scratch}, true},
		"writer without export": {policy.Identity{Write: true, Tools: []string{"execute_query"}}, "execute_query fetch_more",
			map[string]engine.Access{"execute_query": write}, false},
		"reader given tools that write": {policy.Identity{Tools: []string{"execute", "writes"}}, "", nil, false},
		"no cursors":                    {policy.Identity{Tools: []string{"chart", "fetch_more"}}, "chart", nil, false},
		"no tools":                      {policy.Identity{Write: true, Tools: []string{}}, "", nil, false},
	} {
		var last engine.Query
		client := newClient(o, roomy, recording(&last), reads.Tool(o), writes.Tool(o)).As(&c.who)
		if got := strings.Join(client.Names(), " "); got != c.served {
			t.Errorf("%s is served %q, want %q", name, got, c.served)
		}
		if got, want := client.CanWrite(), c.access["execute_query"] == write; got != want {
			t.Errorf("%s can write: %v", name, got)
		}
		for tool, arguments := range map[string]string{"execute_query": `{"sql":"x"}`, "query": `{"query":"x"}`, "execute": `{"statement":"x"}`, "reads": "", "writes": ""} {
			last = engine.Query{}
			outcome := client.Call(t.Context(), tool, json.RawMessage(arguments))
			access, served := c.access[tool]
			copyOut := served && c.copyOut && strings.HasPrefix(tool, "execute")
			if (outcome.Failure == nil) != served || last.Access != access || last.CopyOut != copyOut {
				t.Errorf("%s, %s: ran %+v and got %s", name, tool, last, outcome.Text)
			}
		}
	}
}

func TestQueryWritesOnlyAsTheOnlyWayAndForAWriter(t *testing.T) {
	var last engine.Query
	client := newClient(tools.Options{Dialect: local, ReadWrite: true, Builtin: []string{"query"}}, roomy, recording(&last))
	for write, want := range map[bool]engine.Access{true: engine.Write, false: engine.Scratch} {
		narrowed := client.As(&policy.Identity{Write: write})
		narrowed.Call(t.Context(), "query", json.RawMessage(`{"sql":"x"}`))
		if tool := narrowed.Tools[0]; last.Access != want || tool.Writes != write || strings.Contains(tool.Description, "writes") != write {
			t.Errorf("with write %v it had the access %d, and says %q", write, last.Access, tool.Description)
		}
	}
}

func TestSQLIsGivenOnceUnderEitherName(t *testing.T) {
	for arguments, want := range map[string]string{`{"sql":"a"}`: "a", `{"query":"a"}`: "a", `{"sql":"a","query":"a"}`: "a", `{"sql":"a","query":"b"}`: "", `{}`: ""} {
		var last engine.Query
		outcome := newClient(tools.Options{Dialect: local, ReadWrite: true}, roomy, recording(&last)).Call(t.Context(), "query", json.RawMessage(arguments))
		if last.SQL != want || (outcome.Failure != nil) != (want == "") {
			t.Errorf("%s ran %q and got %s", arguments, last.SQL, outcome.Text)
		}
	}
}

func TestAClaimComesOnlyFromTheToken(t *testing.T) {
	o := tools.Options{Dialect: local}
	named := tools.Named{Name: "mine", Params: []param.Param{{Name: "tenant", Type: param.Integer}}, Claims: map[string]string{"tenant": "org"}}
	for _, c := range []struct{ claim, arguments, bound string }{{"7", "", "7"}, {"7", `{"tenant":8}`, ""}, {`"seven"`, "", ""}, {"null", "", ""}} {
		var last engine.Query
		client := newClient(o, roomy, recording(&last), named.Tool(o)).As(&policy.Identity{Claims: map[string]json.RawMessage{"org": json.RawMessage(c.claim)}})
		outcome := client.Call(t.Context(), "mine", json.RawMessage(c.arguments))
		bound := slices.ContainsFunc(last.Params, func(p engine.Param) bool { return p.Text == c.bound })
		if want := c.bound != ""; bound != want || (outcome.Failure == nil) != want {
			t.Errorf("%+v: bound %+v and got %s", c, last.Params, outcome.Text)
		}
	}
}

func TestTheHintForEachReason(t *testing.T) {
	const (
		needsFlag = "Start the server with --read-write to allow changes."
		orTemp    = needsFlag + " CREATE TEMP TABLE works without it."
		token     = "The caller's token may not write: that takes read_write: true, or the scope duckgate:write."
		otherTool = "Use a tool that can make changes, such as execute_query."
		initSQL   = "The server's operator can run it at start with --init-sql."
	)
	reasons := []engine.Reason{engine.ReadOnlyServer, engine.ReadOnlyCall, engine.ReadOnlyTransaction, engine.ReadOnlyDatabase, engine.OutOfReach, engine.Locked}
	for name, c := range map[string]struct {
		options tools.Options
		write   bool
		hints   [6]string
	}{
		"local":  {tools.Options{Dialect: local}, true, [6]string{orTemp, "execute_query can make temp tables, and with --read-write other changes.", orTemp, orTemp, initSQL}},
		"memory": {tools.Options{Dialect: local, WritableMemory: true}, true, [6]string{orTemp, otherTool, orTemp, orTemp, initSQL}},
		"remote": {tools.Options{Dialect: remote}, true, [6]string{needsFlag, "Changes need a server started with --read-write, and a tool that can make them."}},
		"writer": {tools.Options{Dialect: remote, ReadWrite: true}, true, [6]string{needsFlag, otherTool}},
		"reader": {tools.Options{Dialect: remote, ReadWrite: true}, false, [6]string{needsFlag, token, token}},
	} {
		for i, reason := range reasons {
			for own, want := range map[string]string{"": c.hints[i], "the engine's": "the engine's"} {
				refusing := fakeengine.Func(func(context.Context, engine.Query) (*engine.Results, error) {
					return nil, &engine.Error{Reason: reason, Hint: own}
				})
				client := newClient(c.options, roomy, refusing).As(&policy.Identity{Write: c.write})
				if got := client.Call(t.Context(), "execute_query", json.RawMessage(`{"sql":"x"}`)).Failure.Hint; got != want {
					t.Errorf("%s, reason %d: got %q, want %q", name, reason, got, want)
				}
			}
		}
	}
}
