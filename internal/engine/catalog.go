package engine

import (
	"slices"
	"strconv"

	"github.com/duckgate/duckgate/internal/text/jsontext"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Version identifies a state of the catalog and the data. Zero is unknown.
type Version uint64

// CatalogRequest says how much of the catalog is wanted, and what is known already.
type CatalogRequest struct {
	// Columns asks for columns and keys.
	Columns bool
	// ReadFiles first spends a moment on reading data files that are unread.
	ReadFiles bool
	// Known is a version that need not be read again. Those in Shared count only
	// for a session that has no scratch state.
	Known  Version
	Shared []Version
}

// Catalog is what one session can see.
type Catalog struct {
	Version Version
	// Unchanged says that the request named Version, so the catalog was not read.
	Unchanged bool
	// Shareable says that any session without scratch state would get the same
	// answer or, with Unchanged, that Version is one of the request's Shared.
	Shareable bool
	// Incomplete says that tables may be missing, now or while the Version lasts.
	Incomplete bool

	Current Place
	// SearchPath is where a bare name is looked for, in order.
	SearchPath []Place
	Databases  []Database
	Relations  []*Relation
	Extensions []string

	byKey map[string]*Relation
}

// Place is a schema in a database.
type Place struct{ Database, Schema string }

// Database is an attached database, or a cluster's catalog.
type Database struct {
	Name, Type string
	Schemas    []string
	// Unserved says what a folder holds besides its tables, and how to serve that.
	Unserved string
}

// UnknownRows is the row count of a view, or of a file that has not been read.
const UnknownRows = -1

// Relation is a table or a view.
type Relation struct {
	Place
	Name    string
	View    bool
	Comment string
	// Rows is an estimate, which still counts deleted rows, or UnknownRows.
	Rows int64
	// File is nil unless the table is made from a data file.
	File *DataFile

	// These are nil unless columns were asked for.
	Columns     []Column
	PrimaryKey  []string
	ForeignKeys []ForeignKey
}

// Kind returns "table" or "view".
func (r *Relation) Kind() string {
	if r.View {
		return "view"
	}
	return "table"
}

// SQL is the full, quoted name.
func (r *Relation) SQL() string { return sqltext.Name(r.Database, r.Schema, r.Name) }

// ForeignKey is a declared reference to a table in the same schema.
type ForeignKey struct {
	Columns       []string
	Target        string
	TargetColumns []string
}

// DataFile tells of the file, sheet or partitioned folder behind a table.
type DataFile struct {
	// Path is what replies call it, and Source the same with the absolute path.
	Path, Source string
	// Parts counts the files that each query must open.
	Parts int
	// Read says that it has been read. Problem says why it cannot be.
	Read    bool
	Problem string
	// Notes tell how it was read, and Warnings what was left out.
	Notes, Warnings []string
	// Sample, if it is not empty, is the SQL name of the first rows of a file that is not read yet. The columns are then the sample's.
	Sample string
	// ListedAs, if it is not empty, names the stack that listings show in its place.
	ListedAs              string
	IsStack, TakesOptions bool
}

// HasManyParts reports whether a scan is slow for the number of files alone. Nil has none.
func (f *DataFile) HasManyParts() bool { return f != nil && f.Parts > 200 }

// The Add methods fill a catalog from the rows of an engine's own queries, in this order.

// AddDatabases takes rows of name and type.
func (c *Catalog) AddDatabases(rows *Table) {
	for _, row := range rows.Texts() {
		c.Databases = append(c.Databases, Database{Name: row[0], Type: row[1]})
	}
}

// AddSchemas takes rows of database and name.
func (c *Catalog) AddSchemas(rows *Table) {
	for _, row := range rows.Texts() {
		if at := slices.IndexFunc(c.Databases, func(d Database) bool { return d.Name == row[0] }); at >= 0 {
			c.Databases[at].Schemas = append(c.Databases[at].Schemas, row[1])
		}
	}
}

// AddRelations takes rows of a unique key, database, schema, name, whether it is a view, comment and estimated rows.
func (c *Catalog) AddRelations(rows *Table) {
	if c.byKey == nil {
		c.byKey = make(map[string]*Relation, rows.RowCount)
	}
	for _, row := range rows.Texts() {
		relation := &Relation{Place: Place{row[1], row[2]}, Name: row[3], View: row[4] == "true", Comment: row[5], Rows: UnknownRows}
		if count, err := strconv.ParseInt(row[6], 10, 64); err == nil {
			relation.Rows = count
		}
		c.Relations, c.byKey[row[0]] = append(c.Relations, relation), relation
	}
}

// AddColumns takes rows of a relation's key, name, type, whether it is nullable, and comment.
func (c *Catalog) AddColumns(rows *Table) {
	text := jsontext.TextOrEmpty
	for row := range rows.Rows(0) {
		if relation := c.byKey[string(jsontext.Text(row[0]))]; relation != nil {
			relation.Columns = append(relation.Columns, Column{text(row[1]), Type(text(row[2])), string(row[3]) != "true", text(row[4])})
		}
	}
}

// AddKeys takes rows of a relation's key, columns, the referenced table or NULL for a primary key, and the referenced columns.
func (c *Catalog) AddKeys(rows *Table) {
	for row := range rows.Rows(0) {
		switch relation := c.byKey[string(jsontext.Text(row[0]))]; {
		case relation == nil:
		case jsontext.IsNull(row[2]):
			relation.PrimaryKey = jsontext.Strings(row[1])
		default:
			relation.ForeignKeys = append(relation.ForeignKeys, ForeignKey{jsontext.Strings(row[1]), jsontext.TextOrEmpty(row[2]), jsontext.Strings(row[3])})
		}
	}
}
