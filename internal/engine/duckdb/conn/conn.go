// Package conn is a connection to a worker's DuckDB, with the means to run duckgate's own SQL.
package conn

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/engine/duckdb/check"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/encode"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Conn is a connection. Only one goroutine may use it at a time.
type Conn struct {
	*capi.Conn
	// control holds a statement for each Control, parsed once.
	control capi.Statements
	// definitions is nil until a statement needs them.
	definitions *Definitions
	redefined   uint64
}

// Control is a statement that starts or ends a transaction.
type Control int

// The controls.
const (
	BeginReadOnly Control = iota
	BeginWrite
	Commit
	Rollback
)

// Open connects to an instance.
func Open(instance *capi.Instance) (*Conn, error) {
	raw, err := instance.Connect()
	if err != nil {
		return nil, err
	}
	c := &Conn{Conn: raw}
	if c.control, err = raw.Parse("BEGIN READ ONLY; BEGIN; COMMIT; ROLLBACK"); err == nil {
		// The default buffer computes megabytes of rows that a cut reply never reads.
		err = c.Exec("SET streaming_buffer_size = '128KB'")
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// With does some work on a connection of its own.
func With(instance *capi.Instance, work func(*Conn) error) error {
	c, err := Open(instance)
	if err != nil {
		return err
	}
	defer c.Close()
	return work(c)
}

// Close ends the connection, and drops its temporary objects.
func (c *Conn) Close() {
	c.control.Close()
	c.Conn.Close()
}

// Transact starts or ends a transaction.
func (c *Conn) Transact(control Control) error { return c.Drain(c.control[control]) }

// Drain runs a statement and discards its rows.
func (c *Conn) Drain(statement *capi.Statement) error {
	result, err := c.Execute(statement, nil)
	if err != nil {
		return err
	}
	defer result.Close()
	return result.Drain()
}

// Each parses SQL, and does something with each statement until that fails.
func (c *Conn) Each(sql string, do func(*capi.Statement) error) error {
	statements, err := c.Parse(sql)
	for i := 0; err == nil && i < len(statements); i++ {
		err = do(statements[i])
	}
	statements.Close()
	return err
}

// Exec runs trusted SQL and discards its rows.
func (c *Conn) Exec(sql string) error { return c.Each(sql, c.Drain) }

// Texts runs trusted SQL and returns its last result as text, NULL as empty.
func (c *Conn) Texts(ctx context.Context, sql string) ([][]string, error) {
	var last engine.Table
	err := c.Each(sql, func(statement *capi.Statement) (err error) {
		last, err = c.Read(ctx, statement, nil, engine.Whole, false)
		return err
	})
	return last.Texts(), err
}

// Query runs one statement that duckgate built around a caller's SQL, and returns all its rows.
func (c *Conn) Query(ctx context.Context, sql string, params []engine.Param) (engine.Table, error) {
	statements, err := c.Parse(sql)
	if err != nil {
		return engine.Table{}, err
	}
	defer statements.Close()
	if len(statements) != 1 {
		return engine.Table{}, fmt.Errorf("one statement became %d", len(statements))
	}
	return c.Read(ctx, statements[0], params, engine.Whole, false)
}

// Read runs a statement and keeps the rows that the budget covers. It then
// stops the statement, unless finish says that its effects need it to complete.
func (c *Conn) Read(ctx context.Context, statement *capi.Statement, params []engine.Param, budget engine.Budget, finish bool) (engine.Table, error) {
	if len(params) > 0 { // DuckDB rejects any that the statement does not use
		used := statement.Parameters()
		params = slices.DeleteFunc(slices.Clone(params), func(p engine.Param) bool {
			return !slices.ContainsFunc(used, func(name string) bool { return sqltext.SameName(name, p.Name) })
		})
	}
	result, err := c.Execute(statement, params)
	if err != nil {
		return engine.Table{}, err
	}
	defer result.Close()
	table, err := encode.Rows(ctx, result, budget, nil)
	if err == nil && table.More && finish {
		err = result.Drain()
	}
	return table, err
}

// InterruptOn interrupts the connection once ctx ends, until stop is called.
// It repeats, because starting a statement clears an earlier interrupt.
func (c *Conn) InterruptOn(ctx context.Context) (stop func()) {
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

// Database is a row of duckdb_databases().
type Database struct {
	Name, Path, Type             string
	ReadOnly, Encrypted, Current bool
}

// InMemory reports whether the database has no file, and belongs to no extension.
func (d Database) InMemory() bool { return d.Type == "duckdb" && d.Path == "" }

// Databases lists what is attached.
func (c *Conn) Databases(ctx context.Context) ([]Database, error) {
	rows, err := c.Texts(ctx, `SELECT database_name, path, type, readonly, encrypted, database_name = system.main.current_database()
		FROM system.main.duckdb_databases() WHERE NOT internal`)
	all := make([]Database, len(rows))
	for i, row := range rows {
		all[i] = Database{row[0], row[1], row[2], row[3] == "true", row[4] == "true", row[5] == "true"}
	}
	return all, err
}

// DatabaseOf returns the database that the first target names, or else the current one.
func (c *Conn) DatabaseOf(ctx context.Context, targets []check.Target) (Database, error) {
	all, err := c.Databases(ctx)
	at := slices.IndexFunc(all, func(a Database) bool {
		return len(targets) > 0 && len(targets[0].Name) > 1 && targets[0].Name[0] == sqltext.Fold(a.Name)
	})
	if at < 0 {
		at = slices.IndexFunc(all, func(a Database) bool { return a.Current })
	}
	if at < 0 {
		return Database{}, err
	}
	return all[at], err
}

// nameColumns maps each catalog function to its column of names.
var nameColumns = map[string]string{
	"tables": "table_name", "views": "view_name", "sequences": "sequence_name",
	"indexes": "index_name", "types": "type_name", "functions": "function_name",
}

// AllTemporary reports whether there are targets and each names a temporary object.
func (c *Conn) AllTemporary(ctx context.Context, targets []check.Target) (bool, error) {
	for _, target := range targets {
		qualifier, name := target.Name[:len(target.Name)-1], target.Name[len(target.Name)-1]
		if len(qualifier) > 0 && qualifier[0] == "temp" {
			continue
		}
		if target.Catalog == "" || (len(qualifier) > 0 && !slices.Equal(qualifier, []string{"main"})) {
			return false, nil
		}
		rows, err := c.Texts(ctx, "SELECT "+nameColumns[target.Catalog]+" FROM system.main.duckdb_"+target.Catalog+"() WHERE database_name = 'temp'")
		if err != nil || !slices.ContainsFunc(rows, func(row []string) bool { return sqltext.Fold(row[0]) == name }) {
			return false, err
		}
	}
	return len(targets) > 0, nil
}

// NoneExists reports whether each target could be a temporary object, and no database has anything of its kind and name.
func (c *Conn) NoneExists(ctx context.Context, targets []check.Target) (bool, error) {
	for _, target := range targets {
		qualifier, name := target.Name[:len(target.Name)-1], target.Name[len(target.Name)-1]
		if target.Catalog == "" || (len(qualifier) > 0 && !slices.Equal(qualifier, []string{"main"})) {
			return false, nil
		}
		catalogs := []string{target.Catalog}
		if target.Catalog == "tables" || target.Catalog == "views" {
			catalogs = []string{"tables", "views"}
		}
		for _, catalog := range catalogs {
			rows, err := c.Texts(ctx, fmt.Sprintf("SELECT 1 FROM system.main.duckdb_%s() WHERE system.main.lower(%s) = system.main.lower(%s) LIMIT 1",
				catalog, nameColumns[catalog], sqltext.String(name)))
			if err != nil || len(rows) > 0 {
				return false, err
			}
		}
	}
	return len(targets) > 0, nil
}
