package duckdb

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// Options configure an engine. Paths are absolute and free of links.
type Options struct {
	// Sources are attached in order; the first is the current database.
	Sources   []Source
	ReadWrite bool
	// KeepConnection holds the files' locks while idle.
	KeepConnection bool
	AllowDirs      []string
	// AllowURLs are s3:// prefixes that SQL may read through an extension.
	AllowURLs   []string
	AllowAttach bool
	AllowSet    bool
	Extensions  []string
	InitSQL     string
	// Restarted says that InitSQL has run before, so its lasting writes are skipped.
	Restarted bool
	// Rehearsal, if set, is the only folder in which databases may change. InitSQL's other writes are skipped.
	Rehearsal string
	// ManyCallers keeps each caller's settings to its own connection. ManyTokens
	// adds that callers may see nothing of each other, so nothing spills.
	ManyCallers, ManyTokens bool
	// SpillDir is a private folder for data that does not fit in memory.
	SpillDir string
	// MemoryLimit is in bytes. Zero means half of what is available.
	MemoryLimit int64
	// Siblings is how many other engines may run, among which that half is divided.
	Siblings    int
	MaxTempSize int64
	// Threads of zero means one a core.
	Threads int
	// Without is for tests, which try each wall with the others down. No
	// setting reaches it.
	Without Walls
}

// tempDirectory is where DuckDB spills, if it may.
func (o Options) tempDirectory() string {
	if o.ManyTokens {
		return ""
	}
	return o.SpillDir
}

// readableDir is the part of SpillDir that SQL can read. Between tokens that
// leaves out the exports that are being staged.
func (o Options) readableDir() string {
	if o.ManyTokens {
		return filepath.Join(o.SpillDir, "data")
	}
	return o.SpillDir
}

// Source is a database to serve.
type Source struct {
	Name string
	// Path is a DuckDB file, and Data a data file or a folder of them. With
	// neither, the database is in memory.
	Path, Data string
	// URL is the remote source that Path or Data mirrors, and so is never written.
	URL string
	// Fill is trusted SQL that builds an in-memory database.
	Fill string
	// Create makes the file if it is missing.
	Create bool
}

// IsEmptyMemory reports whether the source is an in-memory database that starts empty.
func (s Source) IsEmptyMemory() bool {
	return s.Path == "" && s.Data == "" && s.Fill == "" && s.URL == ""
}

// MayServe reports whether a path is a data file of this source that is not
// hidden and not reached through a link.
func (s Source) MayServe(path string) bool {
	relative, err := filepath.Rel(s.Data, path)
	hidden := relative != "." && strings.Contains("/"+filepath.ToSlash(relative), "/.")
	return s.Data != "" && err == nil && paths.In(s.Data, path) && !hidden && datafile.IsDataFile(filepath.Base(path)) && paths.Resolve(path) == path
}

// Walls names the two defences that live in this package.
type Walls struct{ Check, Lockdown bool }

// InMemory is the path of a database that has no file.
const InMemory = ":memory:"

// NameOf names a database as DuckDB does: by its file, up to the first dot.
func NameOf(path string) string {
	if path == InMemory {
		return "memory"
	}
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	if name == "" || slices.Contains([]string{"main", "temp", "system"}, strings.ToLower(name)) {
		name += "_db"
	}
	return name
}

var logSuffixes = []string{".wal", ".wal.checkpoint", ".wal.recovery"}

// LooksLikeLog reports whether DuckDB could take a file for some database's log.
func LooksLikeLog(path string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(path), "?")
	return slices.ContainsFunc(logSuffixes, func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
}

// DatabaseFiles lists a database file and the logs that DuckDB keeps for it.
func DatabaseFiles(path string) []string {
	// DuckDB takes "?" for the start of URL parameters, even in a local path.
	at := strings.IndexByte(path, '?')
	if at < 0 || at < len(filepath.VolumeName(path)) {
		at = len(path)
	}
	files := []string{path}
	for _, suffix := range logSuffixes {
		files = append(files, path[:at]+suffix+path[at:])
	}
	return files
}
