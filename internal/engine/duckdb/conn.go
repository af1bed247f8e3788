package duckdb

import (
	"context"
	"fmt"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// conn is a DuckDB connection, with the means to run duckgate's own SQL.
type conn struct {
	*capi.Conn
	// control holds the transaction statements, parsed once.
	control capi.Statements
	// reader is the only session that may reuse a spare connection, since even a
	// read leaves a trace: setseed() fixes every later random() and uuid().
	reader *Session
}

// Indexes into conn.control.
const (
	beginReadOnly = iota
	beginWrite
	commit
	rollback
)

func connect(instance *capi.Instance) (*conn, error) {
	raw, err := instance.Connect()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: raw}
	if c.control, err = raw.Parse("BEGIN READ ONLY; BEGIN; COMMIT; ROLLBACK"); err == nil {
		// The default buffer computes megabytes of rows that a cut reply never reads.
		err = c.exec("SET streaming_buffer_size = '128KB'")
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *conn) close() {
	c.control.Close()
	c.Close()
}

func (c *conn) transact(step int) error { return c.drain(c.control[step]) }

func (c *conn) drain(statement *capi.Statement) error {
	result, err := c.Execute(statement, nil)
	if err != nil {
		return err
	}
	defer result.Close()
	return result.Drain()
}

// exec runs trusted SQL and discards its rows.
func (c *conn) exec(sql string) error {
	statements, err := c.Parse(sql)
	if err != nil {
		return err
	}
	defer statements.Close()
	for _, statement := range statements {
		if err := c.drain(statement); err != nil {
			return err
		}
	}
	return nil
}

// query runs one statement that duckgate built around a caller's SQL, and returns all its rows.
func (c *conn) query(ctx context.Context, sql string, params []engine.Param) (engine.Table, error) {
	statements, err := c.Parse(sql)
	if err != nil {
		return engine.Table{}, err
	}
	defer statements.Close()
	if len(statements) != 1 {
		return engine.Table{}, fmt.Errorf("one statement became %d", len(statements))
	}
	return c.read(ctx, statements[0], paramsOf(statements[0], params), engine.Whole, false)
}

// texts runs trusted SQL and returns its last result as text, NULL as empty.
func (c *conn) texts(ctx context.Context, sql string) ([][]string, error) {
	statements, err := c.Parse(sql)
	if err != nil {
		return nil, err
	}
	defer statements.Close()
	var table engine.Table
	for _, statement := range statements {
		if table, err = c.read(ctx, statement, nil, engine.Whole, false); err != nil {
			return nil, err
		}
	}
	var rows [][]string
	for cells := range table.Rows(0) {
		row := make([]string, len(cells))
		for i, cell := range cells {
			if !jsontext.IsNull(cell) {
				row[i] = string(jsontext.Text(cell))
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// interruptOn interrupts the connection once ctx ends, until stop is called.
// It repeats, because starting a statement clears an earlier interrupt.
func (c *conn) interruptOn(ctx context.Context) (stop func()) {
	stopped, finished := make(chan struct{}), make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(finished)
		for {
			c.Interrupt()
			select {
			case <-stopped:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		if !cancel() {
			close(stopped)
			<-finished
		}
	}
}
