package duckdb

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

const (
	// lockWait is how long a call waits for another process to let go of a file.
	lockWait = 5 * time.Second
	// lockPoll is the pause between attempts.
	lockPoll = 10 * time.Millisecond
	// linger keeps a file open for writing between calls that come in a burst.
	linger = 100 * time.Millisecond
)

// errBusy says that running calls must finish before a file can be reopened.
var errBusy = errors.New("the database file is in use")

// files keeps the database files locked while calls run, and only then.
type files struct {
	instance *capi.Instance
	options  Options
	// attached is called whenever a file has been opened afresh.
	attached func()
	// turn lines up the calls that are acquiring, so that a write is not starved.
	turn chan struct{}

	mu        sync.Mutex
	databases []*database
	users     int
	closer    *time.Timer
}

func newFiles(instance *capi.Instance, options Options, attached func()) *files {
	f := &files{instance: instance, options: options, attached: attached, turn: make(chan struct{}, 1)}
	for i, source := range options.Sources {
		if source.Path != "" {
			f.add(source.Name, source.Path, (options.ReadWrite && source.URL == "") || options.Without.Lockdown)
			f.databases[len(f.databases)-1].isDefault = i == 0
		}
	}
	return f
}

// add serves one more file from the next acquire on.
func (f *files) add(name, path string, writable bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.databases = append(f.databases, &database{instance: f.instance, name: name, path: path, writable: writable && !f.options.spares(path)})
}

// remove stops serving a file, once no call is running.
func (f *files) remove(ctx context.Context, name string) error {
	return f.inTurn(ctx, func() error {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.users > 0 {
			return errBusy
		}
		at := slices.IndexFunc(f.databases, func(db *database) bool { return db.name == name })
		if at < 0 {
			return f.instance.Detach(name) // in memory
		}
		f.databases[at].close()
		f.databases = slices.Delete(f.databases, at, at+1)
		return nil
	})
}

func (f *files) list() []File {
	f.mu.Lock()
	defer f.mu.Unlock()
	list := make([]File, len(f.databases))
	for i, db := range f.databases {
		list[i] = File{Path: db.path, Writable: db.writable}
	}
	return list
}

// acquire locks the files and brings them up to date, until release is called.
func (f *files) acquire(ctx context.Context, write bool) error {
	return f.inTurn(ctx, func() error { return f.tryAcquire(write) })
}

// acquireFor lets a look at the catalog pass a write that is waiting for long reads to end.
func (f *files) acquireFor(ctx context.Context, request *engine.Request, write bool) error {
	if request.About && f.tryAcquire(write) == nil {
		return nil
	}
	return f.acquire(ctx, write)
}

// inTurn repeats an attempt while running calls, or for a while another process, are in its way.
func (f *files) inTurn(ctx context.Context, attempt func() error) error {
	giveUp := time.Now().Add(lockWait)
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		err := attempt()
		held, isHeld := errors.AsType[*lockedError](err)
		switch {
		case errors.Is(err, errBusy):
			giveUp = time.Now().Add(lockWait)
		case !isHeld:
			return err
		case time.Now().After(giveUp):
			return held.explain()
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			if isHeld {
				return held.explain()
			}
			return ctx.Err()
		}
	}
}

func (f *files) tryAcquire(write bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	write = write || f.options.KeepConnection || f.options.Without.Lockdown
	if f.users > 0 {
		if slices.ContainsFunc(f.databases, func(db *database) bool { return !db.ready(write) }) {
			return errBusy
		}
		f.users++
		return nil
	}
	for _, db := range f.databases {
		reopened, err := db.open(write)
		if reopened {
			f.attached()
		}
		if err != nil {
			f.idle()
			return err
		}
	}
	f.users++
	return nil
}

// noteFailure has the files reopened after a failed checkpoint, as on a full disk. Their logs hold what was committed.
func (f *files) noteFailure(err error) {
	if err == nil || !strings.Contains(err.Error(), "has been invalidated") {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, db := range f.databases {
		db.invalid = db.file != nil && db.writing
	}
}

func (f *files) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.users--; f.users == 0 {
		f.idle()
	}
}

// idle unlocks the files: at once those that are read, soon those being written.
func (f *files) idle() {
	if f.options.KeepConnection {
		return
	}
	lingering := false
	for _, db := range f.databases {
		lingering = !db.unlock() || lingering
	}
	if f.closer != nil {
		f.closer.Stop()
	}
	if lingering {
		f.closer = time.AfterFunc(linger, func() { f.closeWhere((*database).holdsLock) })
	}
}

func (f *files) close() { f.closeWhere(func(*database) bool { return true }) }

func (f *files) closeWhere(test func(*database) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, db := range f.databases {
		if f.users == 0 && test(db) {
			db.close()
		}
	}
}

// lockedError says that another process holds a file.
type lockedError struct {
	path   string
	holder int
	detail string // DuckDB's words, for when the holder is unknown
}

func (e *lockedError) Error() string { return e.path + " is locked" }

func (e *lockedError) explain() error {
	failure := engine.Errorf(engine.IOException, "The database file %s is locked by another process", e.path).
		WithHint("Try again when that process has closed the file; no restart is needed.")
	if failure.LockHolder = e.holder; e.holder == 0 && e.detail != "" {
		failure.Message += ": " + e.detail
	}
	return failure
}
