package dbfile

import (
	"path/filepath"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/filehook"
	"github.com/duckgate/duckgate/internal/sys/fileversion"
)

// A file that is open for writing changes during calls, so another program's
// change to it can be told only between them.

func (db *database) noteOwnWrites() {
	if db.file != nil && db.writing {
		db.seen = db.fingerprint(db.file)
	}
}

func (db *database) changedWhileIdle() bool { return fileversion.OfOpen(db.file) != db.seen.main }

// abandon fails if closing the database would damage the one that has taken its
// place. DuckDB cannot close without a checkpoint, so the error has the worker killed.
func (db *database) abandon() error {
	if db.file == nil || !db.writing || db.abandoned != nil || !db.changedWhileIdle() && !db.replaced() {
		return db.abandoned
	}
	now := db.fingerprint(db.file)
	if !slices.ContainsFunc(now.logs[:], fileversion.Version.Exists) {
		return nil
	}
	switch {
	case !db.folder.SameFile(fileversion.Of(filepath.Dir(db.Path))): // the log is the new database's
	case now.headers != db.seen.headers || now.main.Size != db.seen.main.Size:
		db.emptyLogs()
	default:
		return nil
	}
	db.abandoned = engine.Errorf(engine.FatalException, "%s was replaced while it was open for writing, so the database engine restarts.", db.Path).
		WithHint("This call did nothing. The next uses the new file.")
	return db.abandoned
}

// emptyLogs keeps the commits to an overwritten database from being replayed on the new one.
func (db *database) emptyLogs() {
	for _, path := range source.DatabaseFiles(db.Path)[1:] {
		if log, err := filehook.OpenToWrite(path); err == nil {
			_ = log.Truncate(0) // nothing else could be done
			_ = log.Close()
		}
	}
}
