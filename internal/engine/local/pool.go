package local

import (
	"context"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
)

// Pool keeps tokens apart. SQL can read its worker's spill folder, so tokens
// either have a worker each or share one that never spills.
type Pool struct {
	// first is the engine that runs the lasting writes of --init-sql.
	first *Engine
	// options are those of the other engines.
	options Options
	size    int

	mu     sync.Mutex
	own    map[string]*lease
	shared *Engine
	// unused is first, until a token takes it.
	unused *Engine
}

// lease is one token's worker.
type lease struct {
	engine   *Engine
	sessions int
	lastUsed time.Time
}

// StartPool gives up to size tokens a worker each. Any others share one.
func StartPool(options Options, size int) *Pool {
	p := &Pool{options: options, size: size, own: map[string]*lease{}}
	p.options.Engine.Restarted = true
	if size == 0 {
		options.Engine.ManyTokens = true
		p.first = Start(options)
		p.shared = p.first
	} else {
		p.first = Start(options)
		p.unused = p.first
	}
	return p
}

// Wait is Engine.Wait for the first worker, which the others follow.
func (p *Pool) Wait(ctx context.Context) ([]duckdb.Published, error) { return p.first.Wait(ctx) }

// NewSession returns a session of a token, which takes a worker when it first
// needs one. The empty token is duckgate itself, or the only caller.
func (p *Pool) NewSession(token string) engine.Session {
	if token == "" {
		return p.first.NewSession()
	}
	return &pooledSession{pool: p, token: token}
}

// take returns the token's worker, and its lease unless the worker is shared.
func (p *Pool) take(token string) (*Engine, *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.own[token]
	if l == nil && (len(p.own) < p.size || p.evict()) {
		l = &lease{engine: p.unused}
		if p.unused = nil; l.engine == nil {
			l.engine = Start(p.options)
		}
		p.own[token] = l
	}
	if l != nil {
		l.sessions++
		return l.engine, l
	}
	if p.shared == nil {
		options := p.options
		options.Engine.ManyTokens = true
		p.shared = Start(options)
	}
	return p.shared, nil
}

// evict ends the worker that has been without sessions for longest, if any has none.
func (p *Pool) evict() bool {
	var oldest *lease
	var owner string
	for token, l := range p.own {
		if l.sessions == 0 && (oldest == nil || l.lastUsed.Before(oldest.lastUsed)) {
			oldest, owner = l, token
		}
	}
	if oldest != nil {
		delete(p.own, owner)
		oldest.engine.Close()
	}
	return oldest != nil
}

func (p *Pool) giveBack(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.sessions--
	l.lastUsed = time.Now()
}

// Close ends every worker.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.first.Close()
	for _, l := range p.own {
		l.engine.Close()
	}
	if p.shared != nil {
		p.shared.Close()
	}
}

type pooledSession struct {
	pool  *Pool
	token string

	binding sync.Once
	session engine.Session
	lease   *lease
}

// Run implements engine.Session.
func (s *pooledSession) Run(ctx context.Context, request *engine.Request) (*engine.Response, error) {
	if _, err := s.pool.Wait(ctx); err != nil {
		return nil, err
	}
	s.binding.Do(func() {
		var e *Engine
		e, s.lease = s.pool.take(s.token)
		s.session = e.NewSession()
	})
	return s.session.Run(ctx, request)
}

// Close implements engine.Session.
func (s *pooledSession) Close() {
	if s.session != nil {
		s.session.Close()
	}
	if s.lease != nil {
		s.pool.giveBack(s.lease)
	}
}
