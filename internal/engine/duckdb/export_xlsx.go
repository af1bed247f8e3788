package duckdb

import (
	"context"
	"errors"
	"io"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/xlsx"
)

// batchBytes is how much of a result is encoded before a workbook takes it.
const batchBytes = 1 << 20

// exportWorkbook streams a query's rows into a staged xlsx file.
func (x *execution) exportWorkbook(ctx context.Context, statement check.Statement) error {
	result, err := x.conn.Execute(statement.Statement, paramsOf(statement.Statement, x.request.Params))
	if err != nil {
		return err
	}
	defer result.Close()
	file := x.stage(x.request.Export.Name, "")
	workbook := xlsx.NewWorkbook(file.Staged)
	defer workbook.Close()
	var batch engine.Table
	for {
		chunk, err := result.Step()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && chunk != nil {
			if err = describe(&batch, result); err == nil {
				err = feed(workbook, &batch, chunk)
			}
			chunk.Close()
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
	if err := describe(&batch, result); err != nil {
		return err
	}
	if err := workbook.Append(&batch); err != nil {
		return err
	}
	file.Rows, err = workbook.Save(ctx)
	file.Notice = workbook.Notice()
	return err
}

// feed adds a chunk to the batch, which it hands to the workbook whenever it is full.
func feed(workbook *xlsx.Workbook, batch *engine.Table, chunk *capi.Chunk) error {
	encoders, err := newEncoders(chunk, len(batch.Columns))
	if err != nil {
		return err
	}
	for row := range chunk.Len() {
		appendRow(batch, encoders, row, xlsx.CellBytes)
		if len(batch.Data) >= batchBytes {
			if err := workbook.Append(batch); err != nil {
				return err
			}
			batch.Data, batch.RowCount = batch.Data[:0], 0
		}
	}
	return nil
}
