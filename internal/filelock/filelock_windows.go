package filelock

import (
	"errors"

	"golang.org/x/sys/windows"
)

// CanRelease says whether a file can be unlocked while DuckDB has it open. On
// Windows the open handle is the lock, so the database must be detached.
const CanRelease = false

// Share has nothing to take, since Release drops nothing.
func (Lock) Share() error { return nil }

// Pin has nothing to guard against: closing one handle leaves the others' sharing modes in force.
func (Lock) Pin(bool) {}

// Release does nothing; see CanRelease.
func (Lock) Release() {}

// Holder is unknown here; DuckDB's own error names it.
func (Lock) Holder(bool) int { return 0 }

// IsHeld reports whether opening a file failed because another process has it.
func IsHeld(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }
