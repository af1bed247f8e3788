package duckdb

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
)

// Validate implements engine.Session. While another process holds a file it
// leaves out the names, rather than delay the server's start.
func (s *Session) Validate(ctx context.Context, query engine.Query) error {
	e, t := s.engine, &task{Query: query, exactParams: true}
	if err := e.data.Refresh(); err != nil {
		return err
	}
	if e.files.TryAcquire(false) != nil {
		return conn.With(e.instance, func(c *conn.Conn) error { return e.withScript(c, t, func(check.Script) error { return nil }) })
	}
	defer e.files.Release()
	return e.withSpare(ctx, nil, func(c *conn.Conn) error {
		return e.withScript(c, t, func(script check.Script) error { return e.bindAll(ctx, c, script, query.Access) })
	})
}

func (e *Engine) bindAll(ctx context.Context, c *conn.Conn, script check.Script, access engine.Access) error {
	for i, statement := range script {
		if err := e.permitTargets(ctx, c, statement, access); err != nil {
			return err
		}
		if statement.Type == capi.MultiStatement || statement.Has(check.Begin, check.Commit, check.Rollback, check.Load, check.WriteFile, check.Attach) {
			continue // these cannot be bound without running them
		}
		// Other failures may come only from the parameters having no values yet, or from a file that is not there yet.
		if err := e.data.Trusted(ctx, c, script[i:i+1], func() error { return c.Bind(statement.Statement) }); err != nil {
			if slices.Contains([]string{engine.CatalogException, engine.BinderException, engine.PermissionError}, engine.AsError(err).Type) {
				return err
			}
		}
		if statement.ChangesNames() {
			break // what follows may name what this makes
		}
	}
	return nil
}
