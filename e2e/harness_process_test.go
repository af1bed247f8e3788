package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// endlessSQL keeps the CPU busy far longer than any test, in little memory.
const endlessSQL = "SELECT sum(a.range * b.range) FROM range(100000000) a, range(100000) b"

// process is a process id, watched through /proc. Tests that need one are
// skipped on other systems.
type process int

// Indexes into the fields of a stat file that follow the command's name.
const (
	statState       = 0
	statParent      = 1
	statUserTicks   = 11
	statKernelTicks = 12
)

// readStat returns nil for a process or thread that is gone.
func readStat(path string) []string {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
}

func (p process) file(name string) string { return fmt.Sprintf("/proc/%d/%s", p, name) }

// threadStates has one letter a thread, such as R for running.
func (p process) threadStates() (states string) {
	paths, _ := filepath.Glob(p.file("task/*/stat"))
	for _, path := range paths {
		if stat := readStat(path); len(stat) > 0 {
			states += stat[statState]
		}
	}
	return states
}

// alive looks at every thread, since files stay locked until the last has ended.
func (p process) alive() bool { return strings.Trim(p.threadStates(), "ZX") != "" }

// cpuTicks counts hundredths of a second.
func (p process) cpuTicks() int {
	stat := readStat(p.file("stat"))
	if len(stat) == 0 {
		return 0
	}
	user, _ := strconv.Atoi(stat[statUserTicks])
	kernel, _ := strconv.Atoi(stat[statKernelTicks])
	return user + kernel
}

func (p process) peakMegabytes(t *testing.T) int {
	t.Helper()
	_, rest, _ := strings.Cut(readFile(t, p.file("status")), "VmHWM:")
	var kilobytes int
	_, err := fmt.Sscan(rest, &kilobytes)
	must(t, err)
	return kilobytes / 1000
}

// child waits for the process's one child.
func (p process) child(t *testing.T) (child process) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("watching a process needs /proc")
	}
	eventually(t, "the process has a child", func() bool {
		paths, _ := filepath.Glob("/proc/[0-9]*/stat")
		for _, path := range paths {
			if stat := readStat(path); len(stat) > 0 && stat[statParent] == strconv.Itoa(int(p)) {
				if _, err := fmt.Sscanf(path, "/proc/%d/stat", &child); err == nil && child.alive() {
					return true
				}
			}
		}
		return false
	})
	return child
}

func (p process) kill(t *testing.T) {
	t.Helper()
	handle, err := os.FindProcess(int(p))
	must(t, err)
	must(t, handle.Kill())
	p.awaitGone(t)
}

func (p process) awaitGone(t *testing.T) {
	t.Helper()
	eventually(t, fmt.Sprintf("process %d is gone", p), func() bool { return !p.alive() })
}

// awaitIdle waits until the process is gone or neither uses nor wants the CPU.
func (p process) awaitIdle(t *testing.T) {
	t.Helper()
	eventually(t, "the CPU is idle", func() bool {
		before := p.cpuTicks()
		time.Sleep(200 * time.Millisecond)
		return p.cpuTicks() <= before+1 && !strings.Contains(p.threadStates(), "R")
	})
}

func (s *server) process() process { return process(s.cmd.Process.Pid) }

// worker returns the process that runs DuckDB, once it has started.
func (s *server) worker(t *testing.T) process {
	t.Helper()
	s.wantAlive(t)
	return s.process().child(t)
}

// occupy sends a long query and returns once a worker is at work on it.
func (s *server) occupy(t *testing.T, worker process, sql string) (id int64) {
	t.Helper()
	before := worker.cpuTicks()
	id = s.sendQuery(t, sql)
	eventually(t, "the query is running", func() bool { return worker.cpuTicks() >= before+30 })
	return id
}
