// Package check tries what a model might, on canaries, and judges by what
// really happened rather than by the reply alone.
package check

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/server"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// Run starts a set-up and tries its guards. It changes none of the user's data.
func Run(ctx context.Context, c *config.Config) (*Report, error) {
	r, err := rehearse(ctx, c)
	if err != nil {
		return nil, err
	}
	defer r.close()
	report := &Report{
		Sources:     server.SourceNames(c),
		AllowedDirs: append([]string{}, slices.Concat(c.AllowDirs, c.AllowURLs)...), ExportDir: c.ExportDir,
		QueryTimeoutSeconds: -1, MaxRows: c.MaxRows, MaxChars: c.MaxChars, MaxTempBytes: c.MaxTempSize,
		Walls: wallsOf(c), Tools: r.Tools.Names(), Notes: append(warnings(c), r.notes...), CanWrite: r.Tools.CanWrite(),
	}
	if c.QueryTimeout > 0 {
		report.QueryTimeoutSeconds = c.QueryTimeout.Seconds()
	}
	if c.HTTP.On {
		if report.Callers, err = r.callers(); err != nil {
			return nil, err
		}
		report.CanWrite = slices.ContainsFunc(report.Callers, func(c Caller) bool { return c.CanWrite })
	}
	r.runProbes(ctx, report)
	return report, ctx.Err()
}

// callers lists the ways into an HTTP server, and fails where its start would. It opens no port.
func (r *rehearsal) callers() ([]Caller, error) {
	h := r.Config.HTTP
	if err := r.CheckHTTP(); err != nil {
		return nil, err
	}
	var callers []Caller
	add := func(name string, allowed []string, mayWrite bool) {
		served := r.Tools.For(&policy.Identity{Tools: allowed, Write: mayWrite})
		callers = append(callers, Caller{Name: name, CanWrite: served.CanWrite(), Tools: served.Names()})
	}
	for _, token := range h.Tokens {
		add("token "+token.Name, token.Tools, token.Write)
	}
	if h.OAuthIssuer != "" {
		add("tokens of "+h.OAuthIssuer, nil, true)
	}
	if h.NoAuth {
		add("anyone who can reach "+h.Host, nil, true)
	} else if h.AuthToken != "" || callers == nil {
		add("token "+config.DefaultTokenName, nil, true)
	}
	return callers, nil
}

func wallsOf(c *config.Config) []string {
	if slices.ContainsFunc(c.Sources, source.IsRemote) {
		return []string{"statement check", "the remote account's own rights"}
	}
	walls := []string{"statement check", "locked engine", "worker process"}
	switch support := sandbox.Supported(); {
	case c.Sandbox == sandbox.Off || !support.Files:
		return walls
	case support.Network && len(c.AllowURLs) == 0:
		return append(walls, "Landlock on files and TCP")
	}
	return append(walls, "Landlock on files")
}

// warnings name what the settings allow beyond the reach of the probes.
func warnings(c *config.Config) []string {
	notes := []string{}
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(c.Sandbox == sandbox.Off || !sandbox.Supported().Files, "The operating system does not confine the engine here.")
	add(len(c.Sources) == 0 && !c.Demo && c.InitSQL == "", "The empty :memory: database takes writes, which end with the server.")
	add(c.AllowSwitch, "A model can switch to any DuckDB file that this user can open (--allow-switch-databases).")
	add(c.AllowAttach, "SQL can attach DuckDB files in the allowed folders (--allow-attach).")
	add(c.AllowSet, "SQL can change settings that neither widen access nor lift a limit (--allow-set).")
	add(len(c.AllowURLs) > 0, "The engine can use the network (--allow-dir s3://…).")
	add(len(c.Extensions) > 0, "What the extensions can do was not tried.")
	return notes
}
