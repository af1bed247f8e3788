// Package dialect holds what is true of any DuckDB, in a worker or on MotherDuck:
// how to ask for its catalog, and what its messages mean. It does not link DuckDB.
package dialect

import (
	"fmt"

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
