package engine

// Dialect is what the catalog and the tools must know of an engine's SQL.
type Dialect struct {
	// Name is what tool descriptions call the SQL.
	Name string
	// TempTables says that callers can have them, and Atomic that a call can make several changes as one.
	TempTables, Atomic bool
	// DefaultSchema, if there is one, is searched after those of the search path.
	DefaultSchema string
	// CatalogSQL answers Request.Catalog. It is empty where the engine does that by itself.
	CatalogSQL map[Detail]string
	// Builtin qualifies the name of a function, so that a caller's macro cannot stand in for it.
	Builtin string
	// Commonest is an aggregate that lists a column's n commonest values, or
	// with chars above zero their first characters. It may be NULL.
	Commonest func(column Column, n, chars int) string
	// Sample is a subquery for a share of a table's rows. It is nil where a
	// table is too costly to count, so that only its first rows are looked at.
	Sample func(table string, percent float64) string
	// Missing tells what a failure says does not exist.
	Missing func(*Error) Missing
}

// Missing names a table or a column that does not exist, or neither.
type Missing struct {
	Table, Column string
	// Candidates is the engine's own list of columns that may have been meant.
	Candidates string
}

// Detail is how much of the catalog a request asks for.
type Detail int

// The levels of detail.
const (
	TableNames Detail = iota + 1
	TableColumns
)

// The results that answer Request.Catalog, in order, with their columns.
const (
	// PlaceResult has one row: database, schema, search path.
	PlaceResult = iota
	// DatabasesResult: name, type.
	DatabasesResult
	// SchemasResult: database, name.
	SchemasResult
	// TablesResult: a unique key, database, schema, name, is a view, comment, estimated rows.
	TablesResult
	// ColumnsResult, only for TableColumns: table's key, name, type, is nullable, comment.
	ColumnsResult
	// KeysResult, likewise: table's key, columns, referenced table or NULL for a primary key, referenced columns.
	KeysResult
)

// Step is a statement that has passed the statement check, for another DuckDB to run.
type Step struct {
	Kind StepKind
	// SQL numbers its parameters, and takes each as text.
	SQL string
	// Params holds an index into Request.Params for each of them.
	Params []int
	// Describe is SQL that lists the columns of a QueryStep.
	Describe string
}

// StepKind is what a Step does.
type StepKind int

const (
	// QueryStep only reads, and can be a subquery.
	QueryStep StepKind = iota
	// ReportStep only reads, but cannot: EXPLAIN, PRAGMA or CALL.
	ReportStep
	// SettingStep chooses the schema or the time zone.
	SettingStep
	// ChangeStep writes.
	ChangeStep
	// RollbackStep undoes the steps before it.
	RollbackStep
)
