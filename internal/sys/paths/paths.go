// Package paths holds the rules about local paths that several packages share.
package paths

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// In reports whether a clean, absolute path is a folder or lies under it. It
// does not look at links.
func In(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// InAny is In for several folders.
func InAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return In(folder, path) })
}

// Holds is In for a check that must not miss: it also sees through a bind
// mount, and another letter case on a disk that ignores it.
func Holds(folder, path string) bool { return In(folder, Respell(folder, path)) }

// Respell writes a path from a folder on, if it leads through that folder by any name.
func Respell(folder, path string) string {
	wanted, err := os.Stat(folder)
	for ancestor := path; err == nil; ancestor = filepath.Dir(ancestor) {
		if info, err := os.Stat(ancestor); err == nil && os.SameFile(info, wanted) {
			return filepath.Join(folder, path[len(ancestor):])
		}
		if ancestor == filepath.Dir(ancestor) {
			break
		}
	}
	return path
}

// Resolve follows the links in as much of an absolute path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(Resolve(dir), filepath.Base(path))
	}
	return path
}

// HiddenName returns a fresh name for a file that is not finished.
func HiddenName() string { return ".duckgate-" + strings.ToLower(rand.Text()[:12]) }

// PlaceNew gives a finished file its name, or fails with fs.ErrExist. The old
// name may remain, for the caller to remove.
func PlaceNew(root *os.Root, finished, name string) error {
	err := root.Link(finished, name)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Some file systems have no links, and so no way to do this in one step.
	if _, err := root.Lstat(name); err == nil {
		return fs.ErrExist
	}
	return root.Rename(finished, name)
}
