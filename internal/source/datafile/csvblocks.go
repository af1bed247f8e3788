package datafile

import (
	"encoding/binary"
	"io"
	"math/bits"
	"strings"
	"unicode"
)

// inBlocks lets several threads read a CSV file. That is only for one that keeps strictly to the rules
// of quoting, and has nothing below its header but plain rows, with perhaps some blank lines at its end.
func (d dialect) inBlocks(l layout, content text) partition {
	return content.inBlocks(lastRecordEnd, func(b block, visit func(row) error) func() error {
		records := strictCSV{rest: b.text, line: b.line, separator: byte(d.separator), padded: d.padded}
		return func() error {
			if records.rest == "" {
				return io.EOF
			}
			switch r, ok := records.next(); {
			case ok && r.line < l.bodyLine:
				return nil
			case ok && l.isPlain(r):
				return visit(r)
			case ok && len(r.cells) == 0 && b.isLast && strings.Trim(records.rest, "\r\n") == "":
				return io.EOF
			}
			return errIrregular
		}
	})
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
			at = s.bareEnd(text, at)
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

// bareEnd finds the next separator, quotation mark or line break. It looks at eight bytes at a time.
func (s *strictCSV) bareEnd(text string, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at < len(text); at++ {
		if at+8 <= len(text) {
			word := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
			separators := word ^ (ones * uint64(s.separator))
			// The lowest bit that is set marks the first byte that is the separator, or comes before "#".
			found := ((separators-ones)&^separators | (word-ones*'#')&^word) & highs
			if found == 0 {
				at += 7
				continue
			}
			at += bits.TrailingZeros64(found) / 8
		}
		if b := text[at]; b == s.separator || b == '"' || b == '\n' || b == '\r' {
			break
		}
	}
	return at
}

// quoted reads the value whose opening mark is at start. Its end is -1 if it is never closed.
func (s *strictCSV) quoted(text string, start int) (cell string, end int) {
	doubled := false
	for end = start + 1; ; end++ {
		length := strings.IndexByte(text[end:], '"')
		if length < 0 {
			return "", -1
		}
		end += length + 1
		if end == len(text) || text[end] != '"' {
			break
		}
		doubled = true
	}
	cell = text[start+1 : end-1]
	if doubled {
		cell = strings.ReplaceAll(cell, `""`, `"`)
	}
	if strings.IndexByte(cell, '\n') >= 0 {
		s.line += strings.Count(cell, "\n")
		cell = strings.ReplaceAll(cell, "\r\n", "\n")
	}
	return cell, end
}
