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
	// ConnectTime bounds connecting, also where calls have no timeout.
	ConnectTime = 20 * time.Second
	// laterTime is how long a remote is given to hear that a query is no longer wanted.
	laterTime = 3 * time.Second
	// catalogLife is how long others' changes to the catalog may go unseen.
	catalogLife = 30 * time.Second
)

// TransientNotice tells a caller who has no session that its settings were not kept.
const TransientNotice = "USE and the time zone last only for this call, as this connection has no session: repeat them in each call."

// Driver runs one caller's requests on a remote. It is safe for concurrent use.
type Driver interface {
	Run(ctx context.Context, request *engine.Request, out *Output) error
	Close()
}

// Engine is a remote database. It connects only when a call needs it.
type Engine struct {
	Dialect *engine.Dialect
	Helper  *Helper
	// Secrets are masked in whatever the remote says of a failure.
	Secrets []string
	// NewDriver takes the caller's name.
	NewDriver func(name string) Driver

	mu sync.Mutex
	// calls holds the means to stop each running call. None starts once stopping is set.
	calls      map[*Output]context.CancelFunc
	running    sync.WaitGroup
	stopping   bool
	closing    bool
	background sync.WaitGroup
	// changes counts the requests that may have changed a catalog, or a caller's place in it.
	changes atomic.Uint64
}

// lastVersion is shared by all engines, since a caller's cached catalog outlives a switch.
var lastVersion atomic.Uint64

// NewSession returns a session for a named caller.
func (e *Engine) NewSession(name string) engine.Session {
	return &session{engine: e, driver: e.NewDriver(name)}
}

// Later does work that outlives a call, such as cancelling its query. Close waits for it.
func (e *Engine) Later(work func(context.Context)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing {
		return
	}
	e.background.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), laterTime)
		defer cancel()
		work(ctx)
	})
}

// run lets Close stop a call, whose query would otherwise outlive the server.
func (e *Engine) run(ctx context.Context, driver Driver, out *Output) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e.mu.Lock()
	if e.stopping {
		e.mu.Unlock()
		return errStopping
	}
	if e.calls == nil {
		e.calls = map[*Output]context.CancelFunc{}
	}
	e.calls[out] = cancel
	e.running.Add(1)
	e.mu.Unlock()
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.calls, out)
		e.running.Done()
	}()
	return driver.Run(ctx, out.request, out)
}

// Close ends the running queries and releases everything. No session may be used afterwards.
func (e *Engine) Close() {
	e.mu.Lock()
	e.stopping = true
	for _, cancel := range e.calls {
		cancel()
	}
	e.mu.Unlock()
	e.running.Wait()
	e.mu.Lock()
	e.closing = true
	e.mu.Unlock()
	e.background.Wait()
	e.Helper.close()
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
	notice  string
}

// Run implements engine.Session.
func (s *session) Run(ctx context.Context, request *engine.Request) (*engine.Response, error) {
	if err := request.CheckText(); err != nil {
		return nil, err
	}
	changes := s.engine.changes.Load()
	if r := s.catalog.Load(); r != nil && r.version == request.KnownVersion && r.changes == changes && time.Since(r.at) < catalogLife {
		return &engine.Response{Unchanged: true, Version: r.version, Notice: r.notice}, nil
	}
	out := &Output{request: request, helper: s.engine.Helper, bytesLeft: request.Budget.Bytes}
	defer out.removeSpool()
	err := s.engine.run(ctx, s.driver, out)
	if out.Changed {
		s.engine.changes.Add(1)
	}
	if err == nil && out.spool != nil {
		out.Files, err = s.engine.Helper.export(ctx, out.spool, request.Export)
	}
	if err != nil {
		if ctx.Err() == nil {
			failure := engine.AsError(err)
			failure.Message = secret.Redact(failure.Message, s.engine.Secrets...)
			err = engine.WithNotice(failure, engine.Notice(err))
		}
		return nil, err
	}
	if len(out.Tables) == 0 {
		out.Tables = []engine.Table{engine.Success()}
	}
	if request.Catalog != 0 {
		out.Version, out.Incomplete = engine.Version(lastVersion.Add(1)), true
		s.catalog.Store(&reading{version: out.Version, changes: changes, at: time.Now(), notice: out.Notice})
	}
	return &out.Response, nil
}

// Close implements engine.Session.
func (s *session) Close() { s.driver.Close() }
