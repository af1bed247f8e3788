// Package catalog knows what tables and columns a caller can see. It reads the
// engine's catalog once and again only when the engine says that it has changed.
package catalog

import (
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/jsontext"
	"github.com/duckgate/duckgate/internal/sqltext"
)

// TempDatabase holds a caller's temporary objects.
const TempDatabase = "temp"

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
	// Columns is nil in a snapshot that was read without them.
	Columns []Column
}

// Kind returns "table" or "view".
func (t *Table) Kind() string {
	if t.View {
		return "view"
	}
	return "table"
}

// Column is a column of a table.
type Column struct {
	Name, Type string
	Nullable   bool
	Comment    string
}

// Snapshot is the catalog at one version. It is never modified.
type Snapshot struct {
	// Database and Schema are the current ones.
	Database, Schema string
	Databases        []Database
	// Tables are ordered by database, schema, kind and name.
	Tables []*Table

	searchPath string
	byName     map[string][]*Table
	version    engine.Version
	hasColumns bool
}

// Cache holds one caller's latest snapshot.
type Cache struct{ latest atomic.Pointer[Snapshot] }

// Functions are qualified so that a caller's macros cannot stand in for them.
const (
	tablesSQL = `SELECT system.main.current_database(), system.main.current_schema(), system.main.current_setting('search_path');
SELECT database_name, type FROM system.main.duckdb_databases() WHERE database_name <> 'system' ORDER BY ALL;
SELECT database_name, schema_name FROM system.main.duckdb_schemas() WHERE database_name <> 'system' ORDER BY ALL;
SELECT database_name, schema_name, false, table_name, comment, table_oid FROM system.main.duckdb_tables() WHERE NOT internal
UNION ALL SELECT database_name, schema_name, true, view_name, comment, view_oid FROM system.main.duckdb_views() WHERE NOT internal
ORDER BY ALL;`
	columnsSQL = `SELECT table_oid, column_name, data_type, is_nullable, comment FROM system.main.duckdb_columns()
WHERE NOT internal AND column_name IS NOT NULL ORDER BY table_oid, column_index`
)

// Tables returns the current catalog, perhaps without columns.
func (c *Cache) Tables(call *gate.Call) (*Snapshot, error) { return c.read(call, false) }

// Columns returns the current catalog with every table's columns.
func (c *Cache) Columns(call *gate.Call) (*Snapshot, error) { return c.read(call, true) }

func (c *Cache) read(call *gate.Call, withColumns bool) (*Snapshot, error) {
	request := engine.Request{SQL: tablesSQL, Budget: engine.Whole}
	if withColumns {
		request.SQL += columnsSQL
	}
	known := c.latest.Load()
	if known != nil && (known.hasColumns || !withColumns) {
		request.KnownVersion = known.version
	}
	response, err := call.Run(request)
	if err != nil {
		return nil, err
	}
	if response.Unchanged {
		return known, nil
	}
	snapshot := newSnapshot(response)
	c.latest.Store(snapshot)
	return snapshot, nil
}

func newSnapshot(response *engine.Response) *Snapshot {
	s := &Snapshot{byName: map[string][]*Table{}, version: response.Version, hasColumns: len(response.Tables) > 4}
	for row := range response.Tables[0].Rows(0) {
		s.Database, s.Schema, s.searchPath = text(row[0]), text(row[1]), text(row[2])
	}
	position := map[string]int{}
	for row := range response.Tables[1].Rows(0) {
		position[text(row[0])] = len(s.Databases)
		s.Databases = append(s.Databases, Database{Name: text(row[0]), Type: text(row[1])})
	}
	for row := range response.Tables[2].Rows(0) {
		if i, ok := position[text(row[0])]; ok {
			s.Databases[i].Schemas = append(s.Databases[i].Schemas, text(row[1]))
		}
	}
	byOID := map[string]*Table{}
	for row := range response.Tables[3].Rows(0) {
		table := &Table{Database: text(row[0]), Schema: text(row[1]), View: isTrue(row[2]), Name: text(row[3]), Comment: text(row[4])}
		key := sqltext.Fold(table.Name)
		s.Tables, s.byName[key], byOID[string(row[5])] = append(s.Tables, table), append(s.byName[key], table), table
	}
	if s.hasColumns {
		for row := range response.Tables[4].Rows(0) {
			if table := byOID[string(row[0])]; table != nil {
				table.Columns = append(table.Columns, Column{Name: text(row[1]), Type: text(row[2]), Nullable: isTrue(row[3]), Comment: text(row[4])})
			}
		}
	}
	return s
}

// text returns a cell's text, NULL as empty.
func text(cell []byte) string {
	if jsontext.IsNull(cell) {
		return ""
	}
	return string(jsontext.Text(cell))
}

func isTrue(cell []byte) bool { return string(cell) == "true" }

// CurrentColumns returns a table's columns. A view's are asked of the engine,
// because the catalog has them as they were when the view was made.
func CurrentColumns(call *gate.Call, table *Table) ([]Column, error) {
	if !table.View {
		return table.Columns, nil
	}
	columns, err := QueryColumns(call, "FROM "+sqltext.Name(table.Database, table.Schema, table.Name))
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
