package datafile

import (
	"cmp"
	"strings"
	"unsafe"
)

// records turns JSON values into rows, with a column for each key.
type records struct {
	headings []string
	columns  map[string]int
	count    int
	// visit gets cells that hold only while it runs.
	visit func(row) error
	// repeated is the first key that a record has twice.
	repeated example

	cells []string
	// setBy holds, for each column, the count of the last record that had its key.
	setBy []int
	slab  slab
}

// add fails with errIrregular if the record is not valid JSON.
func (r *records) add(record string) error {
	r.count++
	clear(r.cells)
	s, at := jsonScan{text: record}, -1
	set := func(key, value string) {
		if len(r.headings) <= maxColumns {
			at = r.set(key, at+1, r.slab.cell(value, s.escaped))
		}
	}
	var end int
	if record[0] == '{' {
		end = s.items(0, '}', set)
	} else {
		end = s.value(0)
	}
	if s.invalid || s.space(end) < len(record) {
		return errIrregular
	}
	if record[0] != '{' && record != "null" {
		set("value", record)
	}
	if len(r.headings) > maxColumns {
		return errTooWide
	}
	return r.visit(row{r.count, r.cells})
}

// set puts a cell in its key's column, which it looks for first where it is if the records keep their order.
func (r *records) set(key string, expected int, cell string) (at int) {
	at = expected
	if at < 0 || at >= len(r.headings) || r.headings[at] != key {
		at = r.column(key)
	}
	if r.setBy[at] == r.count {
		r.repeated.offer(`"`+key+`"`, r.count)
	}
	r.cells[at], r.setBy[at] = cell, r.count
	return at
}

func (r *records) column(key string) int {
	at, known := r.columns[key]
	if !known {
		if r.columns == nil {
			r.columns = map[string]int{}
		}
		key, at = strings.Clone(key), len(r.headings)
		r.columns[key], r.headings, r.cells, r.setBy = at, append(r.headings, key), append(r.cells, ""), append(r.setBy, 0)
	}
	return at
}

func (r *records) explain(report *Report) {
	if r.repeated.cell != "" {
		report.warn("Where a record has a key twice, its last value was taken, as for %s in record %d.", quote(strings.Trim(r.repeated.cell, `"`)), r.repeated.line)
	}
}

// slab makes tagged cells, many to one allocation.
type slab struct {
	strings.Builder
	// inPlace says that each value is an object's member in a block's buffer. The byte before it has been read, so it can become the tag.
	inPlace bool
}

// cell takes a valid JSON value. If that is a string, mayBeEscaped says that it may have a backslash.
func (s *slab) cell(raw string, mayBeEscaped bool) string {
	tag := nestedTag
	switch kindAt(cursor(raw)) {
	case 0:
		return ""
	case booleanKind:
		return raw
	case stringKind:
		return cmp.Or(unquoted(raw, mayBeEscaped), emptyText)
	case wholeKind:
		tag = numberTag
	default:
	}
	if s.inPlace {
		before := (*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(raw)), -1))
		*before = tag[0]
		return unsafe.String(before, len(raw)+1)
	}
	if s.Cap()-s.Len() <= len(raw) {
		s.Reset()
		s.Grow(max(len(raw)+1, 32<<10))
	}
	start := s.Len()
	s.WriteByte(tag[0])
	s.WriteString(raw)
	return s.String()[start:]
}
