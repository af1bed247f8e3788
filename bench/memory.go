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
func proportionalMegabytes(pid int) float64 {
	total := megabytesAt(pid, "smaps_rollup", "Pss")
	for _, child := range childrenOf(pid) {
		total += proportionalMegabytes(child)
	}
	return total
}

// peakMegabytes is the most memory that any one of those processes has had.
func peakMegabytes(pid int) float64 {
	peak := megabytesAt(pid, "status", "VmHWM")
	for _, child := range childrenOf(pid) {
		peak = max(peak, peakMegabytes(child))
	}
	return peak
}

func megabytesAt(pid int, file, key string) float64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, after, found := strings.Cut(string(text), "\n"+key+":")
	if !found {
		return 0
	}
	kilobytes, _ := strconv.ParseFloat(strings.Fields(after)[0], 64)
	return kilobytes * 1024 / 1e6
}

func childrenOf(pid int) (children []int) {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			children = append(children, child)
		}
	}
	return children
}
