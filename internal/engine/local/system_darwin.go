package local

/*
#include <libproc.h>
#include <sys/resource.h>

static uint64_t footprint(int pid) {
	struct rusage_info_v0 usage;
	return proc_pid_rusage(pid, RUSAGE_INFO_V0, (rusage_info_t *)&usage) == 0 ? usage.ri_phys_footprint : 0;
}
*/
import "C"

import (
	"os"

	"golang.org/x/sys/unix"
)

func ownProgram() (string, error) { return os.Executable() }

// residentBytes is a process's footprint, which counts the pages that macOS has compressed too.
func residentBytes(pid int) int64 { return int64(C.footprint(C.int(pid))) }

func processName(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "unknown"
	}
	return unix.ByteSliceToString(info.Proc.P_comm[:])
}

// widen has nothing to do: pipes grow by themselves here.
func widen(int) {}
