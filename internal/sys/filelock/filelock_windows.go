package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// CanRelease says whether a file can be unlocked while DuckDB has it open. On
// Windows the open handle is the lock, so the database must be detached.
const CanRelease = false

// StandAside closes a file, and returns a handle that can only identify it. To
// write, DuckDB shares a file with no reader, not even one in its own process.
func StandAside(file *os.File) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(file.Name())
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, shareAll, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: file.Name(), Err: err}
	}
	return os.NewFile(uintptr(handle), file.Name()), nil
}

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
