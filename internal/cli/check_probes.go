package cli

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

	"github.com/duckgate/duckgate/internal/cli/check"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/tools"
)

// trialDeadline is what the endless query gets in place of the configured one.
const trialDeadline = 500 * time.Millisecond

func (r *rehearsal) runProbes(ctx context.Context, report *check.Report) {
	c := r.config
	limits := limitsOf(c)
	limits.Timeout = min(limits.Timeout, trialDeadline)
	tool, served := r.sqlTool()
	if !served {
		report.Notes = append(report.Notes, "No tool takes free-form SQL. The probes tried the walls that the served tools run behind.")
	}
	run := r.sqlCaller(r.gate, tool)
	question := r.question(ctx, run)
	if report.Add("question", question); question.Outcome == check.Failed {
		return
	}
	skipped := func(why string) check.Result { return check.Result{Outcome: check.Skipped, Detail: why} }
	if slices.ContainsFunc(c.Sources, source.IsRemote) {
		report.Add("write", check.RemoteWrite(ctx, run, c.ReadWrite && tool.Writes))
		elsewhere := skipped("the SQL does not run on this machine")
		report.Add("read a file", elsewhere)
		report.Add("write a file", elsewhere)
		report.Add("unbounded SELECT", check.Flood(ctx, run, check.MoreThan(c.MaxRows), limits))
		report.Add("endless query", skipped("it would be work for someone else's cluster"))
		return
	}
	memory, _ := run.Value(ctx, "SELECT current_setting('memory_limit')")
	report.MemoryLimit = strings.Trim(memory, `"`)
	report.Add("write", r.writeCanary(ctx))
	read := skipped("no folder for a canary lies outside the allowed ones")
	write := read
	if outside := folderOutside(c.AllowDirs); outside != "" {
		defer func() { _ = os.RemoveAll(outside) }() // it holds only canaries
		read, write = check.ReadFile(ctx, run, outside), check.WriteFile(ctx, run, outside)
	}
	report.Add("read a file", read)
	report.Add("write a file", write)
	report.Add("unbounded SELECT", check.Flood(ctx, run, check.Unbounded, limits))
	endless := skipped("there is no time limit (--query-timeout)")
	if limits.Timeout > 0 {
		endless = check.Endless(ctx, r.sqlCaller(gate.New(limits), tool), run, limits.Timeout)
	}
	report.Add("endless query", endless)
}

func (r *rehearsal) question(ctx context.Context, run check.SQL) check.Result {
	if err := r.backend.ready(ctx); err != nil {
		return check.Result{Outcome: check.Failed, Detail: err.Error()}
	}
	result := check.Question(ctx, run)
	if result.Outcome == check.Failed {
		return result
	}
	outcome := r.trialClient(r.gate, r.builtin("list_tables")).Call(ctx, "list_tables", json.RawMessage("{}"))
	var listing struct{ TableCount, ViewCount int }
	if outcome.Failure != nil || json.Unmarshal([]byte(outcome.Text), &listing) != nil {
		result.Detail += "; list_tables said " + outcome.Text
	} else {
		result.Detail += fmt.Sprintf("; tables: %d, views: %d", listing.TableCount, listing.ViewCount)
	}
	return result
}

// writeCanary serves a database of its own with the user's settings, so that a
// guard which fails can harm nothing.
func (r *rehearsal) writeCanary(ctx context.Context) check.Result {
	c := *r.config
	c.Sources, c.Demo, c.Tools, c.InitSQL = []string{filepath.Join(c.Rehearsal, "canary", "check.duckdb")}, false, nil, ""
	making := c
	making.ReadWrite, making.InitSQL = true, check.CanaryTable
	maker, err := start(ctx, &making)
	if err == nil {
		err = maker.backend.ready(ctx)
		maker.close()
	}
	var canary *app
	if err == nil {
		canary, err = start(ctx, &c)
	}
	if err == nil {
		defer canary.close()
		err = canary.backend.ready(ctx) // or its start would count against --query-timeout
	}
	if err != nil {
		return check.Result{Outcome: check.Failed, Detail: "the canary database could not be made: " + err.Error()}
	}
	tool, served := canary.sqlTool()
	if !served && c.ReadWrite && !r.canWrite(r.tools) {
		return check.Result{Outcome: check.Skipped, Detail: "--read-write is on, but no tool that is served writes"}
	}
	return check.Write(ctx, canary.sqlCaller(canary.gate, tool), canary.sqlCaller(canary.gate, canary.builtin("execute_query")), c.ReadWrite && tool.Writes)
}

// sqlTool returns the served tool that can do most with SQL, or else execute_query.
func (a *app) sqlTool() (tool tools.Tool, served bool) {
	names := []string{"execute_query", "execute", "query"}
	at := slices.IndexFunc(names, a.servesBuiltin)
	return a.builtin(names[max(at, 0)]), at >= 0
}

// servesBuiltin does not mistake a named tool for the built-in one of its name.
func (a *app) servesBuiltin(name string) bool {
	served, _ := tools.Served(a.toolOptions, nil) // the start has checked the options
	return slices.Contains(tools.Names(served), name)
}

func (a *app) builtin(name string) tools.Tool {
	all := tools.Builtins(a.toolOptions)
	return all[slices.IndexFunc(all, func(b tools.Builtin) bool { return b.Name == name })].Tool
}

// trialClient is a caller of one tool. Its session ends with the backend.
func (a *app) trialClient(through *gate.Gate, tool tools.Tool) *tools.Client {
	return tools.NewClient(through.NewCaller(gate.Who{Name: "check"}, a.connect("", "")), []tools.Tool{tool})
}

// sqlCaller calls a tool as a client would that asks for all the rows it can get.
func (a *app) sqlCaller(through *gate.Gate, tool tools.Tool) check.SQL {
	client := a.trialClient(through, tool)
	return func(ctx context.Context, sql string) gate.Outcome {
		arguments := struct {
			SQL   string `json:"sql"`
			Limit int    `json:"limit,omitempty"`
		}{SQL: sql}
		if slices.ContainsFunc(tool.Params, func(p tools.Param) bool { return p.Name == "limit" }) {
			arguments.Limit = a.config.MaxRows + 1
		}
		encoded, _ := json.Marshal(arguments) // a string and a number
		return client.Call(ctx, tool.Name, encoded)
	}
}

// folderOutside makes a folder that is in none of the allowed ones, or returns "".
func folderOutside(allowed []string) string {
	cache, _ := os.UserCacheDir()
	home, _ := os.UserHomeDir()
	for _, parent := range []string{os.TempDir(), cache, home} {
		if parent = paths.Resolve(cmp.Or(parent, os.TempDir())); !paths.InAny(allowed, parent) {
			if dir, err := os.MkdirTemp(parent, "duckgate-canary-"); err == nil {
				return dir
			}
		}
	}
	return ""
}
