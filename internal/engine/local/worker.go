package local

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Engine is an engine.Engine that replaces its worker whenever that ends.
type Engine struct {
	lastSession atomic.Uint64

	mu      sync.Mutex
	options Options
	current *process
	closed  bool
	// hello is from the first worker that started well.
	hello atomic.Pointer[greeting]
}

// Start launches a worker and returns without waiting for it. Whatever goes
// wrong is reported to the calls that need it.
func Start(options Options) *Engine {
	e := &Engine{options: options}
	_, _ = e.process()
	return e
}

// process returns the live or starting worker, launching one if need be.
func (e *Engine) process() (*process, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if old := e.current; old != nil {
		if e.closed || !isClosed(old.gone) {
			return old, nil
		}
		// A worker that died without a greeting may have run part of --init-sql.
		midInit := !isClosed(old.ready) && old.hello.Error == nil && e.options.Engine.InitSQL != ""
		if (old.hello.Final || midInit) && !e.options.Engine.Restarted {
			return old, nil
		}
		e.options.Engine.Restarted = e.options.Engine.Restarted || isClosed(old.ready)
	}
	p, err := startProcess(e.options)
	if err != nil {
		return nil, engine.Errorf(engine.IOException, "The database engine could not start: %v", err)
	}
	e.current = p
	return p, nil
}

// ready waits for a worker that can take calls.
func (e *Engine) ready(ctx context.Context) (*process, error) {
	p, err := e.process()
	if err != nil {
		return nil, err
	}
	select {
	case <-p.ready:
		return p, nil
	case <-p.gone:
		return nil, nameLockHolder(p.failure())
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: the database was still starting", ctx.Err())
	}
}

// Wait returns the tools that --init-sql declared once the engine has started,
// or the reason why it cannot.
func (e *Engine) Wait(ctx context.Context) ([]duckdb.Published, error) {
	if e.hello.Load() == nil {
		p, err := e.ready(ctx)
		if err != nil {
			return nil, err
		}
		e.hello.Store(&p.hello)
	}
	return e.hello.Load().Published, nil
}

// NewSession implements engine.Engine.
func (e *Engine) NewSession() engine.Session { return &session{engine: e, id: e.lastSession.Add(1)} }

// Close implements engine.Engine.
func (e *Engine) Close() {
	e.mu.Lock()
	e.closed = true
	p := e.current
	e.mu.Unlock()
	if p != nil {
		p.stop()
	}
}

type session struct {
	engine *Engine
	id     uint64
	// stateIn is the worker that holds this session's scratch state, if any does.
	stateIn atomic.Pointer[process]
	// settingsIn is the one that holds its USE, settings and variables.
	settingsIn atomic.Pointer[process]
	// temps has the names of the temp objects that it has made, as keys.
	temps sync.Map
}

// mayHaveNeededState reports whether a rerun without what a worker held could
// succeed with another answer, as when a temp table hid a served one.
func (s *session) mayHaveNeededState(p *process, sql string) bool {
	needed := s.settingsIn.Load() == p
	if s.stateIn.Load() == p {
		for word := range strings.FieldsFuncSeq(sqltext.Fold(sql), isSeparator) {
			_, made := s.temps.Load(word)
			needed = needed || made
		}
	}
	return needed
}

func isSeparator(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// Run implements engine.Session.
func (s *session) Run(ctx context.Context, request *engine.Request) (*engine.Response, error) {
	p, err := s.engine.ready(ctx)
	if err != nil {
		return nil, err
	}
	notice := s.takeLoss()
	response, err := s.runOn(ctx, p, request)
	if lostNow := s.takeLoss(); lostNow != "" {
		notice = lostNow
	}
	if err != nil {
		return nil, engine.WithNotice(err, notice)
	}
	response.Notice = strings.TrimSpace(notice + " " + response.Notice)
	return response, nil
}

func (s *session) runOn(ctx context.Context, p *process, request *engine.Request) (*engine.Response, error) {
	answer, err := p.call(ctx, s.id, request)
	if answer.HasState {
		s.stateIn.Store(p)
	}
	for _, name := range answer.NewTemps {
		for word := range strings.FieldsFuncSeq(name, isSeparator) {
			s.temps.Store(word, true)
		}
	}
	if answer.HasSettings {
		s.settingsIn.Store(p)
	}
	switch {
	case err != nil:
		failure := p.failure()
		failure.Collateral = failure.Collateral && !s.mayHaveNeededState(p, request.SQL)
		cause := cmp.Or(ctx.Err(), error(failure))
		if request.Access == engine.Write && (ctx.Err() != nil || !failure.Collateral) {
			cause = engine.WithNotice(cause, engine.UnknownOutcome)
		}
		return nil, cause
	case answer.Stopped:
		return nil, ctx.Err()
	case answer.Error == nil:
		for _, file := range answer.Response.Files {
			// The server moves these, so a subverted worker must not be able to name others.
			if filepath.Dir(file.Staged) != p.spill.Path {
				return nil, fmt.Errorf("the engine staged a file outside its folder: %s", file.Staged)
			}
		}
		return answer.Response, nil
	case answer.Error.Type == engine.FatalException:
		// DuckDB refuses all further work after one of these.
		p.kill(engine.Errorf(engine.FatalException, "The database engine was restarted after a fatal error."))
	}
	return nil, nameLockHolder(answer.Error)
}

// takeLoss returns a notice, once, if the session's state died with its worker.
func (s *session) takeLoss() string {
	if p := s.stateIn.Load(); p != nil && isClosed(p.gone) && s.stateIn.CompareAndSwap(p, nil) {
		return engine.LostState
	}
	return ""
}

// Close implements engine.Session.
func (s *session) Close() {
	s.engine.mu.Lock()
	p := s.engine.current
	s.engine.mu.Unlock()
	if p != nil && isClosed(p.ready) {
		p.send(command{Verb: closeSession, Session: s.id})
	}
}

// nameLockHolder looks up here what the confined worker cannot.
func nameLockHolder(failure *engine.Error) *engine.Error {
	if pid := failure.LockHolder; pid != 0 {
		failure.Message += fmt.Sprintf(": %s (PID %d).", processName(pid), pid)
	}
	return failure
}
