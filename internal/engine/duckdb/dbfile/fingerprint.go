package dbfile

import (
	"os"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/fileversion"
)

// A database file starts with three blocks: one that marks the format, and two
// that take turns to record a checkpoint, each with a checksum and a counter.
const (
	headerBlock  = 4096
	headerPrefix = 64
)

// fingerprint is the version of a database. A commit either grows a log or
// moves a checkpoint counter, so it shows even where files have no useful times.
type fingerprint struct {
	path    string
	main    fileversion.Version
	logs    [3]fileversion.Version
	headers [2][headerPrefix]byte
}

// fingerprint takes the version of the database that is open as file.
func (db *database) fingerprint(file *os.File) fingerprint {
	f := fingerprint{path: db.Path, main: db.steady(fileversion.OfOpen(file))}
	for i, log := range source.DatabaseFiles(db.Path)[1:] {
		f.logs[i] = db.steady(fileversion.Of(log))
	}
	for i := range f.headers {
		// A short read leaves zeros, which no real header equals.
		_, _ = file.ReadAt(f.headers[i][:], int64(i+1)*headerBlock)
	}
	return f
}

// steady overlooks that other servers link to a mirror's file, which nobody writes.
func (db *database) steady(v fileversion.Version) fileversion.Version {
	if db.Mirror {
		return v.Content()
	}
	return v
}

// refuseStrayLog keeps DuckDB from replaying, on a new file, the log that the
// file before it left. Older formats record nothing that ties a log to its database.
func (f fingerprint) refuseStrayLog(before fingerprint) error {
	for i, log := range f.logs {
		replaced := f.path == before.path && !f.main.SameFile(before.main)
		// The log has stayed as it was while the file was replaced or overwritten.
		outlived := log == before.logs[i] && (replaced || (f.headers != before.headers && f.logs == before.logs))
		// The file came to this name after the log's last change.
		arrivedLater := log.Changed < f.main.Changed && (replaced || (log.Changed < f.main.Written && f.main.Written < f.main.Changed))
		if log.Size > 0 && (outlived || arrivedLater) {
			name := source.DatabaseFiles(f.path)[i+1]
			return engine.Errorf(engine.IOException, "%s was replaced, but the write-ahead log of the earlier file is still beside it: %s.", f.path, name).
				WithHint("Remove that log. If it does belong to this file, update its time with touch.")
		}
	}
	return nil
}
