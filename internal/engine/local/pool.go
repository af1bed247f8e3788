package local

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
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
	size   int
	memory *Memory

	mu     sync.Mutex
	own    map[string]*lease
	shared *worker
	// unused is first, until a token takes it.
	unused *worker
}

// newPool returns a pool for so many tokens. It starts no worker. Without a memory to share, it has its own.
func newPool(options workerOptions, tokens int, memory *Memory) *pool {
	p := &pool{size: 1, memory: cmp.Or(memory, new(Memory)), own: map[string]*lease{}}
	switch {
	case tokens <= 1:
	case options.Engine.ReadWrite: // only one process can have a file open for writing
		p.size, options.Engine.ManyTokens = 0, true
	default:
		p.size, options.Engine.HasSiblings = MaxOwnWorkers, true
	}
	p.first, p.options = &worker{options: options, memory: p.memory}, options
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
			l.worker = &worker{options: p.options, memory: p.memory}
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
		p.shared = &worker{options: options, memory: p.memory}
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

// worker is one DuckDB in a process of its own. It starts when first needed, and again whenever it has ended.
type worker struct {
	memory      *Memory
	lastSession atomic.Uint64
	// hello is from the first process that started well.
	hello atomic.Pointer[greeting]

	mu      sync.Mutex
	options workerOptions
	current *process
	closed  bool
}

// process returns the live or starting process, launching one if need be.
func (w *worker) process() (*process, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if old := w.current; old != nil {
		if w.closed || !isClosed(old.gone) {
			return old, nil
		}
		// A worker that died without a greeting may have run part of --init-sql.
		midInit := !isClosed(old.ready) && old.hello.Error == nil && w.options.Engine.InitSQL != ""
		if (old.hello.Final || midInit) && !w.options.Engine.Restarted {
			return old, nil
		}
		w.options.Engine.Restarted = w.options.Engine.Restarted || isClosed(old.ready)
	}
	if w.closed {
		return nil, engine.Stopping()
	}
	p, err := startProcess(w.options, w.memory)
	if err != nil {
		return nil, engine.Errorf(engine.IOException, "The database engine could not start: %v", err)
	}
	w.current = p
	return p, nil
}

// ready waits for a process that can take calls.
func (w *worker) ready(ctx context.Context) (*process, error) {
	p, err := w.process()
	if err != nil {
		return nil, err
	}
	select {
	case <-p.ready:
		return p, nil
	case <-p.gone:
		return nil, nameLockHolder(p.failure())
	case <-ctx.Done():
		return nil, engine.Unfinished{Err: ctx.Err(), Waiting: "the database was still starting"}
	}
}

// wait returns the greeting of a start that went well, or the reason why there is none.
func (w *worker) wait(ctx context.Context) (*greeting, error) {
	if w.hello.Load() == nil {
		p, err := w.ready(ctx)
		if err != nil {
			return nil, err
		}
		w.hello.Store(&p.hello)
	}
	return w.hello.Load(), nil
}

func (w *worker) close() {
	w.mu.Lock()
	w.closed = true
	p := w.current
	w.mu.Unlock()
	if p != nil {
		p.stop()
	}
}

func (w *worker) closeSession(id uint64) {
	w.mu.Lock()
	p := w.current
	w.mu.Unlock()
	if p != nil && isClosed(p.ready) {
		p.send(command{Verb: closeSession, Session: id})
	}
}

// nameLockHolder looks up here what the confined worker cannot.
func nameLockHolder(failure *engine.Error) *engine.Error {
	if pid := failure.LockHolder; pid != 0 {
		failure.Message += fmt.Sprintf(": %s (PID %d).", processName(pid), pid)
	}
	return failure
}
