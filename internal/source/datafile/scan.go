package datafile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxEntries bounds the walk of a folder such as a home folder.
	maxEntries = 200_000
	// clockTick is the coarsest step of a file system's clock. A folder that
	// changed within it can change again and keep its time.
	clockTick = 2 * time.Second
)

// toolFolders hold programs' files, not people's data.
var toolFolders = []string{"node_modules", "__MACOSX", "_temporary", deltaLog}

const deltaLog = "_delta_log"

// Scanner lists the tables of one file or folder.
type Scanner struct {
	// Mirror says that an empty file stands for one that has not been fetched.
	Mirror bool

	root string
	open func(string) (*os.File, error)

	mu    sync.Mutex
	files map[string]*file
	// watched holds what could outdate the last list or an import: every folder,
	// every workbook, and the files that have been read. Nil asks for a walk.
	watched  map[string]fs.FileInfo
	versions int
}

// file is one version of a data file.
type file struct {
	path      string
	info      fs.FileInfo
	format    format
	version   int
	watched   bool
	unfetched bool
	sheets    []sheet
	problem   error
}

// NewScanner returns a scanner that reads files with open.
func NewScanner(root string, open func(string) (*os.File, error)) *Scanner {
	return &Scanner{root: root, open: open}
}

// Scan lists the tables as they are now, unless it can tell that the last list still holds.
func (s *Scanner) Scan() (tables []Table, changed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.upToDate() {
		return nil, false, nil
	}
	s.watched = nil
	w := walk{Scanner: s, seen: map[string]fs.FileInfo{}, settled: true}
	if err := filepath.WalkDir(s.root, w.visit); err != nil {
		return nil, false, err
	}
	changed = s.files == nil || len(w.found) != len(s.files)
	files := make(map[string]*file, len(w.found))
	for _, f := range w.found {
		files[f.path], changed = f, changed || s.files[f.path] != f
	}
	s.files = files
	if w.settled && len(w.seen) > 0 {
		s.watched = w.seen
	}
	if changed {
		tables = tablesOf(s.root, w.found, w.deltaTables)
	}
	return tables, changed, nil
}

func (s *Scanner) upToDate() bool {
	for path, before := range s.watched {
		if now, err := os.Lstat(path); err != nil || !sameVersion(before, now) {
			return false
		}
	}
	return s.watched != nil
}

func sameVersion(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() && os.SameFile(a, b)
}

// watch makes later scans notice a change to these files.
func (s *Scanner) watch(paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range paths {
		if f := s.files[path]; f != nil {
			f.watched = true
			if s.watched != nil {
				s.watched[path] = f.info
			}
		}
	}
}

// walk is one pass over the folder. It follows no links.
type walk struct {
	*Scanner
	found       []*file
	seen        map[string]fs.FileInfo
	deltaTables []string
	entries     int
	settled     bool
}

func (w *walk) visit(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		if path == w.root && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil // it has gone, or is a subfolder that this user may not list
	}
	w.entries++
	if w.entries > maxEntries {
		return fmt.Errorf("%s holds more than %d files; serve a smaller folder", w.root, maxEntries)
	}
	name := entry.Name()
	hidden := path != w.root && name[0] == '.'
	if entry.IsDir() && path != w.root && (hidden || slices.Contains(toolFolders, name)) {
		if name == deltaLog {
			w.deltaTables = append(w.deltaTables, filepath.Dir(path))
		}
		return fs.SkipDir
	}
	if !entry.IsDir() && (hidden || !entry.Type().IsRegular() || !IsDataFile(name)) {
		return nil
	}
	if info, err := entry.Info(); err == nil {
		w.add(path, info)
	}
	return nil
}

func (w *walk) add(path string, info fs.FileInfo) {
	if info.IsDir() {
		w.seen[path] = info
		w.settled = w.settled && time.Since(info.ModTime()).Abs() > clockTick
		return
	}
	f := w.files[path]
	if f == nil || !sameVersion(f.info, info) {
		w.versions++
		f = &file{path: path, info: info, format: formatOf(info.Name()), version: w.versions, unfetched: w.Mirror && info.Size() == 0}
		if f.format == workbookFormat && !f.unfetched {
			f.problem = useWorkbook(w.open, path, f.listSheets)
			f.watched = true
		}
	}
	if f.watched || path == w.root {
		w.seen[path] = f.info
	}
	w.found = append(w.found, f)
}

// partsFolder returns the folder whose table a Parquet file is a part of, if any.
func partsFolder(root string, f *file) string {
	if f.format != parquetFormat || f.path == root {
		return ""
	}
	parent := filepath.Dir(f.path)
	folder := parent
	for folder != root && strings.Index(filepath.Base(folder), "=") > 0 {
		folder = filepath.Dir(folder)
	}
	if folder != parent || formatOf(filepath.Base(parent)) == parquetFormat || partName.MatchString(f.info.Name()) {
		return folder
	}
	return ""
}
