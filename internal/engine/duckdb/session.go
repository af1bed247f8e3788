package duckdb

import (
	"context"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/engine/duckdb/export"
	"github.com/duckgate/duckgate/internal/source"
)

// Session is an engine.Session: one caller's connection, which holds its scratch state.
type Session struct {
	engine    *Engine
	transient bool
	// turn is held while conn is in use.
	turn chan struct{}
	conn *conn.Conn
	// undo is not nil after a call that changed transient settings, and resets those of --allow-set.
	undo []string
	scratchState
}

// Query implements engine.Session.
func (s *Session) Query(ctx context.Context, query engine.Query) (*engine.Results, error) {
	x, err := s.refreshAndRun(ctx, &task{Query: query})
	if err != nil {
		return nil, err
	}
	return &x.results, nil
}

// Describe implements engine.Session.
func (s *Session) Describe(ctx context.Context, sql string) (columns []engine.Column, err error) {
	_, err = s.refreshAndRun(ctx, &task{Query: engine.Query{SQL: sql}, single: true, instead: func(x *execution, query check.Statement) (err error) {
		columns, err = export.Columns(ctx, x.conn, query)
		return err
	}})
	return columns, err
}

// Export implements engine.Session.
func (s *Session) Export(ctx context.Context, options engine.Export) (engine.File, error) {
	x, err := s.refreshAndRun(ctx, &task{Query: engine.Query{SQL: options.SQL}, single: true, instead: func(x *execution, query check.Statement) error {
		return export.Write(ctx, x.conn, query, options, x.stage("", options.Compression))
	}})
	if err != nil {
		return engine.File{}, err
	}
	return x.results.Files[0], nil
}

// Catalog implements engine.Session.
func (s *Session) Catalog(ctx context.Context, request engine.CatalogRequest) (*engine.Catalog, error) {
	e := s.engine
	if err := e.data.Refresh(); err != nil {
		return nil, err
	}
	if request.ReadFiles {
		e.data.Glance(ctx)
	}
	if request.Known != 0 || len(request.Shared) > 0 {
		if err := e.acquire(ctx, &task{ofCatalog: true}, false); err != nil {
			return nil, err
		}
		version := e.currentVersion()
		e.files.Release()
		shared := s.isPlain() && slices.Contains(request.Shared, version)
		if version != 0 && (shared || version == request.Known) {
			return &engine.Catalog{Unchanged: true, Shareable: shared, Version: version}, nil
		}
	}
	var x *execution
	catalog, err := dialect.ReadCatalog(request.Columns, func(query engine.Query) (_ *engine.Results, err error) {
		if x, err = s.run(ctx, &task{Query: query, ofCatalog: true}); err != nil {
			return nil, err
		}
		return &x.results, nil
	})
	if err != nil {
		return nil, err
	}
	catalog.Version, catalog.Shareable, catalog.Extensions = x.version, s.isPlain(), e.loaded
	e.data.Describe(catalog)
	return catalog, nil
}

// isPlain reports whether the session sees just what a fresh connection does.
func (s *Session) isPlain() bool { return !s.hasState.Load() && !s.engine.setup.MakesTemps }

func (s *Session) refreshAndRun(ctx context.Context, t *task) (*execution, error) {
	if err := s.engine.data.Refresh(); err != nil {
		return nil, err
	}
	return s.run(ctx, t)
}

// run does a task on the session's own connection or, while that is busy, perhaps on a spare one.
func (s *Session) run(ctx context.Context, t *task) (x *execution, err error) {
	select {
	case s.turn <- struct{}{}:
	default:
		if x, err := s.runBesideOrWait(ctx, t); x != nil || err != nil {
			return x, err
		}
	}
	defer func() { <-s.turn }()
	if err := s.forgetSettings(ctx, t); err != nil {
		return nil, err
	}
	if s.conn == nil {
		if s.conn, err = s.engine.borrow(ctx, s); err != nil {
			return nil, err
		}
	}
	script, err := s.engine.parse(s.conn, t)
	if err != nil {
		return nil, err
	}
	defer script.Close()
	s.note(script, s.transient, s.engine.hasMemorySource())
	if s.transient && changesSettings(script) {
		return s.runTransient(ctx, script, t)
	}
	return s.execute(ctx, s.conn, script, t)
}

func (e *Engine) hasMemorySource() bool {
	return slices.ContainsFunc(e.options.Sources, func(s source.Source) bool { return s.Path == "" && s.Data == "" })
}

// catalogPatience is how long a look at the catalog waits for a caller's own query.
const catalogPatience = 250 * time.Millisecond

// runBesideOrWait does a task while the session's connection is busy, or else takes
// the turn and returns nothing. A spare connection will do if there is no state to miss.
func (s *Session) runBesideOrWait(ctx context.Context, t *task) (*execution, error) {
	if s.isPlain() {
		if x, err := s.runBeside(ctx, t); x != nil || err != nil {
			return x, err
		}
	}
	var impatient <-chan time.Time
	if t.ofCatalog {
		impatient = time.After(catalogPatience)
	}
	select {
	case s.turn <- struct{}{}:
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-impatient:
		x, err := s.runBeside(ctx, t)
		if err == nil {
			x.version = 0
			engine.Tell(ctx, "Another query of this caller is running, so this leaves out its temp tables and its USE.")
		}
		return x, err
	}
}

// runBeside does a task on a spare connection if it only reads, and otherwise returns nothing.
func (s *Session) runBeside(ctx context.Context, t *task) (x *execution, err error) {
	err = s.engine.withSpare(ctx, s, func(c *conn.Conn) error {
		script, err := s.engine.parse(c, t)
		defer script.Close()
		if err == nil && script.OnlyReads() {
			x, err = s.execute(ctx, c, script, t)
		}
		return err
	})
	return x, err
}

// Close implements engine.Session.
func (s *Session) Close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}
