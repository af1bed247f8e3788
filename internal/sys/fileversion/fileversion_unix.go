//go:build unix

package fileversion

import (
	"os"

	"golang.org/x/sys/unix"
)

// Of returns the version of what a path leads to.
func Of(path string) Version {
	return take(func(stat *unix.Stat_t) error { return unix.Stat(path, stat) })
}

// OfOpen returns the version of an open file, whatever has become of its name.
func OfOpen(file *os.File) Version {
	return take(func(stat *unix.Stat_t) error { return unix.Fstat(int(file.Fd()), stat) })
}

func take(ask func(*unix.Stat_t) error) Version {
	var stat unix.Stat_t
	err := ask(&stat)
	for err == unix.EINTR { //nolint:errorlint // a bare errno
		err = ask(&stat)
	}
	if err != nil {
		return Version{}
	}
	device := uint64(stat.Dev) //nolint:unconvert // it is narrower on macOS
	return Version{device: device, inode: stat.Ino, Size: stat.Size, Written: stat.Mtim.Nano(), Changed: stat.Ctim.Nano()}
}
