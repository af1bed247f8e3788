// Package remote holds what the engines that run elsewhere have in common:
// budgets, exact values, exports, and a catalog that changes without telling.
package remote

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/secret"
)

const (
	// ConnectTime bounds reaching a host, also where calls have no timeout.
	ConnectTime = 20 * time.Second
	// laterTime is how long a remote is given to hear that a query is no longer wanted.
	laterTime = 3 * time.Second
	// catalogLife is how long others' changes to the catalog may go unseen.
	catalogLife = 30 * time.Second
)

// TransientNotice tells a caller who has no session that its settings were not kept.
const TransientNotice = "USE and the time zone last only for this call, as this connection has no session: repeat them in each call."

// Driver runs one caller's SQL on a remote. It is safe for concurrent use.
type Driver interface {
	// Run feeds each statement's result to out.
	Run(ctx context.Context, query engine.Query, out *Output) error
	Validate(ctx context.Context, query engine.Query) error
	Catalog(ctx context.Context, withColumns bool) (*engine.Catalog, error)
	Close()
}

// Engine is an engine.Backend for a remote database. It connects only when a call needs it.
type Engine struct {
	Helper *Helper
	// Secrets are masked in whatever the remote says of a failure.
	Secrets   []string
	NewDriver func(engine.Owner) Driver

	dialect  *engine.Dialect
	stopping context.Context
	stop     context.CancelFunc
	// Work in progress holds one of these for reading. Close locks them for good,
	// which waits for that work and keeps more from starting.
	calls, background sync.RWMutex
	closed            sync.Once
	// changes counts the requests that may have changed a catalog, or a caller's place in it.
	changes atomic.Uint64
}

// NewEngine returns an engine whose NewDriver is yet to be set.
func NewEngine(dialect *engine.Dialect, helper *Helper, secrets ...string) *Engine {
	stopping, stop := context.WithCancel(context.Background())
	return &Engine{Helper: helper, Secrets: secrets, dialect: dialect, stopping: stopping, stop: stop}
}

// Later does work that outlives a call, such as cancelling its query. Close waits for it.
func (e *Engine) Later(work func(context.Context)) {
	if !e.background.TryRLock() {
		return
	}
	go func() {
		defer e.background.RUnlock()
		ctx, cancel := context.WithTimeout(context.Background(), laterTime)
		defer cancel()
		work(ctx)
	}()
}

// Dialect implements engine.Backend.
func (e *Engine) Dialect() *engine.Dialect { return e.dialect }

// Ready implements engine.Backend. It does not ask the remote: one that is down now may answer the first call.
func (*Engine) Ready(context.Context) error { return nil }

// Published implements engine.Backend.
func (*Engine) Published(context.Context) ([]engine.Published, error) { return nil, nil }

// NewSession implements engine.Backend.
func (e *Engine) NewSession(owner engine.Owner) engine.Session {
	return &session{engine: e, driver: e.NewDriver(owner)}
}

// run lets Close stop a call, whose query would otherwise outlive the server, and masks the secrets in its failure.
func (e *Engine) run(ctx context.Context, call func(context.Context) error) error {
	if !e.calls.TryRLock() {
		return engine.Stopping()
	}
	defer e.calls.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	forget := context.AfterFunc(e.stopping, cancel)
	defer forget()
	err := call(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	failure := engine.AsError(err)
	failure.Message = secret.Redact(failure.Message, e.Secrets...)
	return failure
}

// Close implements engine.Backend. It ends the running queries.
func (e *Engine) Close() {
	e.closed.Do(func() {
		e.stop()
		e.calls.Lock()
		e.background.Lock()
		e.Helper.close()
	})
}

type session struct {
	engine  *Engine
	driver  Driver
	catalog atomic.Pointer[reading]
}

// reading is one look at the catalog.
type reading struct {
	version engine.Version
	changes uint64
	at      time.Time
	notices []engine.Notice
}

// lastVersion is shared by all backends, since a caller's cached catalog outlives a switch.
var lastVersion atomic.Uint64

func (s *session) run(ctx context.Context, query engine.Query, out *Output) error {
	out.budget = query.Budget
	err := s.engine.run(ctx, func(ctx context.Context) error { return s.driver.Run(ctx, query, out) })
	if out.Changed {
		s.engine.changes.Add(1)
	}
	if len(out.results.Tables) == 0 {
		out.results.Keep(engine.Success())
	}
	return err
}

func (s *session) Query(ctx context.Context, query engine.Query) (*engine.Results, error) {
	out := new(Output)
	return &out.results, s.run(ctx, query, out)
}

func (s *session) Describe(ctx context.Context, sql string) ([]engine.Column, error) {
	out := &Output{Single: true, ColumnsOnly: true}
	err := s.run(ctx, engine.Query{SQL: sql}, out)
	return out.results.Last().Columns, err
}

func (s *session) Validate(ctx context.Context, query engine.Query) error {
	return s.driver.Validate(ctx, query)
}

func (s *session) Export(ctx context.Context, export engine.Export) (engine.File, error) {
	spool, err := s.engine.Helper.newSpool()
	if err != nil {
		return engine.File{}, err
	}
	defer spool.remove()
	if err := s.run(ctx, engine.Query{SQL: export.SQL}, &Output{Single: true, spool: spool}); err != nil {
		return engine.File{}, err
	}
	return s.engine.Helper.export(ctx, spool, export)
}

func (s *session) Catalog(ctx context.Context, request engine.CatalogRequest) (catalog *engine.Catalog, err error) {
	changes := s.engine.changes.Load()
	if r := s.catalog.Load(); r != nil && r.version == request.Known && r.changes == changes && time.Since(r.at) < catalogLife {
		engine.Notify(ctx, r.notices...)
		return &engine.Catalog{Unchanged: true, Version: r.version}, nil
	}
	noting, notices := engine.WithNotices(ctx)
	err = s.engine.run(noting, func(ctx context.Context) (err error) {
		catalog, err = s.driver.Catalog(ctx, request.Columns)
		return err
	})
	engine.Notify(ctx, notices.List()...)
	if err != nil {
		return nil, err
	}
	catalog.Version, catalog.Incomplete = engine.Version(lastVersion.Add(1)), true
	s.catalog.Store(&reading{version: catalog.Version, changes: changes, at: time.Now(), notices: notices.List()})
	return catalog, nil
}

func (s *session) Close() { s.driver.Close() }
