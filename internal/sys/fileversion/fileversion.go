// Package fileversion tells whether a file or folder is still what it was.
package fileversion

import "time"

// Version is one state of one file. Versions can be compared with ==, and the
// zero one stands for a file that is not there.
type Version struct {
	device, inode uint64
	Size          int64
	// Written is the time of the last write, which any program can set. Changed
	// is the system's own record of the last change of any kind. Both are in nanoseconds.
	Written, Changed int64
}

// Exists reports whether there was a file.
func (v Version) Exists() bool { return v != Version{} }

// SameFile reports whether two versions are of one file.
func (v Version) SameFile(other Version) bool {
	return v.Exists() && other.Exists() && v.device == other.device && v.inode == other.inode
}

// Content leaves out what also changes when a file gains or loses a name.
func (v Version) Content() Version {
	v.Changed = 0
	return v
}

// A file system's clock moves in steps, and two changes within one step get the same time.
const (
	fineStep = 20 * time.Millisecond
	// coarseStep is FAT's, and is assumed wherever a time has no fraction of a second.
	coarseStep = 2 * time.Second
)

// Unsettled returns for how much longer the file could change and keep this version.
func (v Version) Unsettled() time.Duration {
	step := fineStep
	if v.Changed%int64(time.Second) == 0 {
		step = coarseStep
	}
	age := time.Since(time.Unix(0, v.Changed))
	if age < -step { // the file has another machine's time, so its age is unknown
		return fineStep
	}
	return max(step-max(age, 0), 0)
}

// Settle waits until any further change to the files would show. What is read
// after it is of these versions for as long as the files still have them.
func Settle(versions ...Version) {
	var longest time.Duration
	for _, v := range versions {
		longest = max(longest, v.Unsettled())
	}
	time.Sleep(longest)
}
