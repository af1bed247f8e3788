package datafile

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// maxSheetCells counts the empty cells left of a value too, since they cost as much to load.
const maxSheetCells = 200_000_000

var errTooManyCells = fmt.Errorf("the sheet spans more than %d million cells; save it as CSV", maxSheetCells/1_000_000)

func (j *job) importSheet(ctx context.Context, w *workbook) (err error) {
	s := sheetReader{from1904: w.from1904, dropZeros: w.stale}
	if s.texts, err = w.sharedStrings(ctx); err != nil {
		return err
	}
	if s.formats, err = w.cellFormats(); err != nil {
		return err
	}
	read := func(visit func(row) error) error {
		s.visit = visit
		return w.read(j.table.sheet.part, maxSheetBytes, func(r io.Reader) error { return readElements(ctx, r, "worksheet", s.start, s.end) })
	}
	all, width, err := j.spool(ctx, read)
	if err == nil && s.droppedZero && s.calculated {
		j.report.warn("The workbook asks to be recalculated, so a formula's 0 may only stand in for its result.")
		s = sheetReader{texts: s.texts, formats: s.formats, from1904: s.from1904}
		all, width, err = j.spool(ctx, read)
	}
	if err != nil {
		return err
	}
	all, l, err := j.layOut(all, max(width, 1), func([]row) {})
	if err != nil {
		return err
	}
	s.explain(&j.report)
	return j.load(ctx, s.merges.fill(l.grid(all)))
}

// sheetReader turns a worksheet's XML into rows.
type sheetReader struct {
	texts    []string
	formats  []cellFormat
	from1904 bool
	// dropZeros takes a formula's 0 for the stand-in that XlsxWriter saves. Any other result puts that in doubt.
	dropZeros bool
	visit     func(row) error

	row             row
	rowBytes        int
	lastLine        int
	rows, width     int
	hidden          bool
	column, style   int
	cellType        string
	formula, stored bool
	// value is the cell's <v>, or the <is> of a cell that says its text is inline. Some writers give both.
	value  string
	inline bool

	hiddenRows, uncalculated, errorCells int
	droppedZero, calculated              bool
	merges                               merges
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (s *sheetReader) start(element xml.StartElement) error {
	switch element.Name.Local {
	case "row":
		s.row, s.column, s.rowBytes = row{line: max(number(attribute(element, "r")), s.row.line+1)}, 0, 0
		hidden := attribute(element, "hidden")
		s.hidden = hidden == "1" || hidden == "true"
	case "c":
		s.column++
		if reference := attribute(element, "r"); reference != "" {
			var err error
			if s.column, _, err = excelize.CellNameToCoordinates(reference); err != nil {
				return fmt.Errorf("%s is no cell of a sheet with up to %d columns", quote(reference), maxColumns)
			}
		}
		s.cellType, s.style, s.formula, s.stored = attribute(element, "t"), 0, false, false
		s.value, s.inline = "", false
		if style := attribute(element, "s"); style != "" { // spares most cells a failed parse
			s.style = number(style)
		}
		if s.column > maxColumns {
			return errTooWide
		}
	case "f":
		s.formula = true
	case "v":
		s.stored = true
	case "mergeCell":
		s.merges.add(attribute(element, "ref"))
	}
	return nil
}

func (s *sheetReader) end(name string, text *[]byte) error {
	switch {
	case name == "v" || name == "is":
		if name == "is" && !s.stored {
			s.cellType = "inlineStr"
		}
		if name == "is" && s.cellType == "inlineStr" {
			s.value, s.inline = string(*text), true
		} else if name == "v" && !s.inline {
			s.value = string(*text)
		}
		*text = (*text)[:0]
	case name == "c" && s.column > 0:
		cell, err := s.cell(s.value + string(*text))
		*text = (*text)[:0]
		if err != nil {
			return fmt.Errorf("row %d, column %d: %w", s.row.line, s.column, err)
		}
		if cell != "" {
			s.row.set(s.column-1, cell)
		}
		s.rowBytes += len(cell)
		if s.rowBytes > maxRowBytes {
			return errLongCell
		}
	case name == "row" && len(s.row.cells) > 0:
		s.rows, s.width = s.rows+1, max(s.width, len(s.row.cells))
		if s.rows*s.width > maxSheetCells {
			return errTooManyCells
		}
		if s.hidden {
			s.hiddenRows++
		}
		if s.row.line > s.lastLine+1 {
			if err := s.visit(row{line: s.lastLine + 1}); err != nil {
				return err
			}
		}
		s.lastLine = s.row.line
		return s.visit(s.row)
	}
	return nil
}

func (r *row) set(column int, cell string) {
	r.cells = append(r.cells, make([]string, max(0, column+1-len(r.cells)))...)
	r.cells[column] = cell
}

func (s *sheetReader) cell(text string) (string, error) {
	if s.formula && s.dropZeros && text == "0" {
		s.uncalculated, s.droppedZero = s.uncalculated+1, true
		return "", nil
	}
	s.calculated = s.calculated || (s.formula && text != "")
	if text == "" {
		if s.formula && (!s.stored || s.cellType != "str") {
			s.uncalculated++
		}
		return "", nil
	}
	switch s.cellType {
	case "s":
		at, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || at < 0 || at >= len(s.texts) {
			return "", fmt.Errorf("there is no shared text %s", quote(text))
		}
		return s.texts[at], nil
	case "b":
		return strconv.FormatBool(text == "1" || text == "true"), nil
	case "e":
		s.errorCells++
		return text, nil
	case "d":
		return strings.TrimSuffix(strings.TrimSuffix(text, "Z"), "T00:00:00"), nil
	case "", "n":
		var format cellFormat
		if s.style >= 0 && s.style < len(s.formats) {
			format = s.formats[s.style]
		}
		return format.cell(strings.TrimSpace(text), s.from1904)
	}
	return text, nil
}

func (s *sheetReader) explain(report *Report) {
	if s.hiddenRows > 0 {
		report.note("Rows that the sheet hides or filters out are included (%d).", s.hiddenRows)
	}
	if s.uncalculated > 0 {
		report.warn("Formulas with no saved result are NULL (%d); open and save the workbook in a spreadsheet program.", s.uncalculated)
	}
	if s.errorCells > 0 {
		report.warn("Cells that hold an error such as #N/A are NULL among numbers and dates (%d).", s.errorCells)
	}
}
