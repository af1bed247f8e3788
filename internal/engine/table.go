package engine

import (
	"bytes"
	"iter"
	"math"
	"time"

	"github.com/duckgate/duckgate/internal/text/jsontext"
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

// MostRows is how many rows the budget covers, with those read ahead.
func (b Budget) MostRows() int { return max(b.Rows, b.AheadRows) }

// Fills reports whether a table has all that the budget covers.
func (b Budget) Fills(t *Table) bool { return t.RowCount >= b.MostRows() || len(t.Data) >= b.Bytes }

// Column is a column of a result or of a stored table. Only the latter can be NotNull or have a Comment.
type Column struct {
	Name    string
	Type    Type
	NotNull bool
	Comment string
}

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
	cellSeparator = '\t'
	rowEnd        = '\n'
)

// Rows yields the cells of each row from the given one on. The slice is reused.
func (t *Table) Rows(from int) iter.Seq[[][]byte] {
	return func(yield func([][]byte) bool) {
		cells := make([][]byte, 0, len(t.Columns))
		index := 0
		for line := range bytes.Lines(t.Data) {
			index++
			if index <= from {
				continue
			}
			cells = cells[:0]
			for cell := range bytes.SplitSeq(line[:len(line)-1], []byte{cellSeparator}) {
				cells = append(cells, cell)
			}
			if !yield(cells) {
				return
			}
		}
	}
}

// Texts returns every cell's text, NULL as empty.
func (t *Table) Texts() [][]string {
	var rows [][]string
	for cells := range t.Rows(0) {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = jsontext.TextOrEmpty(cell)
		}
		rows = append(rows, row)
	}
	return rows
}

// AddRow adds a row, given the means to append each of its cells as JSON. A cell
// that is longer than cellBytes need not be whole, as it is cut.
func (t *Table) AddRow(cellBytes int, appendCell func(out []byte, column int) []byte) {
	out := t.Data
	for i := range t.Columns {
		start := len(out)
		if out = appendCell(out, i); len(out)-start > cellBytes {
			out = jsontext.AppendString(out[:start], string(jsontext.Prefix(jsontext.Text(out[start:]), cellBytes)))
		}
		out = append(out, cellSeparator)
	}
	out[len(out)-1] = rowEnd
	t.Data = out
	t.RowCount++
}
