package duckdb

import (
	"context"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// parse returns the request's statements if all of them are allowed.
func (e *Engine) parse(c *conn, request *engine.Request) (check.Script, error) {
	script, err := check.Parse(c.Conn, request.SQL)
	if err != nil {
		return nil, err
	}
	if len(script) == 0 {
		return nil, engine.Errorf(engine.ValueError, "The SQL holds no statement.")
	}
	if !e.options.Without.Check {
		err = e.permit(script, request)
	}
	if err == nil {
		err = checkShape(script, request.Mode)
	}
	if err != nil {
		script.Close()
		return nil, err
	}
	return script, nil
}

// currentVersion is valid while the files are acquired.
func (e *Engine) currentVersion() engine.Version {
	if len(e.foreign) > 0 {
		return 0 // they change without telling
	}
	return engine.Version(e.version.Load())
}

func (e *Engine) hasMemorySource() bool {
	return slices.ContainsFunc(e.options.Sources, func(s Source) bool { return s.Path == "" && s.Data == "" })
}

// execution is one call's statements on their way through one transaction.
type execution struct {
	engine   *Engine
	conn     *conn
	request  *engine.Request
	begin    int
	response engine.Response
	// bytesLeft is what remains of the budget for results before the last.
	bytesLeft int
}

func (e *Engine) execute(ctx context.Context, c *conn, script check.Script, request *engine.Request) (*engine.Response, error) {
	x := execution{engine: e, conn: c, request: request, begin: beginReadOnly}
	if !script.OnlyReads() {
		defer e.version.Add(1)
	}
	before, body, after := script[:0], script, script[:0]
	if !e.options.Without.Check {
		before, body, after = splitAttachments(script)
	}
	if request.Resumed {
		before = nil
	}
	err := e.changeAttachments(ctx, before)
	if err == nil && len(body) > 0 {
		err = x.runWithDataFiles(ctx, body)
	}
	if err == nil {
		err = e.changeAttachments(ctx, after)
	}
	if err != nil || request.Mode == engine.DryRun {
		engine.RemoveStaged(x.response.Files)
		x.response.Files = nil
	}
	if len(x.response.Tables) == 0 {
		x.response.Tables = []engine.Table{engine.Success()}
	}
	return &x.response, err
}

// runWithDataFiles starts over whenever a statement misses a table that a file
// can supply. That is found in binding, and all before it is rolled back.
func (x *execution) runWithDataFiles(ctx context.Context, script check.Script) error {
	data := x.engine.data
	var words map[string]bool
	var notice string
	if !x.request.About {
		words, notice = data.prepareFor(ctx, x.conn, x.request.SQL)
	}
	err := data.supplying(ctx, func() error {
		engine.RemoveStaged(x.response.Files)
		x.response, x.bytesLeft = engine.Response{}, x.request.Budget.Bytes
		return x.runBody(ctx, script)
	})
	if x.request.About {
		x.response.Extensions, x.response.DataFiles = x.engine.loaded, data.describe()
	}
	x.response.Notice = strings.TrimSpace(strings.Join(append(data.warningsFor(words), notice), " "))
	return err
}

func (x *execution) runBody(ctx context.Context, script check.Script) (err error) {
	e := x.engine
	writes := e.mayWrite(x.request.Access) && script.Has(check.Change, check.Sequence, check.Maintenance)
	if err := e.files.acquireFor(ctx, x.request, writes && x.request.Access == engine.Write); err != nil {
		return err
	}
	defer e.files.release()
	defer func() { e.files.noteFailure(err) }()
	if writes || e.options.Without.Lockdown {
		x.begin = beginWrite
	}
	if script.OnlyReads() {
		x.response.Version = e.currentVersion()
	}
	if writes && script.Has(check.Maintenance) {
		defer x.conn.interruptOn(ctx)()
		return x.run(ctx, script[0], true)
	}
	if writes && x.request.Mode == engine.DryRun && e.options.ReadWrite {
		// DuckDB writes large inserts into the file before they commit.
		if err := x.conn.exec("SET " + optimisticWrite + " = false"); err != nil {
			return err
		}
		defer func() { _ = x.conn.exec("SET " + optimisticWrite + " = true") }() // only speed is at stake
	}
	return x.runAtomically(ctx, script)
}

const optimisticWrite = "enable_optimistic_write"

func (x *execution) runAtomically(ctx context.Context, script check.Script) error {
	if err := x.conn.transact(x.begin); err != nil {
		return err
	}
	err := x.runAll(ctx, script)
	// Rolling back a read also drops the enum types that a dynamic PIVOT leaves.
	keep := x.request.Mode == engine.Execute &&
		(script.Has(check.Change, check.CreateTemp, check.Sequence) || x.engine.options.Without.Check)
	if err == nil && keep && slices.ContainsFunc(script, func(s check.Statement) bool { return s.Type == capi.MultiStatement }) {
		err = x.conn.dropPivotTypes(ctx)
	}
	if err == nil && keep {
		if err = ctx.Err(); err == nil {
			return x.conn.transact(commit)
		}
	}
	if rollbackErr := x.conn.transact(rollback); err == nil {
		err = rollbackErr
	}
	return err
}

func (x *execution) runAll(ctx context.Context, script check.Script) error {
	defer x.conn.interruptOn(ctx)()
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
			if err = x.conn.transact(rollback); err == nil {
				err = x.conn.transact(x.begin)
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
	table, err := x.result(ctx, statement, last)
	if err != nil {
		return err
	}
	x.bytesLeft += x.response.Keep(table) - len(table.Data)
	return nil
}

func (x *execution) result(ctx context.Context, statement check.Statement, last bool) (engine.Table, error) {
	if !x.engine.options.Without.Check {
		if statement.Has(check.Load) {
			return engine.Success(), x.engine.requireLoaded(statement.Actions[0])
		}
		if statement.Has(check.Setting) && x.engine.options.ManyCallers {
			return engine.Success(), x.conn.setForSession(statement)
		}
		if err := x.engine.permitTargets(ctx, x.conn, statement, x.request.Access); err != nil {
			return engine.Table{}, err
		}
		if statement.Has(check.WriteFile) {
			return x.copyOut(ctx, statement)
		}
	}
	switch x.request.Mode {
	case engine.Describe:
		return x.describe(ctx, statement)
	case engine.Export:
		return engine.Success(), x.export(ctx, statement)
	}
	budget := x.request.Budget
	if !last {
		budget.AheadRows, budget.Bytes = 0, x.bytesLeft
	}
	return x.conn.read(ctx, statement.Statement, paramsOf(statement.Statement, x.request.Params), budget, statement.Has(check.Change))
}

// paramsOf picks a statement's own parameters, since DuckDB rejects extra ones.
func paramsOf(statement *capi.Statement, all []engine.Param) []capi.Param {
	if len(all) == 0 {
		return nil
	}
	var params []capi.Param
	for _, name := range statement.Parameters() {
		if i := slices.IndexFunc(all, func(p engine.Param) bool { return sqltext.Fold(p.Name) == sqltext.Fold(name) }); i >= 0 {
			params = append(params, capi.Param(all[i]))
		}
	}
	return params
}

func (c *conn) dropPivotTypes(ctx context.Context) error {
	rows, err := c.texts(ctx, `SELECT type_name FROM system.main.duckdb_types()
		WHERE database_name = 'temp' AND system.main.starts_with(type_name, '__pivot_enum_')`)
	for _, row := range rows {
		if err == nil {
			err = c.exec("DROP TYPE " + sqltext.Name("temp", "main", row[0]))
		}
	}
	return err
}
