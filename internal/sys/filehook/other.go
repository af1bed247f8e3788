//go:build !linux

package filehook

import (
	"os"
	"os/exec"
)

// Lend has nothing to do for a process that is not confined.
func Lend(*exec.Cmd, func(string, Use) bool) (started func(), err error) { return func() {}, nil }

// Borrow has nothing to do in a process that is not confined.
func Borrow() {}

// Open opens a file for reading.
func Open(path string) (*os.File, error) { return os.Open(path) }

// OpenToWrite opens a file for writing too.
func OpenToWrite(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDWR, 0) }
