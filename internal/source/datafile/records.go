package datafile

import (
	"strings"
)

// records turns valid JSON values into rows, with a column for each key.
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

func (r *records) add(record string) error {
	r.count++
	clear(r.cells)
	c, at := cursor(record), -1
	if record[0] != '{' && record != "null" {
		r.set("value", at, &c)
	}
	for record[0] == '{' && c.nextItem() {
		at = r.set(c.key(), at+1, &c)
		if len(r.headings) > maxColumns {
			return errTooWide
		}
	}
	return r.visit(row{r.count, r.cells})
}

// set reads a value into its key's column, which it looks for first where it is if the records keep their order.
func (r *records) set(key string, expected int, c *cursor) (at int) {
	at = expected
	if at < 0 || at >= len(r.headings) || r.headings[at] != key {
		at = r.column(key)
	}
	if r.setBy[at] == r.count {
		r.repeated.offer(`"`+key+`"`, r.count)
	}
	r.cells[at], r.setBy[at] = r.slab.next(c), r.count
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
type slab struct{ strings.Builder }

func (s *slab) cell(value string) string {
	c := cursor(value)
	return s.next(&c)
}

// next reads a JSON value as a cell.
func (s *slab) next(c *cursor) string {
	tag := nestedTag
	switch kindAt(*c) {
	case 0:
		c.value()
		return ""
	case booleanKind:
		return c.value()
	case stringKind:
		if text := c.string(); text != "" {
			return text
		}
		return emptyText
	case wholeKind:
		tag = numberTag
	default:
	}
	raw := c.value()
	if s.Cap()-s.Len() <= len(raw) {
		s.Reset()
		s.Grow(max(len(raw)+1, 32<<10))
	}
	start := s.Len()
	s.WriteByte(tag[0])
	s.WriteString(raw)
	return s.String()[start:]
}
