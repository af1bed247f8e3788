package datafile

import (
	"errors"
	"io"
	"strings"
	"sync"
	"unsafe"
)

// maxThreads bounds the memory that blocks take.
const maxThreads = 8

// blockBytes is how much of a file a thread takes at once. With the usual rows that fills
// a row group of the database for imports; smaller parts it would copy again. Tests make it small.
var blockBytes = 8 << 20

// isLarge reports whether the table's file is worth reading in blocks.
func (j *job) isLarge() bool { return j.table.Bytes >= int64(blockBytes/32) }

// errIrregular says that a file holds something that only a reading from its start can settle.
var errIrregular = errors.New("the file must be read in order")

// partition passes a table's rows to use as parts, and can do so again.
type partition func(use func(parts) error) error

// parts gives a thread the part to follow its previous one, or io.EOF. The rows will go to visit. A row's cells hold only while it is visited.
type parts func(previous part, visit func(row) error) (part, error)

// part is a run of rows for one thread.
type part struct {
	// number counts from 1, with no gaps.
	number int
	// step visits at most one row, or gives io.EOF.
	step func() error
	// buffer holds its text until the thread takes another part.
	buffer []byte
}

// inOrder is the partition for one thread. The rows are read a little ahead of it.
func (all rows) inOrder(use func(parts) error) error {
	const batchRows, batchBytes = 1000, 1 << 20
	batches, stop := make(chan []row, 2), make(chan struct{})
	var failure error
	go func() {
		defer close(batches)
		var batch []row
		size := 0
		send := func() error {
			select {
			case batches <- batch:
				batch, size = nil, 0
				return nil
			case <-stop:
				return errEnough
			}
		}
		failure = all(func(r row) error {
			batch, size = append(batch, r), size+r.size()
			if len(batch) < batchRows && size < batchBytes {
				return nil
			}
			return send()
		})
		if failure == nil {
			failure = send()
		}
	}()
	defer func() {
		close(stop)
		for open := true; open; {
			_, open = <-batches
		}
	}()
	var batch []row
	open := true
	return use(func(_ part, visit func(row) error) (part, error) {
		if !open {
			return part{}, io.EOF
		}
		return part{number: 1, step: func() error {
			for len(batch) == 0 && open {
				batch, open = <-batches
			}
			switch {
			case open:
				r := batch[0]
				batch = batch[1:]
				return visit(r)
			case failure != nil:
				return failure
			}
			return io.EOF
		}}, nil
	})
}

// block is some whole records of a file.
type block struct {
	text string
	// line is the number of its first line.
	line   int
	isLast bool
}

// inBlocks cuts a file where lastEnd says that a record ends, and has each block read by the step that open makes.
func (content text) inBlocks(lastEnd func(text string) int, open func(block, func(row) error) (step func() error)) partition {
	return func(use func(parts) error) error {
		return content(func(r io.Reader) error {
			c := &cutter{source: r, lastEnd: lastEnd, line: 1}
			return use(func(previous part, visit func(row) error) (part, error) {
				b, number, err := c.next(&previous.buffer)
				return part{number, open(b, visit), previous.buffer}, err
			})
		})
	}
}

type cutter struct {
	mu           sync.Mutex
	source       io.Reader
	lastEnd      func(text string) int
	rest         string
	number, line int
	// end is why there are no more blocks.
	end error
}

func (c *cutter) next(reused *[]byte) (b block, number int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.end != nil {
		return b, 0, c.end
	}
	if *reused == nil {
		*reused = make([]byte, blockBytes)
	}
	buffer := *reused
	size := copy(buffer, c.rest)
	for n := 0; size < len(buffer) && c.end == nil; size += n {
		n, c.end = c.source.Read(buffer[size:])
	}
	text := unsafe.String(&buffer[0], size) // whatever outlasts the part is copied
	b = block{text: text, line: c.line, isLast: c.end != nil}
	if !b.isLast {
		b.text = text[:c.lastEnd(text)]
	}
	if !b.isLast && b.text == "" {
		c.end = errIrregular
	}
	c.rest, c.line, c.number = strings.Clone(text[len(b.text):]), c.line+strings.Count(b.text, "\n"), c.number+1
	return b, c.number, unlessEOF(c.end)
}
