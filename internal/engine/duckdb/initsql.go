package duckdb

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// ErrInitSQL marks a failure of --init-sql. Trying again could repeat its writes.
var ErrInitSQL = errors.New("--init-sql failed")

// initError keeps only the first line, as the rest quotes SQL that may hold a secret.
func initError(where string, err error) error {
	cause := engine.AsError(translate(err))
	failure := engine.Errorf(cause.Type, "--init-sql failed at %s, so no query can run: %s", where, firstLine(cause.Message))
	return errors.Join(failure.WithHint("Fix --init-sql and restart the server."), ErrInitSQL)
}

func (e *Engine) runInitSQL(ctx context.Context) error {
	// Read-only after a restart, so that no mistake in lasts can repeat a write.
	if err := e.files.acquire(ctx, !e.options.Restarted); err != nil {
		return err
	}
	defer e.files.release()
	if err := e.data.refresh(); err != nil {
		return err
	}
	c, err := e.connectCaller()
	if err != nil {
		return err
	}
	e.idle.first = c
	script, err := check.Parse(c.Conn, e.options.InitSQL)
	if err != nil {
		return initError("parsing", err)
	}
	defer script.Close()
	for i, statement := range script {
		if err := refuseExtensionCall(c, statement); err != nil {
			return initError(fmt.Sprintf("statement %d", i+1), err)
		}
	}
	for i, statement := range script {
		if err := e.runInitStatement(ctx, c, statement); err != nil {
			return initError(fmt.Sprintf("statement %d", i+1), err)
		}
	}
	if c.transact(rollback) == nil {
		return initError("its end", engine.Errorf(engine.TransactionException, "it left a transaction open"))
	}
	if err := e.surveyAfterInit(ctx, c); err != nil {
		return initError("its end", err)
	}
	return nil
}

func (e *Engine) runInitStatement(ctx context.Context, c *conn, statement check.Statement) error {
	if published, err := e.publish(ctx, c, statement); published || err != nil {
		return err
	}
	if e.options.Rehearsal != "" {
		if handled, err := e.rehearse(ctx, c, statement); handled || err != nil {
			return err
		}
	}
	ofSession := statement.Has(check.SessionState, check.CreateTemp)
	lasts := statement.Has(check.WriteFile, check.Maintenance)
	for _, action := range statement.Actions {
		if action.Kind != check.Change && (action.Kind != check.Sequence || len(statement.Actions) > 1) {
			continue
		}
		temporary, err := c.allTemporary(ctx, action.Targets)
		if err != nil {
			return err
		}
		ofSession = ofSession || temporary
		if e.options.Restarted && !temporary {
			database, err := c.databaseOf(ctx, action.Targets)
			if err != nil {
				return err
			}
			lasts = lasts || database.isLasting(e.options.SpillDir)
		}
	}
	if lasts && e.options.Restarted {
		return nil
	}
	if ofSession && !lasts {
		e.sessionSetup = append(e.sessionSetup, statement.Text)
	}
	if statement.Has(check.SessionState) {
		e.sessionSettings = append(e.sessionSettings, statement.Text)
	} else if ofSession {
		e.initMakesTemps = true
	}
	err := e.data.supplying(ctx, func() error { return c.drain(statement.Statement) })
	if err == nil && statement.Has(check.Setting) {
		err = e.keepLocalSetting(ctx, c, statement)
	}
	return err
}

// attachment is a row of duckdb_databases().
type attachment struct {
	name, path, kind             string
	readOnly, encrypted, current bool
}

func (a attachment) inMemory() bool { return a.kind == "duckdb" && a.path == "" }

func (c *conn) attachments(ctx context.Context) ([]attachment, error) {
	rows, err := c.texts(ctx, `SELECT database_name, path, type, readonly, encrypted, database_name = current_database()
		FROM system.main.duckdb_databases() WHERE NOT internal`)
	all := make([]attachment, len(rows))
	for i, row := range rows {
		all[i] = attachment{row[0], row[1], row[2], row[3] == "true", row[4] == "true", row[5] == "true"}
	}
	return all, err
}

// isLasting reports whether the database outlives the engine.
func (a attachment) isLasting(spillDir string) bool {
	return !a.inMemory() && !paths.In(spillDir, a.path)
}

// databaseOf returns the database that the first target names, or else the current one.
func (c *conn) databaseOf(ctx context.Context, targets []check.Target) (attachment, error) {
	all, err := c.attachments(ctx)
	at := slices.IndexFunc(all, func(a attachment) bool {
		return len(targets) > 0 && len(targets[0].Name) > 1 && targets[0].Name[0] == sqltext.Fold(a.name)
	})
	if at < 0 {
		at = slices.IndexFunc(all, func(a attachment) bool { return a.current })
	}
	if at < 0 {
		return attachment{}, err
	}
	return all[at], err
}

// surveyAfterInit works out what --init-sql has made of the engine.
func (e *Engine) surveyAfterInit(ctx context.Context, c *conn) error {
	if e.writableMemory {
		rows, err := c.texts(ctx, `SELECT 1 FROM (SELECT database_name FROM duckdb_tables() UNION ALL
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
func (e *Engine) adoptAttachments(ctx context.Context, c *conn) error {
	all, err := c.attachments(ctx)
	if err != nil {
		return err
	}
	for _, a := range all {
		if slices.ContainsFunc(e.options.Sources, func(s Source) bool { return s.Name == a.name }) {
			continue
		}
		e.writableMemory = false
		path, err := filepath.Abs(a.path)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		switch {
		case a.inMemory():
		case err != nil:
			e.foreign = append(e.foreign, "") // not a local file
		case a.kind != "duckdb" || a.encrypted:
			e.foreign = append(e.foreign, path)
		default:
			if err := e.instance.Detach(a.name); err != nil {
				return err
			}
			e.files.add(a.name, path, e.options.ReadWrite && !a.readOnly)
		}
	}
	return nil
}

// restoreLimits lets --init-sql set a limit only where no flag has.
func (e *Engine) restoreLimits(ctx context.Context, c *conn) error {
	rows, err := c.texts(ctx, "SELECT current_setting('temp_directory')")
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
	} else if e.memoryLimit, err = c.memoryLimit(ctx); err != nil {
		return err
	}
	return c.exec(sql)
}
