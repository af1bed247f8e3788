package duckdb

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/xlsx"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/jsontext"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// The engine never touches the export folder. It writes into its own spill
// folder, and the server moves the finished file into place.

func permitCopyOut(action check.Action, request *engine.Request) error {
	switch {
	case !request.CopyOut:
		return refuse(action, "files are read-only to this call").WithHint("With --export-dir, the export tool and execute_query can write files in that folder.")
	case action.Literal == nil:
		return refuse(action, "SQL can write only with a plain COPY ... TO 'file', one file at a time").WithHint("Or use the export tool.")
	}
	return nil
}

// stage reserves a place for a file. Its ending tells DuckDB the format and compression.
func (x *execution) stage(name, ending string) *engine.File {
	staged := filepath.Join(x.engine.options.SpillDir, paths.HiddenName()+ending)
	if x.engine.options.ManyTokens {
		x.engine.instance.AllowPath(staged)
	}
	x.response.Files = append(x.response.Files, engine.File{Staged: staged, Name: name})
	return &x.response.Files[len(x.response.Files)-1]
}

// copyOut runs a caller's COPY ... TO with a staged file in place of its own.
func (x *execution) copyOut(ctx context.Context, statement check.Statement) (engine.Table, error) {
	literal := statement.Actions[0].Literal
	name := sqltext.Unquote(literal.Text)
	ending := filepath.Ext(name)
	ending = filepath.Ext(strings.TrimSuffix(name, ending)) + ending
	file := x.stage(name, ending)
	sql := statement.Text[:literal.Start] + sqltext.String(file.Staged) + statement.Text[literal.Start+len(literal.Text):]
	return x.conn.query(ctx, sql, x.request.Params)
}

// subquery returns a query's text in a form fit for a FROM clause.
func (c *conn) subquery(statement check.Statement) (string, error) {
	tokens, err := c.Tokens(statement.Text)
	if err != nil {
		return "", err
	}
	last := tokens[len(tokens)-1]
	return "(" + statement.Text[:last.Start+len(last.Text)] + ")", nil
}

// rowsOf returns what an export reads from. A dynamic PIVOT finds its columns
// afresh at each run, and a COPY of one gives no count, so its rows go into a
// table that is gone when the export rolls back.
func (x *execution) rowsOf(ctx context.Context, statement check.Statement) (string, error) {
	const table = "duckgate_pivoted"
	subquery, err := x.conn.subquery(statement)
	if err != nil || statement.Type != capi.MultiStatement {
		return subquery, err
	}
	_, err = x.conn.query(ctx, "CREATE TEMP TABLE "+table+" AS FROM "+subquery, x.request.Params)
	return "temp." + table, err
}

func (x *execution) describe(ctx context.Context, statement check.Statement) (table engine.Table, err error) {
	subquery, err := x.conn.subquery(statement)
	if err == nil {
		table.Columns, err = x.columnsOf(ctx, subquery)
	}
	return table, err
}

func (x *execution) columnsOf(ctx context.Context, subquery string) (columns []engine.Column, err error) {
	described, err := x.conn.query(ctx, "DESCRIBE FROM "+subquery, x.request.Params)
	for row := range described.Rows(0) {
		columns = append(columns, engine.Column{Name: string(jsontext.Text(row[0])), Type: string(jsontext.Text(row[1]))})
	}
	return columns, err
}

var copyOptions = map[string]string{
	"csv": "FORMAT csv, HEADER", "parquet": "FORMAT parquet", "json": "FORMAT json, ARRAY true", "jsonl": "FORMAT json",
}

// defusedCounter is a temporary sequence, gone when the export rolls back.
const defusedCounter = "duckgate_defused"

func (x *execution) export(ctx context.Context, statement check.Statement) error {
	options := x.request.Export
	if options.Format == "xlsx" {
		return x.exportWorkbook(ctx, statement)
	}
	subquery, err := x.rowsOf(ctx, statement)
	if err != nil {
		return err
	}
	columns, err := x.columnsOf(ctx, subquery)
	if err != nil {
		return err
	}
	file := x.stage(options.Name, options.Compression)
	defuse := options.Format == "csv" && !options.Exact
	formulas := defuser{columns: len(columns)}
	outputs := make([]string, len(columns))
	for i, column := range columns {
		value, name := "#"+strconv.Itoa(i+1), column.Name
		switch {
		case defuse:
			value = formulas.value(value, column.Type)
			if xlsx.IsFormula(name) {
				name = xlsx.TextMark + name
				file.Defused++
			}
		case options.Format == "parquet":
			value, err = x.conn.recast(value, column.Type, parquetTypes)
		case options.Format != "csv":
			value, err = x.conn.jsonValue(value, column.Type)
		}
		if err != nil {
			return err
		}
		outputs[i] = value + " AS " + sqltext.Name(name)
	}
	if err := x.conn.exec("CREATE OR REPLACE TEMP SEQUENCE " + defusedCounter); err != nil {
		return err
	}
	file.Rows, err = x.number(ctx, fmt.Sprintf("COPY (SELECT %s FROM %s) TO %s (%s)",
		strings.Join(outputs, ", "), formulas.from(subquery), sqltext.String(file.Staged), copyOptions[options.Format]))
	if err != nil {
		return err
	}
	next, err := x.number(ctx, "SELECT system.main.nextval('temp."+defusedCounter+"')")
	file.Defused += next - 1
	return err
}

func (x *execution) number(ctx context.Context, sql string) (int64, error) {
	table, err := x.conn.query(ctx, sql, x.request.Params)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(string(table.Data)), 10, 64)
}

// defuser marks as text, and counts, the values that a spreadsheet would run.
type defuser struct {
	// columns is how many the query has. A flag follows them for each that holds text.
	columns       int
	flags, counts []string
}

// value returns what to write for a column. Looking at the first character alone settles nearly all rows.
func (d *defuser) value(value, sqlType string) string {
	if !xlsx.HoldsText(sqlType) {
		return value
	}
	value += "::VARCHAR"
	// Not IN, which DuckDB turns into a join that loses the order of the rows.
	d.flags = append(d.flags, fmt.Sprintf(`CASE WHEN system.main.list_position([%[2]s], system.main.ascii(%[1]s)) > 0
		THEN system.main.regexp_matches(%[1]s, %[3]s) AND NOT system.main.regexp_matches(%[1]s, %[4]s) ELSE false END`,
		value, xlsx.FormulaStarts, sqltext.String(xlsx.FormulaPattern), sqltext.String(xlsx.NumberPattern)))
	flag := "#" + strconv.Itoa(d.columns+len(d.flags))
	d.counts = append(d.counts, fmt.Sprintf("CASE WHEN %s THEN system.main.nextval('temp.%s') > 0 ELSE true END", flag, defusedCounter))
	return fmt.Sprintf("CASE WHEN %s THEN system.main.concat(%s, %s) ELSE %[3]s END", flag, sqltext.String(xlsx.TextMark), value)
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

// parquetTypes replaces the types that DuckDB would round: 128-bit integers,
// such as sums, to DOUBLE, and intervals to unsigned milliseconds.
var parquetTypes = map[string]string{"HUGEINT": "DECIMAL(38, 0)", "UHUGEINT": "DECIMAL(38, 0)", "INTERVAL": "VARCHAR"}

// recast casts a value so that some types, at any depth, become others.
func (c *conn) recast(value, sqlType string, replacements map[string]string) (string, error) {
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
func (c *conn) jsonValue(value, sqlType string) (_ string, err error) {
	// A FLOAT goes by way of its text, or 0.1 becomes 0.10000000149011612.
	for _, step := range []string{"VARCHAR", "DOUBLE"} {
		if value, err = c.recast(value, sqlType, map[string]string{"FLOAT": step}); err != nil {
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
