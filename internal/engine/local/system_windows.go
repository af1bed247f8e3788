package local

// #include <io.h>
import "C"

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

var writeSignals []os.Signal

func ownProgram() (string, error) { return os.Executable() }

// takeStdout returns the pipe to the server, and sends whatever DuckDB prints
// through the C runtime to standard error instead.
func takeStdout() (*os.File, error) {
	var pipe windows.Handle
	self := windows.CurrentProcess()
	if err := windows.DuplicateHandle(self, windows.Stdout, self, &pipe, 0, false, windows.DUPLICATE_SAME_ACCESS); err != nil {
		return nil, err
	}
	if C._dup2(2, 1) != 0 {
		return nil, errors.New("standard output could not be redirected")
	}
	return os.NewFile(uintptr(pipe), "server"), nil
}

// exit skips C++ destructors, which could wait for a query that is still running.
func exit(code int) { _ = windows.TerminateProcess(windows.CurrentProcess(), uint32(code)) }

var getProcessMemoryInfo = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")

// memoryCounters is PROCESS_MEMORY_COUNTERS.
type memoryCounters struct {
	size, _   uint32
	_         [6]uintptr
	committed uintptr // PagefileUsage
	_         uintptr
}

// residentBytes is a process's private memory. Its working set would shrink just when memory is short.
func residentBytes(pid int) int64 {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return 0
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	counters := memoryCounters{size: uint32(unsafe.Sizeof(memoryCounters{}))}
	_, _, _ = getProcessMemoryInfo.Call(uintptr(handle), uintptr(unsafe.Pointer(&counters)), uintptr(counters.size))
	return int64(counters.committed)
}

// processName is never needed here, where locks do not tell their holder.
func processName(int) string { return "unknown" }
