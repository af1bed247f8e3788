package datafile

import (
	"io"
	"strings"
	"unicode"
)

// inBlocks lets several threads read a CSV file's grid. That is only for a file that keeps strictly
// to the rules of quoting, and has no rows to leave out or to flag between its opening and its last block.
func (d dialect) inBlocks(g *grid, l layout, content text) {
	if d.quoting != doubledQuotes || d.returnsOnly {
		return
	}
	var closing *body
	whole, explain := g.rows, g.explain
	g.rows = func(visit func(row) error) error {
		closing = nil
		return whole(visit)
	}
	g.explain = func(report *Report) {
		if closing == nil {
			explain(report)
		} else {
			closing.explain(report)
		}
	}
	g.inBlocks = content.inBlocks(lastRecordEnd, func(b block, visit func(row) error) func() error {
		rows, records := &body{layout: l, visit: visit}, strictCSV{rest: b.text, line: b.line, separator: byte(d.separator), padded: d.padded}
		if b.isLast {
			closing = rows
		}
		return func() error {
			if records.rest == "" && (b.isLast || rows.isPlain()) {
				return io.EOF
			}
			if r, ok := records.next(); !ok || rows.take(r) != nil {
				return errIrregular
			}
			return nil
		}
	})
}

// isPlain reports whether the rows so far were all data, and have no bearing on the next.
func (b *body) isPlain() bool {
	var report Report
	b.explain(&report)
	return !b.afterGap && len(report.Notes)+len(report.Warnings) == 0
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
			for at < len(text) && text[at] != s.separator && (text[at] > '"' || (text[at] != '"' && text[at] != '\n' && text[at] != '\r')) {
				at++
			}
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
