package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/duckgate/duckgate/internal/engine/duckdb/initsql"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dbfile"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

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
	admin, err := conn.Open(e.instance)
	if err != nil {
		return err
	}
	defer admin.Close()
	if err := e.limitMemory(ctx, admin); err != nil {
		return err
	}
	for _, name := range e.options.Extensions {
		if admin.Exec("LOAD "+sqltext.String(name)) == nil {
			continue
		}
		if err := e.install(admin, name); err != nil {
			return engine.Errorf(engine.IOException, "--extension %s: %v", name, err)
		}
	}
	for i, s := range e.options.Sources {
		if err := e.serve(s, i == 0); err != nil {
			return err
		}
	}
	if e.options.InitSQL != "" {
		if err := e.runInitSQL(ctx); err != nil {
			return err
		}
	}
	if err := e.noteExtensions(ctx, admin); err != nil {
		return err
	}
	if err := e.hideExtensionFolders(admin); err != nil {
		return err
	}
	if err := e.disableCheckpoints(admin); err != nil {
		return err
	}
	return e.walls.LockDown(e, ctx, admin)
}

// hideExtensionFolders gives duckdb_extensions() a folder that it may list, now that no more can load. It need not exist.
func (e *Engine) hideExtensionFolders(admin *conn.Conn) error {
	return admin.Exec("SET extension_directories = " + sqltext.List([]string{filepath.Join(e.options.readableDir(), "no-extensions")}))
}

// LinkedExtensions are built into the binary.
var LinkedExtensions = []string{"autocomplete", "core_functions", "icu", "json", "parquet", "tpcds", "tpch"}

// noteExtensions must precede hideExtensionFolders, since DuckDB's list reads the disk.
func (e *Engine) noteExtensions(ctx context.Context, admin *conn.Conn) error {
	if len(e.options.Extensions) == 0 && e.options.InitSQL == "" {
		e.loaded = LinkedExtensions
		return nil
	}
	rows, err := admin.Texts(ctx, "SELECT unnest(aliases || [extension_name]) FROM duckdb_extensions() WHERE loaded ORDER BY ALL")
	for _, row := range rows {
		e.loaded = append(e.loaded, row[0])
	}
	return err
}

func (e *Engine) limitMemory(ctx context.Context, admin *conn.Conn) error {
	e.memoryLimit = e.options.MemoryLimit
	if e.memoryLimit == 0 {
		// DuckDB starts at 80% of what is available, container limits included.
		initial, err := memoryLimit(ctx, admin)
		if err != nil {
			return err
		}
		e.memoryLimit = initial / 8 * 5
	}
	return admin.Exec("SET memory_limit = " + sqltext.String(bytesSetting(e.limitWith(0))))
}

func memoryLimit(ctx context.Context, c *conn.Conn) (int64, error) {
	rows, err := c.Texts(ctx, "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}

// serve attaches a source or, if other processes can open it, has each call do so.
func (e *Engine) serve(s source.Source, isDefault bool) error {
	switch {
	case s.Data != "":
		return e.data.Attach(s, isDefault)
	case s.Path != "":
		e.addFile(dbfile.File{Name: s.Name, Path: s.Path, Writable: e.options.mayWrite(s), Default: isDefault})
		if _, err := os.Stat(s.Path); s.Create && !e.options.Restarted && errors.Is(err, fs.ErrNotExist) {
			if err := dbfile.Create(e.instance, s.Path); err != nil {
				return engine.Errorf(engine.IOException, "Cannot create %s: %v", s.Path, err)
			}
		}
		return nil
	}
	if err := e.instance.Attach(s.Name, source.Memory, nil, isDefault); err != nil {
		return err
	}
	if s.Fill == "" {
		e.writableMemory = e.options.ReadWrite || !e.options.ManyTokens
		return nil
	}
	return conn.With(e.instance, func(c *conn.Conn) error { return c.Exec("USE " + sqltext.Name(s.Name) + ";" + s.Fill) })
}

// runInitSQL runs --init-sql, and brings what it attached or changed under the engine's rules.
func (e *Engine) runInitSQL(ctx context.Context) (err error) {
	o := e.options
	// Read-only after a restart, so that no mistake in telling which writes last can repeat one.
	if err := e.files.Acquire(ctx, !o.Restarted); err != nil {
		return err
	}
	defer e.files.Release()
	if err := e.data.Refresh(); err != nil {
		return err
	}
	if e.idle.first, err = e.connectCaller(); err != nil {
		return err
	}
	runner := initsql.Runner{Instance: e.instance, Conn: e.idle.first, Around: e.aroundTrusted, SpillDir: o.SpillDir, Restarted: o.Restarted, Rehearsal: o.Rehearsal}
	for _, s := range o.Sources {
		if !o.mayWrite(s) {
			runner.ReadOnly = append(runner.ReadOnly, s.Name)
		}
	}
	if e.setup, err = runner.Run(ctx, o.InitSQL); err != nil {
		return err
	}
	if err := e.surveyAfterInit(ctx, e.idle.first); err != nil {
		return initsql.Failure("its end", err)
	}
	return nil
}

// surveyAfterInit works out what --init-sql has made of the engine.
func (e *Engine) surveyAfterInit(ctx context.Context, c *conn.Conn) error {
	if e.writableMemory {
		rows, err := c.Texts(ctx, `SELECT 1 FROM (SELECT database_name FROM duckdb_tables() UNION ALL
			SELECT database_name FROM duckdb_views() WHERE NOT internal UNION ALL
			SELECT database_name FROM duckdb_functions() WHERE NOT internal)
			SEMI JOIN (FROM duckdb_databases() WHERE path IS NULL AND NOT internal) USING (database_name) LIMIT 1`)
		if err != nil {
			return err
		}
		e.writableMemory = len(rows) == 0
	}
	sequences, err := c.Texts(ctx, "SELECT 1 FROM duckdb_sequences() SEMI JOIN (FROM duckdb_databases() WHERE NOT readonly AND NOT internal) USING (database_name) LIMIT 1")
	if err != nil {
		return err
	}
	e.initSequences = len(sequences) > 0
	if err := e.restoreLimits(ctx, c); err != nil {
		return err
	}
	return e.adoptAttachments(ctx, c)
}

// adoptAttachments brings the files that --init-sql attached under the same
// rules as the sources. They stay detached until the next call.
func (e *Engine) adoptAttachments(ctx context.Context, c *conn.Conn) error {
	all, err := c.Databases(ctx)
	if err != nil {
		return err
	}
	for _, a := range all {
		if slices.ContainsFunc(e.options.Sources, func(s source.Source) bool { return s.Name == a.Name }) {
			continue
		}
		e.writableMemory = false
		path, err := filepath.Abs(a.Path)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		switch {
		case a.InMemory():
		case err != nil:
			e.foreign = append(e.foreign, "") // not a local file
		case a.Type != "duckdb" || a.Encrypted:
			e.foreign = append(e.foreign, path)
		default:
			if err := e.instance.Detach(a.Name); err != nil {
				return err
			}
			e.addFile(dbfile.File{Name: a.Name, Path: path, Writable: e.options.ReadWrite && !a.ReadOnly})
		}
	}
	return nil
}

// restoreLimits lets --init-sql set a limit only where no flag has.
func (e *Engine) restoreLimits(ctx context.Context, c *conn.Conn) error {
	rows, err := c.Texts(ctx, "SELECT current_setting('temp_directory')")
	if err != nil {
		return err
	}
	sql := ""
	if dir := e.options.tempDirectory(); rows[0][0] != dir {
		sql += "SET temp_directory = " + sqltext.String(dir) + ";"
	}
	if e.options.Threads > 0 {
		sql += fmt.Sprintf("SET threads = %d;", e.options.Threads)
	}
	if e.options.MemoryLimit > 0 {
		sql += "SET memory_limit = " + sqltext.String(bytesSetting(e.limitWith(0)))
	} else if e.memoryLimit, err = memoryLimit(ctx, c); err != nil {
		return err
	}
	return c.Exec(sql)
}
