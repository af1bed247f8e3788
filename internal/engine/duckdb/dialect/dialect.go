// Package dialect holds what is true of any DuckDB, in a worker or on MotherDuck:
// how to ask for its catalog, and what its messages mean. It does not link DuckDB.
package dialect

import (
	"fmt"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// DuckDB is the dialect of a worker.
var DuckDB = &engine.Dialect{Name: "DuckDB", Local: true, Atomic: true, Builtin: "system.main.", Commonest: commonest, Sample: sample}

// commonest counts exactly up to three times n distinct values.
func commonest(column engine.Column, n, chars int) string {
	value := sqltext.Name(column.Name)
	if chars > 0 {
		value = fmt.Sprintf("system.main.left(%s::VARCHAR, %d)", value, chars)
	}
	return fmt.Sprintf("system.main.approx_top_k(%s, %d)", value, n)
}

// sample picks whole blocks, and so need not read the others.
func sample(table string, percent float64) string {
	return fmt.Sprintf("(FROM %s USING SAMPLE %.9f PERCENT (system, 1))", table, percent)
}

// Functions are qualified so that a caller's macros cannot stand in for them.
const (
	// PlaceSQL asks where a connection is, for SetPlace.
	PlaceSQL  = `SELECT system.main.current_database(), system.main.current_schema(), system.main.current_setting('search_path')`
	tablesSQL = PlaceSQL + `;
SELECT database_name, type FROM system.main.duckdb_databases() WHERE database_name <> 'system' ORDER BY ALL;
SELECT database_name, schema_name FROM system.main.duckdb_schemas() WHERE database_name <> 'system' ORDER BY ALL;
SELECT table_oid, database_name, schema_name, table_name, false, comment, estimated_size FROM system.main.duckdb_tables() WHERE NOT internal
UNION ALL SELECT view_oid, database_name, schema_name, view_name, true, comment, NULL FROM system.main.duckdb_views() WHERE NOT internal;`
	columnsSQL = `SELECT table_oid, column_name, data_type, is_nullable, comment FROM system.main.duckdb_columns()
WHERE NOT internal AND column_name IS NOT NULL ORDER BY table_oid, column_index;
SELECT table_oid, constraint_column_names, referenced_table, referenced_column_names FROM system.main.duckdb_constraints()
WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY') ORDER BY table_oid, constraint_index`
)

// ReadCatalog reads a catalog, given the means to run several statements.
func ReadCatalog(withColumns bool, run func(engine.Query) (*engine.Results, error)) (*engine.Catalog, error) {
	catalog := new(engine.Catalog)
	query := engine.Query{SQL: tablesSQL, Budget: engine.Whole}
	takers := []func(*engine.Table){func(rows *engine.Table) { SetPlace(catalog, rows) }, catalog.AddDatabases, catalog.AddSchemas, catalog.AddRelations}
	if withColumns {
		query.SQL, takers = tablesSQL+columnsSQL, append(takers, catalog.AddColumns, catalog.AddKeys)
	}
	results, err := run(query)
	if err != nil {
		return nil, err
	}
	for i, take := range takers {
		take(&results.Tables[i])
	}
	return catalog, nil
}

// SetPlace fills in the current schema and the search path.
func SetPlace(catalog *engine.Catalog, rows *engine.Table) {
	for _, row := range rows.Texts() {
		catalog.Current = engine.Place{Database: row[0], Schema: row[1]}
		for _, entry := range sqltext.Split(row[2], ',') {
			names := slices.Concat([]string{row[0]}, sqltext.SplitName(entry))
			catalog.SearchPath = append(catalog.SearchPath, engine.Place{Database: names[len(names)-2], Schema: names[len(names)-1]})
		}
		catalog.SearchPath = append(catalog.SearchPath, engine.Place{Database: row[0], Schema: "main"})
	}
}
