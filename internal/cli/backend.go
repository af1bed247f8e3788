package cli

import (
	"context"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/local"
)

// backend runs the SQL for one set of sources.
type backend interface {
	// newSession takes the token whose sessions may share a worker, and the caller's name.
	newSession(token, name string) engine.Session
	dialect() *engine.Dialect
	// ready waits for the start, and fails if no query can run.
	ready(ctx context.Context) error
	// published lists the tools that --init-sql declared.
	published(ctx context.Context) ([]duckdb.Published, error)
	close()
}

// local serves sources on this machine.
type onThisMachine struct{ pool *local.Pool }

// maxOwnWorkers is how many tokens can each have a worker.
const maxOwnWorkers = 4

// startLocal launches an engine for one caller or, if shared, for all who can reach the server.
func startLocal(c *config.Config, sources []duckdb.Source, initSQL string, shared bool) onThisMachine {
	options := local.Options{
		Sandbox: c.Sandbox,
		HomeDir: c.HomeDir,
		Engine: duckdb.Options{
			Sources: sources, InitSQL: initSQL, Extensions: c.Extensions, KeepConnection: c.KeepConnection, Rehearsal: c.Rehearsal,
			ReadWrite: c.ReadWrite, AllowDirs: c.AllowDirs, AllowURLs: c.AllowURLs, AllowAttach: c.AllowAttach, AllowSet: c.AllowSet,
			MemoryLimit: c.MemoryLimit, MaxTempSize: c.MaxTempSize, Threads: c.Threads, ManyCallers: shared,
		},
	}
	tokens := len(c.HTTP.Tokens)
	if c.HTTP.AuthToken != "" {
		tokens++
	}
	if c.HTTP.OAuthIssuer != "" {
		tokens += maxOwnWorkers + 1
	}
	switch {
	case !shared || tokens <= 1:
		return onThisMachine{local.StartPool(options, 1)}
	case c.ReadWrite: // only one process can have a file open for writing
		return onThisMachine{local.StartPool(options, 0)}
	default:
		options.Engine.Siblings = min(tokens-1, maxOwnWorkers)
		return onThisMachine{local.StartPool(options, maxOwnWorkers)}
	}
}

func (l onThisMachine) newSession(token, _ string) engine.Session { return l.pool.NewSession(token) }

func (onThisMachine) dialect() *engine.Dialect { return duckdb.Dialect }

func (l onThisMachine) ready(ctx context.Context) error {
	_, err := l.pool.Wait(ctx)
	return err
}

func (l onThisMachine) published(ctx context.Context) ([]duckdb.Published, error) {
	return l.pool.Wait(ctx)
}

func (l onThisMachine) close() { l.pool.Close() }
