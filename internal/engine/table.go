package engine

import (
	"bytes"
	"iter"
	"math"
	"time"
)

// Budget bounds how much of a result an engine reads.
type Budget struct {
	// Rows are read however long they take.
	Rows int
	// AheadRows is the total to read if that takes no more than AheadTime.
	AheadRows int
	AheadTime time.Duration
	// Bytes stops the reading at the row that passes it.
	Bytes int
	// CellBytes is the size past which a cell is cut. A cut cell is a string,
	// at least this long, of the start of the value's text.
	CellBytes int
}

// Whole is the budget for duckgate's own queries, which need every row.
var Whole = Budget{Rows: math.MaxInt32, Bytes: math.MaxInt32, CellBytes: math.MaxInt32}

// Column names a column and its SQL type.
type Column struct{ Name, Type string }

// Table is the rows that were read from one result.
type Table struct {
	Columns []Column
	// Data holds each cell as a JSON value. A tab separates cells and a newline
	// ends a row; compact JSON contains neither.
	Data     []byte
	RowCount int
	// More says that the result had rows beyond these.
	More bool
}

// Success is the result of a statement that returns nothing.
func Success() Table { return Table{Columns: []Column{{Name: "Success", Type: "BOOLEAN"}}} }

// Separators in Table.Data.
const (
	CellSeparator = '\t'
	RowEnd        = '\n'
)

// Rows yields the cells of each row from the given one on. The slice is reused.
func (t *Table) Rows(from int) iter.Seq[[][]byte] {
	return func(yield func([][]byte) bool) {
		cells := make([][]byte, 0, len(t.Columns))
		index := 0
		for line := range bytes.Lines(t.Data) {
			if index++; index <= from {
				continue
			}
			cells = cells[:0]
			for cell := range bytes.SplitSeq(line[:len(line)-1], []byte{CellSeparator}) {
				cells = append(cells, cell)
			}
			if !yield(cells) {
				return
			}
		}
	}
}

// AppendRow adds a row of JSON values.
func (t *Table) AppendRow(cells ...[]byte) {
	for i, cell := range cells {
		if i > 0 {
			t.Data = append(t.Data, CellSeparator)
		}
		t.Data = append(t.Data, cell...)
	}
	t.Data = append(t.Data, RowEnd)
	t.RowCount++
}
