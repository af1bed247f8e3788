package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Real returns the absolute path, free of links, that the system would reach by
// any path. The end of it need not exist. It returns "" if it cannot tell.
//
// Unlike Windows, Unix takes ".." after a link for the parent of the link's
// target, so there a path must not be cleaned first.
func Real(path string) string {
	var err error
	if runtime.GOOS == "windows" {
		path, err = filepath.Abs(path)
	} else if !filepath.IsAbs(path) {
		var dir string
		dir, err = os.Getwd()
		path = dir + "/" + path
	}
	for rest := ""; err == nil; {
		resolved, failure := followLinks(path)
		if failure == nil {
			return filepath.Join(resolved, rest)
		}
		dir, base := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
		missing := errors.Is(failure, fs.ErrNotExist) || errors.Is(failure, syscall.ENOTDIR)
		if !missing || base == "" || base == ".." {
			break
		}
		path, rest = dir, filepath.Join(base, rest)
	}
	return ""
}
