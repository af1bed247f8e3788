package datafile

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine/feed"
)

const (
	// A chunk of wide or long rows ends at these sizes.
	chunkCells = 1 << 20
	chunkBytes = 8 << 20
)

// pass is one reading of all of a table's rows.
type pass struct {
	ctx     context.Context
	columns []*column
	threads []*converter
	// inVain says that some value did not fit its column's verdict, so the rest need only be surveyed.
	inVain atomic.Bool
}

func (p *pass) source(next parts, threads int) feed.Source {
	s := feed.Source{Threads: threads, NewReader: func() feed.Reader {
		c := newConverter(p, next)
		p.threads = append(p.threads, c)
		return c.read
	}}
	for _, c := range p.columns {
		if c.isKept() {
			s.Columns = append(s.Columns, feed.Column{Name: c.name, Type: c.sqlType})
		}
	}
	if len(s.Columns) == 0 { // later rows may still hold something
		s.Columns = []feed.Column{{Name: "nothing", Type: textType}}
		p.inVain.Store(true)
	}
	return s
}

// sum gives each column what all the threads saw of it.
func (p *pass) sum() {
	for i, c := range p.columns {
		var surveys []*survey
		var surprises []example
		for _, thread := range p.threads {
			surveys, surprises = append(surveys, thread.writers[i].survey), append(surprises, thread.writers[i].surprises...)
			if own := thread.writers[i].shape; own.kinds&opaque != 0 { // it has kept no surprises since it gave up
				c.shape = own
			}
		}
		c.survey = mergeSurveys(c.survey, surveys)
		slices.SortFunc(surprises, func(a, b example) int { return a.line - b.line })
		for _, surprise := range surprises {
			c.shape.admit(surprise.cell)
		}
	}
}

// converter is one thread's share of a pass.
type converter struct {
	*pass
	next    parts
	part    part
	writers []writer
	chunk   feed.Chunk
	bytes   int
}

func newConverter(p *pass, next parts) *converter {
	c := &converter{pass: p, next: next}
	c.chunk.Vectors = make([]feed.Vector, 0, len(p.columns))
	for _, column := range p.columns {
		w, vector := newWriter(column)
		if column.isKept() {
			c.chunk.Vectors = append(c.chunk.Vectors, vector)
			w.out = &c.chunk.Vectors[len(c.chunk.Vectors)-1]
		}
		c.writers = append(c.writers, w)
	}
	return c
}

func (c *converter) read() (feed.Chunk, error) {
	for {
		if err := c.fill(); err != nil {
			return feed.Chunk{}, unlessEOF(err)
		}
		if c.chunk.Rows > 0 && !c.inVain.Load() {
			return c.chunk, nil
		}
	}
}

// fill makes the next chunk of the thread's part, or of a new one.
func (c *converter) fill() (err error) {
	c.chunk.Rows, c.bytes = 0, 0
	for i := range c.chunk.Vectors {
		c.chunk.Vectors[i].Reset()
	}
	if c.part.step == nil {
		c.part, err = c.next(c.part, c.add)
	}
	c.chunk.Part = c.part.number
	for err == nil && c.chunk.Rows < feed.MaxRows && c.chunk.Rows*len(c.writers) < chunkCells && c.bytes < chunkBytes {
		if err = c.part.step(); errors.Is(err, io.EOF) {
			c.part.step = nil
			return c.ctx.Err()
		}
	}
	if err != nil {
		return err
	}
	return c.ctx.Err()
}

func (c *converter) add(r row) error {
	for i := range c.writers {
		cell := r.cell(i)
		c.bytes += len(cell)
		if w := &c.writers[i]; w.storage == asNested { // a struct has room for every field, however few an object holds
			c.bytes += strings.Count(cell, "{") * w.column.shape.places * int(feed.Bytes8)
		}
		if !c.writers[i].write(cell, r.line) {
			c.inVain.Store(true)
		}
	}
	c.chunk.Rows++
	return nil
}

// storage is how a value becomes the bytes of its column's type.
type storage int

const (
	asText storage = iota
	asUnits
	asDays
	asDouble
	asDecimal
	asWideDecimal
	asNested
)

// writer surveys one column's cells for one thread, and converts them.
type writer struct {
	*survey
	column  *column
	storage storage
	// trial is the thread's own trial of the chosen reading.
	trial *trial
	// out is nil for a column that is left out.
	out *feed.Vector
	// surprises are the lists and objects that widened the thread's own shape.
	surprises []example
	shape     *shape
}

func newWriter(c *column) (writer, feed.Vector) {
	w, layout := writer{survey: newSurvey(c.survey), column: c, shape: c.shape.clone()}, feed.Bytes8
	if c.sqlType == textType || c.chosen == nil {
		return w, feed.Vector{Layout: feed.Text}
	}
	w.trial = &w.trials[slices.IndexFunc(w.trials[:], func(t trial) bool { return t.reading == c.reading })]
	switch {
	case c.reading.family == nested:
		w.storage = asNested
		return w, c.shape.vector()
	case c.sqlType == "BOOLEAN":
		w.storage, layout = asUnits, feed.Bytes1
	case c.sqlType == "DATE":
		w.storage, layout = asDays, feed.Bytes4
	case c.sqlType == "DOUBLE":
		w.storage = asDouble
	case strings.HasPrefix(c.sqlType, "DECIMAL(18"):
		w.storage = asDecimal
	case strings.HasPrefix(c.sqlType, "DECIMAL(38"):
		w.storage, layout = asWideDecimal, feed.Bytes16
	default:
		w.storage = asUnits
	}
	return w, feed.Vector{Layout: layout}
}

// write reports false if it can tell that the cell does not fit the verdict. The survey has the last word.
func (w *writer) write(cell string, line int) bool {
	hasValue := w.observe(cell, line)
	isNested := hasValue && cell[0] == nestedTag[0]
	if isNested && w.storage == asNested && w.column.shape.write(cell[1:], w.out) {
		return true
	}
	if isNested && w.shape.admit(cell[1:]) {
		w.surprises = append(w.surprises, example{strings.Clone(cell[1:]), line})
	}
	switch {
	case w.out == nil:
		return !hasValue
	case cell == "", cell == dumpedNull, !hasValue && w.storage != asText:
		w.out.AddNull()
	case w.storage == asText && isNested:
		w.out.AddText(compact(cell[1:]))
	case w.storage == asText:
		w.out.AddText(untagged(cell))
	default:
		return w.trial.lastFits && w.writeValue(w.trial.value())
	}
	return true
}

func (w *writer) writeValue(v *value) bool {
	switch scale := w.column.chosen.scale; {
	case w.storage == asUnits:
		w.out.Add(uint64(v.units))
	case w.storage == asDays:
		w.out.Add(uint64(v.units / microsPerDay))
	case w.storage == asDouble:
		w.out.Add(math.Float64bits(v.float()))
	case w.storage == asNested, v.has(floating), v.scale > scale, v.whole+scale > 38:
		return false
	case w.storage == asDecimal:
		w.out.Add(uint64(v.scaled(scale)))
	default:
		w.out.AddWide(v.scaledWide(scale))
	}
	return true
}
