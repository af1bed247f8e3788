package trino

import (
	"fmt"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// dialect has no Sample: on a cluster even a count may scan the whole table.
var dialect = &engine.Dialect{Name: "Trino", Commonest: commonest}

// commonest counts exactly up to three times n distinct values.
func commonest(column engine.Column, n, chars int) string {
	name := sqltext.Name(column.Name)
	counts := fmt.Sprintf("approx_most_frequent(%d, CAST(%s AS BIGINT), %d)", n, name, 3*n)
	switch {
	case column.Type == "JSON":
		return "NULL"
	case column.Type == "BOOLEAN":
		counts = "histogram(" + name + ")"
	case chars > 0:
		counts = fmt.Sprintf("approx_most_frequent(%d, substr(CAST(%s AS VARCHAR), 1, %d), %d)", n, name, chars, 3*n)
	}
	return "transform(array_sort(map_entries(" + counts + "), (a, b) -> CAST(sign(b[2] - a[2]) AS INTEGER)), entry -> entry[1])"
}
