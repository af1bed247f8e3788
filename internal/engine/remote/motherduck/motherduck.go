// Package motherduck runs DuckDB SQL on MotherDuck, through its Postgres endpoint.
package motherduck

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/engine/duckdb/plan"
	"github.com/duckgate/duckgate/internal/engine/remote"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Options configure an engine.
type Options struct {
	source.MotherDuck
	// Host may include a port.
	Host string
}

// client is what an engine's sessions share.
type client struct {
	Options
	host   string
	port   uint16
	engine *remote.Engine
}

// Open returns an engine without contacting the service. The helper's statement check decides what may run.
func Open(options Options, helper *remote.Helper) (*remote.Engine, error) {
	host, port, err := source.SplitHost(options.Host)
	if err != nil {
		return nil, err
	}
	sql := *dialect.DuckDB
	sql.Local = false
	e := remote.NewEngine(&sql, helper, options.Token)
	c := &client{Options: options, host: host, port: port, engine: e}
	e.NewDriver = func(owner engine.Owner) remote.Driver { return &session{client: c, transient: owner.Transient} }
	return e, nil
}

// place is a caller's USE and time zone, as the statements that bring them back.
// It outlives connections, since cutting a query off ends one.
type place struct{ statements []string }

// session is one caller, whose connections no other caller gets.
type session struct {
	*client
	transient bool
	place     atomic.Pointer[place]

	mu     sync.Mutex
	idle   *conn
	closed bool
}

func (s *session) Validate(ctx context.Context, query engine.Query) error {
	_, err := s.engine.Helper.Plan(ctx, plan.Request{Query: query, ExactParams: true})
	return err
}

func (s *session) Catalog(ctx context.Context, withColumns bool) (*engine.Catalog, error) {
	return dialect.ReadCatalog(withColumns, func(query engine.Query) (*engine.Results, error) { return remote.Gather(ctx, s, query) })
}

func (s *session) Run(ctx context.Context, query engine.Query, out *remote.Output) error {
	steps, err := s.engine.Helper.Plan(ctx, plan.Request{Query: query, Single: out.Single})
	if err != nil {
		return err
	}
	has := func(kind plan.Kind) bool {
		return slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Kind == kind })
	}
	writes, moves := has(plan.Change), has(plan.Setting)
	c, err := s.begin(ctx, writes)
	if err != nil {
		return err
	}
	defer s.giveBack(c)
	out.Changed = writes || moves
	if moves {
		c.place = new(place) // no longer the caller's, unless all goes well
	}
	err = c.runSteps(ctx, steps, query, writes, out)
	if err == nil && moves && !s.transient {
		err = c.notePlace(ctx)
	}
	if endErr := c.end(ctx, err == nil && writes && !query.DryRun); err != nil || endErr != nil {
		return cmp.Or(err, endErr)
	}
	if moves && s.transient {
		engine.Tell(ctx, remote.TransientNotice)
	} else if moves {
		s.place.Store(c.place)
	}
	return nil
}

func (c *conn) runSteps(ctx context.Context, steps []plan.Step, query engine.Query, writes bool, out *remote.Output) error {
	for i, step := range steps {
		var err error
		last := !slices.ContainsFunc(steps[i+1:], func(later plan.Step) bool { return later.Kind != plan.Rollback })
		// Cutting a result off ends the connection, so only the very last thing in a call may be.
		finish := out.Changed || i < len(steps)-1
		switch step.Kind {
		case plan.Rollback:
			err = c.exec(ctx, "ROLLBACK")
			if err == nil {
				err = c.begin(ctx, writes)
			}
		case plan.Query:
			err = out.Read(ctx, last, finish, c.query(step, query.Params, out.ColumnsOnly))
		default:
			err = out.Read(ctx, last, finish, c.report(step, query.Params))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) notePlace(ctx context.Context) error {
	rows, err := c.texts(ctx, statement{sql: "SELECT current_database(), current_schema(), current_setting('search_path'), current_setting('TimeZone')"})
	for _, row := range rows {
		c.place.statements = []string{"USE " + sqltext.Name(row[0], row[1]), "SET TimeZone = " + sqltext.String(row[3])}
		if row[2] != "" {
			c.place.statements = append(c.place.statements, "SET search_path = "+sqltext.String(row[2]))
		}
	}
	return err
}

// begin returns a connection in the caller's place, with a transaction open.
func (s *session) begin(ctx context.Context, writes bool) (*conn, error) {
	s.mu.Lock()
	c, place := s.idle, s.place.Load()
	s.idle = nil
	s.mu.Unlock()
	if c != nil {
		// It may have been dropped while idle. Nothing of the caller's has been sent yet.
		if c.place == place && c.begin(ctx, writes) == nil {
			return c, nil
		}
		c.close()
	}
	c, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	c.place = place
	if place != nil {
		err = c.exec(ctx, place.statements...)
		if err != nil && c.usable() {
			s.place.Store(nil)
			engine.Tell(ctx, "The caller's USE and time zone could not be brought back, and are forgotten.")
		}
	}
	if err == nil {
		err = c.begin(ctx, writes)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (s *session) giveBack(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle == nil && !s.closed && c.usable() && c.place == s.place.Load() {
		s.idle = c
	} else {
		c.close()
	}
}

func (s *session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.idle != nil {
		s.idle.close()
		s.idle = nil
	}
}
