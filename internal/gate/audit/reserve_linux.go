package audit

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// reserve claims disk space past the file's end, to find a full disk before a call and not after it.
func reserve(file *os.File, size int64) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// Space past the end does not count against the limit on a file's size.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && info.Mode().IsRegular() && uint64(info.Size()+size) > limit.Cur {
		return unix.EFBIG
	}
	err = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, info.Size(), size)
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EFBIG) {
		return err
	}
	return nil // not every file or file system can reserve
}
