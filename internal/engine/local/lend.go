package local

import (
	"path/filepath"

	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/filehook"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// lender decides what one worker may borrow. Only one goroutine uses it.
//
// It remembers where each source has led, so that the worker can finish a call,
// or close a database, after a link is repointed.
type lender struct {
	process *process
	options duckdb.Options
	// databases maps each file of a database to its source's name.
	databases map[string]string
	data      map[string]bool
}

func newLender(p *process, options duckdb.Options) *lender {
	l := &lender{process: p, options: options, databases: map[string]string{}, data: map[string]bool{}}
	for _, s := range options.Sources {
		l.remember(s)
	}
	return l
}

func (l *lender) remember(s source.Source) {
	if s.Data != "" {
		l.data[s.Data] = true
	} else if s.Path != "" {
		for _, file := range source.DatabaseFiles(s.Path) {
			l.databases[file] = s.Name
		}
	}
}

func (l *lender) allows(path string, use filehook.Use) bool {
	if l.knows(path, use) {
		return true
	}
	for _, s := range l.options.Sources {
		if now, err := s.Now(); err == nil {
			l.remember(now)
		}
	}
	return l.knows(path, use)
}

func (l *lender) knows(path string, use filehook.Use) bool {
	var hello greeting
	if isClosed(l.process.ready) {
		hello = l.process.hello
	}
	writable, isDatabase := hello.Files[path]
	if name, ok := l.databases[path]; ok {
		writable, isDatabase = hello.Writable[name], true
	}
	if use == filehook.Write {
		return writable
	}
	return (isDatabase && use == filehook.Read) || paths.InAny(l.options.AllowDirs, path) || l.isData(path, use)
}

// isData goes by the name alone, as filehook lends nothing through a link.
func (l *lender) isData(path string, use filehook.Use) bool {
	for root := path; ; root = filepath.Dir(root) {
		if l.data[root] && (use == filehook.List || source.Source{Data: root}.MayServe(path, l.options.FileRules)) {
			return true
		}
		if root == filepath.Dir(root) {
			return false
		}
	}
}
