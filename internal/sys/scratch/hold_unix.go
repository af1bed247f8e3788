//go:build unix

package scratch

import (
	"os"
	"syscall"
)

func open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
}

func lock(dir *os.File) error { return syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

func hold(path string) (*os.File, error) {
	dir, err := open(path)
	if err == nil {
		_ = lock(dir) // on a file system without locks, no sweep gets one either
	}
	return dir, err
}

func removeIfAbandoned(path string) {
	dir, err := open(path)
	if err != nil {
		return
	}
	defer func() { _ = dir.Close() }()
	var info syscall.Stat_t
	if syscall.Fstat(int(dir.Fd()), &info) == nil && int(info.Uid) == os.Geteuid() && lock(dir) == nil {
		_ = os.RemoveAll(path)
	}
}
