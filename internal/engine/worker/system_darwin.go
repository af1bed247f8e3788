package worker

import (
	"os"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func ownProgram() (string, error) { return os.Executable() }

// residentBytes is a process's memory. macOS offers it only through libproc or ps.
func residentBytes(pid int) int64 {
	text, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	kilobytes, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return kilobytes << 10
}

func processName(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "unknown"
	}
	return unix.ByteSliceToString(info.Proc.P_comm[:])
}

// widen has nothing to do: pipes grow by themselves here.
func widen(int) {}
