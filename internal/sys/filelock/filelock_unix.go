//go:build unix

package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// CanRelease says whether a file can be unlocked while DuckDB has it open.
const CanRelease = true

// StandAside returns the file as it is: here no descriptor is in DuckDB's way.
func StandAside(file *os.File) (*os.File, error) { return file, nil }

// pinnedByte lies beyond any real file, yet inside every whole-file lock.
const pinnedByte = 1 << 62

func (l Lock) set(command int, kind int16, start, length int64) error {
	return unix.FcntlFlock(l.file.Fd(), command, &unix.Flock_t{Type: kind, Start: start, Len: length})
}

func lockKind(exclusive bool) int16 {
	if exclusive {
		return unix.F_WRLCK
	}
	return unix.F_RDLCK
}

// Share takes the shared lock again after Release, or returns a *HeldError.
func (l Lock) Share() error {
	err := l.set(unix.F_SETLK, unix.F_RDLCK, 0, 0)
	switch {
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EACCES):
		return &HeldError{PID: l.Holder(false)}
	case errors.Is(err, unix.ENOTSUP):
		return nil // as DuckDB does, read from a file system that has no locks
	case err != nil:
		return err
	}
	l.Pin(false)
	return nil
}

// Pin keeps other processes out even if SQL opens and closes the file, which
// drops a process's POSIX lock. It moves one byte to a lock that belongs to
// this descriptor. Where the system has no such locks, the POSIX lock remains.
func (l Lock) Pin(exclusive bool) {
	if exclusive {
		_ = l.set(unix.F_SETLK, unix.F_UNLCK, pinnedByte, 1)
	}
	_ = l.set(setDescriptorLock, lockKind(exclusive), pinnedByte, 1)
}

// Release drops the lock, including the one that DuckDB took.
func (l Lock) Release() {
	_ = l.set(setDescriptorLock, unix.F_UNLCK, pinnedByte, 1)
	_ = l.set(unix.F_SETLK, unix.F_UNLCK, 0, 0)
}

// Holder returns a process whose lock is in the way, or zero.
func (l Lock) Holder(exclusive bool) int {
	query := unix.Flock_t{Type: lockKind(exclusive), Len: pinnedByte}
	if unix.FcntlFlock(l.file.Fd(), unix.F_GETLK, &query) != nil || query.Type == unix.F_UNLCK {
		return 0
	}
	return max(int(query.Pid), 0)
}

// IsHeld reports whether opening a file failed on a lock, which here it cannot.
func IsHeld(error) bool { return false }
