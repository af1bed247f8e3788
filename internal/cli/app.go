package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/gate/audit"
	"github.com/duckgate/duckgate/internal/reply/exportdir"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/demo"
	"github.com/duckgate/duckgate/internal/source/s3"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/tools"
)

// app is a running set-up.
type app struct {
	config *config.Config
	// backend serves the sources given at start.
	backend     backend
	gate        *gate.Gate
	tools       []tools.Tool
	toolOptions tools.Options

	mu sync.Mutex
	// switched holds the backends that callers have switched to.
	switched map[backend]bool
	// cache is nil until a source is in S3.
	cache *s3.Cache
}

// maxSwitched bounds the processes that switching can start.
const maxSwitched = 16

// start launches the engine. It waits for it only if there are named tools to check.
func start(ctx context.Context, c *config.Config) (*app, error) {
	if err := c.Sandbox.Check(); err != nil {
		return nil, err
	}
	sources, err := source.Resolve(c.Sources, c.Demo, c.ReadWrite)
	if err != nil {
		return nil, err
	}
	a := &app{config: c, switched: map[backend]bool{}}
	a.gate = gate.New(limitsOf(c))
	if c.AuditLog != "" {
		if a.gate.Audit, err = audit.Open(c.AuditLog, c.Secrets()); err != nil {
			return nil, fmt.Errorf("--audit-log: %w", err)
		}
	}
	if a.backend, err = a.startBackend(c.Sources, sources, c.InitSQL, c.HTTP.On); err != nil {
		return nil, err
	}
	if a.tools, err = a.chooseTools(ctx, sources); err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func limitsOf(c *config.Config) gate.Limits {
	return gate.Limits{MaxRows: c.MaxRows, MaxChars: c.MaxChars, PreviewChars: c.PreviewChars, Timeout: c.QueryTimeout}
}

// connect opens a session on the sources given at start; see backend.newSession.
func (a *app) connect(token, name string) gate.Connection {
	return gate.Connection{Name: a.sourceName(), Dialect: a.backend.dialect(), Session: a.backend.newSession(token, name)}
}

// open connects to the source that a caller switches to. --init-sql belongs to
// the sources given at start, so it does not run.
func (a *app) open(who gate.Who, path string, create bool) (gate.Connection, error) {
	if !source.IsRemote(path) && source.IsData(path) && !paths.InAny(a.config.AllowDirs, paths.Resolve(path)) {
		return gate.Connection{}, engine.Errorf(engine.PermissionError, "%s is not in an allowed folder.", path).
			WithHint("Data files and folders can be opened only inside those given with --allow-dir.")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.switched) >= maxSwitched {
		return gate.Connection{}, engine.Errorf(engine.TimeoutError, "The server is busy: %d callers are on other databases.", maxSwitched).WithHint("Retry later.")
	}
	sources, err := source.Resolve([]string{path}, false, create && a.config.ReadWrite)
	if err != nil {
		return gate.Connection{}, err
	}
	opened, err := a.startBackend([]string{path}, sources, "", false)
	if err != nil {
		return gate.Connection{}, err
	}
	a.switched[opened] = true
	return gate.Connection{Name: source.Shown(path), Dialect: opened.dialect(), Session: opened.newSession("", who.Name), Release: func() {
		opened.close()
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.switched, opened)
	}}, nil
}

func (a *app) chooseTools(ctx context.Context, sources []duckdb.Source) ([]tools.Tool, error) {
	c := a.config
	options := tools.Options{
		Dialect: a.backend.dialect(), ReadWrite: c.ReadWrite, Builtin: c.BuiltinTools,
		WritableMemory: c.InitSQL == "" && slices.ContainsFunc(sources, duckdb.Source.IsEmptyMemory),
	}
	if c.AllowSwitch {
		options.Open = a.open
	}
	if c.ExportDir != "" {
		if err := os.MkdirAll(c.ExportDir, 0o777); err != nil {
			return nil, fmt.Errorf("--export-dir: %w", err)
		}
		options.Export = &exportdir.Folder{Dir: paths.Resolve(c.ExportDir), Protected: c.TrustedFiles()}
		for _, s := range sources {
			options.Export.Protected = append(options.Export.Protected, cmp.Or(s.Path, s.Data))
		}
	}
	named, err := a.namedTools(ctx, options)
	if err != nil {
		return nil, err
	}
	a.toolOptions = options
	return tools.Served(options, named)
}

func (a *app) namedTools(ctx context.Context, options tools.Options) ([]tools.Tool, error) {
	declared := slices.Clone(a.config.Tools)
	// Any line meant for the duckdb_mcp extension either declares a tool or stops the start.
	initSQL := strings.ToLower(a.config.InitSQL)
	if len(declared) == 0 && !strings.Contains(initSQL, "mcp_") && !strings.Contains(initSQL, "duckdb_mcp") {
		return nil, nil
	}
	published, err := a.backend.published(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range published {
		named, err := tools.FromPublished(p)
		if err != nil {
			return nil, err
		}
		declared = append(declared, named)
	}
	checker := a.gate.NewCaller(gate.Who{}, a.connect("", ""))
	defer checker.Close()
	served := make([]tools.Tool, len(declared))
	for i := range declared {
		if err := declared[i].Check(ctx, checker, options); err != nil {
			return nil, err
		}
		served[i] = declared[i].Tool(options)
	}
	return served, nil
}

// sourceName is what replies call the sources given at start.
func (a *app) sourceName() string {
	if len(a.config.Sources) == 0 && a.config.Demo {
		return demo.Name
	}
	return cmp.Or(source.Shown(strings.Join(a.config.Sources, ", ")), source.Memory)
}

// onlyClient returns the client of a server that has no other, named for how it connects.
func (a *app) onlyClient(name string) *tools.Client {
	connection := a.connect("", "")
	connection.Release = a.backend.close
	return tools.NewClient(a.gate.NewCaller(gate.Who{Name: name}, connection), a.tools)
}

func (a *app) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.backend.close()
	for opened := range a.switched {
		opened.close()
	}
	if a.cache != nil {
		a.cache.Close()
	}
	if a.gate.Audit != nil {
		a.gate.Audit.Close()
	}
}
