package datafile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/sys/fileversion"
)

// maxEntries bounds the walk of a folder such as a home folder.
const maxEntries = 200_000

// node is a file or folder of a source. Only a data file and a folder have a version.
type node struct {
	path     string
	role     role
	version  fileversion.Version
	children []node
}

type role int

const (
	isSkipped role = iota
	isFolder
	isData
	// isLog is the folder that makes its parent a lake.
	isLog
	isLink
	isOther
)

// readTree lists the source one level after another, each on several cores. It follows no links.
func (s *Scanner) readTree() (*node, error) {
	info, err := os.Lstat(s.root)
	if err != nil {
		return nil, err
	}
	top := &node{path: s.root}
	if info.IsDir() {
		top.role = isFolder
	} else if info.Mode().IsRegular() && info.Name()[0] != '.' && IsDataSource(info.Name()) {
		top.role = isData
	}
	if err := s.readNode(top); err != nil {
		return nil, err
	}
	var entries atomic.Int64
	entries.Add(int64(len(top.children)))
	for level := []*node{top}; len(level) > 0; {
		var next []*node
		for _, parent := range level {
			for i := range parent.children {
				next = append(next, &parent.children[i])
			}
		}
		level = next
		inParallel(level, func(n *node) {
			if entries.Load() <= maxEntries {
				_ = s.readNode(n) // a subfolder may have gone, or be one that this user may not list
				entries.Add(int64(len(n.children)))
			}
		})
		if entries.Load() > maxEntries {
			return nil, fmt.Errorf("%s holds more than %d files; serve a smaller folder", s.root, maxEntries)
		}
	}
	return top, nil
}

// readNode takes a folder's version before it lists it, so that no change in between goes unseen.
func (s *Scanner) readNode(n *node) error {
	if n.role == isData {
		n.version = s.versionOf(n.path)
	}
	if n.role != isFolder {
		return nil
	}
	n.version = fileversion.Of(n.path)
	entries, err := s.list(n.path)
	n.children = make([]node, len(entries))
	for i, entry := range entries {
		path := filepath.Join(n.path, entry.Name())
		n.children[i] = node{path: path, role: s.roleOf(path, entry)}
	}
	return err
}

func (s *Scanner) roleOf(path string, entry fs.DirEntry) role {
	switch name := entry.Name(); {
	case entry.IsDir() && logFolders[name] != "":
		return isLog
	case name[0] == '.', entry.IsDir() && slices.Contains(toolFolders, name):
		return isSkipped
	case entry.IsDir():
		return isFolder
	case entry.Type().IsRegular() && IsServed(s.Rules, displayPath(s.root, path)):
		return isData
	case entry.Type()&fs.ModeSymlink != 0:
		return isLink
	}
	return isOther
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

// inParallel shares a long list among the cores, for work of a few system calls an item.
func inParallel[T any](items []T, do func(T)) {
	const fewest, mostCores = 256, 8
	var others sync.WaitGroup
	share := max(fewest, len(items)/min(runtime.GOMAXPROCS(0), mostCores)+1)
	doAll := func(part []T) {
		for _, item := range part {
			do(item)
		}
	}
	for ; len(items) > share; items = items[share:] {
		part := items[:share]
		others.Go(func() { doAll(part) })
	}
	doAll(items)
	others.Wait()
}

// findAny returns one of the paths that pass a test, or "".
func findAny(paths []string, test func(string) bool) string {
	var found atomic.Value
	inParallel(paths, func(path string) {
		if found.Load() == nil && test(path) {
			found.Store(path)
		}
	})
	path, _ := found.Load().(string)
	return path
}
