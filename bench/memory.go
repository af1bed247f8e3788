package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// proportionalMegabytes sums the memory of a process and its descendants,
// counting shared pages once. It is zero on systems other than Linux.
func proportionalMegabytes(pid int) (total float64) {
	summary, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	if _, after, found := strings.Cut(string(summary), "\nPss:"); found {
		kilobytes, _ := strconv.ParseFloat(strings.Fields(after)[0], 64)
		total = kilobytes * 1024 / 1e6
	}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			total += proportionalMegabytes(child)
		}
	}
	return total
}
