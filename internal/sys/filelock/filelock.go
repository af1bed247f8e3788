// Package filelock takes and drops the lock that DuckDB keeps on an open
// database file, so that the file can stay open, and cached, while unlocked.
package filelock

import (
	"fmt"
	"os"
)

// Lock is this process's lock on one file.
//
// On Unix, closing any descriptor of the file drops the process's lock, so a
// Lock must stay open for as long as DuckDB has the file open.
type Lock struct{ file *os.File }

// New returns the lock of an open file, which must be writable for Pin to hold
// an exclusive lock.
func New(file *os.File) Lock { return Lock{file} }

// HeldError says that another process holds a conflicting lock.
type HeldError struct {
	PID int // zero when unknown
}

func (e *HeldError) Error() string { return fmt.Sprintf("the file is locked by process %d", e.PID) }
