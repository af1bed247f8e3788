// Package dbfile keeps DuckDB files attached and current, and locked only while calls run.
package dbfile

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/source"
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
	overlap   overlap
	// paths lists the databases' files, for those who cannot wait for mu.
	paths atomic.Pointer[[]string]
}

// File is a database file, and the name under which it is attached.
type File struct {
	Name, Path string
	// Origin leads to Path, which changes with it.
	Origin   source.Origin
	Writable bool
	// Mirror says that the file is a copy from S3.
	Mirror bool
	// Default makes it the current database of new connections.
	Default bool
}

// NewSet returns an empty set.
func NewSet(instance *capi.Instance, keep bool, attached func()) *Set {
	return &Set{instance: instance, keep: keep, attached: attached, turn: make(chan struct{}, 1), overlap: overlap{running: map[*Use]time.Time{}}}
}

// Add serves one more file from the next Acquire on.
func (s *Set) Add(file File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.databases = append(s.databases, &database{File: file, instance: s.instance, moved: s.publishPaths})
	s.publishPaths()
}

func (s *Set) publishPaths() {
	var paths []string
	for _, db := range s.databases {
		paths = append(paths, source.DatabaseFiles(db.Path)...)
	}
	s.paths.Store(&paths)
}

// Paths lists the databases' files and logs. It never waits.
func (s *Set) Paths() []string {
	if paths := s.paths.Load(); paths != nil {
		return *paths
	}
	return nil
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
		s.publishPaths()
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
	return s.inTurn(ctx, func() error {
		if s.pausing() {
			return errBusy
		}
		return s.TryAcquire(write)
	})
}

// pausing reports whether it is other programs' turn to lock the files.
func (s *Set) pausing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keep || len(s.databases) == 0 || !s.overlap.holdsBack(time.Now()) {
		return false
	}
	for _, db := range s.databases {
		if s.users == 0 && db.holdsLock() {
			db.close()
			s.overlap.free = time.Now()
		}
	}
	return true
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
		if err := s.open(db, write); err != nil {
			s.idle()
			return err
		}
	}
	s.users++
	return nil
}

func (s *Set) open(db *database, write bool) error {
	reopened, err := db.open(write)
	if reopened {
		s.attached()
	}
	return err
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
		for _, db := range s.databases {
			db.noteOwnWrites()
		}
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
