package remote

import (
	"context"
	"errors"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// networkTime is added to a budget's time for reading ahead, or a short result's
// last page would often come too late, and the result would count as cut.
const networkTime = 500 * time.Millisecond

// errEnough ends a result of which the budget covers no more.
var errEnough = errors.New("the budget is spent")

// Output gathers the results of a request's statements.
type Output struct {
	engine.Response
	// Changed says that the request may have changed the catalog, or the caller's place in it.
	Changed bool

	request   *engine.Request
	helper    *Helper
	bytesLeft int
	spool     *spool
}

// Producer runs a statement and feeds its result to rows. It must stop the
// statement if that fails, or if the context ends.
type Producer func(ctx context.Context, rows *Rows) error

// Read keeps as much of a statement's result as the budget covers. It then
// stops the statement, unless finish says that it must run to its end.
func (o *Output) Read(ctx context.Context, last, finish bool, produce Producer) error {
	rows := &Rows{budget: o.request.Budget, finish: finish}
	if !last {
		rows.budget.AheadRows, rows.budget.Bytes = 0, o.bytesLeft
	}
	if o.request.Mode == engine.Export {
		var err error
		if o.spool, err = o.helper.newSpool(); err != nil {
			return err
		}
		rows.spool = o.spool
	}
	table, err := rows.read(ctx, produce)
	if err != nil {
		return err
	}
	o.bytesLeft += o.Keep(table) - len(table.Data)
	return nil
}

func (o *Output) removeSpool() {
	if o.spool != nil {
		o.spool.remove()
	}
}

// ReadTable returns the result of one of duckgate's own queries.
func ReadTable(ctx context.Context, budget engine.Budget, produce Producer) (engine.Table, error) {
	return (&Rows{budget: budget}).read(ctx, produce)
}

// Rows takes in one result.
type Rows struct {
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
	return max(r.budget.Rows, r.budget.AheadRows) + 1
}

// Start names the columns.
func (r *Rows) Start(columns []Field) {
	for _, column := range columns {
		r.table.Columns = append(r.table.Columns, engine.Column{Name: column.Name, Type: column.Type.Name})
	}
	if r.spool != nil {
		r.spool.columns = columns
	}
}

// Started reports whether the columns have been named.
func (r *Rows) Started() bool { return r.table.Columns != nil }

// Add takes a row, given the means to append each of its cells as JSON.
func (r *Rows) Add(appendCell func(out []byte, column int) []byte) error {
	if r.spool != nil {
		return r.spool.add(appendCell)
	}
	t := &r.table
	if t.RowCount >= r.Limit()-1 || len(t.Data) >= r.budget.Bytes {
		if t.More = true; r.finish {
			return nil
		}
		return errEnough
	}
	for i := range t.Columns {
		start := len(t.Data)
		if t.Data = appendCell(t.Data, i); len(t.Data)-start-len(`""`) > r.budget.CellBytes {
			t.Data = jsontext.AppendString(t.Data[:start], string(jsontext.Prefix(jsontext.Text(t.Data[start:]), r.budget.CellBytes)))
		}
		t.Data = append(t.Data, engine.CellSeparator)
	}
	t.Data[len(t.Data)-1] = engine.RowEnd
	if t.RowCount++; t.RowCount == r.budget.Rows+1 && !r.finish {
		r.ahead = time.AfterFunc(r.budget.AheadTime+networkTime, r.stop)
	}
	return nil
}
