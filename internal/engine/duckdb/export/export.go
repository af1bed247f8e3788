// Package export writes a query's rows to a file. It never touches the export
// folder: it writes where the engine tells it to, and the server moves the file into place.
package export

import (
	"context"
	"fmt"
	"math"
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
