package dbfile

import (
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
)

// database is one served file. Opened for reading, it stays attached and warm
// while unlocked, and is attached afresh if it turns out to have changed.
type database struct {
	File
	instance *capi.Instance

	// file is open exactly while the database is attached.
	file    *os.File
	lock    filelock.Lock
	writing bool
	seen    fingerprint
	// invalid says that DuckDB wants the file attached afresh.
	invalid bool
}

// ready reports whether a call can join those that hold the lock.
func (db *database) ready(write bool) bool {
	return db.file != nil && (db.writing || !write || !db.Writable) && !db.invalid && !db.replaced()
}

// replaced reports whether the path now leads to another file, which no lock prevents.
func (db *database) replaced() bool {
	info, err := os.Stat(db.Path)
	return err != nil || !os.SameFile(info, db.seen.files[0])
}

// open locks the file and makes sure that DuckDB sees its current content.
func (db *database) open(write bool) (reopened bool, err error) {
	write = write && db.Writable
	if db.file != nil && db.writing && !db.invalid && !db.replaced() {
		return false, nil
	}
	if db.file != nil && !db.writing && !write {
		err := db.lock.Share()
		if held, ok := errors.AsType[*filelock.HeldError](err); ok && !db.replaced() {
			return false, locked(db.Path, held.PID)
		}
		if err == nil && db.seen.equal(takeFingerprint(db.file, db.Path)) {
			return false, nil
		}
	}
	db.close()
	return true, db.attach(write)
}

func (db *database) attach(write bool) error {
	file, err := openDatabaseFile(db.Path, write)
	if err != nil {
		return err
	}
	isDatabase := source.HasHeader(file)
	if file, err = filelock.StandAside(file); err != nil {
		return engine.Errorf(engine.IOException, "Cannot open the database file: %v", err)
	}
	lock := filelock.New(file)
	if err := db.attachLocked(isDatabase, lock, write); err != nil {
		_ = file.Close() // nothing was written through it
		return err
	}
	lock.Pin(write)
	db.file, db.lock, db.writing, db.seen = file, lock, write, takeFingerprint(file, db.Path)
	if opened, err := file.Stat(); err != nil || !os.SameFile(opened, db.seen.files[0]) {
		db.close()
		return errBusy // replaced in between, so try again
	}
	return nil
}

func (db *database) attachLocked(isDatabase bool, lock filelock.Lock, write bool) error {
	if holder := lock.Holder(write); holder != 0 {
		return locked(db.Path, holder)
	}
	if !isDatabase {
		return engine.Errorf(engine.IOException, "%s is not a DuckDB database file.", db.Path)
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
		file, err = os.OpenFile(path, os.O_RDWR, 0)
	} else {
		file, err = filehook.Open(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, engine.Errorf(engine.FileNotFoundError, "Database file does not exist: %s.", path)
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
	if db.file == nil {
		return
	}
	// A failed checkpoint loses nothing: the log stays, and the next open replays it.
	if err := errors.Join(db.instance.Detach(db.Name), db.file.Close()); err != nil {
		slog.Warn("closing a database failed", "path", db.Path, "error", err)
	}
	db.file, db.invalid = nil, false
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

// A database file starts with three blocks: one that marks the format, and two
// that take turns to record a checkpoint, each with a checksum and a counter.
const (
	headerBlock  = 4096
	headerPrefix = 64
)

// fingerprint tells whether anything has been committed to a database. A commit
// either grows a log or moves a checkpoint counter, so coarse file times cannot
// hide one.
type fingerprint struct {
	files   []os.FileInfo // as DatabaseFiles lists them; nil where absent
	headers [2][headerPrefix]byte
}

// takeFingerprint must be called with the file locked.
func takeFingerprint(file *os.File, path string) fingerprint {
	var f fingerprint
	for _, name := range source.DatabaseFiles(path) {
		info, _ := os.Stat(name)
		f.files = append(f.files, info)
	}
	for i := range f.headers {
		// A short read leaves zeros, which no real header equals.
		_, _ = file.ReadAt(f.headers[i][:], int64(i+1)*headerBlock)
	}
	return f
}

func (f fingerprint) equal(other fingerprint) bool {
	for i, a := range f.files {
		b := other.files[i]
		if (a == nil) != (b == nil) {
			return false
		}
		if a != nil && (!os.SameFile(a, b) || a.Size() != b.Size() || !a.ModTime().Equal(b.ModTime())) {
			return false
		}
	}
	return f.headers == other.headers
}
