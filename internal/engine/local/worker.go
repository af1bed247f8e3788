package local

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
)

// worker is one DuckDB in a process of its own. It starts when first needed, and again whenever it has ended.
type worker struct {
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
	p, err := startProcess(w.options)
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
