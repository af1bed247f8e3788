package datafile

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
		w.parts[resolvePart("", part.Name)] = part
	}
	var index struct {
		XMLName    xml.Name `xml:"workbook"`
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
	indexPart, err := w.indexPart()
	if err != nil {
		return err
	}
	if err := w.decode(indexPart, &index); err != nil {
		return err
	}
	links, err := w.links(indexPart)
	if err != nil {
		return err
	}
	worksheets := map[string]string{}
	for _, link := range links {
		switch link.Type {
		case "worksheet":
			worksheets[link.ID] = link.Target
		case "sharedStrings":
			w.stringsPart = link.Target
		case "styles":
			w.stylesPart = link.Target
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

// resolvePart resolves a reference from a folder of the archive. Case and percent escapes make no difference to a name.
func resolvePart(folder, reference string) string {
	unescaped, err := url.PathUnescape(reference)
	if err == nil {
		reference = unescaped
	}
	reference = strings.ReplaceAll(reference, `\`, "/")
	if path.IsAbs(reference) {
		folder = ""
	}
	return strings.ToLower(path.Join("/", folder, reference)[1:])
}

// link is a relationship to another part.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

// links lists a part's relationships, or with no name the package's. Each has the last word of its type, and a part's name.
func (w *workbook) links(from string) ([]link, error) {
	var list struct {
		Links []link `xml:"Relationship"`
	}
	folder, name := path.Split(from)
	err := w.decode(folder+"_rels/"+name+".rels", &list)
	for i, l := range list.Links {
		list.Links[i] = link{l.ID, path.Base(l.Type), resolvePart(folder, l.Target)}
	}
	return list.Links, err
}

// indexPart finds the part that lists the sheets.
func (w *workbook) indexPart() (string, error) {
	if w.parts["_rels/.rels"] == nil {
		return "xl/workbook.xml", nil
	}
	links, err := w.links("")
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(links, func(l link) bool { return l.Type == "officeDocument" })
	switch {
	case at < 0:
		return "", errors.New("the workbook is damaged: _rels/.rels names no document")
	case path.Ext(links[at].Target) == ".bin":
		return "", errors.New("it is in the binary xlsb format; save it as xlsx")
	}
	return links[at].Target, nil
}

// read passes on, as UTF-8, a part that is no larger than a limit.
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
		err = use(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
		if err == nil {
			_, err = io.Copy(io.Discard, content) // the checksum is checked at the end
		}
	}
	if err != nil {
		return fmt.Errorf("%s in the workbook: %w", name, err)
	}
	return nil
}

func (w *workbook) decode(name string, into any) error {
	return w.read(name, maxIndexBytes, func(r io.Reader) error { return newXMLDecoder(r).Decode(into) })
}

// newXMLDecoder ignores the declared encoding: a part is UTF-8, or UTF-16 that read has converted.
func newXMLDecoder(r io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return decoder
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
	decoder := newXMLDecoder(source)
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

var escapedCharacters = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// unescape restores the characters that XML cannot hold. An emoji takes two escapes.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapedCharacters.ReplaceAllFunc(text, func(run []byte) []byte {
		var units []uint16
		for escape := range slices.Chunk(run, len("_x0000_")) {
			unit, _ := strconv.ParseUint(string(escape[2:6]), 16, 16) // the pattern matched
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})
}

// cellFormat is what a cell's style says its number means.
type cellFormat struct {
	date, clock, elapsed bool
	// padTo is the width of a code shown with leading zeros.
	padTo int
}

// cellFormats lists the formats by style number.
func (w *workbook) cellFormats() ([]cellFormat, error) {
	if w.parts[w.stylesPart] == nil {
		return nil, nil
	}
	type numberFormat struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []numberFormat `xml:"numFmts>numFmt"`
		Cells  []numberFormat `xml:"cellXfs>xf"`
	}
	if err := w.decode(w.stylesPart, &styles); err != nil {
		return nil, err
	}
	custom := map[int]cellFormat{}
	for _, f := range styles.Custom {
		custom[f.ID] = customFormat(f.Code)
	}
	formats := make([]cellFormat, len(styles.Cells))
	for i, style := range styles.Cells {
		if f, ok := custom[style.ID]; ok {
			formats[i] = f
		} else {
			formats[i] = builtInFormat(style.ID)
		}
	}
	return formats, nil
}

func builtInFormat(id int) cellFormat {
	in := func(first, last int) bool { return first <= id && id <= last }
	return cellFormat{
		date:    in(14, 17) || id == 22 || in(27, 31) || in(34, 36) || in(50, 58),
		clock:   in(18, 21) || in(32, 33) || id == 45 || id == 47,
		elapsed: id == 46,
	}
}

var (
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|standard`)
	codeFormat     = regexp.MustCompile(`^0([-\\" ]*0)+$`)
	elapsedUnit    = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

func customFormat(code string) cellFormat {
	if codeFormat.MatchString(code) {
		return cellFormat{padTo: min(strings.Count(code, "0"), 64)}
	}
	code = strings.ToLower(code)
	symbols := formatLiterals.ReplaceAllString(code, "")
	f := cellFormat{elapsed: elapsedUnit.MatchString(code), clock: strings.ContainsAny(symbols, "hs")}
	f.date = strings.ContainsAny(symbols, "yd") || (strings.Contains(symbols, "m") && !f.clock)
	f.date = f.date && !strings.Contains(symbols, "#")
	return f
}

// cell turns a stored number into a cell.
func (f cellFormat) cell(stored string, from1904 bool) (string, error) {
	n, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return "", fmt.Errorf("%s is not a number", quote(stored))
	}
	const lastDay = 2_958_465 // the end of the year 9999
	const longestSpan = 3650  // more days than this are a date whose format shows only the time
	switch isTime := n >= 0 && n <= lastDay; {
	case isTime && (f.elapsed || (f.clock && !f.date && n <= longestSpan)):
		milliseconds := int64(math.Round(n * 86_400_000))
		return fmt.Sprintf("%02d:", milliseconds/3_600_000) + time.UnixMilli(milliseconds).UTC().Format("04:05.999"), nil
	case isTime && (f.date || f.clock):
		return serialDate(n, from1904), nil
	case allDigits(stored) && len(stored) < f.padTo:
		return strings.Repeat("0", f.padTo-len(stored)) + stored, nil
	case allDigits(strings.TrimPrefix(stored, "-")):
		return numberTag + stored, nil
	}
	// A spreadsheet shows 15 digits; the rest is the noise of binary arithmetic.
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'e', 14, 64), 64)
	if size := math.Abs(n); size >= 1e21 || (size < 1e-9 && size > 0) {
		return numberTag + strconv.FormatFloat(n, 'e', -1, 64), nil
	}
	return numberTag + strconv.FormatFloat(n, 'f', -1, 64), nil
}

func serialDate(days float64, from1904 bool) string {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case from1904:
		days += 1462
	case days < 60: // Excel counts a 29 February 1900
		days++
	}
	moment := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*86_400_000))).UTC()
	return strings.TrimSuffix(moment.Format("2006-01-02 15:04:05.999"), " 00:00:00")
}
