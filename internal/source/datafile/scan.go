package datafile

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/duckgate/duckgate/internal/sys/fileversion"
)

// walkAttempts is how often a walk starts over because a folder was replaced under it.
const walkAttempts = 3

// toolFolders hold programs' files, not people's data.
var toolFolders = []string{"node_modules", "__MACOSX", "_temporary", deltaLog}

const deltaLog = "_delta_log"

// Scanner lists the tables of one file or folder.
type Scanner struct {
	// Mirror says that an empty file stands for one that has not been fetched.
	Mirror bool
	Rules  []Rule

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
	// tables is the last list, until Scan has returned it.
	tables  []Table
	changed bool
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

// Start begins the first scan, and does not wait for it. That opens no file, so it may run
// before a worker is confined. What lies beside the source can be seen only until then.
func (s *Scanner) Start() {
	s.mu.Lock()
	if s.follow() == nil {
		s.lakeAround(s.root)
	}
	go func() {
		defer s.mu.Unlock()
		_ = s.scan(true) // Scan tries again, and says what is wrong
	}()
}

// Scan lists the tables as they are now, unless the last list that it returned still holds.
func (s *Scanner) Scan() (tables []Table, changed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watched == nil || s.watched.Outdated() != "" {
		if err := s.scan(false); err != nil {
			return nil, false, err
		}
	}
	tables, changed = s.tables, s.changed
	s.tables, s.changed = nil, false
	return tables, changed, nil
}

// scan leaves new workbooks to a later one if it is to go by names only.
func (s *Scanner) scan(namesOnly bool) error {
	s.watched = nil
	w, err := s.walkOneVersion(namesOnly)
	if err != nil {
		return err
	}
	changed := s.files == nil || len(w.found) != len(s.files) || !maps.Equal(w.lakes, s.logged) || !slices.Equal(w.strangers, s.unserved)
	files := make(map[string]*file, len(w.found))
	for _, f := range w.found {
		files[f.path], changed = f, changed || s.files[f.path] != f
	}
	s.files, s.logged, s.unserved = files, w.lakes, w.strangers
	if w.settled {
		s.watched = w.seen
	}
	if changed {
		s.tables, s.changed = tablesOf(s.root, filepath.Base(s.path), w.found, w.lakes), true
	}
	return nil
}

func (s *Scanner) follow() (err error) {
	if s.Follow != nil {
		s.root, err = s.Follow()
	}
	return err
}

// versionOf overlooks that other servers link to a mirror's files, which nobody writes.
func (s *Scanner) versionOf(path string) fileversion.Version {
	if s.Mirror {
		return fileversion.Of(path).Content()
	}
	return fileversion.Of(path)
}

// walkOneVersion never lists some files from a folder and others from the one that replaced it.
func (s *Scanner) walkOneVersion(namesOnly bool) (*walk, error) {
	for range walkAttempts {
		w := &walk{Scanner: s, namesOnly: namesOnly, seen: Versions{}, lakes: lakes{}, settled: true}
		w.addFolder(s.path, fileversion.Of(s.path))
		if err := s.follow(); err != nil {
			return nil, err
		}
		top, err := s.readTree()
		if err == nil {
			w.visit(top)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if format := s.lakeAround(s.root); format != "" && !s.Mirror {
			w.lakes[s.root] = format
		}
		if findAny(w.folders, w.replaced) == "" {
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

// walk is one pass over the folder.
type walk struct {
	*Scanner
	namesOnly bool
	found     []*file
	strangers []stranger
	seen      Versions
	folders   []string
	lakes     lakes
	settled   bool
}

func (w *walk) replaced(folder string) bool {
	before, now := w.seen[folder], fileversion.Of(folder)
	return before != now && !before.SameFile(now)
}

func (w *walk) visit(n *node) {
	switch n.role {
	case isFolder:
		w.addFolder(n.path, n.version)
		for i := range n.children {
			w.visit(&n.children[i])
		}
	case isData:
		w.addFile(n.path, n.version)
	case isLog:
		w.lakes[filepath.Dir(n.path)] = logFolders[filepath.Base(n.path)]
	case isOther, isLink:
		w.strangers = append(w.strangers, stranger{n.path, n.role == isLink})
	case isSkipped:
	}
}

// addFolder also serves for the scanner's own path, which may lead to a file or to nothing.
func (w *walk) addFolder(path string, version fileversion.Version) {
	if _, known := w.seen[path]; !known {
		w.seen[path], w.folders = version, append(w.folders, path)
		w.settled = w.settled && version.Unsettled() == 0
	}
}

func (w *walk) addFile(path string, state fileversion.Version) {
	f := w.files[path]
	if !state.Exists() {
		return
	}
	if f == nil || f.state != state {
		w.versions++
		f = &file{path: path, state: state, format: formatOf(filepath.Base(path)), version: w.versions, unfetched: w.Mirror && state.Size == 0}
		if f.format == workbookFormat && !f.unfetched {
			if w.namesOnly {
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
