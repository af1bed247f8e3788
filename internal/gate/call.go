package gate

import (
	"context"
	"errors"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
)

// Call is an admitted tool call. It is used from one goroutine.
type Call struct {
	caller    *Caller
	link      *link
	parent    context.Context
	ctx       context.Context
	stopClock context.CancelFunc
	ran       bool
	rerun     bool
	notice    string
}

func (c *Call) startClock() {
	if timeout := c.caller.gate.limits.Timeout; timeout > 0 {
		c.ctx, c.stopClock = context.WithTimeout(c.parent, timeout)
	} else {
		c.ctx, c.stopClock = context.WithCancel(c.parent)
	}
}

// Note adds to what the reply must tell the caller.
func (c *Call) Note(notice string) {
	if !strings.Contains(c.notice, notice) {
		c.notice = strings.TrimSpace(c.notice + " " + notice)
	}
}

// Run sends a request to the engine.
func (c *Call) Run(request engine.Request) (*engine.Response, error) {
	if len(request.SQL) > MaxSQLBytes {
		return nil, engine.Errorf(engine.ValueError, "The SQL is %d bytes long; the limit is 1 MiB.", len(request.SQL))
	}
	request.Transient = c.caller.who.Transient
	if c.link.lossUntold.Swap(false) {
		c.Note(engine.LostState)
	}
	response, err := c.link.session.Run(c.ctx, &request)
	if err != nil && engine.AsError(err).Collateral && !c.rerun {
		response, err = c.runAgain(request, err)
	}
	if err != nil {
		return nil, err
	}
	c.Note(response.Notice)
	return response, nil
}

// RunWithin is Run for work that the call can do without. It gives up early
// enough for the call to still succeed.
func (c *Call) RunWithin(limit time.Duration, request engine.Request) (*engine.Response, error) {
	if deadline, ok := c.ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(c.ctx, limit)
	defer cancel()
	response, err := c.link.session.Run(ctx, &request)
	c.Note(engine.Notice(err))
	if err == nil && strings.Contains(response.Notice, engine.LostState) {
		c.Note(engine.LostState)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, engine.Errorf(engine.TimeoutError, "it is too slow to run.")
	}
	return response, err
}

// runAgain gives a request whose engine went down under it one more try, with
// a fresh deadline and no right to write: a write is never repeated.
func (c *Call) runAgain(request engine.Request, first error) (*engine.Response, error) {
	c.rerun = true
	if engine.AsError(first).Type == engine.OutOfMemoryException {
		select {
		case c.caller.gate.suspects <- struct{}{}:
			defer func() { <-c.caller.gate.suspects }()
		case <-c.parent.Done():
			return nil, first
		}
	}
	c.stopClock()
	c.startClock()
	mayHaveWritten := request.Access == engine.Write && request.Mode == engine.Execute
	if mayHaveWritten {
		request.Access = engine.Scratch // Memory would also write to a file that is open for writing
	}
	c.Note(engine.Notice(first))
	response, err := c.link.session.Run(c.ctx, &request)
	if err != nil && mayHaveWritten {
		c.Note(engine.Notice(err))
		c.Note(engine.UnknownOutcome)
		if engine.AsError(err).Type == engine.PermissionError { // only because of the rerun
			return nil, engine.AsError(first)
		}
	}
	return response, err
}

// Budget returns the size of a reply, for a limit that is zero if the call names none.
func (c *Call) Budget(limit int) reply.Budget {
	limits := c.caller.gate.limits
	budget := reply.Budget{Rows: limits.MaxRows, Chars: limits.PreviewChars, MaxRows: limits.MaxRows, MaxChars: limits.MaxChars}
	if limit > 0 {
		budget.Rows, budget.Chars = min(limit, limits.MaxRows), limits.MaxChars
	}
	return budget
}

// Read runs SQL and reads as much of its result as a reply and a cursor can use.
func (c *Call) Read(request engine.Request, limit int) (*engine.Response, error) {
	budget := c.Budget(limit)
	// A cell that the engine cut is then too long for any reply, so it is
	// always shortened again, and marked.
	cellBytes := (budget.MaxChars + 1) * utf8.UTFMax
	request.Budget = engine.Budget{
		Rows: budget.Rows, AheadRows: aheadRows, AheadTime: aheadTime, Bytes: max(aheadBytes, cellBytes), CellBytes: cellBytes,
	}
	return c.Run(request)
}

// Show replies with the first page of what Read returned.
func (c *Call) Show(response *engine.Response, layout reply.Layout, limit int) (reply.Reply, error) {
	return c.reply(reply.Page{
		Table: response.Last(), Layout: layout, Budget: c.Budget(limit),
		Earlier: response.Tables[:len(response.Tables)-1], Omitted: response.Omitted,
	})
}

// Object replies with a few JSON members, each followed by a comma.
func (c *Call) Object(members string) reply.Reply {
	if c.notice != "" {
		members += reply.Member("notice", c.notice)
	}
	return reply.Reply{Text: `{"success":true,` + strings.TrimSuffix(members, ",") + "}"}
}

// List replies with the first page of rows that a tool has put together.
func (c *Call) List(table *engine.Table, layout reply.Layout) (reply.Reply, error) {
	return c.ListFirst(math.MaxInt, table, layout)
}

// ListFirst is List with no more than some rows on the first page.
func (c *Call) ListFirst(rows int, table *engine.Table, layout reply.Layout) (reply.Reply, error) {
	budget := c.Budget(0)
	budget.Rows = min(budget.Rows, rows)
	return c.reply(reply.Page{Table: table, Layout: layout, Budget: budget})
}

func (c *Call) reply(page reply.Page) (reply.Reply, error) {
	page.Notice = c.notice
	return c.caller.gate.cursors.First(c.caller.id, page)
}

// More replies with the page that a cursor points to.
func (c *Call) More(cursor string, limit int) (reply.Reply, error) {
	return c.caller.gate.cursors.Next(c.caller.id, cursor, c.Budget(limit))
}
