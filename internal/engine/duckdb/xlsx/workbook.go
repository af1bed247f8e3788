// Package xlsx writes a result as an Excel workbook, from column types and JSON cells alone.
package xlsx

import (
	"archive/zip"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// CellBytes is a size at which an engine may cut cells: one so long is refused anyway.
const CellBytes = (excelize.TotalCellChars + 1) * utf8.UTFMax

const (
	sheetName = "Sheet1"
	// maxSheetBytes bounds the temporary file. A cell counts as its text and cellMarkup.
	maxSheetBytes = 2 << 30
	cellMarkup    = 50
	// Only the first columns get a width of their own, as excelize searches them for every cell.
	fittedColumns = 64
	defaultWidth  = 26.0
	otherFormats  = "Or export it as Parquet or CSV."
)

// Workbook writes one result to an xlsx file, a batch of rows at a time.
type Workbook struct {
	path    string
	file    *excelize.File
	sheet   *excelize.StreamWriter
	styles  map[string]int
	columns []engine.Column
	kinds   []engine.Kind
	// lastRow counts the header too.
	lastRow         int
	bytes           int64
	asText, rounded int
}

// NewWorkbook starts a workbook that Save writes to path. Until Close, rows wait in a file beside it.
func NewWorkbook(path string) *Workbook {
	return &Workbook{path: path, file: excelize.NewFile(excelize.Options{TmpDir: filepath.Dir(path)}), styles: map[string]int{"": 0}}
}

// Close removes the waiting rows.
func (w *Workbook) Close() { _ = w.file.Close() }

// Append adds rows. The first batch, which may be empty, supplies the header.
func (w *Workbook) Append(batch *engine.Table) error {
	if w.sheet == nil {
		if err := w.start(batch); err != nil {
			return err
		}
	}
	if w.lastRow+batch.RowCount > excelize.TotalRows {
		return engine.Errorf(engine.ValueError, "The result has more rows than an Excel sheet holds: 1,048,576 with the header. No file was written.").
			WithHint("Filter or aggregate it. %s", otherFormats)
	}
	w.bytes += int64(len(batch.Data) + batch.RowCount*len(w.columns)*cellMarkup)
	if w.bytes > maxSheetBytes {
		return engine.Errorf(engine.ValueError, "The sheet would be larger than 2 GiB before compression. No file was written.").
			WithHint("Select fewer rows or columns. %s", otherFormats)
	}
	values := make([]any, len(w.columns))
	for row := range batch.Rows(0) {
		for i, value := range row {
			if jsontext.IsNull(value) {
				values[i] = nil
				continue
			}
			c, err := w.cell(w.kinds[i], string(jsontext.Text(value)))
			if err != nil {
				return refuseText(fmt.Sprintf("Row %d of the column %.100q", w.lastRow, w.columns[i].Name), err)
			}
			style, err := w.style(c.format)
			if err != nil {
				return err
			}
			values[i] = excelize.Cell{Value: c.value, StyleID: style}
		}
		if err := w.addRow(values); err != nil {
			return err
		}
	}
	return nil
}

func refuseText(where string, problem error) error {
	fix := `Remove such characters, as with regexp_replace(text, '[[:cntrl:]]', ' ', 'g').`
	if errors.Is(problem, errLongText) {
		fix = "Shorten it, as with substr(text, 1, 16000)."
	}
	return engine.Errorf(engine.ValueError, "%s %v. No file was written.", where, problem).WithHint("%s %s", fix, otherFormats)
}

func (w *Workbook) cell(kind engine.Kind, text string) (cell, error) {
	if kind != engine.Text {
		if c, fits := typedCell(kind, text); fits {
			if c.rounded {
				w.rounded++
			}
			return c, nil
		}
		w.asText++
	}
	return textCell(text)
}

func (w *Workbook) style(format string) (id int, err error) {
	id, known := w.styles[format]
	if !known {
		id, err = w.file.NewStyle(&excelize.Style{CustomNumFmt: new(format)})
		w.styles[format] = id
	}
	return id, err
}

func (w *Workbook) addRow(values []any) error {
	w.lastRow++
	return w.sheet.SetRow("A"+strconv.Itoa(w.lastRow), values)
}

func (w *Workbook) start(first *engine.Table) (err error) {
	w.columns = first.Columns
	if len(w.columns) > excelize.MaxColumns {
		return engine.Errorf(engine.ValueError, "The result has %d columns; an Excel sheet holds 16,384. No file was written.", len(w.columns)).
			WithHint("Select fewer. %s", otherFormats)
	}
	if err := w.file.SetSheetProps(sheetName, &excelize.SheetPropsOptions{DefaultColWidth: new(defaultWidth)}); err != nil {
		return err
	}
	if w.sheet, err = w.file.NewStreamWriter(sheetName); err != nil {
		return err
	}
	bold, err := w.file.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}, CustomNumFmt: new(textFormat)})
	if err != nil {
		return err
	}
	header := make([]any, len(w.columns))
	for i, column := range w.columns {
		name, err := textCell(column.Name)
		if err != nil {
			return refuseText(fmt.Sprintf("The name of column %d", i+1), err)
		}
		header[i] = excelize.Cell{Value: name.value, StyleID: bold}
		w.kinds = append(w.kinds, column.Type.Kind())
	}
	frozenHeader := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	return errors.Join(w.fitColumns(first), w.sheet.SetPanes(frozenHeader), w.addRow(header))
}

// fitColumns makes room for the first rows, since Excel shows a date or number that does not fit as ####.
func (w *Workbook) fitColumns(first *engine.Table) error {
	widths := make([]int, min(len(w.columns), fittedColumns))
	for row := range first.Rows(0) {
		for i := range widths {
			widths[i] = max(widths[i], utf8.RuneCount(row[i]))
		}
	}
	for i, width := range widths {
		width = max(width, utf8.RuneCountInString(w.columns[i].Name), 12)
		if err := w.sheet.SetColWidth(i+1, i+1, float64(min(width+3, 60))); err != nil {
			return err
		}
	}
	return nil
}

// Save writes the file, and returns the number of rows below the header.
func (w *Workbook) Save(ctx context.Context) (rows int64, err error) {
	if err := w.sheet.Flush(); err != nil {
		return 0, err
	}
	out, err := os.Create(w.path)
	if err != nil {
		return 0, err
	}
	// Left to itself, excelize builds the whole archive in memory.
	w.file.SetZipWriter(func(io.Writer) excelize.ZipWriter {
		archive := zip.NewWriter(cancellable{ctx, out})
		archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, flate.BestSpeed) })
		return archive
	})
	return int64(w.lastRow - 1), errors.Join(w.file.Write(io.Discard), out.Close())
}

// Notice tells of the values that Excel's types could not hold as they were.
func (w *Workbook) Notice() string {
	var notes []string
	if w.asText > 0 {
		notes = append(notes, fmt.Sprintf("Values written as text to stay exact, since Excel's numbers and dates cannot hold them: %d.", w.asText))
	}
	if w.rounded > 0 {
		notes = append(notes, fmt.Sprintf("Floating-point values rounded to Excel's 15 digits: %d.", w.rounded))
	}
	return strings.Join(notes, " ")
}

// cancellable is a writer that fails once its context has ended.
type cancellable struct {
	ctx context.Context
	to  io.Writer
}

func (c cancellable) Write(data []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.to.Write(data)
}
