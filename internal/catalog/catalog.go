// Package catalog knows what tables and columns a caller can see. It reads the
// engine's catalog once and again only when the engine says that it has changed.
package catalog

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// TempDatabase holds a caller's temporary objects.
const TempDatabase = "temp"

// UnknownRows is the row count of a view, or of a file that has not been read.
const UnknownRows = -1

// Database is an attached database.
type Database struct {
	Name, Type string
	Schemas    []string
}

// Table is a table or a view.
type Table struct {
	Database, Schema, Name string
	View                   bool
	Comment                string
	// Rows is an estimate, which still counts deleted rows; see Snapshot.RowsOf.
	Rows int64
	// File is nil unless the table is made from a data file.
	File *engine.DataFile

	// These are nil in a snapshot that was read without columns.
	Columns     []Column
	PrimaryKey  []string
	ForeignKeys []ForeignKey
}

// Kind returns "table" or "view".
func (t *Table) Kind() string {
	if t.View {
		return "view"
	}
	return "table"
}

// SQL is the table's full, quoted name.
func (t *Table) SQL() string { return sqltext.Name(t.Database, t.Schema, t.Name) }

// Column is a column of a table.
type Column struct {
	Name, Type string
	Nullable   bool
	Comment    string
}

// ForeignKey is a declared reference to another table.
type ForeignKey struct {
	Columns       []string
	Target        *Table
	TargetColumns []string
}

// Snapshot is the catalog at one version. It is safe for concurrent use.
type Snapshot struct {
	// Database and Schema are the current ones.
	Database, Schema string
	Databases        []Database
	// Tables are ordered by database, schema, kind and name.
	Tables []*Table

	// searchPath holds a database and a schema for each entry.
	searchPath [][2]string
	byName     map[string][]*Table
	version    engine.Version
	hasColumns bool
	incomplete bool

	// The indexes are built when first needed.
	words func() *wordIndex
	keys  func() keyIndex

	facts facts
}

// Cache holds one caller's latest snapshot.
type Cache struct {
	// Shared is nil for a server's only caller.
	Shared *Shared
	latest atomic.Pointer[Snapshot]
}

// Need says what a snapshot must hold besides the names of the tables.
type Need struct {
	// Columns asks for columns and keys.
	Columns bool
	// Files spends a moment on reading data files that have not been read yet.
	Files bool
}

// Get returns the current catalog.
func (c *Cache) Get(call *gate.Call, need Need) (*Snapshot, error) {
	request := engine.Request{Catalog: engine.TableNames, Budget: engine.Whole, About: true, ReadFiles: need.Files}
	if need.Columns {
		request.Catalog = engine.TableColumns
	}
	request.SQL = call.Dialect().CatalogSQL[request.Catalog]
	known := c.latest.Load()
	if known.meets(need) {
		request.KnownVersion = known.version
	}
	shared := c.Shared.meeting(need)
	for _, s := range shared {
		request.SharedVersions = append(request.SharedVersions, s.version)
	}
	response, err := call.Run(request)
	if err != nil {
		return nil, err
	}
	if response.Unchanged && response.Shareable {
		return shared[slices.Index(request.SharedVersions, response.Version)], nil
	}
	if response.Unchanged {
		return known, nil
	}
	s := newSnapshot(response, call.Dialect().DefaultSchema)
	s.words = sync.OnceValue(func() *wordIndex { return newWordIndex(s.Tables) })
	s.keys = sync.OnceValue(func() keyIndex { return newKeyIndex(s.Tables) })
	s.facts.counts, s.facts.values = map[*Table]int64{}, map[*Column]FewValues{}
	c.latest.Store(s)
	if response.Shareable && s.version != 0 {
		c.Shared.add(s)
	}
	return s, nil
}

// CurrentColumns returns a table's columns. A view's are asked of the engine,
// because the catalog has them as they were when the view was made. So are
// those of a file that is unread, which asking has read.
func CurrentColumns(call *gate.Call, table *Table) ([]Column, error) {
	if !table.View && table.Columns != nil {
		return table.Columns, nil
	}
	columns, err := QueryColumns(call, "SELECT * FROM "+table.SQL())
	comments := map[string]string{}
	for _, stored := range table.Columns {
		comments[stored.Name] = stored.Comment
	}
	for i := range columns {
		columns[i].Comment = comments[columns[i].Name]
	}
	return columns, err
}

// QueryColumns returns the columns of a query without running it.
func QueryColumns(call *gate.Call, query string) ([]Column, error) {
	response, err := call.Run(engine.Request{SQL: query, Mode: engine.Describe})
	if err != nil {
		return nil, err
	}
	var columns []Column
	for _, column := range response.Last().Columns {
		columns = append(columns, Column{Name: column.Name, Type: column.Type, Nullable: true})
	}
	return columns, nil
}
