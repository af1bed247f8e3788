package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Call is an admitted tool call: a session's operations, under the call's
// deadline. It is used from one goroutine.
type Call struct {
	caller    *Caller
	link      *link
	place     *Place
	parent    context.Context
	ctx       context.Context
	stopClock context.CancelFunc
	notices   *engine.Notices
	ran       bool
	rerun     bool
}

func (c *Call) startClock() {
	if timeout := c.caller.gate.limits.Timeout; timeout > 0 {
		c.ctx, c.stopClock = context.WithTimeout(c.parent, timeout)
	} else {
		c.ctx, c.stopClock = context.WithCancel(c.parent)
	}
}

// Limits are those of the call's reply.
func (c *Call) Limits() reply.Limits { return c.caller.gate.limits.Limits }

// Err is not nil once the call has timed out or been cancelled. Long work in the server must look at it.
func (c *Call) Err() error { return c.ctx.Err() }

// Tell adds to what the reply must tell the caller.
func (c *Call) Tell(format string, args ...any) { engine.Tell(c.ctx, fmt.Sprintf(format, args...)) }

// Query is engine.Session's.
func (c *Call) Query(query engine.Query) (*engine.Results, error) {
	var first error
	mayWrite := query.Access == engine.Write && !query.DryRun
	return run(c, query.SQL, func(s engine.Session) (results *engine.Results, err error) {
		if first == nil || !mayWrite {
			results, first = s.Query(c.ctx, query)
			return results, first
		}
		// A write is never repeated, so the rerun has no right to make one.
		query.Access = engine.Scratch // Memory would also write to a file that is open for writing
		if results, err = s.Query(c.ctx, query); err != nil {
			engine.Notify(c.ctx, engine.UnknownOutcome)
			if engine.AsError(err).Type == engine.PermissionError { // only because of the rerun
				return nil, first
			}
		}
		return results, err
	})
}

// Describe is engine.Session's.
func (c *Call) Describe(sql string) ([]engine.Column, error) {
	return run(c, sql, func(s engine.Session) ([]engine.Column, error) { return s.Describe(c.ctx, sql) })
}

// Validate is engine.Session's.
func (c *Call) Validate(query engine.Query) error {
	_, err := run(c, query.SQL, func(s engine.Session) (struct{}, error) { return struct{}{}, s.Validate(c.ctx, query) })
	return err
}

// Export is engine.Session's.
func (c *Call) Export(export engine.Export) (engine.File, error) {
	return run(c, export.SQL, func(s engine.Session) (engine.File, error) { return s.Export(c.ctx, export) })
}

// Catalog is engine.Session's.
func (c *Call) Catalog(request engine.CatalogRequest) (*engine.Catalog, error) {
	return run(c, "", func(s engine.Session) (*engine.Catalog, error) { return s.Catalog(c.ctx, request) })
}

// Rereader is a session that has data files.
type Rereader interface {
	// Reread changes the options by which its caller reads a table.
	Reread(database, table string, change func(datafile.Options) datafile.Options)
}

// Reread is Rereader's. It does nothing on a session that has no data files.
func (c *Call) Reread(database, table string, change func(datafile.Options) datafile.Options) {
	if session, ok := c.link.session.(Rereader); ok {
		session.Reread(database, table, change)
	}
}

// run does an operation on some SQL. If its worker is lost under it, it gets one
// more try with a fresh deadline. That is the only time that anything runs twice.
func run[T any](c *Call, sql string, operation func(engine.Session) (T, error)) (result T, err error) {
	switch {
	case len(sql) > MaxSQLBytes:
		return result, engine.Errorf(engine.ValueError, "The SQL is %d bytes long; the limit is 1 MiB.", len(sql))
	case strings.ContainsRune(sql, 0): // DuckDB would stop reading there, and run a DELETE without its WHERE
		return result, engine.Errorf(engine.ValueError, "The SQL contains a NUL character.").WithHint("Write it as chr(0).")
	case len(sql) > maxDepth && sqltext.Depth(sql) > maxDepth:
		return result, engine.Errorf(engine.ParserException, "The SQL is nested too deeply: brackets may nest %d deep.", maxDepth)
	case c.link.lossUntold.Swap(false):
		engine.Notify(c.ctx, engine.LostState)
	}
	result, err = operation(c.link.session)
	if engine.ReasonOf(err) != engine.WorkerLost || c.rerun {
		return result, err
	}
	c.rerun = true
	if engine.AsError(err).Type == engine.OutOfMemoryException {
		select {
		case c.caller.gate.suspects <- struct{}{}:
			defer func() { <-c.caller.gate.suspects }()
		case <-c.parent.Done():
			return result, err
		}
	}
	c.stopClock()
	c.startClock()
	return operation(c.link.session)
}

// Glance runs a query of duckgate's own that the call can do without. It gives up
// early enough for the call to still succeed, and passes on no remark.
func (c *Call) Glance(limit time.Duration, sql string) (*engine.Table, error) {
	if deadline, ok := c.ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(c.ctx, limit)
	defer cancel()
	ctx, notices := engine.WithNotices(ctx)
	results, err := c.link.session.Query(ctx, engine.Query{SQL: sql, Budget: engine.Whole})
	engine.Notify(c.ctx, slices.DeleteFunc(notices.List(), func(n engine.Notice) bool { return n.Kind != engine.StateLost })...)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, engine.Errorf(engine.TimeoutError, "it is too slow to run.")
	case err != nil:
		return nil, err
	}
	return results.Last(), nil
}
