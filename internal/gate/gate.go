// Package gate is the one path from a tool to an engine. It admits a call,
// holds it to its deadline, bounds what it may send and read, and records it.
package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate/audit"
	"github.com/duckgate/duckgate/internal/reply"
)

const (
	// MaxSQLBytes is the longest SQL that a call may send.
	MaxSQLBytes = 1 << 20
	// maxDepth is how deeply its brackets may nest. DuckDB takes expressions up to
	// half as deep, and quadratic time to find a mistake inside brackets.
	maxDepth = 2000

	// How many calls run at once.
	querySlots   = 8
	catalogSlots = 4
)

// Limits bound every call.
type Limits struct {
	reply.Limits
	// Timeout of zero is none.
	Timeout time.Duration
}

// Gate admits calls. Its exported fields must be set before the first.
type Gate struct {
	// Audit and Observe, where not nil, get the record of every call.
	Audit   *audit.Log
	Observe func(audit.Record)

	limits           Limits
	cursors          reply.Cursors
	lastCaller       atomic.Uint64
	queries, catalog *queue
	// suspects lets the calls that were running when memory ran out try again one at a time.
	suspects chan struct{}
}

// New returns a gate.
func New(limits Limits) *Gate {
	return &Gate{limits: limits, queries: newQueue(querySlots), catalog: newQueue(catalogSlots), suspects: make(chan struct{}, 1)}
}

// Job says what a call is. Duckgate's own calls name no tool, and are not recorded.
type Job struct {
	Tool      string
	Arguments json.RawMessage
	// Light calls have a queue of their own, so that they answer while queries run.
	Light  bool
	Effect Effect
	// Refusal, if not nil, is why the call may not run.
	Refusal error
}

// Outcome is the reply to a call, whether it succeeded or not.
type Outcome struct {
	reply.Reply
	// Failure is the error that Reply renders, if the call failed.
	Failure *engine.Error
}

// Work is what a call does once it is admitted.
type Work func(*Call) (reply.Content, error)

// Do runs one tool call. Whatever happens in it, a panic included, becomes a reply.
func (c *Caller) Do(ctx context.Context, job Job, work Work) Outcome {
	started := time.Now()
	call := &Call{caller: c, link: c.hold(), place: takePlace(ctx)}
	defer call.place.finish()
	defer func() { call.link.release() }()
	call.parent, call.notices = engine.WithNotices(ctx)
	call.startClock()
	defer func() { call.stopClock() }()
	outcome := call.outcome(call.admit(job, work))
	if ctx.Err() != nil && call.notices.Has(engine.StateLost) {
		call.link.lossUntold.Store(true)
	}
	if err := call.record(job, started, outcome); err != nil {
		return call.outcome(reply.Reply{}, err)
	}
	return outcome
}

func (c *Call) writer() reply.Writer {
	return reply.Writer{Limits: c.Limits(), Cursors: &c.caller.gate.cursors, Owner: c.caller.id, Notice: c.notices.String()}
}

func (c *Call) outcome(rendered reply.Reply, err error) Outcome {
	if err == nil {
		return Outcome{Reply: rendered}
	}
	failure := c.caller.gate.explain(err)
	return Outcome{Reply: c.writer().Failure(failure), Failure: failure}
}

func (g *Gate) explain(err error) *engine.Error {
	detail := ""
	if unfinished, ok := errors.AsType[engine.Unfinished](err); ok {
		detail = ": " + unfinished.Waiting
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

func (c *Call) admit(job Job, work Work) (rendered reply.Reply, err error) {
	if job.Refusal != nil {
		return rendered, job.Refusal
	}
	g := c.caller.gate
	line := g.queries
	if job.Light {
		line = g.catalog
	}
	leave, err := line.enter(c.ctx, c.caller, len(job.Arguments), func() error { return c.follow(job.Effect) })
	if err != nil {
		return rendered, err
	}
	defer leave()
	if err := g.readyToRecord(job); err != nil {
		return rendered, err
	}
	c.ran = true
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a tool panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("duckgate failed on this call: %v", cause)
		}
	}()
	content, err := work(c)
	if err != nil || content == nil {
		return rendered, err
	}
	return content.Render(c.writer())
}

// auditFailure tells the operator the cause, and the caller only that there is one.
func auditFailure(cause error, consequence string) *engine.Error {
	slog.Error("the audit log cannot be written", "error", cause)
	return engine.Errorf(engine.IOException, "The audit log cannot be written, so %s.", consequence).WithHint("The server's log has the cause.")
}

func (j Job) isOwn() bool { return j.Tool == "" && j.Refusal == nil }

func (g *Gate) readyToRecord(job Job) error {
	if g.Audit == nil || job.isOwn() {
		return nil
	}
	if err := g.Audit.Ready(len(job.Arguments)); err != nil {
		return auditFailure(err, "the call did not run")
	}
	return nil
}

// record returns an error if the caller must not see the outcome.
func (c *Call) record(job Job, started time.Time, outcome Outcome) error {
	g := c.caller.gate
	if job.isOwn() || (g.Audit == nil && g.Observe == nil) {
		return nil
	}
	record := audit.Record{
		Time: started.UTC(), Caller: c.caller.who.Name, Connection: uint64(c.caller.id), Source: c.link.name,
		Tool: job.Tool, Arguments: job.Arguments, Outcome: "ok", Rows: outcome.Rows,
		Milliseconds: float64(time.Since(started).Microseconds()) / 1000,
	}
	if failure := outcome.Failure; failure != nil {
		record.Outcome, record.ErrorType = "error", failure.Type
		if failure.Type == engine.PermissionError || !c.ran {
			record.Outcome = "refused"
		}
	}
	if g.Observe != nil {
		g.Observe(record)
	}
	if g.Audit == nil {
		return nil
	}
	if err := g.Audit.Write(record); err != nil && c.ran {
		return auditFailure(err, "the reply is withheld; the call did run")
	}
	return nil
}
