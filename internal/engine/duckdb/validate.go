package duckdb

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/engine/duckdb/plan"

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
	for _, statement := range script {
		if err := e.permitTargets(ctx, c, statement, access); err != nil {
			return err
		}
		if statement.Type == capi.MultiStatement || statement.Has(check.Begin, check.Commit, check.Rollback, check.Load, check.WriteFile, check.Attach) {
			continue // these cannot be bound without running them
		}
		// Other failures may come only from the parameters having no values yet, or from a file that is not there yet.
		if err := e.aroundTrusted(ctx, c, statement, func(s check.Statement) error { return c.Bind(s.Statement) }); err != nil {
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

// Plan puts SQL that is meant for MotherDuck through the statement check, and runs none of it.
func (e *Engine) Plan(ctx context.Context, request plan.Request) (steps []plan.Step, err error) {
	err = e.withSpare(ctx, nil, func(c *conn.Conn) error {
		known, err := e.ownFunctions(ctx, c)
		if err != nil {
			return err
		}
		// This comes first, since the policy's refusals name flags that would not help.
		if err := plan.RefuseLocalWork(c.Conn, request.SQL, known); err != nil {
			return err
		}
		t := &task{Query: request.Query, single: request.Single, exactParams: request.ExactParams}
		return e.withScript(c, t, func(script check.Script) (err error) {
			steps, err = e.stepsOf(c, script, request.Query)
			return err
		})
	})
	return steps, err
}

func (e *Engine) stepsOf(c *conn.Conn, script check.Script, query engine.Query) (steps []plan.Step, _ error) {
	for _, statement := range script {
		if statement.Has(check.Begin, check.Commit) {
			continue // the call's own transaction stands in for the caller's
		}
		step, err := plan.StepOf(c.Conn, statement, query.Params)
		if err != nil {
			return nil, err
		}
		if step.Kind == plan.Change && !e.mayWrite(query.Access) {
			return nil, e.readOnly(statement.Actions[0].What, query.Access)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (e *Engine) ownFunctions(ctx context.Context, c *conn.Conn) (check.Functions, error) {
	if known := e.functions.Load(); known != nil {
		return *known, nil
	}
	rows, err := c.Texts(ctx, "SELECT lower(function_name), max(function_type LIKE 'table%')::VARCHAR FROM system.main.duckdb_functions() GROUP BY 1")
	if err != nil {
		return nil, err
	}
	known := check.Functions{}
	for _, row := range rows {
		known[row[0]] = row[1] == "true"
	}
	e.functions.Store(&known)
	return known, nil
}
