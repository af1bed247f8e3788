package duckdb

import (
	"cmp"
	"context"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dbfile"
	"github.com/duckgate/duckgate/internal/engine/duckdb/reach"
	"github.com/duckgate/duckgate/internal/source/datafile"
)

// witness makes sure that a call's answer comes from one version of each file.
type witness struct {
	databases *dbfile.Use
	reads     *reach.Reads
	writes    bool
}

// witness begins to watch a connection, for which the files are acquired.
func (e *Engine) witness(c *conn.Conn, listed datafile.Listing, writes bool) witness {
	return witness{e.files.Begin(), e.guard.Watch(c.Client(), listed), writes}
}

func (w witness) close() {
	w.reads.Close()
	w.databases.End()
}

// verify returns the outcome of a call's statements, unless a file changed under
// them. That explains their failure better than DuckDB can, and voids their success.
func (w witness) verify(outcome error) error {
	if outcome != nil && engine.AsError(outcome).Type == engine.FatalException {
		return outcome // the server must see it, to replace the worker
	}
	if w.writes {
		outcome = cmp.Or(outcome, w.stillServed("Nothing was written."))
	}
	return cmp.Or(w.databases.Verify(), w.reads.Verify(), outcome)
}

// committed returns the outcome of a commit, unless that went to a file which is no longer served.
func (w witness) committed(outcome error) error {
	if outcome != nil || !w.writes {
		return outcome
	}
	return w.stillServed("The write went to the earlier file, and may not be in the new one.")
}

// stillServed fails if writes go to a file that another has replaced.
func (w witness) stillServed(consequence string) error {
	path := w.databases.Replaced()
	if path == "" {
		return nil
	}
	return engine.Errorf(engine.IOException, "%s was replaced by another file during this call. %s", path, consequence).
		WithHint("The next call uses the new file.")
}

// probePatience is how long Probe waits for a large file to be opened, or checkpointed.
const probePatience = 500 * time.Millisecond

// Probe fails if a source is missing, or a database cannot be opened. One that is only busy passes.
func (e *Engine) Probe(ctx context.Context) error {
	outcome := e.probes.DoChan("", func() (any, error) { return nil, cmp.Or(e.data.Probe(), e.files.Probe()) })
	select {
	case result := <-outcome:
		return result.Err
	case <-time.After(probePatience):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
