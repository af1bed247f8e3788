package local

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/duckdb/datatable"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// session is the server's side of a session in a worker, which it takes when it first needs one.
type session struct {
	backend *Backend
	owner   engine.Owner

	binding sync.Once
	worker  *worker
	lease   *lease
	id      uint64

	// stateIn is the process that holds this session's scratch state, if any does.
	stateIn atomic.Pointer[process]
	// settingsIn is the one that holds its USE, settings and variables.
	settingsIn atomic.Pointer[process]
	// temps maps each word in the names of its temp objects to the process that holds them.
	temps sync.Map
	// rereads go with each command, so that they outlast the worker. They are replaced, never changed.
	rereads atomic.Pointer[datatable.Rereads]
}

func (s *session) Query(ctx context.Context, query engine.Query) (*engine.Results, error) {
	a, err := s.serve(ctx, query.SQL, request{Query: &query})
	return a.Results, err
}

func (s *session) Describe(ctx context.Context, sql string) ([]engine.Column, error) {
	a, err := s.serve(ctx, sql, request{Describe: &describeRequest{sql}})
	return a.Columns, err
}

func (s *session) Export(ctx context.Context, export engine.Export) (engine.File, error) {
	a, err := s.serve(ctx, export.SQL, request{Export: &export})
	return a.File, err
}

func (s *session) Catalog(ctx context.Context, r engine.CatalogRequest) (catalog *engine.Catalog, err error) {
	err = s.backend.mirrors.Serve(ctx, r.ReadFiles, func() (err error) {
		catalog, err = s.backend.mirrors.Catalog(r, func(r engine.CatalogRequest) (*engine.Catalog, error) {
			a, err := s.ask(ctx, "", request{Catalog: &r})
			return a.Catalog, err
		})
		return err
	})
	return catalog, err
}

// Validate implements engine.Session. It does not ask S3, which would hold up the server's start.
func (s *session) Validate(ctx context.Context, query engine.Query) error {
	_, err := s.ask(ctx, query.SQL, request{Validate: &query})
	if engine.ReasonOf(err) == engine.MissingTable && len(s.backend.mirrors) > 0 && !s.backend.initNeedsS3 {
		return nil // it may be there
	}
	return err
}

// Reread implements gate.Rereader.
func (s *session) Reread(database, table string, change func(datafile.Options) datafile.Options) {
	all, chosen := datatable.Rereads{}, datafile.Chosen{}
	maps.Copy(all, s.chosen())
	maps.Copy(chosen, all[database])
	all[database], chosen[table] = chosen, change(chosen[table])
	if chosen[table].String() == "" {
		delete(chosen, table)
	}
	maps.DeleteFunc(all, func(_ string, chosen datafile.Chosen) bool { return len(chosen) == 0 })
	s.rereads.Store(&all)
}

func (s *session) chosen() datatable.Rereads {
	if rereads := s.rereads.Load(); rereads != nil {
		return *rereads
	}
	return nil
}

// serve is ask, with the files of any mirrors in place.
func (s *session) serve(ctx context.Context, sql string, r request) (a answer, err error) {
	err = s.backend.mirrors.Serve(ctx, false, func() (err error) {
		a, err = s.ask(ctx, sql, r)
		return err
	})
	return a, err
}

// ask has the worker do an operation on some SQL.
func (s *session) ask(ctx context.Context, sql string, r request) (answer, error) {
	pool := s.backend.pool
	if _, err := pool.first.wait(ctx); err != nil { // the others follow its --init-sql
		return answer{}, err
	}
	s.binding.Do(func() {
		s.worker, s.lease = pool.take(s.owner.Token)
		s.id = s.worker.lastSession.Add(1)
	})
	defer s.tellOfLoss(ctx)
	p, a, err := s.deliver(ctx, r)
	if errors.Is(err, errUnsent) { // the worker's end had not been noticed yet, and nothing ran
		p, a, err = s.deliver(ctx, r)
	}
	if p == nil {
		return answer{}, err
	}
	s.remember(p, a.Scratch)
	engine.Notify(ctx, a.Notices...)
	switch {
	case err != nil:
		return a, s.lost(ctx, p, sql, r.Query != nil && r.Query.Access == engine.Write)
	case a.Stopped:
		return a, ctx.Err()
	case a.Error == nil:
		return a, p.checkStaged(a)
	case a.Error.Type == engine.FatalException:
		// DuckDB refuses all further work after one of these.
		p.kill(engine.Errorf(engine.FatalException, "The database engine was restarted after a fatal error."))
	}
	return a, nameLockHolder(a.Error)
}

// deliver gives a request to the worker's process, which is nil if none is ready.
func (s *session) deliver(ctx context.Context, r request) (p *process, a answer, err error) {
	if p, err = s.worker.ready(ctx); err != nil {
		return nil, a, err
	}
	s.tellOfLoss(ctx)
	a, err = p.call(ctx, command{Verb: run, Session: s.id, Transient: s.owner.Transient, Rereads: s.chosen(), Request: r})
	return p, a, err
}

func (s *session) remember(p *process, scratch duckdb.Scratch) {
	if scratch.Any {
		s.stateIn.Store(p)
	}
	if scratch.Settings {
		s.settingsIn.Store(p)
	}
	for word := range sqltext.Words(strings.Join(scratch.NewTemps, " ")) {
		s.temps.Store(word, p)
	}
}

// lost returns the failure of a call whose worker ended under it.
func (s *session) lost(ctx context.Context, p *process, sql string, mayWrite bool) error {
	failure := p.failure()
	if s.mayHaveNeededState(p, sql) {
		failure.Reason = 0 // so that it is not run again
	}
	s.tellOfLoss(ctx)
	if mayWrite && (ctx.Err() != nil || failure.Reason != engine.WorkerLost) {
		engine.Notify(ctx, engine.UnknownOutcome)
	}
	return cmp.Or(ctx.Err(), error(failure))
}

// mayHaveNeededState reports whether a rerun without what a process held could
// succeed with another answer, as when a temp table hid a served one.
func (s *session) mayHaveNeededState(p *process, sql string) bool {
	needed := s.settingsIn.Load() == p
	for word := range sqltext.Words(sql) {
		madeIn, _ := s.temps.Load(word)
		needed = needed || madeIn == p
	}
	return needed
}

// tellOfLoss leaves a notice, once, if the session's state died with its worker.
func (s *session) tellOfLoss(ctx context.Context) {
	if p := s.stateIn.Load(); p != nil && isClosed(p.gone) && s.stateIn.CompareAndSwap(p, nil) {
		engine.Notify(ctx, engine.LostState)
	}
}

func (s *session) Close() {
	if s.worker != nil {
		s.worker.closeSession(s.id)
	}
	if s.lease != nil {
		s.backend.pool.giveBack(s.lease)
	}
}
