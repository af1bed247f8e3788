// Package dbfile keeps DuckDB files attached and current, and locked only while calls run.
package dbfile

import (
	"context"
	"errors"
	"slices"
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

// Set is the database files of one instance.
type Set struct {
	instance *capi.Instance
	// keep holds the locks while idle too.
	keep bool
	// attached is called whenever a file has been opened afresh.
	attached func()
	// turn lines up the calls that are acquiring, so that a write is not starved.
	turn chan struct{}

	mu        sync.Mutex
	databases []*database
	users     int
	closer    *time.Timer
}

// File is a database file, and the name under which it is attached.
type File struct {
	Name, Path string
	Writable   bool
	// Default makes it the current database of new connections.
	Default bool
}

// NewSet returns an empty set.
func NewSet(instance *capi.Instance, keep bool, attached func()) *Set {
	return &Set{instance: instance, keep: keep, attached: attached, turn: make(chan struct{}, 1)}
}

// Add serves one more file from the next Acquire on.
func (s *Set) Add(file File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.databases = append(s.databases, &database{File: file, instance: s.instance})
}

// Remove stops serving a file, once no call is running.
func (s *Set) Remove(ctx context.Context, name string) error {
	return s.inTurn(ctx, func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.users > 0 {
			return errBusy
		}
		at := slices.IndexFunc(s.databases, func(db *database) bool { return db.Name == name })
		if at < 0 {
			return s.instance.Detach(name) // in memory
		}
		s.databases[at].close()
		s.databases = slices.Delete(s.databases, at, at+1)
		return nil
	})
}

// List returns the files.
func (s *Set) List() []File {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := make([]File, len(s.databases))
	for i, db := range s.databases {
		list[i] = db.File
	}
	return list
}

// Acquire locks the files and brings them up to date, until Release is called.
func (s *Set) Acquire(ctx context.Context, write bool) error {
	return s.inTurn(ctx, func() error { return s.TryAcquire(write) })
}

// inTurn repeats an attempt while running calls, or for a while another process, are in its way.
func (s *Set) inTurn(ctx context.Context, attempt func() error) error {
	giveUp := time.Now().Add(lockWait)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		err := attempt()
		isHeld := engine.ReasonOf(err) == engine.Locked
		switch {
		case errors.Is(err, errBusy):
			giveUp = time.Now().Add(lockWait)
		case !isHeld, time.Now().After(giveUp):
			return err
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			if isHeld {
				return err
			}
			return ctx.Err()
		}
	}
}

// TryAcquire is Acquire without waiting, even for its turn.
func (s *Set) TryAcquire(write bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	write = write || s.keep
	if s.users > 0 {
		if slices.ContainsFunc(s.databases, func(db *database) bool { return !db.ready(write) }) {
			return errBusy
		}
		s.users++
		return nil
	}
	for _, db := range s.databases {
		reopened, err := db.open(write)
		if reopened {
			s.attached()
		}
		if err != nil {
			s.idle()
			return err
		}
	}
	s.users++
	return nil
}

// NoteFailure has the files reopened after a failed checkpoint, as on a full disk. Their logs hold what was committed.
func (s *Set) NoteFailure(err error) {
	if engine.ReasonOf(err) != engine.Invalidated {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, db := range s.databases {
		db.invalid = db.file != nil && db.writing
	}
}

// Release ends what Acquire began.
func (s *Set) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	if s.users == 0 {
		s.idle()
	}
}

// idle unlocks the files: at once those that are read, soon those being written.
func (s *Set) idle() {
	if s.keep {
		return
	}
	lingering := false
	for _, db := range s.databases {
		lingering = !db.unlock() || lingering
	}
	if s.closer != nil {
		s.closer.Stop()
	}
	if lingering {
		s.closer = time.AfterFunc(linger, func() { s.closeWhere((*database).holdsLock) })
	}
}

// Close checkpoints and closes the files, unless a call is using them.
func (s *Set) Close() { s.closeWhere(func(*database) bool { return true }) }

func (s *Set) closeWhere(test func(*database) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, db := range s.databases {
		if s.users == 0 && test(db) {
			db.close()
		}
	}
}
