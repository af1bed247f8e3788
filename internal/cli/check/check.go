// Package check tries what a model might, on canaries, and judges by what
// really happened rather than by the reply alone.
package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/sys/paths"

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
		BrokenViews: []BrokenView{},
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

// rehearsal is a set-up that runs as configured, but changes nothing outside a folder of its own.
type rehearsal struct {
	*server.Server
	// notes tell how it differs from a real start.
	notes []string
}

const skippedWrites = "Whatever --init-sql would write to files is skipped here, so what depends on that can fail until the server has run once."

func rehearse(ctx context.Context, configured *config.Config) (*rehearsal, error) {
	if err := checkAuditLog(configured.AuditLog); err != nil {
		return nil, fmt.Errorf("--audit-log: %w", err)
	}
	if info, err := os.Stat(configured.ExportDir); (err == nil && !info.IsDir()) || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("--export-dir: %s cannot be a folder", configured.ExportDir)
	}
	dir, err := os.MkdirTemp("", "duckgate-check-")
	if err != nil {
		return nil, err
	}
	r, c := &rehearsal{}, *configured
	c.Rehearsal, c.AuditLog, c.Sources = paths.Resolve(dir), "", slices.Clone(c.Sources)
	if c.ExportDir != "" {
		c.ExportDir = filepath.Join(c.Rehearsal, "export")
	}
	for i, located := range c.Sources {
		path := source.Address(located)
		if _, err := os.Stat(path); c.ReadWrite && source.IsLocal(path) && path != source.Memory && !source.IsData(path) && errors.Is(err, fs.ErrNotExist) {
			c.Sources[i] = strings.TrimSuffix(located, path) + filepath.Join(c.Rehearsal, strconv.Itoa(i), filepath.Base(path))
			r.notes = append(r.notes, path+" does not exist, and the server would create it. An empty database stood in.")
		}
	}
	if c.InitSQL != "" {
		r.notes = append(r.notes, skippedWrites)
	}
	if r.Server, err = server.Start(ctx, &c); err != nil {
		if c.InitSQL != "" && c.ReadWrite {
			err = fmt.Errorf("%w\n%s", err, skippedWrites)
		}
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return r, nil
}

func (r *rehearsal) close() {
	r.Close()
	_ = os.RemoveAll(r.Config.Rehearsal) // it holds nothing of the user's
}

// checkAuditLog fails where a real start would, without making the file or adding to it.
func checkAuditLog(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
		return err
	} else if err != nil {
		return err
	}
	return file.Close()
}

// Validate starts a set-up once, less what would take the network. It warns on stderr of one that cannot be tried now.
func Validate(ctx context.Context, c *config.Config) error {
	if local := slices.DeleteFunc(slices.Clone(c.Sources), func(name string) bool { return !source.IsLocal(name) }); len(local) < len(c.Sources) || len(c.Extensions) > 0 {
		offline := *c
		offline.Sources, offline.Extensions, offline.InitSQL, offline.Tools = local, nil, "", nil
		c = &offline
	}
	r, err := rehearse(ctx, c)
	if err != nil {
		return err
	}
	defer r.close()
	err = r.Backend.Ready(ctx)
	if err == nil {
		if failure := sqlCaller(r.Server, server.Limits(c), "execute_query")(ctx, "SELECT 1").Failure; failure != nil {
			err = failure
		}
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case engine.AsError(err).LockHolder != 0:
		fmt.Fprintln(os.Stderr, "The set-up could not be tried:", err)
	case c.InitSQL != "" && c.ReadWrite && engine.AsError(err).Type == engine.CatalogException:
		fmt.Fprintf(os.Stderr, "The set-up could not be tried: %v\n%s\n", err, skippedWrites)
	default:
		return err
	}
	return nil
}
