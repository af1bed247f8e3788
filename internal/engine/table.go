package engine

import (
	"bytes"
	"iter"
	"math"
	"slices"
	"strings"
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
	// Overflow keeps one wide row from taking CellBytes for each of its columns.
	Overflow Overflow
}

// Whole is the budget for duckgate's own queries, which need every row.
var Whole = Budget{Rows: math.MaxInt32, Bytes: math.MaxInt32, CellBytes: math.MaxInt32}

// MostRows is how many rows the budget covers, with those read ahead.
func (b Budget) MostRows() int { return max(b.Rows, b.AheadRows) }

// Fills reports whether a table has all that the budget covers.
func (b Budget) Fills(t *Table) bool {
	return t.More || t.RowCount >= b.MostRows() || len(t.Data) >= b.Bytes
}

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

// Type is a SQL type, as its engine spells it.
type Type string

// Kind is what a type's values are, whichever engine named it.
type Kind int

// The kinds. Text also stands for every type that has no other kind.
const (
	Text Kind = iota
	Boolean
	Integer
	Decimal
	Float
	Date
	TimeOfDay
	Timestamp
	// Instant is a timestamp with a time zone.
	Instant
)

// base is the type's first word, such as DECIMAL or TIMESTAMP, or LIST for any list.
func (t Type) base() string {
	name := string(t)
	if strings.HasSuffix(name, "]") {
		return "LIST"
	}
	return strings.ToUpper(name[:strings.IndexAny(name+" ", "( _")])
}

func (t Type) is(bases ...string) bool { return slices.Contains(bases, t.base()) }

// IsString reports whether the values are strings.
func (t Type) IsString() bool { return t.is("VARCHAR", "CHAR", "JSON", "ENUM") }

// HoldsText reports whether a value's text can start with any character.
func (t Type) HoldsText() bool { return t.IsString() || t.is("BLOB", "VARBINARY", "VARIANT", "UNION") }

// HasRange reports whether the least and the greatest value say something about the rest.
func (t Type) HasRange() bool {
	return t.Kind().IsNumber() || t.is("DATE", "TIME", "TIMESTAMP", "INTERVAL")
}

// Kind classifies the type.
func (t Type) Kind() Kind {
	zoned := strings.HasSuffix(strings.ToUpper(string(t)), "WITH TIME ZONE")
	switch t.base() {
	case "BOOLEAN":
		return Boolean
	case "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT", "BIGNUM":
		return Integer
	case "DECIMAL":
		return Decimal
	case "FLOAT", "REAL", "DOUBLE":
		return Float
	case "DATE":
		return Date
	case "TIME":
		if !zoned {
			return TimeOfDay
		}
	case "TIMESTAMP":
		if zoned {
			return Instant
		}
		return Timestamp
	}
	return Text
}

// IsNumber reports whether the values are numbers, though a cell may hold one as a string.
func (k Kind) IsNumber() bool { return k == Integer || k == Decimal || k == Float }

// IsTime reports whether ParseTime applies.
func (k Kind) IsTime() bool { return timeLayouts[k] != nil }

var timeLayouts = [...][]string{
	Date:      {time.DateOnly},
	TimeOfDay: {time.TimeOnly},
	Timestamp: {time.DateTime},
	Instant:   {time.DateTime + "-07", time.DateTime + "-07:00", time.DateTime + "-07:00:00"},
}

// ParseTime reads a cell's text. It fails on infinity and outside the years 1
// to 9999. A time of day falls on the first day of year 0.
func (k Kind) ParseTime(text string) (time.Time, bool) {
	for _, layout := range timeLayouts[k] {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
