package duckdb

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/sys/filelock"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// database is one served file. Opened for reading, it stays attached and warm
// while unlocked, and is attached afresh if it turns out to have changed.
type database struct {
	instance  *capi.Instance
	name      string
	path      string
	writable  bool
	isDefault bool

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
	return db.file != nil && (db.writing || !write || !db.writable) && !db.invalid && !db.replaced()
}

// replaced reports whether the path now leads to another file, which no lock prevents.
func (db *database) replaced() bool {
	info, err := os.Stat(db.path)
	return err != nil || !os.SameFile(info, db.seen.files[0])
}

// open locks the file and makes sure that DuckDB sees its current content.
func (db *database) open(write bool) (reopened bool, err error) {
	write = write && db.writable
	if db.file != nil && db.writing && !db.invalid && !db.replaced() {
		return false, nil
	}
	if db.file != nil && !db.writing && !write {
		err := db.lock.Share()
		if held, ok := errors.AsType[*filelock.HeldError](err); ok && !db.replaced() {
			return false, &lockedError{path: db.path, holder: held.PID}
		}
		if err == nil && db.seen.equal(takeFingerprint(db.file, db.path)) {
			return false, nil
		}
	}
	db.close()
	return true, db.attach(write)
}

func (db *database) attach(write bool) error {
	file, err := openDatabaseFile(db.path, write)
	if err != nil {
		return err
	}
	isDatabase := HasHeader(file)
	if file, err = filelock.StandAside(file); err != nil {
		return engine.Errorf(engine.IOException, "Cannot open the database file: %v", err)
	}
	lock := filelock.New(file)
	if err := db.attachLocked(isDatabase, lock, write); err != nil {
		_ = file.Close() // nothing was written through it
		return err
	}
	lock.Pin(write)
	db.file, db.lock, db.writing, db.seen = file, lock, write, takeFingerprint(file, db.path)
	if opened, err := file.Stat(); err != nil || !os.SameFile(opened, db.seen.files[0]) {
		db.close()
		return errBusy // replaced in between, so try again
	}
	return nil
}

func (db *database) attachLocked(isDatabase bool, lock filelock.Lock, write bool) error {
	if holder := lock.Holder(write); holder != 0 {
		return &lockedError{path: db.path, holder: holder}
	}
	if !isDatabase {
		return engine.Errorf(engine.IOException, "%s is not a DuckDB database file.", db.path)
	}
	options := []capi.Option{{Name: "type", Value: "duckdb"}}
	if !write {
		options = append(options, capi.Option{Name: "read_only", Value: "true"})
	}
	err := db.instance.Attach(db.name, db.path, options, db.isDefault)
	if err != nil && (strings.Contains(err.Error(), "Could not set lock") || strings.Contains(err.Error(), "File is already open in")) {
		return &lockedError{path: db.path, holder: lock.Holder(write), detail: err.Error()}
	}
	return err
}

func openDatabaseFile(path string, write bool) (file *os.File, err error) {
	if write && filelock.CanRelease { // only a POSIX lock needs a writable descriptor
		file, err = os.OpenFile(path, os.O_RDWR, 0)
	} else {
		file, err = sandbox.Open(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, engine.Errorf(engine.FileNotFoundError, "Database file does not exist: %s.", path)
	case filelock.IsHeld(err):
		return nil, &lockedError{path: path}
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
	if err := errors.Join(db.instance.Detach(db.name), db.file.Close()); err != nil {
		slog.Warn("closing a database failed", "path", db.path, "error", err)
	}
	db.file, db.invalid = nil, false
}
