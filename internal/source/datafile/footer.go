package datafile

import (
	"encoding/binary"
	"errors"
	"io"
	"unique"
)

// footer is what a Parquet file's metadata starts with. DuckDB would decode all
// of the metadata, which takes several times as long for a folder of many files.
type footer struct {
	// schema is still encoded. Files in which it is equal have the same columns.
	schema unique.Handle[string]
	rows   int64
}

var errFooter = errors.New("it does not end as a Parquet file does; it may be cut short or encrypted")

// readFooter reads ever more of the metadata, until that holds the schema and the count of rows.
func readFooter(file io.ReaderAt, size int64) (footer, error) {
	const magic, firstRead, mostRead = "PAR1", 4 << 10, 64 << 20
	var tail [8]byte
	end := size - int64(len(tail))
	if end < 0 {
		return footer{}, errFooter
	}
	if _, err := file.ReadAt(tail[:], end); err != nil {
		return footer{}, err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) != magic || length > end {
		return footer{}, errFooter
	}
	for wanted := int64(firstRead); ; wanted *= 4 {
		start := make([]byte, min(wanted, length))
		if _, err := file.ReadAt(start, end-length); err != nil {
			return footer{}, err
		}
		if found, ok := decodeFooter(start); ok {
			return found, nil
		}
		if wanted >= min(length, mostRead) {
			return footer{}, errFooter
		}
	}
}

func decodeFooter(encoded []byte) (found footer, ok bool) {
	const schemaField, rowsField = 2, 3
	t := thrift{rest: encoded}
	hasSchema, hasRows := false, false
	for id, kind := t.field(0); kind != thriftStop; id, kind = t.field(id) {
		before := t.rest
		t.skip(kind, 0)
		value := before[:len(before)-len(t.rest)]
		switch id {
		case schemaField:
			found.schema, hasSchema = unique.Make(string(value)), true
		case rowsField:
			found.rows, _ = binary.Varint(value)
			hasRows = true
		}
		if hasSchema && hasRows {
			return found, !t.failed
		}
	}
	return found, false
}

// The types of Thrift's compact protocol that Parquet's metadata uses.
const (
	thriftStop = iota
	thriftTrue
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftStruct = 12
)

// thrift steps through values in that protocol. Once it has failed, it reads zeros.
type thrift struct {
	rest   []byte
	failed bool
}

func (t *thrift) fail() { t.rest, t.failed = nil, true }

// take passes some bytes, and returns the first.
func (t *thrift) take(count uint64) (first byte) {
	if count > uint64(len(t.rest)) {
		t.fail()
	} else if count > 0 {
		first, t.rest = t.rest[0], t.rest[count:]
	}
	return first
}

func (t *thrift) number() uint64 {
	value, size := binary.Uvarint(t.rest)
	if size <= 0 {
		t.fail()
		return 0
	}
	t.rest = t.rest[size:]
	return value
}

// field reads the head of the field that follows the one with a given id.
func (t *thrift) field(previous uint64) (id uint64, kind byte) {
	head := t.take(1)
	step, kind := uint64(head>>4), head&15
	if step == 0 && kind != thriftStop {
		return t.number() / 2, kind // ids are positive, which zigzag encoding doubles
	}
	return previous + step, kind
}

func (t *thrift) skip(kind byte, depth int) {
	const deepest, longList = 32, 15
	if depth > deepest {
		t.fail()
	}
	switch kind {
	case thriftTrue, thriftFalse: // the field's head holds the value
	case thriftByte:
		t.take(1)
	case thriftI16, thriftI32, thriftI64:
		t.number()
	case thriftDouble:
		t.take(8)
	case thriftBinary:
		t.take(t.number())
	case thriftList:
		head := t.take(1)
		count := uint64(head >> 4)
		if count == longList {
			count = t.number()
		}
		for ; count > 0 && !t.failed; count-- {
			t.skip(max(head&15, thriftByte), depth+1) // in a list, a boolean takes a byte
		}
	case thriftStruct:
		for id, kind := t.field(0); kind != thriftStop; id, kind = t.field(id) {
			t.skip(kind, depth+1)
		}
	default:
		t.fail()
	}
}
