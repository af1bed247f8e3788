package datafile

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"strings"
	"unicode"
)

// csvRows is all the rows of a CSV file, or for a moment only some.
type csvRows struct {
	whole rows
	// abridged, if it is not nil, stands in for the whole.
	abridged rows
}

func (c *csvRows) each(visit func(row) error) error {
	if c.abridged != nil {
		return c.abridged(visit)
	}
	return c.whole(visit)
}

// inBlocks lets several threads read a CSV file. That is only for one that keeps strictly to the rules of quoting,
// and has nothing below its header but plain rows until near its end. The table's data must be drawn from source.
func (d dialect) inBlocks(ctx context.Context, l layout, content text, source *csvRows, data rows) partition {
	const mostEndingBytes = 1 << 20
	return content.inBlocks(lastRecordEnd, func(b block, visit func(row) error) func() error {
		records := strictCSV{rest: b.text, line: b.line, separator: byte(d.separator), padded: d.padded}
		var ending []row
		ended := false
		return func() (err error) {
			if !ended {
				rest := block{text: records.rest, line: records.line}
				switch r, ok := records.next(); {
				case ok && r.line < l.bodyLine:
					return nil
				case ok && l.isPlain(r):
					return visit(r)
				case !b.isLast && rest.text == "":
					return io.EOF
				case !b.isLast, len(rest.text) > mostEndingBytes:
					return errIrregular
				}
				ended = true
				if ending, err = d.readEnding(ctx, rest, source, data); err != nil {
					return cmp.Or(ctx.Err(), errIrregular) // the reading in order finds the cause, and its line
				}
			}
			if len(ending) == 0 {
				return io.EOF
			}
			r := ending[0]
			ending = ending[1:]
			return visit(r)
		}
	})
}

// readEnding finds the data among what follows the plain rows, such as totals and footnotes. It has the rules for a
// reading in order judge a file of only the first rows and the ending, as they remember nothing of the plain rows between.
func (d dialect) readEnding(ctx context.Context, ending block, source *csvRows, data rows) (kept []row, err error) {
	d.announced = false
	endingRows := d.rows(ctx, func(read func(io.Reader) error) error { return read(strings.NewReader(ending.text)) })
	source.abridged = func(visit func(row) error) error {
		if strings.Trim(ending.text, "\r\n") == "" {
			return nil
		}
		count := 0
		err := source.whole(func(r row) error {
			if count++; count > headRows+maxGroup || r.line >= ending.line {
				return errEnough
			}
			return visit(r)
		})
		if !errors.Is(err, errEnough) {
			return cmp.Or(err, errIrregular)
		}
		return endingRows(func(r row) error { return visit(row{r.line + ending.line - 1, r.cells}) })
	}
	defer func() { source.abridged = nil }()
	err = data(func(r row) error {
		if r.line >= ending.line {
			kept = append(kept, r)
		}
		return nil
	})
	return kept, err
}

// lastRecordEnd finds the last line break that is outside quotation marks.
func lastRecordEnd(text string) int {
	quotes := strings.Count(text, `"`)
	for {
		at := strings.LastIndexByte(text, '\n')
		quotes -= strings.Count(text[at+1:], `"`)
		if at < 0 || quotes%2 == 0 {
			return at + 1
		}
		text = text[:at]
	}
}

// strictCSV splits text that follows RFC 4180 as encoding/csv would, but copies nothing.
type strictCSV struct {
	rest      string
	line      int
	separator byte
	padded    bool
	cells     []string
}

// next reports false at the end, and for a record that breaks the rules.
func (s *strictCSV) next() (r row, ok bool) {
	text, cells, line := s.rest, s.cells[:0], s.line
	if text == "" {
		return r, false
	}
	s.line++
	for at := 0; len(cells) < maxColumns; at++ {
		if s.padded {
			at = len(text) - len(strings.TrimLeftFunc(text[at:], func(r rune) bool { return r != '\n' && unicode.IsSpace(r) }))
		}
		start, cell := at, ""
		if at < len(text) && text[at] == '"' {
			if cell, at = s.quoted(text, at); at < 0 {
				return r, false
			}
		} else {
			at = nextMark(text, at, s.separator)
			cell = text[start:at]
		}
		cells = append(cells, cell)
		if at < len(text) && text[at] == s.separator {
			continue
		}
		rest, ends := strings.CutPrefix(strings.TrimPrefix(text[at:], "\r"), "\n")
		s.rest, s.cells = rest, cells
		if at == 0 {
			cells = nil
		}
		return row{line, cells}, ends || rest == ""
	}
	return r, false
}

// nextMark finds the next separator, quotation mark or line break. It looks at eight bytes at a time.
func nextMark(text string, at int, separator byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at < len(text); at++ {
		if at+8 <= len(text) {
			word := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
			separators := word ^ (ones * uint64(separator))
			// Flipping one bit puts the quotation mark below the space, with the line breaks.
			low := word ^ (ones * ('"' ^ ' '))
			// The lowest bit that is set marks the first byte that is the separator or one of those.
			found := ((separators-ones)&^separators | (low-ones*'!')&^low) & highs
			if found == 0 {
				at += 7
				continue
			}
			at += bits.TrailingZeros64(found) / 8
		}
		if b := text[at]; b == separator || b == '"' || b == '\n' || b == '\r' {
			break
		}
	}
	return at
}

// quoted reads the value whose opening mark is at start. Its end is -1 if it is never closed.
func (s *strictCSV) quoted(text string, start int) (cell string, end int) {
	doubled, breaks := false, 0
	for end = start + 1; ; end++ {
		end = nextMark(text, end, '"')
		switch {
		case end == len(text):
			return "", -1
		case text[end] == '\n':
			breaks++
		case text[end] == '\r':
		case end+1 < len(text) && text[end+1] == '"':
			end, doubled = end+1, true
		default:
			cell = text[start+1 : end]
			if doubled {
				cell = strings.ReplaceAll(cell, `""`, `"`)
			}
			if breaks > 0 {
				s.line += breaks
				cell = strings.ReplaceAll(cell, "\r\n", "\n")
			}
			return cell, end + 1
		}
	}
}
