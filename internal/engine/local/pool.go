package local

import (
	"sync"
	"time"
)

// MaxOwnWorkers is how many tokens can each have a worker.
const MaxOwnWorkers = 4

// pool keeps tokens apart. SQL can read its worker's spill folder, so tokens
// either have a worker each or share one that never spills.
type pool struct {
	// first is the worker that runs the lasting writes of --init-sql.
	first *worker
	// options are those of the other workers.
	options workerOptions
	// size is how many tokens get a worker each. Any others share one.
	size int

	mu     sync.Mutex
	own    map[string]*lease
	shared *worker
	// unused is first, until a token takes it.
	unused *worker
}

// newPool returns a pool for so many tokens. It starts no worker.
func newPool(options workerOptions, tokens int) *pool {
	p := &pool{size: 1, own: map[string]*lease{}}
	switch {
	case tokens <= 1:
	case options.Engine.ReadWrite: // only one process can have a file open for writing
		p.size, options.Engine.ManyTokens = 0, true
	default:
		p.size, options.Engine.Siblings = MaxOwnWorkers, min(tokens-1, MaxOwnWorkers)
	}
	p.first, p.options = &worker{options: options}, options
	p.options.Engine.Restarted = true
	if p.size == 0 {
		p.shared = p.first
	} else {
		p.unused = p.first
	}
	return p
}

// lease is one token's worker.
type lease struct {
	worker   *worker
	sessions int
	lastUsed time.Time
}

// take returns the token's worker, and its lease unless the worker is shared.
// The empty token is duckgate itself, or the only caller.
func (p *pool) take(token string) (*worker, *lease) {
	if token == "" {
		return p.first, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.own[token]
	if l == nil && (len(p.own) < p.size || p.evict()) {
		l = &lease{worker: p.unused}
		p.unused = nil
		if l.worker == nil {
			l.worker = &worker{options: p.options}
		}
		p.own[token] = l
	}
	if l != nil {
		l.sessions++
		return l.worker, l
	}
	if p.shared == nil {
		options := p.options
		options.Engine.ManyTokens = true
		p.shared = &worker{options: options}
	}
	return p.shared, nil
}

// evict ends the worker that has been without sessions for longest, if any has none.
func (p *pool) evict() bool {
	var oldest *lease
	var owner string
	for token, l := range p.own {
		if l.sessions == 0 && (oldest == nil || l.lastUsed.Before(oldest.lastUsed)) {
			oldest, owner = l, token
		}
	}
	if oldest != nil {
		delete(p.own, owner)
		oldest.worker.close()
	}
	return oldest != nil
}

func (p *pool) giveBack(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.sessions--
	l.lastUsed = time.Now()
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.first.close()
	for _, l := range p.own {
		l.worker.close()
	}
	if p.shared != nil {
		p.shared.close()
	}
}
