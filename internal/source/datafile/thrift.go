package datafile

import (
	"encoding/binary"
	"iter"
)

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
	const deepest = 32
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
		for count, element := t.list(); count > 0 && !t.failed; count-- {
			t.skip(element, depth+1)
		}
	case thriftStruct:
		for id, kind := t.field(0); kind != thriftStop; id, kind = t.field(id) {
			t.skip(kind, depth+1)
		}
	default:
		t.fail()
	}
}

// list reads the head of a list.
func (t *thrift) list() (count uint64, kind byte) {
	const longList = 15
	head := t.take(1)
	count = uint64(head >> 4)
	if count == longList {
		count = t.number()
	}
	return count, max(head&15, thriftByte) // in a list, a boolean takes a byte
}

// value passes a value, and returns a reader of it alone.
func (t *thrift) value(kind byte) thrift {
	before := t.rest
	t.skip(kind, 0)
	if t.failed {
		return *t
	}
	return thrift{rest: before[:len(before)-len(t.rest)]}
}

// The methods below are those of such a reader, and leave it as it is.

// member returns a struct's field, which has failed if there is none.
func (t thrift) member(wanted uint64) thrift {
	for id, kind := t.field(0); kind != thriftStop; id, kind = t.field(id) {
		value := t.value(kind)
		if id == wanted {
			return value
		}
	}
	return thrift{failed: true}
}

func (t thrift) elements() iter.Seq[thrift] {
	return func(yield func(thrift) bool) {
		for count, kind := t.list(); count > 0 && !t.failed; count-- {
			if !yield(t.value(kind)) {
				return
			}
		}
	}
}

func (t thrift) integer() int64 {
	value, _ := binary.Varint(t.rest)
	return value
}

func (t thrift) text() string {
	t.number()
	return string(t.rest)
}
