package duckdb

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Dialect is DuckDB's.
var Dialect = &engine.Dialect{
	Name: "DuckDB", TempTables: true, Atomic: true, DefaultSchema: "main", Builtin: "system.main.",
	CatalogSQL: map[engine.Detail]string{engine.TableNames: tablesSQL, engine.TableColumns: tablesSQL + columnsSQL},
	Commonest:  commonest, Sample: sample, Missing: missing,
}

// Functions are qualified so that a caller's macros cannot stand in for them.
const (
	tablesSQL = `SELECT system.main.current_database(), system.main.current_schema(), system.main.current_setting('search_path');
SELECT database_name, type FROM system.main.duckdb_databases() WHERE database_name <> 'system' ORDER BY ALL;
SELECT database_name, schema_name FROM system.main.duckdb_schemas() WHERE database_name <> 'system' ORDER BY ALL;
SELECT table_oid, database_name, schema_name, table_name, false, comment, estimated_size FROM system.main.duckdb_tables() WHERE NOT internal
UNION ALL SELECT view_oid, database_name, schema_name, view_name, true, comment, NULL FROM system.main.duckdb_views() WHERE NOT internal;`
	columnsSQL = `SELECT table_oid, column_name, data_type, is_nullable, comment FROM system.main.duckdb_columns()
WHERE NOT internal AND column_name IS NOT NULL ORDER BY table_oid, column_index;
SELECT table_oid, constraint_column_names, referenced_table, referenced_column_names FROM system.main.duckdb_constraints()
WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY') ORDER BY table_oid, constraint_index`
)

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

// missingColumn finds the name in DuckDB's ways of saying that there is no such column.
var missingColumn = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)column (?:named |with name )?"(.+?)"(?:$| not found| does not exist| in \w+ list not found)`)
})

func missing(failure *engine.Error) engine.Missing {
	if table, ok := failure.MissingTable(); ok {
		return engine.Missing{Table: table}
	}
	column := missingColumn().FindStringSubmatch(firstLine(failure.Message))
	if failure.Type != engine.BinderException || column == nil {
		return engine.Missing{}
	}
	_, candidates, _ := strings.Cut(failure.Message, "Candidate bindings:")
	return engine.Missing{Column: column[1], Candidates: firstLine(candidates)}
}
