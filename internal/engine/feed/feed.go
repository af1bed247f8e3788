// Package feed is how rows that Go has read reach a DuckDB table: in chunks, a
// column at a time, already in their types, and on several threads at once.
package feed

import "encoding/binary"

// MaxRows is the most rows in a chunk.
const MaxRows = 2048

// Column is a name and a SQL type.
type Column struct{ Name, Type string }

// Source is the rows of one table. They come in numbered parts, whose order the table keeps.
type Source struct {
	Columns []Column
	// Threads is the most readers that can be of use.
	Threads int
	// NewReader is called once for each thread.
	NewReader func() Reader
}

// Reader returns a thread's next chunk, which holds until the next call. One with no rows is the last.
// A part belongs to one reader, which takes its parts in rising order.
type Reader func() (Chunk, error)

// Chunk is some rows of one part.
type Chunk struct {
	Part, Rows int
	Vectors    []Vector
}

// Layout is how DuckDB holds the values of a type. Those of a fixed size are that size in bytes.
type Layout int

// The layouts.
const (
	Bytes1  Layout = 1
	Bytes4  Layout = 4
	Bytes8  Layout = 8
	Bytes16 Layout = 16
	Text    Layout = -1
	List    Layout = -2
	Struct  Layout = -3
)

// Vector is a run of values of one type.
type Vector struct {
	Layout Layout
	Len    int
	// Data holds values of a fixed size, or each list's start and length.
	Data  []byte
	Texts []string
	// TextBytes is the length of all the texts.
	TextBytes int
	Nulls     []int
	// Children are a struct's fields, or the items of all the lists.
	Children []Vector
}

// Reset empties the vector, and keeps its memory.
func (v *Vector) Reset() {
	v.Len, v.TextBytes, v.Data, v.Texts, v.Nulls = 0, 0, v.Data[:0], v.Texts[:0], v.Nulls[:0]
	for i := range v.Children {
		v.Children[i].Reset()
	}
}

// Add adds a value of up to 8 bytes.
func (v *Vector) Add(bits uint64) {
	v.Data = binary.LittleEndian.AppendUint64(v.Data, bits)[:len(v.Data)+int(v.Layout)]
	v.Len++
}

// AddWide adds a value of 16 bytes.
func (v *Vector) AddWide(low, high uint64) {
	v.Data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(v.Data, low), high)
	v.Len++
}

// AddText adds text, which must be UTF-8.
func (v *Vector) AddText(text string) {
	v.Texts = append(v.Texts, text)
	v.TextBytes += len(text)
	v.Len++
}

// EndList adds the list of the items from start on.
func (v *Vector) EndList(start int) { v.AddWide(uint64(start), uint64(v.Children[0].Len-start)) }

// EndStruct adds the struct of the fields that were added since the last. The others are NULL.
func (v *Vector) EndStruct() {
	for i := range v.Children {
		if field := &v.Children[i]; field.Len == v.Len {
			field.AddNull()
		}
	}
	v.Len++
}

// AddNull adds NULL.
func (v *Vector) AddNull() {
	v.Nulls = append(v.Nulls, v.Len)
	switch v.Layout {
	case Text:
		v.AddText("")
	case Struct:
		v.EndStruct()
	case List, Bytes16:
		v.AddWide(0, 0)
	default:
		v.Add(0)
	}
}

// Size is about how many bytes some vectors take in a table that is not compressed.
func Size(vectors []Vector) (bytes int) {
	const textOffset = 4
	for i := range vectors {
		v := &vectors[i]
		bytes += len(v.Data) + len(v.Texts)*textOffset + v.TextBytes + Size(v.Children)
	}
	return bytes
}
