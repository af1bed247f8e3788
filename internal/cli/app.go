package cli

import (
	"slices"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/worker"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/tools"
)

// app is a running set-up.
type app struct {
	engine *worker.Engine
	gate   *gate.Gate
	tools  []tools.Tool
}

// start launches the engine and returns without waiting for it.
func start(c *config.Config) (*app, error) {
	if err := c.Sandbox.Check(); err != nil {
		return nil, err
	}
	sources, err := source.Resolve(c.Sources, c.Demo)
	if err != nil {
		return nil, err
	}
	a := &app{}
	a.engine = worker.Start(worker.Options{
		Sandbox: c.Sandbox,
		HomeDir: c.HomeDir,
		Engine: duckdb.Options{
			Sources: sources, KeepConnection: c.KeepConnection, AllowDirs: c.AllowDirs, Extensions: c.Extensions, InitSQL: c.InitSQL,
			MemoryLimit: c.MemoryLimit, MaxTempSize: c.MaxTempSize, Threads: c.Threads,
		},
	})
	a.gate = gate.New(a.engine, gate.Limits{MaxRows: c.MaxRows, MaxChars: c.MaxChars, PreviewChars: c.PreviewChars, Timeout: c.QueryTimeout})
	emptyMemory := slices.ContainsFunc(sources, func(s duckdb.Source) bool { return s.Path == "" && s.Fill == "" })
	a.tools = tools.Builtin(tools.Options{WritableMemory: emptyMemory && c.InitSQL == ""})
	return a, nil
}

func (a *app) newClient() *tools.Client { return tools.NewClient(a.gate.NewCaller(), a.tools) }

func (a *app) close() { a.engine.Close() }
