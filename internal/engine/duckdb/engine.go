// Package duckdb runs SQL on an embedded DuckDB that has been locked down. It
// runs inside the worker process.
package duckdb

import (
	"context"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
)

// Engine is one long-lived DuckDB instance.
type Engine struct {
	options  Options
	instance *capi.Instance
	files    *files
	data     *dataFiles
	// version changes whenever the catalog or the data may have.
	version atomic.Uint64
	// functions is nil until a plan needs it.
	functions atomic.Pointer[check.Functions]

	// These are fixed once Open returns.
	memoryLimit    int64
	threads        int
	writableMemory bool
	// foreign lists what --init-sql attached that is not a plain DuckDB file,
	// by path, or as "" if it has none.
	foreign []string
	// sessionSetup is the part of --init-sql that belongs to a connection.
	sessionSetup []string
	// sessionSettings is the part of that which makes no object.
	sessionSettings []string
	// localSettings names the settings that it changes.
	localSettings []string
	// initMakesTemps says that connections hold objects which may differ, and are costly to repeat.
	initMakesTemps bool
	published      []Published
	// loaded names the extensions, with their aliases.
	loaded []string

	idle idleConns

	attaching sync.Mutex
	// attached lists the databases that callers attached, and so may detach.
	attached []string
}

// Open starts DuckDB, runs the trusted set-up, and locks the engine down.
func Open(ctx context.Context, options Options) (*Engine, error) {
	if err := os.MkdirAll(options.readableDir(), 0o700); err != nil {
		return nil, err
	}
	instance, err := capi.Open(startOptions(options))
	if err != nil {
		return nil, translate(err)
	}
	e := &Engine{options: options, instance: instance}
	// A random start keeps a restarted engine from repeating a version.
	e.version.Store(rand.Uint64()>>1 | 1)
	changed := func() { e.version.Add(1) }
	e.files = newFiles(instance, options, changed)
	e.data = &dataFiles{instance: instance, spillDir: options.readableDir(), spillBytes: options.MaxTempSize, changed: changed, importers: make(chan struct{}, 2)}
	if err := e.setUp(ctx); err != nil {
		e.Close()
		return nil, translate(err)
	}
	return e, nil
}

// Warm opens the files and a connection ahead of the first call. It gives up
// at once on a problem, which that call then reports.
func (e *Engine) Warm() {
	if e.files.tryAcquire(false) != nil {
		return
	}
	defer e.files.release()
	if e.options.InitSQL == "" {
		if c, err := e.borrow(context.Background(), nil); err == nil {
			e.idle.giveBack(c, nil)
		}
	}
}

// MemoryLimit is DuckDB's memory limit in bytes.
func (e *Engine) MemoryLimit() int64 { return e.memoryLimit }

// Published lists the tools that --init-sql declared.
func (e *Engine) Published() []Published { return e.published }

// File is a database file that the engine opens.
type File struct {
	Path     string
	Writable bool
}

// Files lists the sources and the files that --init-sql attached.
func (e *Engine) Files() []File {
	files := e.files.list()
	for _, path := range e.foreign {
		if path != "" {
			files = append(files, File{Path: path, Writable: e.options.ReadWrite})
		}
	}
	return files
}

// NewSession returns a session with scratch state of its own.
func (e *Engine) NewSession() *Session {
	return &Session{engine: e, turn: make(chan struct{}, 1)}
}

// Close stops DuckDB. The sessions must be closed first.
func (e *Engine) Close() {
	e.idle.close()
	e.CloseFiles()
	e.instance.Close()
}

// CloseFiles checkpoints and closes the database files unless a call is using
// them. It is all the tidying that a process about to exit needs.
func (e *Engine) CloseFiles() { e.files.close() }
