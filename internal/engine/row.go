package engine

import (
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Overflow is what becomes of a row that is too large for a budget.
type Overflow int

const (
	// KeepRow cuts only the cells that pass CellBytes.
	KeepRow Overflow = iota
	// NarrowRow is for a reader that shows under CellBytes/4 characters of a row, and
	// shortens its cells to one length. Cells are cut to a little more than it could show.
	NarrowRow
	// DropRows is for a reader that has no use for part of a result. Past Bytes, the table has only More.
	DropRows
)

// AddRow adds a row, given the means to append each of its cells as JSON. A cell
// that takes more than room bytes need not be whole, as it is cut.
func (t *Table) AddRow(budget Budget, appendCell func(out []byte, column, room int) []byte) {
	out, cells := t.Data, newNarrower(budget)
	for i := range t.Columns {
		start := len(out)
		out = appendCell(out, i, cells.room)
		if budget.Overflow == DropRows && len(out) >= budget.Bytes {
			t.Data, t.RowCount, t.More = nil, 0, true
			return
		}
		if len(out)-start > cells.room {
			out = jsontext.AppendString(out[:start], string(jsontext.TextPrefix(out[start:], cells.room)))
		}
		if budget.Overflow == NarrowRow && len(out)-len(t.Data) > budget.CellBytes {
			cells.count((len(out) - start) / jsontext.MostEscaped)
		}
		out = append(out, cellSeparator)
	}
	out[len(out)-1] = rowEnd
	t.Data = out
	t.RowCount++
}

// SetColumns names a result's columns. Their names and their types are narrowed as rows are.
func (t *Table) SetColumns(budget Budget, columns []Column) {
	t.Columns = columns
	if budget.Overflow != NarrowRow {
		return
	}
	names, types := newNarrower(budget), newNarrower(budget)
	for i, column := range columns {
		columns[i].Name, columns[i].Type = names.cut(column.Name), Type(types.cut(string(column.Type)))
	}
}

const (
	// spareBytes covers the least that a reader shortens a cell to.
	spareBytes = 1024
	// unseenBytes is kept of what lies beyond any reader's reach. It still tells a type's kind.
	unseenBytes = 32
)

// narrower gives each cell of a row less room, the more long ones came before it: beside
// n of those, it cannot have more than an nth of the reply. So a row grows only as log n.
type narrower struct {
	total, room int
	// long counts the cells so far, each by the share of its room that it filled.
	long float64
}

func newNarrower(b Budget) narrower { return narrower{total: b.CellBytes, room: b.CellBytes} }

// count notes a cell with at least so many bytes of text.
func (n *narrower) count(bytes int) {
	n.long += float64(min(bytes, n.room)) / float64(n.room)
	switch share := int(float64(n.total) / max(n.long, 1)); {
	case share < spareBytes/4 && n.long > 1:
		n.room = unseenBytes
	default:
		n.room = min(n.room, share+spareBytes)
	}
}

func (n *narrower) cut(text string) string {
	if len(text) > n.room {
		text = string(jsontext.Prefix([]byte(text[:min(len(text), n.room+utf8.UTFMax)]), n.room))
	}
	n.count(len(text))
	return text
}
