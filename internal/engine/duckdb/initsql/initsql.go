// Package initsql runs the operator's --init-sql, which is trusted, and keeps the
// part of it that each later connection must repeat.
package initsql

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Around runs a statement with the tables and in the folder that it needs. It may hand run a respelled one.
type Around func(ctx context.Context, c *conn.Conn, statement check.Statement, run func(check.Statement) error) error

// Runner runs --init-sql on one connection.
type Runner struct {
	Instance *capi.Instance
	Conn     *conn.Conn
	Around   Around
	// SpillDir holds the databases that end with the engine.
	SpillDir string
	// Restarted says that the SQL has run before, so its lasting writes are skipped.
	Restarted bool
	// Rehearsal, if set, is the only folder in which databases may change. Other writes are skipped.
	Rehearsal string
	// ReadOnly names the sources that cannot be written even at a real start.
	ReadOnly []string

	setup Setup
}

// Setup is what --init-sql leaves for later connections and for the server.
type Setup struct {
	// statements are those that belong to a connection.
	statements []string
	// Settings is the part of those which makes no object.
	Settings []string
	// LocalSettings names the settings that it changes.
	LocalSettings []string
	// MakesTemps says that connections hold objects which may differ, and are costly to repeat.
	MakesTemps bool
	Published  []engine.Published
}

// Failure keeps only the first line of a cause, as the rest quotes SQL that may hold a secret.
func Failure(where string, err error) error {
	cause := engine.AsError(err)
	return engine.Errorf(cause.Type, "--init-sql failed at %s, so no query can run: %s", where, cause.FirstLine()).
		WithHint("Fix --init-sql and restart the server.").Because(engine.InitFailed)
}

// Run runs the SQL. The database files must be acquired.
func (r *Runner) Run(ctx context.Context, sql string) (Setup, error) {
	script, err := check.Parse(r.Conn.Conn, sql)
	if err != nil {
		return Setup{}, Failure("parsing", err)
	}
	defer script.Close()
	for i, statement := range script {
		if err := refuseExtensionCall(r.Conn, statement); err != nil {
			return Setup{}, Failure(fmt.Sprintf("statement %d", i+1), err)
		}
	}
	for i, statement := range script {
		if err := r.Around(ctx, r.Conn, statement, func(s check.Statement) error { return r.run(ctx, s) }); err != nil {
			return Setup{}, Failure(fmt.Sprintf("statement %d", i+1), err)
		}
	}
	if r.Conn.Transact(conn.Rollback) == nil {
		return Setup{}, Failure("its end", engine.Errorf(engine.TransactionException, "it left a transaction open"))
	}
	return r.setup, nil
}

func (r *Runner) run(ctx context.Context, statement check.Statement) error {
	if published, err := r.setup.publish(ctx, r.Conn, statement); published || err != nil {
		return err
	}
	written, temporary, err := r.written(ctx, statement)
	if err != nil {
		return err
	}
	writesFile := statement.Has(check.WriteFile, check.Maintenance)
	switch {
	case r.Restarted && (writesFile || written != nil):
		return nil
	case r.Rehearsal != "" && (writesFile || slices.ContainsFunc(written, r.spares)):
		return nil
	case r.Rehearsal != "" && statement.Has(check.Attach) && !statement.Actions[0].ReadOnly:
		return r.rehearseAttach(statement.Actions[0])
	}
	if err := r.Conn.Drain(statement.Statement); err != nil {
		return err
	}
	switch {
	case statement.Has(check.Setting):
		return r.keepIfLocal(ctx, statement)
	case statement.Has(check.SessionState, check.Variable, check.Prepare):
		r.setup.Settings = append(r.setup.Settings, statement.Text)
	case (temporary || statement.Has(check.CreateTemp)) && !writesFile:
		r.setup.MakesTemps = true
	default:
		return nil
	}
	r.setup.statements = append(r.setup.statements, statement.Text)
	return nil
}

// written reports whether a statement changes a temporary object and, where that
// matters, lists the databases that it changes and that outlive the engine.
func (r *Runner) written(ctx context.Context, statement check.Statement) (lasting []conn.Database, anyTemporary bool, err error) {
	for _, action := range statement.Actions {
		if action.Kind != check.Change && (action.Kind != check.Sequence || len(statement.Actions) > 1) {
			continue
		}
		temporary, err := r.Conn.AllTemporary(ctx, action.Targets)
		if err != nil {
			return nil, false, err
		}
		anyTemporary = anyTemporary || temporary
		if temporary || (!r.Restarted && r.Rehearsal == "") {
			continue
		}
		database, err := r.Conn.DatabaseOf(ctx, action.Targets)
		if err != nil {
			return nil, false, err
		}
		if !database.InMemory() && !paths.In(r.SpillDir, database.Path) {
			lasting = append(lasting, database)
		}
	}
	return lasting, anyTemporary, nil
}

// spares reports whether a rehearsal skips a write. One to a read-only source runs, to fail as it would at a real start.
func (r *Runner) spares(database conn.Database) bool {
	return !paths.In(r.Rehearsal, database.Path) && !slices.Contains(r.ReadOnly, database.Name)
}

// rehearseAttach opens a file only for reading. Memory stands in for one that ATTACH would create.
func (r *Runner) rehearseAttach(action check.Action) error {
	if action.Literal == nil {
		return nil // its options could mean anything
	}
	path := sqltext.Unquote(action.Literal.Text)
	name := cmp.Or(action.Name, source.NameOf(path))
	if path != source.Memory && r.Instance.Attach(name, path, []capi.Option{{Name: "read_only", Value: "true"}}, false) == nil {
		return nil
	}
	if err := r.Instance.Attach(name, source.Memory, nil, false); err != nil && !action.IfNeeded {
		return err
	}
	return nil
}

// keepIfLocal has every connection repeat a SET that took effect only on this one.
func (r *Runner) keepIfLocal(ctx context.Context, statement check.Statement) error {
	name, s := statement.Actions[0].Name, &r.setup
	rows, err := r.Conn.Texts(ctx, "SELECT name FROM duckdb_settings() WHERE scope = 'LOCAL' AND list_contains(aliases || [lower(name)], "+sqltext.String(name)+")")
	if len(rows) > 0 {
		s.LocalSettings = append(s.LocalSettings, name, rows[0][0])
		s.statements, s.Settings = append(s.statements, statement.Text), append(s.Settings, statement.Text)
	}
	return err
}

// Repeat brings a new connection to the state in which --init-sql left the first. The database files must be acquired.
func (s *Setup) Repeat(ctx context.Context, c *conn.Conn, around Around) error {
	for _, sql := range s.statements {
		script, err := check.Parse(c.Conn, sql)
		if err == nil {
			err = around(ctx, c, script[0], func(s check.Statement) error { return c.Drain(s.Statement) })
			script.Close()
		}
		if engine.ReasonOf(err) == engine.NotFetched {
			return err
		} else if err != nil {
			return Failure("a statement that each connection repeats", err)
		}
	}
	return nil
}
