package duckdb

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
)

// validate checks a request without running it. While another process holds a
// file it leaves out the names, rather than delay the server's start.
func (e *Engine) validate(ctx context.Context, request *engine.Request) error {
	if e.files.tryAcquire(false) != nil {
		c, err := connect(e.instance)
		if err != nil {
			return err
		}
		defer c.close()
		script, err := e.parseWithParams(c, request)
		script.Close()
		return err
	}
	defer e.files.release()
	c, err := e.borrow(ctx, nil)
	if err != nil {
		return err
	}
	defer e.idle.giveBack(c, nil)
	script, err := e.parseWithParams(c, request)
	if err != nil {
		return err
	}
	defer script.Close()
	for _, statement := range script {
		if err := e.permitTargets(ctx, c, statement, request.Access); err != nil {
			return err
		}
		if statement.Type == capi.MultiStatement || statement.Has(check.Begin, check.Commit, check.Rollback, check.Load, check.WriteFile, check.Attach) {
			continue // these cannot be bound without running them
		}
		// Other failures may come only from the parameters having no values yet.
		if err := translate(e.data.supplying(ctx, func() error { return c.Bind(statement.Statement) })); err != nil {
			if slices.Contains([]string{engine.CatalogException, engine.BinderException, engine.PermissionError}, engine.AsError(err).Type) {
				return err
			}
		}
		if statement.Has(check.CreateTemp, check.SessionState) || (statement.Has(check.Change) && !statement.ChangesOnlyRows()) {
			break // what follows may name what this makes
		}
	}
	return nil
}

// parseWithParams also demands that the SQL uses exactly the request's parameters.
func (e *Engine) parseWithParams(c *conn, request *engine.Request) (check.Script, error) {
	script, err := e.parse(c, request)
	if err != nil {
		return nil, err
	}
	var used []string
	for _, statement := range script {
		used = append(used, statement.Parameters()...)
	}
	if err := engine.MatchParams(request.Params, used); err != nil {
		script.Close()
		return nil, err
	}
	return script, nil
}
