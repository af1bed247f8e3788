package datatable

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/source/datafile"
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
		t.done = make(chan struct{})
		go d.runImport(importing, t)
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

func (d *Tables) runImport(ctx context.Context, t *table) {
	d.importers <- struct{}{}
	defer func() { <-d.importers }()
	err := conn.With(d.instance, func(c *conn.Conn) error { return d.importOn(ctx, c, t) })
	d.mu.Lock()
	defer d.mu.Unlock()
	done := t.done
	t.outdated = errors.Is(err, datafile.ErrChanged)
	if t.outdated {
		t.done = nil
	} else if err != nil && ctx.Err() == nil {
		failure := engine.AsError(err)
		t.Problem = errors.New(failure.Message)
		t.mayPass = failure.Type == engine.IOException || failure.Type == engine.TransactionException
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
	scratch, err := os.MkdirTemp(d.spillDir, "")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // only space is at stake
	building := t.sql(readingPrefix + filepath.Base(scratch))
	stop := c.InterruptOn(ctx)
	report, err := t.folder.scanner.Import(ctx, t.Table, datafile.Destination{DB: c, Name: building, Scratch: scratch, ScratchBytes: d.spillBytes})
	stop()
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
		if other != t && !other.loaded {
			sql = d.standIn(other) + sql
		}
	}
	if err := c.Exec(sql); err != nil {
		return err
	}
	t.loaded, t.report, t.Problem = true, report, nil
	return d.addSections(c, t)
}

// A look at the catalog reads small files for a moment, and leaves the rest
// until a query names them.
const (
	glanceTime = 1500 * time.Millisecond
	// laterGlanceTime keeps a folder too large for one look from slowing every catalog call.
	laterGlanceTime = 250 * time.Millisecond
	glanceBytes     = 32 << 20
	// A list of names is not kept waiting for more than manyFiles, of which a glance would read only some.
	manyFiles = 100
	skimTime  = 50 * time.Millisecond
)

// Skim is Glance for a listing that shows no columns.
func (d *Tables) Skim(ctx context.Context) {
	unread := d.find(func(t *table) bool { return !t.settled() && !t.Unfetched && t.Bytes <= glanceBytes })
	if len(unread) <= manyFiles {
		d.Glance(ctx)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, skimTime)
	defer cancel()
	_, _ = d.loadSmall(ctx) // the rest is listed as unread
}

// Glance reads unread files for a moment, and returns how many are left.
func (d *Tables) Glance(ctx context.Context) (left int) {
	wait := glanceTime
	if d.glanceRanOut.Load() {
		wait = laterGlanceTime
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = d.afresh(func() (err error) { // what could not be read is counted
		left, err = d.loadSmall(ctx)
		return err
	})
	d.glanceRanOut.Store(left > 0 && ctx.Err() != nil)
	return left
}

func (d *Tables) loadSmall(ctx context.Context) (left int, failure error) {
	unread := d.find(func(t *table) bool { return !t.settled() && !t.Unfetched })
	left = len(d.find(func(t *table) bool { return !t.settled() }))
	slices.SortFunc(unread, func(a, b *table) int { return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Name, b.Name)) })
	for _, t := range unread {
		if t.Bytes > glanceBytes || ctx.Err() != nil {
			break
		}
		if err := d.loadWhole(ctx, t); err != nil {
			failure = err
		} else {
			left--
		}
	}
	return left, failure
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
