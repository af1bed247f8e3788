package remote

import (
	"context"
	"errors"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
)

// networkTime is added to a budget's time for reading ahead, or a short result's
// last page would often come too late, and the result would count as cut.
const networkTime = 500 * time.Millisecond

// errEnough ends a result of which the budget covers no more.
var errEnough = errors.New("the budget is spent")

// Output gathers the results of a query's statements.
type Output struct {
	// Single demands exactly one query, and ColumnsOnly none of its rows.
	Single, ColumnsOnly bool
	// Changed is for the driver to set, if it may have changed the catalog or the caller's place in it.
	Changed bool

	budget  engine.Budget
	results engine.Results
	// spool takes the rows of an export.
	spool *spool
}

// Producer runs a statement and feeds its result to rows. It must stop the
// statement if that fails, or if the context ends.
type Producer func(ctx context.Context, rows *Rows) error

// Read keeps as much of a statement's result as the budget covers. It then
// stops the statement, unless finish says that it must run to its end.
func (o *Output) Read(ctx context.Context, last, finish bool, produce Producer) error {
	rows := &Rows{budget: o.results.BudgetFor(last, o.budget), finish: finish, spool: o.spool}
	table, err := rows.read(ctx, produce)
	o.results.Keep(table)
	return err
}

// Gather returns what a driver's own query gives, such as that of the catalog.
func Gather(ctx context.Context, driver Driver, query engine.Query) (*engine.Results, error) {
	out := &Output{budget: query.Budget}
	return &out.results, driver.Run(ctx, query, out)
}

// ReadTable returns the result of one of duckgate's own queries.
func ReadTable(ctx context.Context, budget engine.Budget, produce Producer) (engine.Table, error) {
	return (&Rows{budget: budget}).read(ctx, produce)
}

// Rows takes in one result.
type Rows struct {
	// Columns is nil until Start.
	Columns []Field

	budget engine.Budget
	finish bool
	spool  *spool
	table  engine.Table
	// ahead ends the reading once it has gone on past the reply's rows for long enough.
	ahead *time.Timer
	stop  func()
}

func (r *Rows) read(parent context.Context, produce Producer) (engine.Table, error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	r.stop = func() { cancel(errEnough) }
	err := produce(ctx, r)
	if r.ahead != nil {
		r.ahead.Stop()
	}
	if errors.Is(err, errEnough) || (errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errEnough)) {
		r.table.More, err = true, nil
	}
	if len(r.table.Columns) == 0 {
		return engine.Success(), err
	}
	return r.table, err
}

// Limit is the most rows that can be of use, counting the one that shows that there are more. Zero is all.
func (r *Rows) Limit() int {
	if r.spool != nil {
		return 0
	}
	return r.budget.MostRows() + 1
}

// Start names the columns.
func (r *Rows) Start(columns []Field) {
	r.Columns = columns
	for _, column := range columns {
		r.table.Columns = append(r.table.Columns, engine.Column{Name: column.Name, Type: engine.Type(column.Type.Name)})
	}
	r.table.SetColumns(r.budget, r.table.Columns)
	if r.spool != nil {
		r.spool.columns = columns
	}
}

// Add takes a row, given the means to append each of its cells as JSON.
func (r *Rows) Add(appendCell func(out []byte, column int) []byte) error {
	if r.spool != nil {
		return r.spool.add(appendCell)
	}
	t := &r.table
	if r.budget.Fills(t) {
		t.More = true
		if r.finish {
			return nil
		}
		return errEnough
	}
	t.AddRow(r.budget, func(out []byte, column, _ int) []byte { return appendCell(out, column) })
	if t.RowCount == r.budget.Rows+1 && !r.finish {
		r.ahead = time.AfterFunc(r.budget.AheadTime+networkTime, r.stop)
	}
	return nil
}
