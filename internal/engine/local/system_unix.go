//go:build unix

package local

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// writeSignals would end the process where a write should only fail.
var writeSignals = []os.Signal{syscall.SIGPIPE, syscall.SIGXFSZ}

// takeStdout returns the pipe to the server, and sends whatever DuckDB prints
// to standard error instead.
func takeStdout() (*os.File, error) {
	pipe, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	widen(pipe)
	return os.NewFile(uintptr(pipe), "server"), unix.Dup2(unix.Stderr, unix.Stdout)
}

// exit skips C++ destructors, which could wait for a query that is still running.
func exit(code int) { syscall.Exit(code) }
