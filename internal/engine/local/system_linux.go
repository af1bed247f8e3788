package local

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ownProgram names the running binary even after an upgrade has replaced its file.
func ownProgram() (string, error) {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err == nil {
		return self, nil
	}
	return os.Executable()
}

// residentBytes is a process's memory, without the program's own pages.
func residentBytes(pid int) int64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, resident, shared int64
	if err == nil {
		_, _ = fmt.Sscan(string(text), &size, &resident, &shared)
	}
	return (resident - shared) * int64(os.Getpagesize())
}

// processName leaves out the arguments, which may hold secrets.
func processName(pid int) string {
	name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	if err != nil {
		return "unknown"
	}
	return strings.TrimSpace(string(name))
}

// widen lets a reply with its read-ahead cross the pipe in one write, if the system allows.
func widen(pipe int) { _, _ = unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, 1<<20) }
