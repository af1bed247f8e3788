package duckdb

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// read runs a statement and keeps the rows that the budget covers. It then
// stops the statement, unless finish says that its effects need it to complete.
func (c *conn) read(ctx context.Context, statement *capi.Statement, params []capi.Param, budget engine.Budget, finish bool) (engine.Table, error) {
	result, err := c.Execute(statement, params)
	if err != nil {
		return engine.Table{}, err
	}
	defer result.Close()
	table, err := readRows(ctx, result, budget)
	if err == nil && table.More && finish {
		err = result.Drain()
	}
	return table, err
}

func readRows(ctx context.Context, result *capi.Result, budget engine.Budget) (table engine.Table, err error) {
	var aheadUntil time.Time
	for !table.More {
		if err := ctx.Err(); err != nil {
			return table, err
		}
		chunk, err := result.Step()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && chunk != nil {
			if err = describe(&table, result); err == nil {
				err = appendChunk(&table, chunk, budget)
			}
			chunk.Close()
		}
		if err != nil {
			return table, err
		}
		if table.RowCount > budget.Rows {
			if aheadUntil.IsZero() {
				aheadUntil = time.Now().Add(budget.AheadTime)
			}
			table.More = table.More || time.Now().After(aheadUntil)
		}
	}
	return table, describe(&table, result)
}

func describe(table *engine.Table, result *capi.Result) error {
	if table.Columns != nil {
		return nil
	}
	columns, err := result.Columns()
	for _, column := range columns {
		table.Columns = append(table.Columns, engine.Column(column))
	}
	return err
}

func appendChunk(table *engine.Table, chunk *capi.Chunk, budget engine.Budget) error {
	rows := chunk.Len()
	maxRows := max(budget.Rows, budget.AheadRows)
	full := func() bool { return table.RowCount >= maxRows || len(table.Data) >= budget.Bytes }
	if full() {
		table.More = rows > 0
		return nil
	}
	encoders, err := newEncoders(chunk, len(table.Columns))
	if err != nil {
		return err
	}
	for row := range rows {
		if full() {
			table.More = true
			break
		}
		appendRow(table, encoders, row, budget.CellBytes)
		if table.RowCount == sampleRows && rows > sampleRows {
			reserve(table, rows, budget)
		}
	}
	return nil
}

// sampleRows is how many rows it takes to guess the size of the rest.
const sampleRows = 64

// reserve makes room at once for the rows to come, which after a full chunk may be many.
func reserve(table *engine.Table, chunkRows int, budget engine.Budget) {
	const fullChunk, mostReserved = 2048, 1 << 20
	rows := min(chunkRows, max(budget.Rows, budget.AheadRows))
	if chunkRows == fullChunk {
		rows = max(rows, budget.AheadRows)
	}
	table.Data = slices.Grow(table.Data, min(len(table.Data)/sampleRows*rows*9/8, mostReserved))
}

func newEncoders(chunk *capi.Chunk, columns int) ([]encoder, error) {
	encoders := make([]encoder, columns)
	for i := range encoders {
		vector, err := chunk.Column(i)
		if err != nil {
			return nil, err
		}
		if encoders[i], err = newEncoder(vector); err != nil {
			return nil, err
		}
	}
	return encoders, nil
}

func appendRow(table *engine.Table, encoders []encoder, row, cellBytes int) {
	for i := range encoders {
		table.Data = append(encoders[i].appendCell(table.Data, row, cellBytes), engine.CellSeparator)
	}
	table.Data[len(table.Data)-1] = engine.RowEnd
	table.RowCount++
}
