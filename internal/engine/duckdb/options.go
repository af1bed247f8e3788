package duckdb

import (
	"path/filepath"

	"github.com/duckgate/duckgate/internal/source"
)

// Options configure an engine. Paths are absolute and free of links.
type Options struct {
	// Sources are attached in order; the first is the current database.
	Sources   []source.Source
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

// mayWrite reports whether a source is open to writes.
func (o Options) mayWrite(s source.Source) bool { return o.ReadWrite && s.URL == "" }
