package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

// dataset is a generated database.
type dataset struct {
	name string
	sql  func() string
}

const smallRows = 50_000

var (
	small = dataset{"small", func() string { return "CREATE TABLE sales AS " + salesRows(smallRows) }}
	tpch  = dataset{"tpch", func() string { return "CALL dbgen(sf = 1)" }}
	many  = dataset{"many", func() string { return tablesSQL(2000) }}
)

func salesRows(rows int) string {
	return fmt.Sprintf(`SELECT i AS id, 'customer ' || i * 7919 %% 50021 AS customer, 'region ' || i %% 8 AS region,
			DATE '2024-01-01' + (i * 31 %% 730)::INTEGER AS day, (i * 104729 %% 100000 / 100)::DECIMAL(10, 2) AS amount
		FROM range(%d) AS numbers (i)`, rows)
}

// customerOf is the customer that salesRows gives a row.
func customerOf(id int) string { return fmt.Sprint("customer ", id*7919%50021) }

func tablesSQL(count int) string {
	var sql strings.Builder
	sql.WriteString("BEGIN;")
	for i := range count {
		fmt.Fprintf(&sql, `CREATE TABLE table_%[1]d AS SELECT i AS id, 'name %[1]d.' || i AS name, i * 1.5 AS price,
			DATE '2024-01-01' + i::INTEGER AS day, i %% 2 = 0 AS active, i AS extra_%[1]d FROM range(20) AS numbers (i);`, i)
	}
	return sql.String() + "COMMIT"
}

// build makes the database unless an earlier run has.
func (d dataset) build(dir string) (string, error) {
	path := filepath.Join(dir, d.name+".duckdb")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	partial := path + ".partial"
	_ = os.Remove(partial) // usually absent
	if _, err := duckfile.Run(partial, d.sql()); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

// copyFor gives a server a fresh copy, since some lock or change their file.
func (d dataset) copyFor(dir, serverName string) (string, error) {
	original, err := d.build(dir)
	if err != nil {
		return "", err
	}
	own := filepath.Join(dir, "run", serverName)
	if err := os.RemoveAll(own); err != nil {
		return "", err
	}
	if err := os.MkdirAll(own, 0o755); err != nil {
		return "", err
	}
	path := filepath.Join(own, filepath.Base(original))
	return path, copyFile(original, path)
}

// open gives plain DuckDB a fresh copy.
func (d dataset) open(dir string) (*duckfile.DB, error) {
	path, err := d.copyFor(dir, ".plain")
	if err != nil {
		return nil, err
	}
	return duckfile.Open(path)
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	defer func() { _ = out.Close() }()
	if _, err := io.Copy(out, in); err != nil {
		return err
	}
	return out.Sync() // or writing it back would disturb the timings
}
