// Package motherduck runs DuckDB SQL on MotherDuck, through its Postgres endpoint.
package motherduck

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/remote"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Options configure an engine.
type Options struct {
	Address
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
	host, port, err := SplitHost(options.Host)
	if err != nil {
		return nil, err
	}
	dialect := *duckdb.Dialect
	dialect.TempTables = false
	e := &remote.Engine{Dialect: &dialect, Helper: helper, Secrets: []string{options.Token}}
	c := &client{Options: options, host: host, port: port, engine: e}
	e.NewDriver = func(string) remote.Driver { return &session{client: c} }
	return e, nil
}

// place is a caller's USE and time zone, as the statements that bring them back.
// It outlives connections, since cutting a query off ends one.
type place struct{ statements []string }

// session is one caller, whose connections no other caller gets.
type session struct {
	*client

	mu     sync.Mutex
	place  *place
	idle   *conn
	closed bool
}

// Run implements remote.Driver.
func (s *session) Run(ctx context.Context, request *engine.Request, out *remote.Output) error {
	steps, err := s.engine.Helper.Plan(ctx, *request)
	if err != nil || request.Mode == engine.Validate {
		return err
	}
	has := func(kind engine.StepKind) bool {
		return slices.ContainsFunc(steps, func(step engine.Step) bool { return step.Kind == kind })
	}
	writes, moves := has(engine.ChangeStep), has(engine.SettingStep)
	c, err := s.begin(ctx, writes)
	if err != nil {
		return err
	}
	defer s.giveBack(c)
	if out.Changed = writes || moves; moves {
		c.place = new(place) // no longer the caller's, unless all goes well
	}
	err = c.runSteps(ctx, steps, request, writes, out)
	if err == nil && moves && !request.Transient {
		err = c.notePlace(ctx)
	}
	if endErr := c.end(ctx, err == nil && writes && request.Mode == engine.Execute); err != nil || endErr != nil {
		return cmp.Or(err, endErr)
	}
	if moves && request.Transient {
		out.Notice = remote.TransientNotice
	} else if moves {
		s.mu.Lock()
		s.place = c.place
		s.mu.Unlock()
	}
	return nil
}

func (c *conn) runSteps(ctx context.Context, steps []engine.Step, request *engine.Request, writes bool, out *remote.Output) error {
	// Cutting a result off ends the connection, so only the very last thing in a call may be.
	needsConnection := out.Changed
	for i, step := range steps {
		var err error
		last := !slices.ContainsFunc(steps[i+1:], func(later engine.Step) bool { return later.Kind != engine.RollbackStep })
		finish := needsConnection || i < len(steps)-1
		switch step.Kind {
		case engine.RollbackStep:
			if err = c.exec(ctx, "ROLLBACK"); err == nil {
				err = c.begin(ctx, writes)
			}
		case engine.QueryStep:
			err = out.Read(ctx, last, finish, c.query(step, request))
		default:
			err = out.Read(ctx, last, finish, c.report(step, request))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) notePlace(ctx context.Context) error {
	rows, err := c.texts(ctx, "SELECT current_database(), current_schema(), current_setting('search_path'), current_setting('TimeZone')", nil)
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
	c, place := s.idle, s.place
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
	if c.place = place; place != nil {
		if err = c.exec(ctx, place.statements...); err != nil && c.usable() {
			s.mu.Lock()
			s.place = nil
			s.mu.Unlock()
			err = engine.WithNotice(err, "The caller's USE and time zone could not be brought back, and are forgotten.")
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
	if s.idle == nil && !s.closed && c.usable() && c.place == s.place {
		s.idle = c
	} else {
		c.close()
	}
}

// Close implements remote.Driver.
func (s *session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.idle != nil {
		s.idle.close()
		s.idle = nil
	}
}
