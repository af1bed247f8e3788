package dbfile

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/duckgate/duckgate/internal/sys/paths"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/filehook"
	"github.com/duckgate/duckgate/internal/sys/filelock"
	"github.com/duckgate/duckgate/internal/sys/fileversion"
)

// database is one served file. Opened for reading, it stays attached and warm
// while unlocked, and is attached afresh if it turns out to have changed.
type database struct {
	File
	instance *capi.Instance
	// moved is called when Path has changed.
	moved func()

	// file is open exactly while the database is attached.
	file    *os.File
	lock    filelock.Lock
	writing bool
	// seen is the version that is attached, and last the one found on the disk before that.
	seen, last fingerprint
	folder     fileversion.Version
	// abandoned is why the database must never be closed; see abandon.
	abandoned error
	// invalid says that DuckDB wants the file attached afresh.
	invalid bool
}

// ready reports whether a call can join those that hold the lock.
func (db *database) ready(write bool) bool {
	return db.file != nil && (db.writing || !write || !db.Writable) && !db.invalid && !db.replaced() && !db.overwritten()
}

// served returns the version of the file to which the source's path leads now.
func (db *database) served() fileversion.Version {
	return db.steady(fileversion.Of(cmp.Or(db.Origin.Given, db.Path)))
}

// replaced reports whether the path now leads to another file, which no lock prevents.
func (db *database) replaced() bool { return !db.served().SameFile(db.seen.main) }

// overwritten reports whether a file that is open for reading has been written to.
func (db *database) overwritten() bool {
	if db.writing {
		return false
	}
	now := db.steady(fileversion.OfOpen(db.file))
	if now == db.seen.main {
		return false
	}
	// Losing its name to a new file changes the old one's version, but not its content.
	return !db.replaced() || now.Content() != db.seen.main.Content() || db.fingerprint(db.file).headers != db.seen.headers
}

// present fails if the path leads to nothing.
func (db *database) present() error {
	if !db.served().Exists() {
		return missing(db.Path)
	}
	return nil
}

// open locks the file and makes sure that DuckDB sees its current content.
func (db *database) open(write bool) (reopened bool, err error) {
	write = write && db.Writable
	if err := db.abandon(); err != nil {
		return false, err
	}
	if db.file != nil && db.writing && !db.invalid && !db.replaced() && !db.changedWhileIdle() {
		return false, nil
	}
	if db.file != nil && !db.writing && !write && !db.replaced() {
		err := db.lock.Share()
		if held, ok := errors.AsType[*filelock.HeldError](err); ok {
			return false, locked(db.Path, held.PID)
		}
		if err == nil && db.seen == db.fingerprint(db.file) {
			return false, nil
		}
	}
	db.close()
	path, err := db.Origin.Follow(db.Path)
	if err != nil {
		return true, err
	}
	if path != db.Path {
		db.Path = path
		db.moved()
		for _, file := range source.DatabaseFiles(path) {
			db.instance.AllowPath(file)
		}
	}
	return true, db.attach(write)
}

func (db *database) attach(write bool) error {
	file, err := openDatabaseFile(db.Path, write)
	if err != nil {
		return err
	}
	if !write { // so that no writer comes in while the version settles
		_ = filelock.New(file).Share() // attachLocked names a holder
	}
	isDatabase, found := source.HasHeader(file), db.fingerprint(file)
	if file, err = filelock.StandAside(file); err != nil {
		return engine.Errorf(engine.IOException, "Cannot open the database file: %v", err)
	}
	lock := filelock.New(file)
	if err := db.attachLocked(isDatabase, found, lock, write); err != nil {
		if fileversion.OfOpen(file).Content() != found.main.Content() && engine.ReasonOf(err) != engine.Locked {
			err = engine.SourceChanged(db.Path)
		}
		_ = file.Close() // nothing was written through it
		return err
	}
	lock.Pin(write)
	db.last, db.folder = found, fileversion.Of(filepath.Dir(db.Path))
	db.file, db.lock, db.writing, db.seen = file, lock, write, db.fingerprint(file)
	if db.replaced() || !fileversion.Of(db.Path).SameFile(found.main) || (!write && (db.seen.main != found.main || db.seen.logs != found.logs)) {
		db.close()
		return errBusy // changed in between, so try again
	}
	return nil
}

func (db *database) attachLocked(isDatabase bool, found fingerprint, lock filelock.Lock, write bool) error {
	if holder := lock.Holder(write); holder != 0 {
		return locked(db.Path, holder)
	}
	if !isDatabase {
		return engine.Errorf(engine.IOException, "%s is not a DuckDB database file.", db.Path)
	}
	if err := found.refuseStrayLog(db.last); err != nil {
		return err
	}
	if !write {
		fileversion.Settle(found.main)
	}
	options := []capi.Option{{Name: "type", Value: "duckdb"}}
	if !write {
		options = append(options, capi.Option{Name: "read_only", Value: "true"})
	}
	err := db.instance.Attach(db.Name, db.Path, options, db.Default)
	if engine.ReasonOf(err) != engine.Locked {
		return err
	}
	failure := locked(db.Path, lock.Holder(write))
	if failure.LockHolder == 0 {
		failure.Message += ": " + err.Error()
	}
	return failure
}

func openDatabaseFile(path string, write bool) (file *os.File, err error) {
	if write && filelock.CanRelease { // only a POSIX lock needs a writable descriptor
		file, err = filehook.OpenToWrite(path)
	} else {
		file, err = filehook.Open(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, missing(path)
	case filelock.IsHeld(err):
		return nil, locked(path, 0)
	case err != nil:
		return nil, engine.Errorf(engine.IOException, "Cannot open the database file: %v", err)
	}
	return file, nil
}

// holdsLock reports whether only closing the database can unlock it.
func (db *database) holdsLock() bool { return db.file != nil && (db.writing || !filelock.CanRelease) }

// unlock drops the lock if that is possible without closing the database.
func (db *database) unlock() bool {
	if db.holdsLock() {
		return false
	}
	if db.file != nil {
		db.lock.Release()
	}
	return true
}

func (db *database) close() {
	if db.file == nil || db.abandon() != nil {
		return
	}
	// A failed checkpoint loses nothing: the log stays, and the next open replays it.
	if err := errors.Join(db.instance.Detach(db.Name), db.file.Close()); err != nil {
		slog.Warn("closing a database failed", "path", db.Path, "error", err)
	}
	db.file, db.invalid = nil, false
	if db.writing { // any log is this process's own, or gone
		db.last.logs = fingerprint{}.logs
	}
}

func missing(path string) error {
	return engine.Errorf(engine.FileNotFoundError, "Database file does not exist: %s.", path)
}

// locked leaves its sentence open for the holder's name, which only the server can look up.
func locked(path string, holder int) *engine.Error {
	failure := engine.Errorf(engine.IOException, "The database file %s is locked by another process", path).Because(engine.Locked)
	failure.LockHolder = holder
	return failure.WithHint("Try again when that process has closed the file; no restart is needed.")
}

// storageVersion is the format of new files. Every DuckDB 1.x opens it, and
// none opens the one that 2.0 would choose.
const storageVersion = "v1.0.0"

// Create makes an empty database. It builds the file under another name,
// so that a crash cannot leave half of one.
func Create(instance *capi.Instance, path string) error {
	const name = "duckgate_new"
	partial := filepath.Join(filepath.Dir(path), paths.HiddenName())
	defer func() { _ = os.Remove(partial) }() // gone already if it was renamed
	if err := instance.Attach(name, partial, []capi.Option{{Name: "storage_version", Value: storageVersion}}, false); err != nil {
		return err
	}
	if err := instance.Detach(name); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := paths.PlaceNew(root, filepath.Base(partial), filepath.Base(path)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another server created it meanwhile
}
