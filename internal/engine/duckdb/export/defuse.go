package export

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/formula"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// defuser marks as text, and counts, the values that a spreadsheet would run.
type defuser struct {
	// columns is how many the query has. A flag follows them for each that holds text.
	columns       int
	flags, counts []string
}

// value returns what to write for a column. Looking at the first character alone settles nearly all rows.
func (d *defuser) value(value string, sqlType engine.Type) string {
	if !sqlType.HoldsText() {
		return value
	}
	value += "::VARCHAR"
	// Not IN, which DuckDB turns into a join that loses the order of the rows.
	d.flags = append(d.flags, fmt.Sprintf(`CASE WHEN system.main.list_position([%[2]s], system.main.ascii(%[1]s)) > 0
		THEN system.main.regexp_matches(%[1]s, %[3]s) AND NOT system.main.regexp_matches(%[1]s, %[4]s) ELSE false END`,
		value, formula.Starts, sqltext.String(formula.Pattern), sqltext.String(formula.NumberPattern)))
	flag := "#" + strconv.Itoa(d.columns+len(d.flags))
	d.counts = append(d.counts, fmt.Sprintf("CASE WHEN %s THEN system.main.nextval('temp.%s') > 0 ELSE true END", flag, defusedCounter))
	return fmt.Sprintf("CASE WHEN %s THEN system.main.concat(%s, %s) ELSE %[3]s END", flag, sqltext.String(formula.TextMark), value)
}

// from returns what those values are selected from. The counting is a filter that
// keeps every row, because nextval() in a select list makes DuckDB use one thread.
// DuckDB pushes no filter that can fail below a select list, so it sees each row once.
func (d *defuser) from(subquery string) string {
	if len(d.flags) == 0 {
		return subquery
	}
	return fmt.Sprintf("(SELECT *, %s FROM %s) WHERE %s", strings.Join(d.flags, ", "), subquery, strings.Join(d.counts, " AND "))
}

// defusedCounter is a temporary sequence, gone when the export rolls back.
const defusedCounter = "duckgate_defused"
