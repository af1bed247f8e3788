// Package gate is the one path from a tool to an engine. It admits a call,
// holds it to its deadline, and bounds what it may send and read.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/result"
)

const (
	// MaxSQLBytes is the longest SQL that a call may send.
	MaxSQLBytes = 1 << 20

	// How far a result is read ahead of its reply, for a cursor to page through.
	aheadRows  = 10_000
	aheadBytes = 8 << 20
	aheadTime  = 50 * time.Millisecond

	maxRunning = 8
	maxWaiting = 256
)

// Limits bound every call.
type Limits struct {
	MaxRows, MaxChars, PreviewChars int
	// Timeout of zero is none.
	Timeout time.Duration
}

// Gate admits calls.
type Gate struct {
	limits     Limits
	cursors    result.Cursors
	lastCaller atomic.Uint64
	running    chan struct{}
	admitted   atomic.Int64
}

// New returns a gate.
func New(limits Limits) *Gate { return &Gate{limits: limits, running: make(chan struct{}, maxRunning)} }

// Outcome is the reply to a call, whether it succeeded or not.
type Outcome struct {
	result.Reply
	// Failure is the error that Reply renders, if the call failed.
	Failure *engine.Error
}

// Do runs one tool call. Whatever happens in it, a panic included, becomes a reply.
func (c *Caller) Do(ctx context.Context, work func(*Call) (result.Reply, error)) Outcome {
	call := &Call{caller: c, parent: ctx, link: c.hold()}
	defer call.link.release()
	call.startClock()
	defer func() { call.stopClock() }()
	reply, err := call.admit(work)
	if err == nil {
		return Outcome{Reply: reply}
	}
	call.Note(engine.Notice(err))
	failure := c.gate.explain(err)
	return Outcome{Reply: result.Reply{Text: result.Failure(failure, call.notice, c.gate.limits.PreviewChars)}, Failure: failure}
}

func (g *Gate) explain(err error) *engine.Error {
	_, detail, _ := strings.Cut(err.Error(), ": ")
	if detail != "" {
		detail = ": " + detail
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return engine.Errorf(engine.TimeoutError, "The query timed out after %v and was stopped%s.", g.limits.Timeout, detail).
			WithHint("Filter or aggregate earlier, or raise --query-timeout.")
	case errors.Is(err, context.Canceled):
		return engine.Errorf(engine.InterruptException, "The call was cancelled.")
	default:
		return engine.AsError(err)
	}
}

func (c *Call) admit(work func(*Call) (result.Reply, error)) (reply result.Reply, err error) {
	g := c.caller.gate
	defer g.admitted.Add(-1)
	if g.admitted.Add(1) > maxRunning+maxWaiting {
		return reply, engine.Errorf(engine.TimeoutError, "The server is busy: %d calls are already waiting.", maxWaiting).WithHint("Retry in a moment.")
	}
	select {
	case g.running <- struct{}{}:
		defer func() { <-g.running }()
	case <-c.ctx.Done():
		return reply, fmt.Errorf("%w: it was still waiting behind other calls", c.ctx.Err())
	}
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a tool panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("duckgate failed on this call: %v", cause)
		}
	}()
	return work(c)
}
