package duckdb_test

import (
	"context"
	"testing"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

// fatal is what the helpers need of a *testing.T or a *rapid.T.
type fatal interface {
	Helper()
	Fatalf(format string, args ...any)
}

// openMemory serves an empty in-memory database until the test ends.
func openMemory(t *testing.T, walls duckdb.Walls) *duckdb.Session {
	t.Helper()
	db, err := duckdb.Open(t.Context(), duckdb.Options{
		Sources:  []source.Source{{Name: "memory"}},
		SpillDir: t.TempDir(), MaxTempSize: 1 << 30, Threads: 1,
		InitSQL: "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false",
	}, walls)
	if err != nil {
		t.Fatal(err)
	}
	session := db.NewSession(false)
	t.Cleanup(func() {
		session.Close()
		db.Close()
	})
	return session
}

func openPlain(t *testing.T) *duckfile.DB {
	t.Helper()
	db, err := duckfile.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

func plainRows(t fatal, db *duckfile.DB, sql string) [][]string {
	t.Helper()
	rows, err := db.Query(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

// tryRows returns the last statement's cells as JSON.
func tryRows(session *duckdb.Session, sql string, budget engine.Budget) ([][]string, error) {
	response, err := session.Query(context.Background(), engine.Query{SQL: sql, Access: engine.Memory, Budget: budget})
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for cells := range response.Last().Rows(0) {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = string(cell)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func jsonRows(t fatal, session *duckdb.Session, sql string) [][]string {
	t.Helper()
	rows, err := tryRows(session, sql, engine.Whole)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return rows
}
