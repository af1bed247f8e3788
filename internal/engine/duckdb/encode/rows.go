// Package encode turns DuckDB's vectors into rows of JSON cells.
package encode

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// Rows reads as much of a result as the budget covers. With flush, it reads all
// of it instead, and hands over the rows so far each time that they fill the budget.
func Rows(ctx context.Context, result *capi.Result, budget engine.Budget, flush func(*engine.Table) error) (table engine.Table, err error) {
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
			if err = describe(&table, result, budget); err == nil {
				err = appendChunk(&table, chunk, budget, flush)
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
	return table, describe(&table, result, budget)
}

func describe(table *engine.Table, result *capi.Result, budget engine.Budget) error {
	if table.Columns != nil {
		return nil
	}
	columns, err := result.Columns()
	table.SetColumns(budget, columns)
	return err
}

func appendChunk(table *engine.Table, chunk *capi.Chunk, budget engine.Budget, flush func(*engine.Table) error) error {
	rows := chunk.Len()
	if flush == nil && budget.Fills(table) {
		table.More = rows > 0
		return nil
	}
	encoders, err := newEncoders(chunk, len(table.Columns))
	if err != nil {
		return err
	}
	for row := range rows {
		if budget.Fills(table) {
			if flush == nil {
				table.More = true
				return nil
			}
			if err := flush(table); err != nil {
				return err
			}
			table.Data, table.RowCount = table.Data[:0], 0
		}
		table.AddRow(budget, func(out []byte, i, room int) []byte { return encoders[i].append(out, row, len(out)+room) })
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
	rows := min(chunkRows, budget.MostRows())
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
