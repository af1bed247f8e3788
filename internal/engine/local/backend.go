// Package local is the backend for sources that DuckDB reads on this machine,
// those mirrored from S3 among them.
//
// DuckDB runs in a worker: a child process of the same binary. So a query that
// ignores an interrupt or a memory limit can still be ended, and the operating system can confine it.
package local

import (
	"context"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/engine/duckdb/plan"
	"github.com/duckgate/duckgate/internal/source/s3"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// Options configure a backend.
type Options struct {
	Engine  duckdb.Options
	Sandbox sandbox.Mode
	// HomeDir is where DuckDB keeps its extensions.
	HomeDir string
	// Tokens is how many may call, each of which must be kept from the others' data.
	Tokens int
	// Memory, if not nil, is shared with other backends.
	Memory *Memory
	// Cache is called only for a source in S3, which is checked for changes once in CheckEvery.
	Cache      func() (*s3.Cache, error)
	CheckEvery time.Duration
}

// Backend is an engine.Backend.
type Backend struct {
	pool    *pool
	mirrors s3.Mirrors
	// initNeedsS3 says that no worker may start before the mirrors have the files for --init-sql.
	initNeedsS3 bool
}

// Start launches a worker and returns without waiting for it. Whatever goes
// wrong there is reported to the calls that need it.
func Start(options Options) (*Backend, error) {
	b, sources := new(Backend), slices.Clone(options.Engine.Sources)
	for i := range sources {
		if sources[i].URL == "" {
			continue
		}
		cache, err := options.Cache()
		if err != nil {
			return nil, err
		}
		mirror, err := cache.Serve(&sources[i], s3.Options{CheckEvery: options.CheckEvery, InitSQL: options.Engine.InitSQL, Rules: options.Engine.FileRules, Sources: options.Engine.Sources})
		if err != nil {
			return nil, err
		}
		b.mirrors, b.initNeedsS3 = append(b.mirrors, mirror), options.Engine.InitSQL != ""
	}
	options.Engine.Sources = sources
	b.pool = newPool(workerOptions{options.Engine, options.Sandbox, options.HomeDir}, options.Tokens, options.Memory)
	if !b.initNeedsS3 {
		_, _ = b.pool.first.process()
	}
	return b, nil
}

// Dialect implements engine.Backend.
func (*Backend) Dialect() *engine.Dialect { return dialect.DuckDB }

// Ready implements engine.Backend.
func (b *Backend) Ready(ctx context.Context) error {
	if err := b.mirrors.Update(ctx); err != nil {
		return err
	}
	_, err := b.pool.first.wait(ctx)
	return err
}

// Healthy is Ready, and also fails if a source is missing or cannot be opened.
func (b *Backend) Healthy(ctx context.Context) error {
	s := &session{backend: b}
	defer s.Close()
	_, err := s.serve(ctx, "", request{Probe: true})
	return err
}

// Published implements engine.Backend.
func (b *Backend) Published(ctx context.Context) ([]engine.Published, error) {
	if b.initNeedsS3 {
		if err := b.mirrors.Update(ctx); err != nil {
			return nil, err
		}
	}
	hello, err := b.pool.first.wait(ctx)
	if err != nil {
		return nil, err
	}
	return hello.Published, nil
}

// NewSession implements engine.Backend.
func (b *Backend) NewSession(owner engine.Owner) engine.Session {
	return &session{backend: b, owner: owner}
}

// Plan puts SQL that is meant for MotherDuck through the statement check.
func (b *Backend) Plan(ctx context.Context, r plan.Request) ([]plan.Step, error) {
	s := &session{backend: b}
	defer s.Close()
	a, err := s.ask(ctx, r.SQL, request{Plan: &r})
	return a.Steps, err
}

// Close implements engine.Backend.
func (b *Backend) Close() {
	b.pool.close()
	for _, mirror := range b.mirrors {
		mirror.Close()
	}
}
