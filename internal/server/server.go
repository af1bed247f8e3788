// Package server wires a config into a running set-up. It is the only package
// that knows which backend serves which source.
package server

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/reply/exportdir"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/tools/duckdbmcp"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/local"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/gate/audit"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/demo"
	"github.com/duckgate/duckgate/internal/source/s3"
	"github.com/duckgate/duckgate/internal/tools"
)

// Server is a running set-up.
type Server struct {
	Config *config.Config
	// Backend serves the sources given at start.
	Backend engine.Backend
	Tools   *tools.Set
	gate    *gate.Gate
	memory  local.Memory

	mu sync.Mutex
	// switched holds the backends that callers have switched to.
	switched map[engine.Backend]bool
	// cache is nil until a source is in S3.
	cache *s3.Cache
}

// Start launches the backend. It waits for it only if there are named tools to check.
func Start(ctx context.Context, c *config.Config) (*Server, error) {
	if err := c.Sandbox.Check(); err != nil {
		return nil, err
	}
	sources, err := source.Resolve(c.Sources, c.Demo, c.ReadWrite)
	if err != nil {
		return nil, err
	}
	s := &Server{Config: c, gate: gate.New(Limits(c)), switched: map[engine.Backend]bool{}}
	if c.AuditLog != "" {
		if s.gate.Audit, err = audit.Open(c.AuditLog, c.Secrets()); err != nil {
			return nil, fmt.Errorf("--audit-log: %w", err)
		}
	}
	options := s.localOptions(sources)
	options.Engine.InitSQL, options.Engine.ManyCallers, options.Tokens = c.InitSQL, c.HTTP.On, c.HTTP.TokenCount()
	if s.Backend, err = s.startBackend(c.Sources, options); err != nil {
		return nil, err
	}
	if s.Tools, err = s.chooseTools(ctx, sources); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Limits are those that a config puts on each call.
func Limits(c *config.Config) gate.Limits {
	return gate.Limits{Limits: reply.Limits{MaxRows: c.MaxRows, MaxChars: c.MaxChars, PreviewChars: c.PreviewChars}, Timeout: c.QueryTimeout}
}

// SourceNames is what replies and logs call the sources of a config.
func SourceNames(c *config.Config) (names []string) {
	for _, name := range c.Sources {
		names = append(names, source.Shown(name))
	}
	if c.Demo {
		return append(names, demo.Name)
	} else if names == nil {
		return []string{source.Memory}
	}
	return names
}

// Connect opens a session on the sources given at start.
func (s *Server) Connect(owner engine.Owner) gate.Connection {
	names := SourceNames(s.Config)[:max(len(s.Config.Sources), 1)] // the demo is named only if it is alone
	return gate.Connection{Name: strings.Join(names, ", "), Dialect: s.Backend.Dialect(), Session: s.Backend.NewSession(owner)}
}

// OnlyClient returns the client of a server that has no other, named for how it connects.
func (s *Server) OnlyClient(name string) *tools.Client {
	connection := s.Connect(engine.Owner{})
	connection.Release = s.Backend.Close
	return tools.NewClient(s.gate.NewCaller(engine.Owner{Name: name}, connection), s.Tools, nil)
}

// Close ends every backend.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Backend.Close()
	for opened := range s.switched {
		opened.Close()
	}
	if s.cache != nil {
		s.cache.Close()
	}
	if s.gate.Audit != nil {
		s.gate.Audit.Close()
	}
}

func (s *Server) chooseTools(ctx context.Context, sources []source.Source) (*tools.Set, error) {
	c := s.Config
	options := tools.Options{
		Dialect: s.Backend.Dialect(), ReadWrite: c.ReadWrite, Builtin: c.BuiltinTools,
		WritableMemory: c.InitSQL == "" && slices.ContainsFunc(sources, source.Source.IsEmptyMemory),
		DataFiles:      slices.ContainsFunc(sources, source.Source.TakesOptions) || (c.AllowSwitch && len(c.AllowDirs) > 0),
	}
	inUse := newSourcesInUse(c.Sources)
	if c.AllowSwitch {
		options.Open = inUse.tracking(s.open)
	}
	if c.ExportDir != "" {
		if err := os.MkdirAll(c.ExportDir, 0o777); err != nil {
			return nil, fmt.Errorf("--export-dir: %w", err)
		}
		options.Export = &exportdir.Folder{Dir: paths.Resolve(c.ExportDir), Protected: trustedFiles(c), Served: inUse.list, Rules: c.Files}
	}
	named, err := s.namedTools(ctx, options)
	if err != nil {
		return nil, err
	}
	return tools.NewSet(options, named)
}

func (s *Server) namedTools(ctx context.Context, options tools.Options) ([]tools.Tool, error) {
	declared := slices.Clone(s.Config.Tools)
	// Any line meant for the duckdb_mcp extension either declares a tool or stops the start.
	initSQL := strings.ToLower(s.Config.InitSQL)
	if len(declared) == 0 && !strings.Contains(initSQL, "mcp_") && !strings.Contains(initSQL, "duckdb_mcp") {
		return nil, nil
	}
	published, err := s.Backend.Published(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range published {
		named, err := duckdbmcp.Tool(p)
		if err != nil {
			return nil, err
		}
		declared = append(declared, named)
	}
	checker := s.gate.NewCaller(engine.Owner{}, s.Connect(engine.Owner{}))
	defer checker.Close()
	served := make([]tools.Tool, len(declared))
	for i := range declared {
		named := (*tools.Named)(&declared[i])
		if err := named.Check(ctx, checker, options); err != nil {
			return nil, err
		}
		served[i] = named.Tool(options)
	}
	return served, nil
}
