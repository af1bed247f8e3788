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

// Anchor makes a path absolute, and keeps its links. Unlike Windows, Unix takes ".."
// after a link for the parent of the link's target, so there it is not cleaned.
func Anchor(path string) (string, error) {
	if runtime.GOOS == "windows" {
		return filepath.Abs(path)
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	dir, err := os.Getwd()
	return dir + "/" + path, err
}

// Real returns the absolute path, free of links, that the system would reach by
// any path. The end of it need not exist. It returns "" if it cannot tell.
func Real(path string) string {
	path, err := Anchor(path)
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
