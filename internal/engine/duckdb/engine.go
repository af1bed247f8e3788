// Package duckdb runs SQL on an embedded DuckDB that has been locked down. It
// runs inside the worker process.
package duckdb

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/sqltext"
)

// Engine is one long-lived DuckDB instance.
type Engine struct {
	options  Options
	instance *capi.Instance
	files    *files
	data     *dataFiles
	// version changes whenever the catalog or the data may have.
	version atomic.Uint64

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

	mu sync.Mutex
	// first is the connection that ran --init-sql, until a session takes it.
	first *conn
	// spare connections have only read. The longest idle is first.
	spare []*conn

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

func startOptions(options Options) []capi.Option {
	start := []capi.Option{
		{Name: "allow_persistent_secrets", Value: "false"},
		{Name: "temp_directory", Value: options.tempDirectory()},
		{Name: "max_temp_directory_size", Value: bytesSetting(options.MaxTempSize)},
	}
	if options.Threads > 0 {
		start = append(start, capi.Option{Name: "threads", Value: strconv.Itoa(options.Threads)})
	}
	return start
}

func bytesSetting(bytes int64) string { return fmt.Sprintf("%dB", bytes) }

func (e *Engine) setUp(ctx context.Context) error {
	admin, err := connect(e.instance)
	if err != nil {
		return err
	}
	defer admin.close()
	if err := e.limitMemory(ctx, admin); err != nil {
		return err
	}
	for _, name := range e.options.Extensions {
		if admin.exec("LOAD "+sqltext.String(name)) == nil {
			continue
		}
		if err := admin.exec(fmt.Sprintf("INSTALL %[1]s; LOAD %[1]s", sqltext.String(name))); err != nil {
			return engine.Errorf(engine.IOException, "--extension %s: %v", name, err)
		}
	}
	if err := e.createMissingFiles(); err != nil {
		return err
	}
	if err := e.attachOwnDatabases(); err != nil {
		return err
	}
	if e.options.InitSQL != "" {
		if err := e.runInitSQL(ctx); err != nil {
			return err
		}
	}
	if err := e.noteExtensions(ctx, admin); err != nil {
		return err
	}
	if e.options.Without.Lockdown {
		return nil
	}
	return e.lockDown(ctx, admin)
}

// LinkedExtensions are built into the binary.
var LinkedExtensions = []string{"autocomplete", "core_functions", "icu", "json", "parquet", "tpcds", "tpch"}

// noteExtensions must precede the lockdown, since DuckDB's list reads the disk.
func (e *Engine) noteExtensions(ctx context.Context, admin *conn) error {
	if len(e.options.Extensions) == 0 && e.options.InitSQL == "" {
		e.loaded = LinkedExtensions
		return nil
	}
	rows, err := admin.texts(ctx, "SELECT unnest(aliases || [extension_name]) FROM duckdb_extensions() WHERE loaded ORDER BY ALL")
	for _, row := range rows {
		e.loaded = append(e.loaded, row[0])
	}
	return err
}

func (e *Engine) limitMemory(ctx context.Context, admin *conn) error {
	e.memoryLimit = e.options.MemoryLimit
	if e.memoryLimit == 0 {
		// DuckDB starts at 80% of what is available, container limits included.
		initial, err := admin.memoryLimit(ctx)
		if err != nil {
			return err
		}
		e.memoryLimit = initial / 8 * 5 / int64(e.options.Siblings+1)
	}
	return admin.exec("SET memory_limit = " + sqltext.String(bytesSetting(e.memoryLimit)))
}

func (c *conn) memoryLimit(ctx context.Context) (int64, error) {
	rows, err := c.texts(ctx, "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}

// attachOwnDatabases attaches the sources that no other process can open.
func (e *Engine) attachOwnDatabases() error {
	for i, source := range e.options.Sources {
		if source.Data != "" {
			if err := e.data.attach(source, i == 0); err != nil {
				return err
			}
		}
		if source.Path != "" || source.Data != "" {
			continue
		}
		if err := e.instance.Attach(source.Name, InMemory, nil, i == 0); err != nil {
			return err
		}
		if source.Fill == "" {
			e.writableMemory = e.options.ReadWrite || !e.options.ManyTokens
			continue
		}
		filler, err := connect(e.instance)
		if err != nil {
			return err
		}
		err = filler.exec("USE " + sqltext.Name(source.Name) + ";" + source.Fill)
		filler.close()
		if err != nil {
			return err
		}
	}
	return nil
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
			e.giveBack(c, nil)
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

// maxSpare bounds the idle connections that are kept.
const maxSpare = 8

// borrow returns a connection in the state that --init-sql leaves one in, or
// one that has only read for the same session, which is nil for duckgate itself.
func (e *Engine) borrow(ctx context.Context, reader *Session) (*conn, error) {
	if c := e.takeIdle(reader); c != nil {
		return c, nil
	}
	// A connection fixes its default database when it opens.
	if err := e.files.acquire(ctx, false); err != nil {
		return nil, err
	}
	defer e.files.release()
	c, err := e.connectCaller()
	if err != nil {
		return nil, err
	}
	for _, statement := range e.sessionSetup {
		if err := e.data.supplying(ctx, func() error { return c.exec(statement) }); err != nil {
			c.close()
			return nil, initError("a statement that each connection repeats", err)
		}
	}
	return c, nil
}

// connectCaller opens a connection on which every data file's table is reachable by its bare name.
func (e *Engine) connectCaller() (*conn, error) {
	c, err := connect(e.instance)
	if err != nil {
		return nil, err
	}
	for _, step := range e.searchPathSetup() {
		if err := c.exec(step); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

func (e *Engine) searchPathSetup() []string {
	var searched []string
	for i, source := range e.options.Sources {
		if i == 0 || source.Data != "" {
			searched = append(searched, sqltext.Name(source.Name, "main"))
		}
	}
	if len(searched) < 2 {
		return nil
	}
	return []string{"SET search_path = " + sqltext.String(strings.Join(searched, ","))}
}

func (e *Engine) takeIdle(reader *Session) *conn {
	e.mu.Lock()
	defer e.mu.Unlock()
	if c := e.first; c != nil {
		e.first = nil
		return c
	}
	for i, c := range slices.Backward(e.spare) {
		if c.reader == nil || c.reader == reader {
			e.spare = slices.Delete(e.spare, i, i+1)
			return c
		}
	}
	return nil
}

// giveBack takes a borrowed connection that has only read.
func (e *Engine) giveBack(c *conn, reader *Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.spare) == maxSpare {
		e.spare[0].close()
		e.spare = slices.Delete(e.spare, 0, 1)
	}
	c.reader = reader
	e.spare = append(e.spare, c)
}

// Close stops DuckDB. The sessions must be closed first.
func (e *Engine) Close() {
	if e.first != nil {
		e.first.close()
	}
	for _, c := range e.spare {
		c.close()
	}
	e.CloseFiles()
	e.instance.Close()
}

// CloseFiles checkpoints and closes the database files unless a call is using
// them. It is all the tidying that a process about to exit needs.
func (e *Engine) CloseFiles() { e.files.close() }
