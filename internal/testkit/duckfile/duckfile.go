// Package duckfile is plain, unguarded DuckDB for the tests and the benchmark:
// it builds their databases and plays the other program that uses them.
package duckfile

import (
	"errors"
	"io"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// DB is one open database. A file stays locked until Close.
type DB struct {
	instance *capi.Instance
	conn     *capi.Conn
}

// Open opens or creates a file, in a format that DuckDB 1.x reads, or ":memory:".
func Open(path string) (*DB, error) {
	instance, err := capi.Open([]capi.Option{
		{Name: "autoinstall_known_extensions", Value: "false"},
		{Name: "autoload_known_extensions", Value: "false"},
		{Name: "storage_compatibility_version", Value: storageVersion(path)},
	})
	if err != nil {
		return nil, err
	}
	db := &DB{instance: instance}
	if err = instance.Attach("db", path, nil, true); err == nil {
		db.conn, err = instance.Connect()
	}
	if err != nil {
		instance.Close()
		return nil, err
	}
	return db, nil
}

func storageVersion(path string) string {
	if path == ":memory:" {
		return "latest"
	}
	return "v1.0.0"
}

// Close checkpoints and unlocks the file.
func (db *DB) Close() {
	db.conn.Close()
	db.instance.Close()
}

// Conn is the connection that Query uses.
func (db *DB) Conn() *capi.Conn { return db.conn }

// Run opens a database, runs SQL, closes it, and returns what Query would.
func Run(path, sql string) ([][]string, error) {
	db, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.Query(sql)
}

// Query runs SQL and returns the last statement's rows as DuckDB's text, NULL as "NULL".
func (db *DB) Query(sql string) (rows [][]string, err error) {
	statements, err := db.conn.Parse(sql)
	if err != nil {
		return nil, err
	}
	defer statements.Close()
	for _, statement := range statements {
		if rows, err = db.rows(statement); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (db *DB) rows(statement *capi.Statement) (rows [][]string, err error) {
	result, err := db.conn.Execute(statement, nil)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for {
		chunk, err := result.Step()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if chunk != nil {
			rows, err = appendRows(rows, result, chunk)
			chunk.Close()
		}
		if err != nil {
			return nil, err
		}
	}
}

func appendRows(rows [][]string, result *capi.Result, chunk *capi.Chunk) ([][]string, error) {
	columns, err := result.Columns()
	if err != nil {
		return nil, err
	}
	added := make([][]string, chunk.Len())
	for i := range columns {
		vector, err := chunk.Column(i)
		if err == nil {
			vector, err = vector.Text()
		}
		if err != nil {
			return nil, err
		}
		for row := range added {
			text := "NULL"
			if !vector.IsNull(row) {
				text = string(capi.Values[capi.String](&vector)[row].Bytes())
			}
			added[row] = append(added[row], text)
		}
	}
	return append(rows, added...), nil
}
