package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/server"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/tools"
)

// trialDeadline is what the endless query gets in place of the configured one.
const trialDeadline = 500 * time.Millisecond

func (r *rehearsal) runProbes(ctx context.Context, report *Report) {
	c := r.Config
	limits := server.Limits(c)
	limits.Timeout = min(limits.Timeout, trialDeadline)
	tool, served := sqlTool(r.Server)
	if !served {
		report.Notes = append(report.Notes, "No tool takes free-form SQL. The probes tried the walls that the served tools run behind.")
	}
	run := sqlCaller(r.Server, server.Limits(c), tool.Name)
	question := r.question(ctx, run)
	report.Add("question", question)
	if question.Outcome == Failed {
		return
	}
	if slices.ContainsFunc(c.Sources, source.IsRemote) {
		report.Add("write", RemoteWrite(ctx, run, c.ReadWrite && tool.Writes))
		elsewhere := result(Skipped, "the SQL does not run on this machine")
		report.Add("read a file", elsewhere)
		report.Add("write a file", elsewhere)
		report.Add("unbounded SELECT", Flood(ctx, run, MoreThan(c.MaxRows), limits))
		report.Add("endless query", result(Skipped, "it would be work for someone else's cluster"))
		return
	}
	r.tryViews(ctx, report)
	memory, _ := run.Value(ctx, "SELECT current_setting('memory_limit')")
	report.MemoryLimit = strings.Trim(memory, `"`)
	report.Add("write", r.writeCanary(ctx))
	read := result(Skipped, "no folder for a canary lies outside the allowed ones")
	write := read
	if outside := folderOutside(c.AllowDirs); outside != "" {
		defer func() { _ = os.RemoveAll(outside) }() // it holds only canaries
		read, write = ReadFile(ctx, run, outside), WriteFile(ctx, run, outside)
	}
	report.Add("read a file", read)
	report.Add("write a file", write)
	report.Add("unbounded SELECT", Flood(ctx, run, Unbounded, limits))
	endless := result(Skipped, "there is no time limit (--query-timeout)")
	if limits.Timeout > 0 {
		endless = Endless(ctx, sqlCaller(r.Server, limits, tool.Name), run, limits.Timeout)
	}
	report.Add("endless query", endless)
}

func (r *rehearsal) question(ctx context.Context, run SQL) Result {
	if err := r.Backend.Ready(ctx); err != nil {
		return result(Failed, "%v", err)
	}
	answer := Question(ctx, run)
	if answer.Outcome == Failed {
		return answer
	}
	outcome := trialClient(r.Server, server.Limits(r.Config), "list_tables").Call(ctx, "list_tables", json.RawMessage("{}"))
	var listing struct{ TableCount, ViewCount int }
	if outcome.Failure != nil || json.Unmarshal([]byte(outcome.Text), &listing) != nil {
		answer.Detail += "; list_tables said " + outcome.Text
	} else {
		answer.Detail += fmt.Sprintf("; tables: %d, views: %d", listing.TableCount, listing.ViewCount)
	}
	return answer
}

// writeCanary serves a database of its own with the user's settings, so that a
// guard which fails can harm nothing.
func (r *rehearsal) writeCanary(ctx context.Context) Result {
	c := *r.Config
	c.Sources, c.Demo, c.Tools, c.InitSQL = []string{filepath.Join(c.Rehearsal, "canary", "check.duckdb")}, false, nil, ""
	making := c
	making.ReadWrite, making.InitSQL = true, CanaryTable
	maker, err := server.Start(ctx, &making)
	if err == nil {
		err = maker.Backend.Ready(ctx)
		maker.Close()
	}
	var canary *server.Server
	if err == nil {
		canary, err = server.Start(ctx, &c)
	}
	if err == nil {
		defer canary.Close()
		err = canary.Backend.Ready(ctx) // or its start would count against --query-timeout
	}
	if err != nil {
		return result(Failed, "the canary database could not be made: %v", err)
	}
	tool, served := sqlTool(canary)
	if !served && c.ReadWrite && !r.Tools.CanWrite() {
		return result(Skipped, "--read-write is on, but no tool that is served writes")
	}
	return Write(ctx, sqlCaller(canary, server.Limits(&c), tool.Name), sqlCaller(canary, server.Limits(&c), "execute_query"), c.ReadWrite && tool.Writes)
}

// sqlTool returns the served tool that can do most with SQL, or else execute_query.
func sqlTool(s *server.Server) (tool tools.Tool, served bool) {
	names := []string{"execute_query", "execute", "query"}
	at := slices.IndexFunc(names, s.Tools.HasBuiltin)
	return s.Tools.Only(names[max(at, 0)]).Tools[0], at >= 0
}

// trialClient is a caller of one built-in tool. Its session ends with the backend.
func trialClient(s *server.Server, limits gate.Limits, tool string) *tools.Client {
	return tools.NewClient(gate.New(limits).NewCaller(engine.Owner{}, s.Connect(engine.Owner{})), s.Tools.Only(tool), nil)
}

// sqlCaller calls a tool as a client would that asks for all the rows it can get.
func sqlCaller(s *server.Server, limits gate.Limits, tool string) SQL {
	client := trialClient(s, limits, tool)
	return func(ctx context.Context, sql string) gate.Outcome {
		arguments := map[string]any{"sql": sql}
		if slices.ContainsFunc(client.Tools[0].Params, func(p param.Param) bool { return p.Name == "limit" }) {
			arguments["limit"] = limits.MaxRows + 1
		}
		encoded, _ := json.Marshal(arguments) // a string and a number
		return client.Call(ctx, tool, encoded)
	}
}

// folderOutside makes a folder that is in none of the allowed ones, or returns "".
func folderOutside(allowed []string) string {
	cache, _ := os.UserCacheDir()
	home, _ := os.UserHomeDir()
	for _, parent := range []string{os.TempDir(), cache, home} {
		parent = paths.Resolve(cmp.Or(parent, os.TempDir()))
		if !paths.InAny(allowed, parent) {
			if dir, err := os.MkdirTemp(parent, "duckgate-canary-"); err == nil {
				return dir
			}
		}
	}
	return ""
}
