package datafile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/sys/fileversion"
)

const (
	// maxEntries bounds the walk of a folder such as a home folder.
	maxEntries = 200_000
	// walkAttempts is how often a walk starts over because a folder was replaced under it.
	walkAttempts = 3
)

// toolFolders hold programs' files, not people's data.
var toolFolders = []string{"node_modules", "__MACOSX", "_temporary", deltaLog}

const deltaLog = "_delta_log"

// Scanner lists the tables of one file or folder.
type Scanner struct {
	// Mirror says that an empty file stands for one that has not been fetched.
	Mirror bool
	Rules  []Rule

	// NamesOnly has a scan open no file, and so leave new workbooks to a later one.
	NamesOnly bool

	// Follow, if set, returns the real path to which the scanner's own leads now.
	Follow func() (string, error)

	path string
	open func(string) (*os.File, error)

	mu    sync.Mutex
	root  string
	files map[string]*file
	// watched holds what could outdate the last list or an import: every folder,
	// every workbook, and the files that have been read. Nil asks for a walk.
	watched  Versions
	versions int
	unserved []stranger
	// logged holds the lakes that the last walk knew by their folders.
	logged lakes
	// icebergBeside says of a folder outside the source whether it holds Iceberg's metadata.
	icebergBeside map[string]bool
}

// file is one version of a data file.
type file struct {
	path      string
	state     fileversion.Version
	format    format
	version   int
	watched   bool
	unfetched bool
	sheets    []sheet
	problem   error
}

// NewScanner returns a scanner that opens files and folders with open.
func NewScanner(path string, open func(string) (*os.File, error)) *Scanner {
	return &Scanner{path: path, root: path, open: open, icebergBeside: map[string]bool{}}
}

// Scan lists the tables as they are now, unless it can tell that the last list still holds.
func (s *Scanner) Scan() (tables []Table, changed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watched != nil && s.watched.Outdated() == "" {
		return nil, false, nil
	}
	s.watched = nil
	w, err := s.walkOneVersion()
	if err != nil {
		return nil, false, err
	}
	changed = s.files == nil || len(w.found) != len(s.files) || !maps.Equal(w.lakes, s.logged) || !slices.Equal(w.strangers, s.unserved)
	files := make(map[string]*file, len(w.found))
	for _, f := range w.found {
		files[f.path], changed = f, changed || s.files[f.path] != f
	}
	s.files, s.logged, s.unserved = files, w.lakes, w.strangers
	if w.settled {
		s.watched = w.seen
	}
	if changed {
		tables = tablesOf(s.root, filepath.Base(s.path), w.found, w.lakes)
	}
	return tables, changed, nil
}

// versionOf overlooks that other servers link to a mirror's files, which nobody writes.
func (s *Scanner) versionOf(path string) fileversion.Version {
	if s.Mirror {
		return fileversion.Of(path).Content()
	}
	return fileversion.Of(path)
}

// walkOneVersion never lists some files from a folder and others from the one that replaced it.
func (s *Scanner) walkOneVersion() (w *walk, err error) {
	for range walkAttempts {
		w = &walk{Scanner: s, seen: Versions{}, lakes: lakes{}, settled: true}
		w.addFolder(s.path)
		if s.Follow != nil {
			if s.root, err = s.Follow(); err != nil {
				return nil, err
			}
		}
		info, err := os.Lstat(s.root)
		if err == nil {
			err = w.visit(s.root, fs.FileInfoToDirEntry(info))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if format := s.lakeAround(s.root); format != "" && !s.Mirror {
			w.lakes[s.root] = format
		}
		if !slices.ContainsFunc(w.folders, w.replaced) {
			return w, nil
		}
	}
	return nil, ErrChanged
}

// watch makes later scans notice a change to these files.
func (s *Scanner) watch(paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range paths {
		if f := s.files[path]; f != nil {
			f.watched = true
			if s.watched != nil && path != s.path {
				s.watched[path] = f.state
			}
		}
	}
}

// walk is one pass over the folder. It follows no links.
type walk struct {
	*Scanner
	found     []*file
	strangers []stranger
	seen      Versions
	folders   []string
	lakes     lakes
	entries   int
	settled   bool
}

func (w *walk) replaced(folder string) bool {
	before, now := w.seen[folder], fileversion.Of(folder)
	return before != now && !before.SameFile(now)
}

func (w *walk) visit(path string, entry fs.DirEntry) error {
	w.entries++
	if w.entries > maxEntries {
		return fmt.Errorf("%s holds more than %d files; serve a smaller folder", w.root, maxEntries)
	}
	name := entry.Name()
	hidden := path != w.root && name[0] == '.'
	if entry.IsDir() && path != w.root && (hidden || slices.Contains(toolFolders, name)) {
		if format := logFolders[name]; format != "" {
			w.lakes[filepath.Dir(path)] = format
		}
		return nil
	}
	if entry.IsDir() {
		return w.visitFolder(path)
	}
	switch {
	case hidden:
	case entry.Type().IsRegular() && (IsDataFile(name) || (path == w.root && IsDataSource(name))):
		w.addFile(path)
	case path != w.root:
		w.strangers = append(w.strangers, stranger{path, entry.Type()&fs.ModeSymlink != 0})
	}
	return nil
}

func (w *walk) visitFolder(path string) error {
	w.addFolder(path)
	entries, err := w.list(path)
	if err != nil && path == w.root {
		return err
	}
	// A subfolder may have gone, or be one that this user may not list.
	for _, entry := range entries {
		if err := w.visit(filepath.Join(path, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scanner) list(path string) ([]fs.DirEntry, error) {
	folder, err := s.open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }() // it was only read
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// addFolder also serves for the scanner's own path, which may lead to a file or to nothing.
func (w *walk) addFolder(path string) {
	if _, known := w.seen[path]; !known {
		version := fileversion.Of(path)
		w.seen[path], w.folders = version, append(w.folders, path)
		w.settled = w.settled && version.Unsettled() == 0
	}
}

func (w *walk) addFile(path string) {
	f, state := w.files[path], w.versionOf(path)
	if !state.Exists() {
		return
	}
	if f == nil || f.state != state {
		w.versions++
		f = &file{path: path, state: state, format: formatOf(filepath.Base(path)), version: w.versions, unfetched: w.Mirror && state.Size == 0}
		if f.format == workbookFormat && !f.unfetched {
			if w.NamesOnly {
				w.settled = false
				return
			}
			fileversion.Settle(state)
			f.problem = useWorkbook(w.open, path, f.listSheets)
			f.watched = true
		}
	}
	if f.watched && path != w.path {
		w.seen[path] = f.state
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
	for folder != root && isPartition(folder) {
		folder = filepath.Dir(folder)
	}
	if folder != parent || formatOf(filepath.Base(parent)) == parquetFormat || partName.MatchString(filepath.Base(f.path)) {
		return folder
	}
	return ""
}
