package worker

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func ownProgram() (string, error) { return os.Executable() }

// takeStdout returns the pipe to the server. The C runtime keeps its own copy
// of the handle, so here only the lockdown stops DuckDB from printing to it.
func takeStdout() (*os.File, error) { return os.Stdout, nil }

// exit skips C++ destructors, which could wait for a query that is still running.
func exit(code int) { _ = windows.TerminateProcess(windows.CurrentProcess(), uint32(code)) }

var getProcessMemoryInfo = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")

// memoryCounters is PROCESS_MEMORY_COUNTERS.
type memoryCounters struct {
	size, _    uint32
	_          uintptr
	workingSet uintptr
	_          [6]uintptr
}

func residentBytes(pid int) int64 {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return 0
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	counters := memoryCounters{size: uint32(unsafe.Sizeof(memoryCounters{}))}
	_, _, _ = getProcessMemoryInfo.Call(uintptr(handle), uintptr(unsafe.Pointer(&counters)), uintptr(counters.size))
	return int64(counters.workingSet)
}

// processName is never needed here, where locks do not tell their holder.
func processName(int) string { return "unknown" }
