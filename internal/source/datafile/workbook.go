package datafile

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// These bound the unzipped size of a workbook's parts. archive/zip refuses a part that outgrows its stated size.
const (
	maxSheetBytes   = 2 << 30
	maxStringsBytes = 256 << 20
	maxIndexBytes   = 32 << 20
)

// sheet is a worksheet, and the part of the archive that holds it.
type sheet struct{ name, part string }

// workbook is an open xlsx file. It is read here and not by excelize, whose
// stream of rows hides each cell's type and ends without an error at broken XML.
type workbook struct {
	parts map[string]*zip.File

	sheets                  []sheet
	stringsPart, stylesPart string
	from1904                bool
	// stale says that the writer left the formulas for a spreadsheet program to calculate.
	stale bool
}

// useWorkbook keeps a workbook open while use runs.
func useWorkbook(open func(string) (*os.File, error), name string, use func(*workbook) error) error {
	file, err := open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	w := &workbook{parts: map[string]*zip.File{}}
	if err := w.readIndex(file); err != nil {
		return err
	}
	return use(w)
}

func (w *workbook) readIndex(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return errors.New("it is not an xlsx workbook: it is damaged, has a password, or is in the old xls format")
	}
	for _, part := range archive.File {
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var links struct {
		Links []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		} `xml:"Relationship"`
	}
	if err := w.decode("xl/workbook.xml", &index); err != nil {
		return err
	}
	if err := w.decode("xl/_rels/workbook.xml.rels", &links); err != nil {
		return err
	}
	worksheets := map[string]string{}
	for _, link := range links.Links {
		part, isAbsolute := strings.CutPrefix(strings.ToLower(link.Target), "/")
		if !isAbsolute {
			part = path.Join("xl", part)
		}
		switch path.Base(link.Type) {
		case "worksheet":
			worksheets[link.ID] = part
		case "sharedStrings":
			w.stringsPart = part
		case "styles":
			w.stylesPart = part
		}
	}
	for _, s := range index.Sheets {
		if part := worksheets[s.ID]; part != "" && (s.State == "" || s.State == "visible") {
			w.sheets = append(w.sheets, sheet{s.Name, part})
		}
	}
	w.from1904, w.stale = index.Properties.From1904, index.Calculation.OnLoad
	return nil
}

// read passes on a part that is no larger than a limit.
func (w *workbook) read(name string, limit uint64, use func(io.Reader) error) error {
	part := w.parts[name]
	if part == nil {
		return fmt.Errorf("the workbook is damaged: it lacks %s", name)
	}
	if part.UncompressedSize64 > limit {
		return fmt.Errorf("the workbook is too large: %s unzips to %d MB, and the limit is %d MB; save it as CSV", name, part.UncompressedSize64>>20, limit>>20)
	}
	content, err := part.Open()
	if err == nil {
		defer func() { _ = content.Close() }() // it was only read
		if err = use(content); err == nil {
			_, err = io.Copy(io.Discard, content) // the checksum is checked at the end
		}
	}
	if err != nil {
		return fmt.Errorf("%s in the workbook: %w", name, err)
	}
	return nil
}

func (w *workbook) decode(name string, into any) error {
	return w.read(name, maxIndexBytes, func(r io.Reader) error { return xml.NewDecoder(r).Decode(into) })
}

var cellValue = regexp.MustCompile(`[<:](v|is|f)[ >]`)

// listSheets leaves out hidden sheets, and the empty ones that a new workbook comes with.
func (f *file) listSheets(w *workbook) error {
	f.sheets = slices.DeleteFunc(w.sheets, func(s sheet) bool {
		var content []byte
		err := w.read(s.part, 8<<10, func(r io.Reader) (err error) {
			content, err = io.ReadAll(r)
			return err
		})
		return err == nil && !cellValue.Match(content) && strings.HasSuffix(strings.TrimSpace(string(content)), "worksheet>")
	})
	if len(f.sheets) == 0 {
		return errors.New("all its sheets are empty or hidden")
	}
	return nil
}

// sharedStrings reads the texts that cells refer to by number.
func (w *workbook) sharedStrings(ctx context.Context) (texts []string, err error) {
	if w.parts[w.stringsPart] == nil {
		return nil, nil
	}
	err = w.read(w.stringsPart, maxStringsBytes, func(r io.Reader) error {
		return readElements(ctx, r, "sst", func(xml.StartElement) error { return nil }, func(name string, text *[]byte) error {
			if name == "si" {
				texts, *text = append(texts, string(*text)), (*text)[:0]
			}
			return nil
		})
	})
	return texts, err
}

// readElements streams XML up to the end of its root. It gathers the text of values for end to take.
func readElements(ctx context.Context, r io.Reader, root string, start func(xml.StartElement) error, end func(name string, text *[]byte) error) error {
	source := &meter{ctx: ctx, Reader: r, tooMany: errLongCell}
	decoder := xml.NewDecoder(source)
	var text []byte
	var inValue, inPhonetics bool
	var valueStart int
	for {
		source.left = maxRowBytes
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return errors.New("it is cut short")
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			inValue, inPhonetics = name == "v" || name == "t", inPhonetics || name == "rPh"
			valueStart = len(text)
			err = start(token)
		case xml.CharData:
			if inValue && !inPhonetics {
				text = append(text, token...)
				if len(text) > maxRowBytes {
					err = errLongCell
				}
			}
		case xml.EndElement:
			if token.Name.Local == root {
				return nil
			}
			if inValue { // each run by itself, as an escape cannot span two
				text = append(text[:valueStart], unescape(text[valueStart:])...)
			}
			inValue, inPhonetics = false, inPhonetics && token.Name.Local != "rPh"
			err = end(token.Name.Local, &text)
		}
		if err != nil {
			return err
		}
	}
}

var errLongCell = fmt.Errorf("a row is longer than %d MB", maxRowBytes>>20)

var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescape restores the characters that XML cannot hold.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapedCharacter.ReplaceAllFunc(text, func(escaped []byte) []byte {
		code, _ := strconv.ParseUint(string(escaped[2:6]), 16, 16) // the pattern matched
		return []byte(string(rune(code)))
	})
}
