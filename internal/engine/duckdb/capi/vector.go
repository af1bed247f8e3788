package capi

// #include "v2.h"
import "C"

import "unsafe"

// TypeID names a family of DuckDB types.
type TypeID int

// The types whose memory duckgate reads itself; it asks DuckDB for the text of
// all others.
const (
	anyType   TypeID = 3
	Boolean   TypeID = 10
	TinyInt   TypeID = 11
	SmallInt  TypeID = 12
	Integer   TypeID = 13
	BigInt    TypeID = 14
	Float     TypeID = 22
	Double    TypeID = 23
	Varchar   TypeID = 25
	Blob      TypeID = 26
	UTinyInt  TypeID = 28
	USmallInt TypeID = 29
	UInteger  TypeID = 30
	UBigInt   TypeID = 31
	BigNum    TypeID = 39
	UHugeInt  TypeID = 49
	HugeInt   TypeID = 50
	Struct    TypeID = 100
	List      TypeID = 101
	Map       TypeID = 102
	Union     TypeID = 107
	Array     TypeID = 108
	Tuple     TypeID = 110
)

// Chunk is a batch of rows. Its vectors are valid until it is closed.
type Chunk struct {
	conn   *Conn
	handle C.dg_chunk
	casts  []C.dg_chunk
	types  []C.dg_type
}

// Len is the number of rows.
func (c *Chunk) Len() int {
	var size C.uint64_t
	must(C.duckdb_v2_data_chunk_get_size(c.handle, &size, nil))
	return int(size)
}

// Column returns the values of one column.
func (c *Chunk) Column(index int) (Vector, error) {
	var handle C.dg_vector
	must(C.duckdb_v2_data_chunk_get_vector(c.handle, C.uint64_t(index), &handle, nil))
	return c.open(handle)
}

// Close frees the chunk and all that was derived from it.
func (c *Chunk) Close() {
	for i := range c.casts {
		C.duckdb_v2_data_chunk_destroy(&c.casts[i])
	}
	for i := range c.types {
		C.duckdb_v2_logical_type_destroy(&c.types[i])
	}
	C.duckdb_v2_data_chunk_destroy(&c.handle)
}

// Vector is a flat run of values of one type.
type Vector struct {
	Type     TypeID
	chunk    *Chunk
	handle   C.dg_vector
	fullType C.dg_type
	data     unsafe.Pointer
	count    int
	validity []uint64
}

func (c *Chunk) open(handle C.dg_vector) (Vector, error) {
	if err := try(func(e *C.dg_error) C.int { return C.duckdb_v2_vector_flatten(handle, e) }); err != nil {
		return Vector{}, err
	}
	var view C.dg_view
	if err := try(func(e *C.dg_error) C.int { return C.duckdb_v2_vector_get_view(handle, &view, e) }); err != nil {
		return Vector{}, err
	}
	var fullType C.dg_type
	var id C.int
	must(C.duckdb_v2_vector_get_logical_type(handle, &fullType, nil))
	c.types = append(c.types, fullType)
	must(C.duckdb_v2_logical_type_get_id(fullType, &id, nil))
	v := Vector{Type: TypeID(id), chunk: c, handle: handle, fullType: fullType, data: view.data, count: int(view.count)}
	if view.validity != nil {
		v.validity = unsafe.Slice((*uint64)(view.validity), (v.count+63)/64)
	}
	return v, nil
}

// IsNull reports whether a row holds NULL.
func (v *Vector) IsNull(row int) bool {
	return v.validity != nil && v.validity[row>>6]&(1<<(row&63)) == 0
}

// Values views the vector's memory. T must match the vector's type.
func Values[T any](v *Vector) []T { return unsafe.Slice((*T)(v.data), v.count) }

// Span is the memory layout of a LIST or MAP value: a range of the child.
type Span struct{ Offset, Length uint64 }

// String is the memory layout of a VARCHAR or BLOB value.
type String struct {
	length uint32
	inline [12]byte // or a 4-byte prefix and a pointer
}

// Bytes views the value without copying it.
func (s *String) Bytes() []byte {
	if s.length <= uint32(len(s.inline)) {
		return s.inline[:s.length]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&s.inline[4])), s.length)
}

// Children returns the elements of a LIST or ARRAY, the key-value STRUCT of a
// MAP, the fields of a STRUCT, or the tag and then the members of a UNION.
func (v *Vector) Children() ([]Vector, error) {
	var count C.uint64_t
	must(C.duckdb_v2_vector_get_child_count(v.handle, &count, nil))
	children := make([]Vector, count)
	for i := range count {
		var handle C.dg_vector
		must(C.duckdb_v2_vector_get_child(v.handle, i, &handle, nil))
		child, err := v.chunk.open(handle)
		if err != nil {
			return nil, err
		}
		children[i] = child
	}
	return children, nil
}

// FieldName returns the name of a field of a STRUCT.
func (v *Vector) FieldName(index int) string {
	var name C.dg_text
	var value C.dg_value
	must(C.duckdb_v2_logical_type_get_param(v.fullType, C.uint64_t(index), &name, &value, nil))
	defer C.duckdb_v2_value_destroy(&value)
	return goString(name)
}

// ArraySize returns the fixed length of an ARRAY.
func (v *Vector) ArraySize() int {
	var name C.dg_text
	var value C.dg_value
	var size C.int64_t
	must(C.duckdb_v2_logical_type_get_param(v.fullType, 1, &name, &value, nil))
	defer C.duckdb_v2_value_destroy(&value)
	must(C.duckdb_v2_value_get_bigint(value, &size, nil))
	return int(size)
}

// Text casts the vector to VARCHAR, in the connection's time zone.
func (v *Vector) Text() (Vector, error) {
	if v.Type == Varchar {
		return *v, nil
	}
	conn := v.chunk.conn
	var holder C.dg_chunk
	err := try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_data_chunk_create(conn.factory, &conn.varchar, 1, &holder, e)
	})
	if err != nil {
		return Vector{}, err
	}
	v.chunk.casts = append(v.chunk.casts, holder)
	var target C.dg_vector
	must(C.duckdb_v2_data_chunk_get_vector(holder, 0, &target, nil))
	source := v.handle
	err = try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_vector_cast(conn.factory, source, target, 0, nil, nil, e)
	})
	if err != nil {
		return Vector{}, err
	}
	return v.chunk.open(target)
}
