package gate

import (
	"log/slog"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate/audit"
)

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
