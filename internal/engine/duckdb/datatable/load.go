package datatable

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// readingPrefix starts the name of a table until it is complete.
const readingPrefix = ".reading "

// load waits for a table's import, which goes on even if the wait ends.
func (d *Tables) load(ctx context.Context, t *table) error {
	d.mu.Lock()
	if t.settled() {
		d.mu.Unlock()
		return nil
	}
	if t.Unfetched {
		d.mu.Unlock()
		return t.notFetched()
	}
	if t.done == nil {
		var importing context.Context
		importing, t.cancel = context.WithCancel(context.Background())
		t.done, t.began = make(chan struct{}), time.Now()
		go d.runImport(importing, t, t.isSample())
	}
	done := t.done
	d.mu.Unlock()
	select {
	case <-done:
		if d.isOutdated(t) {
			return changedError{engine.SourceChanged(t.Display)}
		}
		return nil
	case <-ctx.Done():
		return engine.Errorf(engine.TimeoutError, "%s is still being read.", t.Display).
			WithHint("Reading goes on, and happens only once: try again shortly.")
	}
}

func (d *Tables) runImport(ctx context.Context, t *table, isQuick bool) {
	if !isQuick {
		d.importers <- struct{}{}
		defer func() { <-d.importers }()
	}
	err := conn.With(d.instance, func(c *conn.Conn) error {
		if t.home != "" {
			return d.importAside(ctx, c, t)
		}
		return d.importOn(ctx, c, t)
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	done := t.done
	t.outdated = errors.Is(err, datafile.ErrChanged)
	if t.outdated {
		t.done = nil
	} else if err != nil && ctx.Err() == nil {
		failure := engine.AsError(err)
		t.Problem = errors.New(failure.Message)
		if errors.Is(err, datafile.ErrNoStack) {
			t.Problem = err
		}
		t.mayPass = failure.Type == engine.IOException || failure.Type == engine.TransactionException
	}
	if len(t.report.Warnings)+len(t.report.Doubts) > 0 {
		d.hasRemarks.Store(true)
	}
	d.changed()
	close(done)
	if t.mayPass && ctx.Err() == nil {
		t.done = nil
	}
}

// importOn builds the table under another name, so that no query sees it half
// made, or made from a file that has changed meanwhile.
func (d *Tables) importOn(ctx context.Context, c *conn.Conn, t *table) error {
	building := t.sql(readingPrefix + paths.HiddenName())
	report, err := d.build(ctx, c, t, building)
	defer func() { _ = c.Exec("DROP " + t.kind() + " IF EXISTS " + building) }() // only space is at stake
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	sql := "BEGIN;" + t.drop() + "ALTER " + t.kind() + " " + building + " RENAME TO " + sqltext.Name(t.Name) + "; COMMIT"
	for _, other := range d.called(t.Name) {
		if other != t && !other.loaded && !other.standsIn {
			sql = d.standIn(other) + sql
		}
	}
	if err := c.Exec(sql); err != nil {
		return err
	}
	t.loaded, t.report, t.Problem = true, report, nil
	return d.addSections(c, t)
}

func (d *Tables) build(ctx context.Context, c *conn.Conn, t *table, name string) (datafile.Report, error) {
	scratch, err := os.MkdirTemp(d.spillDir, "")
	if err != nil {
		return datafile.Report{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // only space is at stake
	defer c.InterruptOn(ctx)()
	return d.store(ctx, c, t, datafile.Destination{DB: c, Name: name, Scratch: scratch, ScratchBytes: d.spillBytes})
}

func (t *table) notFetched() error {
	return &engine.Error{Type: engine.IOException, Message: t.Display + " has not been downloaded yet.", Reason: engine.NotFetched, Files: t.Files}
}

// changedError says that a table's files must be listed again before they can be read.
type changedError struct{ error }

func (e changedError) Unwrap() error { return e.error }

func (d *Tables) isOutdated(t *table) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return t.outdated
}

// afresh repeats loading that found a file changed. That is safe, since no statement has run.
func (d *Tables) afresh(load func() error) error {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		err := load()
		if _, changed := errors.AsType[changedError](err); !changed || attempt == attempts {
			return err
		}
		if err := d.Refresh(); err != nil {
			return err
		}
	}
}

func (d *Tables) isSettled(t *table) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return t.settled()
}

// outcome tells how a table's import has ended, if it has.
func (d *Tables) outcome(t *table) (loaded bool, problem error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if t.Problem != nil {
		return false, engine.Errorf(engine.IOException, "%s cannot be read: %v", t.Display, t.Problem)
	}
	return t.loaded, nil
}
