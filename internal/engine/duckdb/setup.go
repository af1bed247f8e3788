package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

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
		if err := admin.Exec(fmt.Sprintf("INSTALL %[1]s; LOAD %[1]s", sqltext.String(name))); err != nil {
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
	return e.walls.LockDown(e, ctx, admin)
}

// LinkedExtensions are built into the binary.
var LinkedExtensions = []string{"autocomplete", "core_functions", "icu", "json", "parquet", "tpcds", "tpch"}

// noteExtensions must precede the lockdown, since DuckDB's list reads the disk.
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
		e.memoryLimit = initial / 8 * 5 / int64(e.options.Siblings+1)
	}
	return admin.Exec("SET memory_limit = " + sqltext.String(bytesSetting(e.memoryLimit)))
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
