package duckdb

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/datatable"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// task is one call's SQL, what to do with it, and what came of that.
type task struct {
	engine.Query
	// single demands exactly one query, and exactParams that the SQL uses exactly the Params.
	single, exactParams bool
	// instead, if set, is done with each statement in place of reading its rows.
	instead func(*execution, check.Statement) error
	// ofCatalog marks duckgate's own look at the catalog, which needs no data file and waits for little.
	ofCatalog bool

	results engine.Results
	// version is that of what a plain read saw, or zero.
	version engine.Version
	// spoilt says that it left its connection unusable.
	spoilt bool
}

// execution is a task on its way through one transaction.
type execution struct {
	*task
	engine *Engine
	conn   *conn.Conn
	begin  conn.Control
	// next comes before each statement, and started says that one has run.
	next    func() error
	started bool
	// inDoubt says that a transaction failed to begin or to end.
	inDoubt bool
	listed  datafile.Listing
	witness witness
	// behind holds the words of the views that it has used, as far as a data file's notice may depend on them.
	behind []string
}

// execute runs each of a script's statements once, with the tables of data files that it needs.
func (s *Session) execute(ctx context.Context, c *conn.Conn, script check.Script, t *task) error {
	e := s.engine
	x := &execution{task: t, engine: e, conn: c, begin: e.walls.BeginRead}
	use := datatable.Use{
		Moved:   s.state().Settings || script.Has(check.SessionState) || len(e.setup.Settings) > 0,
		Lock:    func() (func(), error) { return e.files.Release, e.acquire(ctx, t, false) },
		Listed:  &x.listed,
		Rereads: s.ownRereads(), Shared: s.transient, Behind: func() []string { return x.behind },
	}
	named := script
	if t.ofCatalog {
		named, use.Moved = nil, false
	}
	err := e.data.Serve(ctx, c, named, use, func(next func() error) error {
		x.next = next
		return x.runScript(ctx, script)
	})
	if err != nil || t.DryRun {
		engine.RemoveStaged(t.results.Files...)
		t.results.Files = nil
	}
	if engine.ReasonOf(err) == engine.NotFetched {
		engine.AsError(err).Started = x.started
	}
	if len(t.results.Tables) == 0 {
		t.results.Keep(engine.Success())
	}
	return err
}

func (x *execution) runScript(ctx context.Context, script check.Script) error {
	e := x.engine
	if !script.OnlyReads() {
		defer e.version.Add(1)
	}
	before, body, after := script.SplitAttachments()
	x.started = len(before) > 0
	err := e.changeAttachments(ctx, before)
	if err == nil && len(body) > 0 {
		err = x.runBody(ctx, body)
	}
	if err == nil {
		err = e.changeAttachments(ctx, after)
	}
	return err
}

// acquire lets a look at the catalog pass a write that is waiting for long reads to end.
func (e *Engine) acquire(ctx context.Context, t *task, write bool) error {
	if t.ofCatalog && e.files.TryAcquire(write) == nil {
		return nil
	}
	return e.files.Acquire(ctx, write)
}

const optimisticWrite = "enable_optimistic_write"

func (x *execution) runBody(ctx context.Context, script check.Script) (err error) {
	e := x.engine
	writes := e.mayWrite(x.Access) && script.Has(check.Change, check.Sequence, check.Maintenance)
	if err := e.acquire(ctx, x.task, writes && x.Access == engine.Write); err != nil {
		return err
	}
	defer e.files.Release()
	defer func() { e.files.NoteFailure(err) }()
	x.witness = e.witness(x.conn, x.listed, writes)
	defer x.witness.close()
	if script.OnlyReads() {
		x.version = e.currentVersion()
	}
	if writes {
		x.begin = conn.BeginWrite
	}
	if writes && script.Has(check.Maintenance) {
		defer x.conn.InterruptOn(ctx)()
		return x.run(ctx, script[0], true)
	}
	if writes && x.DryRun && e.options.ReadWrite {
		// DuckDB writes large inserts into the file before they commit.
		if err := x.conn.Exec("SET " + optimisticWrite + " = false"); err != nil {
			return err
		}
		defer func() { _ = x.conn.Exec("SET " + optimisticWrite + " = true") }() // only speed is at stake
	}
	defer func() { err = x.settleDoubt(ctx, err) }()
	if err := x.transact(x.begin); err != nil {
		return err
	}
	return x.end(ctx, script, x.witness.verify(x.runAll(ctx, script)))
}

func (x *execution) transact(control conn.Control) error {
	err := x.conn.Transact(control)
	x.inDoubt = x.inDoubt || err != nil
	return err
}

// settleDoubt finds out whether the connection can still be used, and returns the call's
// failure. Even a rollback needs memory, and one that fails leaves the transaction open.
func (x *execution) settleDoubt(ctx context.Context, failure error) error {
	if !x.inDoubt {
		return failure
	}
	err := x.tryTransaction()
	if err != nil && engine.AsError(err).Type == engine.FatalException {
		// Told now, the server replaces the worker before another call fails.
		return engine.Errorf(engine.FatalException, "%v", failure)
	}
	if err != nil && x.engine.options.AllowSet && !x.engine.options.ManyCallers {
		x.engine.resetMemoryLimit()
		engine.Tell(ctx, "Memory ran out, so memory_limit is the server's again.")
		err = x.tryTransaction()
	}
	x.spoilt = err != nil
	return failure
}

func (x *execution) tryTransaction() error {
	_ = x.conn.Transact(conn.Rollback) // there may be nothing to roll back
	return cmp.Or(x.conn.Transact(conn.BeginReadOnly), x.conn.Transact(conn.Rollback))
}

// end commits a script that changed something and did not fail. Rolling back a
// read also drops the enum types that a dynamic PIVOT leaves.
func (x *execution) end(ctx context.Context, script check.Script, err error) error {
	keep := !x.DryRun && script.Has(check.Change, check.CreateTemp, check.Sequence)
	if err == nil && keep && slices.ContainsFunc(script, func(s check.Statement) bool { return s.Type == capi.MultiStatement }) {
		err = dropPivotTypes(ctx, x.conn)
	}
	if err == nil && keep {
		if err = ctx.Err(); err == nil {
			return x.witness.committed(x.transact(conn.Commit))
		}
	}
	return cmp.Or(err, x.transact(conn.Rollback))
}

func (x *execution) runAll(ctx context.Context, script check.Script) error {
	defer x.conn.InterruptOn(ctx)()
	last := -1
	for i, statement := range script {
		if !statement.Has(check.Begin, check.Commit, check.Rollback) {
			last = i
		}
	}
	for i, statement := range script {
		var err error
		switch {
		case statement.Has(check.Begin, check.Commit):
			// The call's own transaction stands in for the caller's.
		case statement.Has(check.Rollback):
			if err = x.conn.Transact(conn.Rollback); err == nil {
				err = x.conn.Transact(x.begin)
			}
		default:
			err = x.run(ctx, statement, i == last)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) run(ctx context.Context, statement check.Statement, last bool) error {
	if err := cmp.Or(x.next(), x.engine.permitTargets(ctx, x.conn, statement, x.Access)); err != nil {
		return err
	}
	err := x.around(ctx, statement, func(statement check.Statement) error { return x.runPermitted(ctx, statement, last) })
	if err == nil && !x.ofCatalog && x.engine.data.HasRemarks() {
		err = x.noteViews(ctx, statement)
	}
	return err
}

func (x *execution) runPermitted(ctx context.Context, statement check.Statement, last bool) error {
	var err error
	table := engine.Success()
	switch {
	case statement.Has(check.Load):
		err = x.engine.requireLoaded(statement.Actions[0])
	case statement.Has(check.Setting) && x.engine.options.ManyCallers:
		err = setForSession(x.conn, statement)
	case statement.Has(check.WriteFile):
		table, err = x.copyOut(ctx, statement)
	case x.instead != nil:
		err = x.instead(x, statement)
	default:
		table, err = x.conn.Read(ctx, statement.Statement, x.Params, x.results.BudgetFor(last, x.Budget), statement.Has(check.Change))
	}
	x.results.Keep(table)
	x.started = x.started || err == nil
	return err
}

// stage reserves a place for a file. Its ending tells DuckDB the format and compression.
func (x *execution) stage(name, ending string) *engine.File {
	staged := filepath.Join(x.engine.options.SpillDir, paths.HiddenName()+ending)
	if x.engine.options.ManyTokens {
		x.engine.instance.AllowPath(staged)
	}
	x.results.Files = append(x.results.Files, engine.File{Staged: staged, Name: name})
	return &x.results.Files[len(x.results.Files)-1]
}

// copyOut runs a caller's COPY ... TO with a staged file in place of its own.
func (x *execution) copyOut(ctx context.Context, statement check.Statement) (engine.Table, error) {
	literal := statement.Actions[0].Literal
	name := sqltext.Unquote(literal.Text)
	ending := filepath.Ext(name)
	ending = filepath.Ext(strings.TrimSuffix(name, ending)) + ending
	file := x.stage(name, ending)
	sql := statement.Text[:literal.Start] + sqltext.String(file.Staged) + statement.Text[literal.Start+len(literal.Text):]
	return x.conn.Query(ctx, sql, x.Params)
}

func dropPivotTypes(ctx context.Context, c *conn.Conn) error {
	rows, err := c.Texts(ctx, `SELECT type_name FROM system.main.duckdb_types()
		WHERE database_name = 'temp' AND system.main.starts_with(type_name, '__pivot_enum_')`)
	for _, row := range rows {
		if err == nil {
			err = c.Exec("DROP TYPE " + sqltext.Name("temp", "main", row[0]))
		}
	}
	return err
}
