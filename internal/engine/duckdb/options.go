package duckdb

import (
	"path/filepath"
	"strings"
)

// Options configure an engine. Paths are absolute and free of links.
type Options struct {
	// Sources are attached in order; the first is the current database.
	Sources   []Source
	ReadWrite bool
	// KeepConnection holds the files' locks while idle.
	KeepConnection bool
	AllowDirs      []string
	Extensions     []string
	InitSQL        string
	// Restarted says that InitSQL has run before, so its lasting writes are skipped.
	Restarted bool
	// SpillDir is a private folder for data that does not fit in memory.
	SpillDir string
	// MemoryLimit is in bytes. Zero means half of what is available.
	MemoryLimit int64
	MaxTempSize int64
	// Threads of zero means one a core.
	Threads int
	// Without is for tests, which try each wall with the others down. No
	// setting reaches it.
	Without Walls
}

// Source is a database to serve.
type Source struct {
	Name string
	// Path is empty for an in-memory database.
	Path string
	// Fill is trusted SQL that builds an in-memory database.
	Fill string
}

// Walls names the two defences that live in this package.
type Walls struct{ Check, Lockdown bool }

// DatabaseFiles lists a database file and the logs that DuckDB keeps for it.
func DatabaseFiles(path string) []string {
	// DuckDB takes "?" for the start of URL parameters, even in a local path.
	at := strings.IndexByte(path, '?')
	if at < 0 || at < len(filepath.VolumeName(path)) {
		at = len(path)
	}
	files := []string{path}
	for _, suffix := range []string{".wal", ".wal.checkpoint", ".wal.recovery"} {
		files = append(files, path[:at]+suffix+path[at:])
	}
	return files
}
