// Package export writes a query's rows to a file. It never touches the export
// folder: it writes where the engine tells it to, and the server moves the file into place.
package export

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/encode"
	"github.com/duckgate/duckgate/internal/engine/duckdb/xlsx"
	"github.com/duckgate/duckgate/internal/text/formula"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Columns returns the columns of a query without running it.
func Columns(ctx context.Context, c *conn.Conn, query check.Statement) ([]engine.Column, error) {
	from, err := subquery(c, query)
	if err != nil {
		return nil, err
	}
	return columnsOf(ctx, c, from)
}

// subquery returns a query's text in a form fit for a FROM clause.
func subquery(c *conn.Conn, query check.Statement) (string, error) {
	tokens, err := c.Tokens(query.Text)
	if err != nil {
		return "", err
	}
	last := tokens[len(tokens)-1]
	return "(" + query.Text[:last.Start+len(last.Text)] + ")", nil
}

func columnsOf(ctx context.Context, c *conn.Conn, from string) (columns []engine.Column, err error) {
	described, err := c.Query(ctx, "DESCRIBE FROM "+from, nil)
	for _, row := range described.Texts() {
		columns = append(columns, engine.Column{Name: row[0], Type: engine.Type(row[1])})
	}
	return columns, err
}

// rowsOf returns what an export reads from. A dynamic PIVOT finds its columns
// afresh at each run, and a COPY of one gives no count, so its rows go into a
// table that is gone when the export rolls back.
func rowsOf(ctx context.Context, c *conn.Conn, query check.Statement) (string, error) {
	const table = "duckgate_pivoted"
	from, err := subquery(c, query)
	if err != nil || query.Type != capi.MultiStatement {
		return from, err
	}
	_, err = c.Query(ctx, "CREATE TEMP TABLE "+table+" AS FROM "+from, nil)
	return "temp." + table, err
}

var copyOptions = map[string]string{
	"csv": "FORMAT csv, HEADER", "parquet": "FORMAT parquet", "json": "FORMAT json, ARRAY true", "jsonl": "FORMAT json",
}

// Write fills file.Staged, and counts the rows. It needs a transaction that is then rolled back.
func Write(ctx context.Context, c *conn.Conn, query check.Statement, options engine.Export, file *engine.File) error {
	if options.Format == "xlsx" {
		return writeWorkbook(ctx, c, query, file)
	}
	from, err := rowsOf(ctx, c, query)
	if err != nil {
		return err
	}
	columns, err := columnsOf(ctx, c, from)
	if err != nil {
		return err
	}
	formulas := defuser{columns: len(columns)}
	outputs := make([]string, len(columns))
	for i, column := range columns {
		value, name := "#"+strconv.Itoa(i+1), column.Name
		switch {
		case options.Format == "csv" && !options.Exact:
			value = formulas.value(value, column.Type)
			if formula.Is(name) {
				name = formula.TextMark + name
				file.Defused++
			}
		case options.Format == "parquet":
			value, err = recast(c, value, string(column.Type), parquetTypes)
		case options.Format != "csv":
			value, err = jsonValue(c, value, string(column.Type))
		}
		if err != nil {
			return err
		}
		outputs[i] = value + " AS " + sqltext.Name(name)
	}
	if err := c.Exec("CREATE OR REPLACE TEMP SEQUENCE " + defusedCounter); err != nil {
		return err
	}
	file.Rows, err = number(ctx, c, fmt.Sprintf("COPY (SELECT %s FROM %s) TO %s (%s)",
		strings.Join(outputs, ", "), formulas.from(from), sqltext.String(file.Staged), copyOptions[options.Format]))
	if err != nil {
		return err
	}
	next, err := number(ctx, c, "SELECT system.main.nextval('temp."+defusedCounter+"')")
	file.Defused += next - 1
	return err
}

func number(ctx context.Context, c *conn.Conn, sql string) (int64, error) {
	table, err := c.Query(ctx, sql, nil)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(table.Texts()[0][0], 10, 64)
}

// batch is how much of a result is encoded before a workbook takes it.
var batch = engine.Budget{Rows: math.MaxInt32, Bytes: 1 << 20, CellBytes: xlsx.CellBytes}

func writeWorkbook(ctx context.Context, c *conn.Conn, query check.Statement, file *engine.File) error {
	result, err := c.Execute(query.Statement, nil)
	if err != nil {
		return err
	}
	defer result.Close()
	workbook := xlsx.NewWorkbook(file.Staged)
	defer workbook.Close()
	rest, err := encode.Rows(ctx, result, batch, workbook.Append)
	if err == nil {
		err = workbook.Append(&rest)
	}
	if err == nil {
		file.Rows, err = workbook.Save(ctx)
	}
	if err == nil {
		engine.Tell(ctx, workbook.Notice())
	}
	return err
}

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

// parquetTypes replaces the types that DuckDB would round: 128-bit integers,
// such as sums, to DOUBLE, and intervals to unsigned milliseconds.
var parquetTypes = map[string]string{"HUGEINT": "DECIMAL(38, 0)", "UHUGEINT": "DECIMAL(38, 0)", "INTERVAL": "VARCHAR"}

// recast casts a value so that some types, at any depth, become others.
func recast(c *conn.Conn, value, sqlType string, replacements map[string]string) (string, error) {
	tokens, err := c.Tokens(sqlType)
	parts := make([]string, len(tokens))
	changed := false
	for i, token := range tokens {
		parts[i] = token.Text
		// A field's name is followed by its type; a type is not.
		isType := i+1 == len(tokens) || slices.Contains([]string{",", ")", "["}, tokens[i+1].Text)
		if other := replacements[token.Text]; isType && other != "" {
			parts[i], changed = other, true
		}
	}
	if !changed {
		return value, err
	}
	return "CAST(" + value + " AS " + strings.Join(parts, " ") + ")", err
}

// jsonValue quotes NaN and the infinities, which DuckDB writes bare although
// JSON has no such words. chr(1) marks them, as it cannot occur in JSON text.
func jsonValue(c *conn.Conn, value, sqlType string) (_ string, err error) {
	// A FLOAT goes by way of its text, or 0.1 becomes 0.10000000149011612.
	for _, step := range []string{"VARCHAR", "DOUBLE"} {
		if value, err = recast(c, value, sqlType, map[string]string{"FLOAT": step}); err != nil {
			return "", err
		}
	}
	quoted := `replace(replace(regexp_replace(to_json(` + value + `)::VARCHAR, '("(?:[^"\\]|\\.)*")|(-?Infinity|NaN)',
		'\1' || chr(1) || '\2' || chr(1), 'g'), chr(1) || chr(1), ''), chr(1), '"')::JSON`
	switch {
	case sqlType == "DOUBLE" || sqlType == "FLOAT":
		return fmt.Sprintf("CASE WHEN isfinite(%[1]s) THEN to_json(%[1]s) ELSE %[2]s END", value, quoted), nil
	case strings.Contains(sqlType, "DOUBLE") || strings.Contains(sqlType, "FLOAT"):
		return quoted, nil
	default:
		return value, nil
	}
}
