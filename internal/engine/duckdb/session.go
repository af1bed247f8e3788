package duckdb

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
)

// Session is one caller's connection, which holds its scratch state.
type Session struct {
	engine *Engine
	// turn is held while conn is in use.
	turn chan struct{}
	conn *conn
	// undo is not nil after a call that changed transient settings, and resets those of --allow-set.
	undo []string
	scratchState
}

// Run implements engine.Session.
func (s *Session) Run(ctx context.Context, request *engine.Request) (*engine.Response, error) {
	response, err := s.run(ctx, request)
	if err != nil {
		failure := engine.AsError(translate(err))
		if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || failure.Type == engine.InterruptException) {
			return nil, ctx.Err()
		}
		return nil, failure
	}
	if !response.Unchanged {
		response.Shareable = s.isPlain()
	}
	return response, nil
}

// isPlain reports whether the session sees just what a fresh connection does.
func (s *Session) isPlain() bool { return !s.hasState.Load() && !s.engine.initMakesTemps }

func (s *Session) run(ctx context.Context, request *engine.Request) (*engine.Response, error) {
	if err := request.CheckText(); err != nil {
		return nil, err
	}
	if request.Plan {
		return s.engine.plan(ctx, request)
	}
	if err := s.engine.data.refresh(); err != nil {
		return nil, err
	}
	if request.ReadFiles {
		s.engine.data.glance(ctx)
	}
	if request.KnownVersion != 0 || len(request.SharedVersions) > 0 {
		if err := s.engine.files.acquireFor(ctx, request, false); err != nil {
			return nil, err
		}
		version := s.engine.currentVersion()
		s.engine.files.release()
		shared := s.isPlain() && slices.Contains(request.SharedVersions, version)
		if version != 0 && (shared || version == request.KnownVersion) {
			return &engine.Response{Unchanged: true, Shareable: shared, Version: version}, nil
		}
	}
	if request.Mode == engine.Validate {
		return &engine.Response{}, s.engine.validate(ctx, request)
	}
	select {
	case s.turn <- struct{}{}:
	default:
		if response, done, err := s.runBesideOrWait(ctx, request); done {
			return response, err
		}
	}
	defer func() { <-s.turn }()
	if err := s.forgetSettings(ctx, request); err != nil {
		return nil, err
	}
	if s.conn == nil {
		var err error
		if s.conn, err = s.engine.borrow(ctx, s); err != nil {
			return nil, err
		}
	}
	script, err := s.engine.parse(s.conn, request)
	if err != nil {
		return nil, err
	}
	defer script.Close()
	s.note(script, request.Transient, s.engine.hasMemorySource())
	if request.Transient && changesSettings(script) {
		return s.runTransient(ctx, script, request)
	}
	return s.engine.execute(ctx, s.conn, script, request)
}

// catalogPatience is how long a look at the catalog waits for a caller's own query.
const catalogPatience = 250 * time.Millisecond

// runBesideOrWait answers a request while the session's connection is busy, or
// else takes the turn. A spare connection will do if there is no state to miss.
func (s *Session) runBesideOrWait(ctx context.Context, request *engine.Request) (response *engine.Response, done bool, err error) {
	if s.isPlain() {
		if response, done, err := s.runBeside(ctx, request); done {
			return response, true, err
		}
	}
	var impatient <-chan time.Time
	if request.About {
		impatient = time.After(catalogPatience)
	}
	select {
	case s.turn <- struct{}{}:
		return nil, false, nil
	case <-ctx.Done():
		return nil, true, ctx.Err()
	case <-impatient:
		if response, _, err = s.runBeside(ctx, request); err == nil {
			response.Version, response.Notice = 0, "Another query of this caller is running, so this leaves out its temp tables and its USE."
		}
		return response, true, err
	}
}

// runBeside runs a request on a spare connection, if it only reads.
func (s *Session) runBeside(ctx context.Context, request *engine.Request) (response *engine.Response, done bool, err error) {
	c, err := s.engine.borrow(ctx, s)
	if err != nil {
		return nil, true, err
	}
	defer s.engine.idle.giveBack(c, s)
	script, err := s.engine.parse(c, request)
	if err != nil {
		return nil, true, err
	}
	defer script.Close()
	if !script.OnlyReads() {
		return nil, false, nil
	}
	response, err = s.engine.execute(ctx, c, script, request)
	return response, true, err
}

// Close implements engine.Session.
func (s *Session) Close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.conn != nil {
		s.conn.close()
		s.conn = nil
	}
}
