package source

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// NameOf names a database as DuckDB does: by its file, up to the first dot.
func NameOf(path string) string {
	if path == Memory {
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

// HasHeader reports whether a file starts like a DuckDB database.
func HasHeader(file io.ReaderAt) bool {
	const magic, offset = "DUCK", 8
	var found [len(magic)]byte
	_, err := file.ReadAt(found[:], offset)
	return err == nil && string(found[:]) == magic
}
