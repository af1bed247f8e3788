package duckdb

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dbfile"
	"github.com/duckgate/duckgate/internal/engine/duckdb/initsql"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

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
	runner := initsql.Runner{Instance: e.instance, Conn: e.idle.first, Data: e.data, SpillDir: o.SpillDir, Restarted: o.Restarted, Rehearsal: o.Rehearsal}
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
		sql += "SET memory_limit = " + sqltext.String(bytesSetting(e.memoryLimit))
	} else if e.memoryLimit, err = memoryLimit(ctx, c); err != nil {
		return err
	}
	return c.Exec(sql)
}
