// Package duckdb runs SQL on an embedded DuckDB that has been locked down. It
// runs inside the worker process.
//
// This package holds the sessions, the policy and the transaction around each
// call. Those below it each do one part of the work, and know nothing of callers.
package duckdb

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/datafile"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/datatable"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dbfile"
	"github.com/duckgate/duckgate/internal/engine/duckdb/initsql"
	"github.com/duckgate/duckgate/internal/engine/duckdb/reach"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// Engine is one long-lived DuckDB instance.
type Engine struct {
	options  Options
	instance *capi.Instance
	walls    Walls
	files    *dbfile.Set
	data     *datatable.Tables
	guard    reach.Guard
	probes   singleflight.Group
	// version changes whenever the catalog or the data may have.
	version atomic.Uint64
	// attaches and redefined count what can outdate a connection's definitions.
	attaches, redefined atomic.Uint64
	// functions is nil until a plan needs it.
	functions atomic.Pointer[check.Functions]

	// These are fixed once Open returns.
	memoryLimit    int64
	threads        int
	writableMemory bool
	// initSequences says that --init-sql left a sequence in a database that is not read-only.
	initSequences bool
	// foreign lists what --init-sql attached that is not a plain DuckDB file,
	// by path, or as "" if it has none.
	foreign []string
	setup   initsql.Setup
	// loaded names the extensions, with their aliases.
	loaded []string

	idle  idleConns
	share memoryShare

	attaching sync.Mutex
	// attached lists the databases that callers attached, and so may detach.
	attached []string
}

// Open starts DuckDB, runs the trusted set-up, and locks the engine down.
func Open(ctx context.Context, options Options, walls Walls) (*Engine, error) {
	if err := os.MkdirAll(options.readableDir(), 0o700); err != nil {
		return nil, err
	}
	scanners := datatable.StartScanners(options.Sources, options.FileRules)
	instance, err := capi.Open(startOptions(options))
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, walls: walls, instance: instance}
	// A random start keeps a restarted engine from repeating a version.
	e.version.Store(rand.Uint64()>>1 | 1)
	changed := func() { e.version.Add(1) }
	e.files = dbfile.NewSet(instance, options.KeepConnection, func() { changed(); e.attaches.Add(1) })
	e.data = datatable.New(instance, options.readableDir(), options.MaxTempSize, changed)
	e.data.Scanners = scanners
	if err := e.setUp(ctx); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// GuardFiles has each path that DuckDB uses judged by where it really leads, if
// the engine is locked down. It acts on the whole process, so only a worker calls it.
func (e *Engine) GuardFiles() error {
	if e.guard.Spill == "" {
		return nil
	}
	return capi.GuardFiles(e.guard.Judge, e.guard.IsServed, filepath.Join(e.options.readableDir(), "served"))
}

// Warm opens the files and a connection ahead of the first call. It gives up
// at once on a problem, which that call then reports.
func (e *Engine) Warm() {
	if e.files.TryAcquire(false) != nil {
		return
	}
	defer e.files.Release()
	if e.options.InitSQL == "" {
		_ = e.withSpare(context.Background(), nil, func(*conn.Conn) error { return nil })
	}
}

// MemoryLimit is DuckDB's memory limit in bytes.
func (e *Engine) MemoryLimit() int64 { return e.memoryLimit }

// Published lists the tools that --init-sql declared.
func (e *Engine) Published() []engine.Published { return e.setup.Published }

// Files lists the sources and the files that --init-sql attached.
func (e *Engine) Files() []dbfile.File {
	files := e.files.List()
	for _, path := range e.foreign {
		if path != "" {
			files = append(files, dbfile.File{Path: path, Writable: e.options.ReadWrite})
		}
	}
	return files
}

// NewSession returns a session with scratch state of its own; see engine.Owner for transient.
func (e *Engine) NewSession(transient bool) *Session {
	return &Session{engine: e, transient: transient, turn: make(chan struct{}, 1)}
}

// Close stops DuckDB. The sessions must be closed first.
func (e *Engine) Close() {
	e.idle.close()
	e.CloseFiles()
	e.instance.Close()
}

// CloseFiles checkpoints and closes the database files unless a call is using
// them. It is all the tidying that a process about to exit needs.
func (e *Engine) CloseFiles() { e.files.Close() }

// addFile serves one more database file. A rehearsal can write only in its own folder.
func (e *Engine) addFile(file dbfile.File) {
	file.Writable = file.Writable && (e.options.Rehearsal == "" || paths.In(e.options.Rehearsal, file.Path))
	for _, s := range e.options.Sources {
		if s.Name == file.Name {
			file.Origin, file.Mirror = s.Origin, s.URL != ""
		}
	}
	e.files.Add(file)
}

// currentVersion is valid while the files are acquired.
func (e *Engine) currentVersion() engine.Version {
	if len(e.foreign) > 0 {
		return 0 // they change without telling
	}
	return engine.Version(e.version.Load())
}

// Options configure an engine. Paths are absolute and free of links.
type Options struct {
	// Sources are attached in order; the first is the current database.
	Sources   []source.Source
	ReadWrite bool
	// KeepConnection holds the files' locks while idle.
	KeepConnection bool
	FileRules      []datafile.Rule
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
	// HasSiblings says that other engines may run, with which the limit is then shared.
	HasSiblings bool
	MaxTempSize int64
	// Threads of zero means one a core.
	Threads int
	// Proxies holds the proxy, if any, through which each of the Extensions is downloaded.
	Proxies map[string]Proxy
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
