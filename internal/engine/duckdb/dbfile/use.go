package dbfile

import (
	"errors"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
)

// Use is one call's work on the files, which it has acquired.
type Use struct {
	set       *Set
	databases []*database
}

// Begin starts a use, which must End before the files are released.
func (s *Set) Begin() *Use {
	s.mu.Lock()
	defer s.mu.Unlock()
	use := &Use{set: s}
	for _, db := range s.databases {
		if db.file != nil {
			use.databases = append(use.databases, db)
		}
	}
	s.overlap.begin(use, time.Now())
	return use
}

// End ends the use.
func (u *Use) End() {
	u.set.mu.Lock()
	defer u.set.mu.Unlock()
	u.set.overlap.end(u, time.Now())
}

// Verify fails if a program that ignores the lock, such as cp, has written to a file that was being read.
func (u *Use) Verify() error {
	for _, db := range u.databases {
		if db.overwritten() {
			return engine.SourceChanged(db.Path)
		}
	}
	return nil
}

// Replaced returns the path of a file that is open for writing but is no longer the one served, or "".
func (u *Use) Replaced() string {
	for _, db := range u.databases {
		if db.writing && db.replaced() {
			return db.Path
		}
	}
	return ""
}

// Probe fails if a file is missing or cannot be opened. It waits for no other
// process, and locks a file only to open a version that it has not seen.
func (s *Set) Probe() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, db := range s.databases {
		var err error
		switch {
		case db.ready(false) && !db.writing:
		case s.users > 0: // it cannot be reopened now
			err = db.present()
		default:
			err = s.open(db, s.keep)
			s.idle()
		}
		if err != nil && !errors.Is(err, errBusy) && engine.ReasonOf(err) != engine.Locked {
			return err
		}
	}
	return nil
}
