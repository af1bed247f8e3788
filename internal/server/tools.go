package server

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply/exportdir"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/tools"
	"github.com/duckgate/duckgate/internal/tools/duckdbmcp"
)

func (s *Server) chooseTools(ctx context.Context, sources []source.Source) (*tools.Set, error) {
	c := s.Config
	options := tools.Options{
		Dialect: s.Backend.Dialect(), ReadWrite: c.ReadWrite, Builtin: c.BuiltinTools,
		WritableMemory: c.InitSQL == "" && slices.ContainsFunc(sources, source.Source.IsEmptyMemory),
	}
	if c.AllowSwitch {
		options.Open = s.open
	}
	if c.ExportDir != "" {
		if err := os.MkdirAll(c.ExportDir, 0o777); err != nil {
			return nil, fmt.Errorf("--export-dir: %w", err)
		}
		options.Export = &exportdir.Folder{Dir: paths.Resolve(c.ExportDir), Protected: trustedFiles(c)}
		for _, served := range sources {
			options.Export.Protected = append(options.Export.Protected, cmp.Or(served.Path, served.Data))
		}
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
