package remote

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
)

type session struct {
	engine  *Engine
	driver  Driver
	catalog atomic.Pointer[reading]
}

// reading is one look at the catalog.
type reading struct {
	version engine.Version
	changes uint64
	at      time.Time
	notices []engine.Notice
}

// lastVersion is shared by all backends, since a caller's cached catalog outlives a switch.
var lastVersion atomic.Uint64

func (s *session) run(ctx context.Context, query engine.Query, out *Output) error {
	out.budget = query.Budget
	err := s.engine.run(ctx, func(ctx context.Context) error { return s.driver.Run(ctx, query, out) })
	if out.Changed {
		s.engine.changes.Add(1)
	}
	if len(out.results.Tables) == 0 {
		out.results.Keep(engine.Success())
	}
	return err
}

func (s *session) Query(ctx context.Context, query engine.Query) (*engine.Results, error) {
	out := new(Output)
	return &out.results, s.run(ctx, query, out)
}

func (s *session) Describe(ctx context.Context, sql string) ([]engine.Column, error) {
	out := &Output{Single: true, ColumnsOnly: true}
	err := s.run(ctx, engine.Query{SQL: sql}, out)
	return out.results.Last().Columns, err
}

func (s *session) Validate(ctx context.Context, query engine.Query) error {
	return s.driver.Validate(ctx, query)
}

func (s *session) Export(ctx context.Context, export engine.Export) (engine.File, error) {
	spool, err := s.engine.Helper.newSpool()
	if err != nil {
		return engine.File{}, err
	}
	defer spool.remove()
	if err := s.run(ctx, engine.Query{SQL: export.SQL}, &Output{Single: true, spool: spool}); err != nil {
		return engine.File{}, err
	}
	return s.engine.Helper.export(ctx, spool, export)
}

func (s *session) Catalog(ctx context.Context, request engine.CatalogRequest) (catalog *engine.Catalog, err error) {
	changes := s.engine.changes.Load()
	if r := s.catalog.Load(); r != nil && r.version == request.Known && r.changes == changes && time.Since(r.at) < catalogLife {
		engine.Notify(ctx, r.notices...)
		return &engine.Catalog{Unchanged: true, Version: r.version}, nil
	}
	noting, notices := engine.WithNotices(ctx)
	err = s.engine.run(noting, func(ctx context.Context) (err error) {
		catalog, err = s.driver.Catalog(ctx, request.Columns)
		return err
	})
	engine.Notify(ctx, notices.List()...)
	if err != nil {
		return nil, err
	}
	catalog.Version, catalog.Incomplete = engine.Version(lastVersion.Add(1)), true
	s.catalog.Store(&reading{version: catalog.Version, changes: changes, at: time.Now(), notices: notices.List()})
	return catalog, nil
}

func (s *session) Close() { s.driver.Close() }
