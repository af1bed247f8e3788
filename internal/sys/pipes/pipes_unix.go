//go:build unix

package pipes

import (
	"os"
	"syscall"
)

// Stdin returns standard input, and a function that undoes what was done to it.
//
// A pipe is handed to Go's poller. The thread that reads a message can then run
// the goroutine that serves it, instead of waking another while it blocks in
// the next read.
func Stdin() (in *os.File, restore func()) {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return os.Stdin, func() {}
	}
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		// One socket in both directions would stop blocking for writes too.
		if other, err := output.Stat(); err != nil || os.SameFile(info, other) {
			return os.Stdin, func() {}
		}
	}
	if syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, func() {}
	}
	return os.NewFile(uintptr(syscall.Stdin), "stdin"), func() { _ = syscall.SetNonblock(syscall.Stdin, false) }
}
