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
	// SQL is the remote's dialect.
	SQL    *engine.Dialect
	Helper *Helper
	// Secrets are masked in whatever the remote says of a failure.
	Secrets   []string
	NewDriver func(engine.Owner) Driver

	mu sync.Mutex
	// calls holds the means to stop each running call. None starts once stopping is set.
	calls      map[context.Context]context.CancelFunc
	running    sync.WaitGroup
	stopping   bool
	closing    bool
	background sync.WaitGroup
	// changes counts the requests that may have changed a catalog, or a caller's place in it.
	changes atomic.Uint64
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

// Dialect implements engine.Backend.
func (e *Engine) Dialect() *engine.Dialect { return e.SQL }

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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e.mu.Lock()
	if e.stopping {
		e.mu.Unlock()
		return errStopping
	}
	if e.calls == nil {
		e.calls = map[context.Context]context.CancelFunc{}
	}
	e.calls[ctx] = cancel
	e.running.Add(1)
	e.mu.Unlock()
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.calls, ctx)
		e.running.Done()
	}()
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
