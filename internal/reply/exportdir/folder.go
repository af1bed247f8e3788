// Package exportdir puts finished files into the export folder, and nowhere else.
package exportdir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// Folder is the export folder.
type Folder struct {
	// Dir is absolute and free of links.
	Dir string
	// Protected lists files, and folders of files, that are never overwritten.
	Protected []string
	// Served lists the paths of the local sources in use, in groups that one caller sees together.
	Served func() [][]string
	// Rules can make a table of a text file.
	Rules []datafile.Rule

	// placing keeps two files from each passing a check that the other would fail it.
	placing sync.Mutex
}

// Target is a checked place for one file.
type Target struct {
	folder    *Folder
	relative  string
	overwrite bool
}

// Path is where the file goes.
func (t Target) Path() string { return filepath.Join(t.folder.Dir, t.relative) }

// Target checks a name, relative to the folder or absolute, before any work is done for it.
func (f *Folder) Target(name string, overwrite bool) (Target, error) {
	t := Target{folder: f, relative: f.relative(name), overwrite: overwrite}
	if !filepath.IsLocal(t.relative) || strings.HasPrefix(name, "~") || strings.Contains(name, "://") {
		return t, f.outside(name)
	}
	if t.relative == "." || os.IsPathSeparator(name[len(name)-1]) || strings.ContainsRune(name, 0) {
		return t, engine.Errorf(engine.ValueError, "%q is not a file name.", name)
	}
	if source.LooksLikeLog(t.relative) {
		return t, engine.Errorf(engine.PermissionError, "%q could be taken for a database's log, so it is never written.", name)
	}
	root, err := os.OpenRoot(f.Dir)
	if err != nil {
		return t, ioError(err)
	}
	defer func() { _ = root.Close() }()
	return t, t.check(root)
}

func (f *Folder) relative(name string) string {
	if !filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	// The name may reach the folder by way of the link that the operator gave.
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if resolved, _ := filepath.EvalSymlinks(dir); resolved == f.Dir {
			relative, _ := filepath.Rel(dir, name)
			return relative
		}
	}
	relative, _ := filepath.Rel(f.Dir, name)
	return relative
}

func (f *Folder) outside(name string) error {
	return engine.Errorf(engine.PermissionError, "%q is outside the export folder.", name).
		WithHint("Files can be written only under %s (--export-dir); give a name relative to it.", f.Dir)
}

// check looks at what is at the target now. The root refuses to follow a link that leaves it.
func (t Target) check(root *os.Root) error {
	info, err := root.Lstat(t.relative)
	var system interface{ Timeout() bool } // every error of the operating system has this
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return t.checkAddition()
	case err != nil && errors.As(errors.Unwrap(err), &system):
		return ioError(err)
	case err != nil:
		return t.folder.outside(t.relative)
	case !info.Mode().IsRegular():
		return engine.Errorf(engine.PermissionError, "%s is a link or a folder, so it is never overwritten.", t.Path())
	case t.isProtected(root, info):
		return engine.Errorf(engine.PermissionError, "%s is a database or a file that the server uses, so it is never overwritten.", t.Path())
	case !t.overwrite:
		return t.exists()
	}
	return nil
}

func (t Target) isProtected(root *os.Root, info fs.FileInfo) bool {
	resolved, _ := filepath.EvalSymlinks(t.Path())
	for _, path := range slices.Concat(t.folder.Protected, slices.Concat(t.folder.Served()...)) {
		if other, err := os.Stat(path); paths.Holds(path, resolved) || (err == nil && os.SameFile(info, other)) {
			return true
		}
	}
	file, err := root.Open(t.relative)
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }()
	return source.HasHeader(file)
}

func (t Target) exists() error {
	return engine.Errorf(engine.ValueError, "%s already exists.", t.Path()).WithHint("Choose another name, or call export with overwrite: true.")
}

// Publish moves a staged file to the target, where it appears whole or not at
// all, and returns its size.
func (t Target) Publish(staged string) (int64, error) {
	info, err := os.Lstat(staged)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("the engine staged something other than a file")
	}
	if err != nil {
		return 0, ioError(err)
	}
	return info.Size(), t.place(staged)
}

// place moves a file into the folder under a hidden name, and then gives it the target's.
func (t Target) place(staged string) error {
	root, err := os.OpenRoot(t.folder.Dir)
	if err != nil {
		return ioError(err)
	}
	defer func() { _ = root.Close() }()
	partial := paths.HiddenName()
	defer func() { _ = root.Remove(partial) }() // gone already if it was renamed
	if err := move(staged, filepath.Join(t.folder.Dir, partial)); err != nil {
		return ioError(err)
	}
	t.folder.placing.Lock()
	defer t.folder.placing.Unlock()
	if err := t.check(root); err != nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(t.relative), 0o777); err != nil {
		return ioError(err)
	}
	if t.overwrite {
		return ioError(root.Rename(partial, t.relative))
	}
	err = paths.PlaceNew(root, partial, t.relative)
	if errors.Is(err, fs.ErrExist) {
		return t.exists()
	}
	return ioError(err)
}

func move(from, to string) error {
	if os.Rename(from, to) == nil {
		return nil
	}
	in, err := os.Open(from) // on another file system
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

func ioError(err error) error {
	if err == nil {
		return nil
	}
	return engine.Errorf(engine.IOException, "The file could not be written: %v", err)
}
