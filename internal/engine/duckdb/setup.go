package duckdb

import (
	"context"
	"fmt"
	"strconv"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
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
