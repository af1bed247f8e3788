package datafile

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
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
	// inVain says that some value did not fit its column's verdict, so the rest need only be surveyed.
	inVain atomic.Bool

	// What a survey or a shape gives up on depends on what it saw before. So each part is surveyed
	// by itself, and the parts are added up in their order, whichever threads read them.
	mu sync.Mutex
	// seen holds, for each column, the sum of the parts up to the one numbered summed.
	seen   []findings
	summed int
	// early holds the parts that ended before an earlier one.
	early map[int][]findings
}

// findings is what some rows showed of a column.
type findings struct {
	*survey
	shape *shape
	// surprises are the lists and objects that widened the shape.
	surprises []string
}

func newFindings(c *column) findings {
	return findings{survey: newSurvey(c.survey), shape: c.shape.clone()}
}

func (f *findings) admit(value string) {
	if f.shape.admit(value) {
		f.surprises = append(f.surprises, strings.Clone(value))
	}
}

func (f *findings) add(later findings) {
	f.merge(later.survey)
	for _, value := range later.surprises {
		f.admit(value)
	}
	if later.shape.kinds&opaque != 0 { // it has kept no surprises since it gave up
		f.shape = later.shape
	}
}

func (p *pass) source(next parts, threads int) feed.Source {
	s := feed.Source{Threads: threads, NewReader: func() feed.Reader { return newConverter(p, next).read }}
	p.early = map[int][]findings{}
	for _, c := range p.columns {
		p.seen = append(p.seen, newFindings(c))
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

// endPart takes what a part showed of each column.
func (p *pass) endPart(number int, found []findings) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.early[number] = found; p.early[p.summed+1] != nil; p.summed++ {
		for i, later := range p.early[p.summed+1] {
			p.seen[i].add(later)
		}
		delete(p.early, p.summed+1)
	}
}

// sum gives each column what the pass saw of it.
func (p *pass) sum() {
	for i, c := range p.columns {
		c.survey = mergeSurveys(c.survey, []*survey{p.seen[i].survey})
		if p.seen[i].shape.kinds&opaque != 0 {
			c.shape = p.seen[i].shape
		}
		for _, value := range p.seen[i].surprises {
			c.shape.admit(value)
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
		err = c.startPart()
	}
	c.chunk.Part = c.part.number
	for err == nil && c.chunk.Rows < feed.MaxRows && c.chunk.Rows*len(c.writers) < chunkCells && c.bytes < chunkBytes {
		if err = c.part.step(); errors.Is(err, io.EOF) {
			c.finishPart()
			return c.ctx.Err()
		}
	}
	if err != nil {
		return err
	}
	return c.ctx.Err()
}

func (c *converter) startPart() (err error) {
	c.part, err = c.next(c.part, c.add)
	for i := 0; err == nil && i < len(c.writers); i++ {
		c.writers[i].start()
	}
	return err
}

func (c *converter) finishPart() {
	found := make([]findings, len(c.writers))
	for i := range c.writers {
		found[i] = c.writers[i].findings
	}
	c.endPart(c.part.number, found)
	c.part.step = nil
}

func (c *converter) add(r row) error {
	for i := range c.writers {
		w, cell := &c.writers[i], r.cell(i)
		c.bytes += len(cell)
		if w.storage == asText && w.out != nil && w.learnsNothing(cell) {
			w.filled++
			w.out.AddText(cell)
			continue
		}
		// A struct has room for every field, however few an object holds. In a short value that cannot add up to much.
		if w.storage == asNested && len(cell)*w.column.shape.places > chunkBytes/feed.MaxRows {
			c.bytes += strings.Count(cell, "{") * w.column.shape.places * int(feed.Bytes8)
		}
		if !w.write(cell, r.line) {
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
	asBoolean
	asUnits
	asDays
	asDouble
	asDecimal
	asWideDecimal
	asNested
)

var layouts = map[storage]feed.Layout{
	asText: feed.Text, asBoolean: feed.Bytes1, asUnits: feed.Bytes8, asDays: feed.Bytes4, asDouble: feed.Bytes8, asDecimal: feed.Bytes8, asWideDecimal: feed.Bytes16,
}

// writer surveys one column's cells for one thread, and converts them.
type writer struct {
	// findings are those of the part that is being read, and trial is their trial of the chosen reading.
	findings
	trial   *trial
	column  *column
	storage storage
	// out is nil for a column that is left out.
	out *feed.Vector
}

func newWriter(c *column) (writer, feed.Vector) {
	w := writer{column: c}
	switch {
	case c.chosen == nil, !c.isKept():
	case c.chosen.family != nested:
		_, w.storage = c.chosen.stored()
	case c.shape.kind() != 0:
		w.storage = asNested
		return w, c.shape.vector()
	}
	return w, feed.Vector{Layout: layouts[w.storage]}
}

func (w *writer) start() {
	w.findings = newFindings(w.column)
	if w.storage != asText {
		w.trial = &w.trials[slices.IndexFunc(w.trials[:], func(t trial) bool { return t.reading == w.column.reading })]
	}
}

// write reports false if it can tell that the cell does not fit the verdict. The survey has the last word.
func (w *writer) write(cell string, line int) bool {
	hasValue := w.observe(cell, line)
	isNested := hasValue && cell[0] == nestedTag[0]
	if isNested && w.storage == asNested && w.column.shape.write(cell[1:], w.out) {
		return true
	}
	if isNested {
		w.admit(cell[1:])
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
	case w.storage == asUnits, w.storage == asBoolean:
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
