package e2e

import (
	"archive/zip"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// bookOf returns the bytes of a workbook that fill has written.
func bookOf(t *testing.T, fill func(*excelize.File)) string {
	t.Helper()
	book := excelize.NewFile()
	fill(book)
	bytes, err := book.WriteToBuffer()
	must(t, err)
	return bytes.String()
}

func putRows(t *testing.T, book *excelize.File, sheet string, column, line int, rows ...[]any) {
	t.Helper()
	_, err := book.NewSheet(sheet)
	must(t, err)
	for i, row := range rows {
		corner, err := excelize.CoordinatesToCellName(column, line+i)
		must(t, err)
		must(t, book.SetSheetRow(sheet, corner, &row))
	}
}

func putFormat(t *testing.T, book *excelize.File, from, to, code string) {
	t.Helper()
	style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
	must(t, err)
	must(t, book.SetCellStyle("Sheet1", from, to, style))
}

// putParcels writes the table at B3, with postcodes as numbers that are shown with their zeros.
func putParcels(t *testing.T, book *excelize.File) {
	t.Helper()
	day := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	putRows(t, book, "Sheet1", 2, 3,
		[]any{"no", "sender", "postcode", "sent", "fee"},
		[]any{1, "Åsa Lindström", 1067, day(2025, 11, 28), 2150.75},
		[]any{2, "Brandt, Söhne", 80331, day(2025, 12, 3), 8.400000000000002},
		[]any{3, "L’Œuf €", 4109, day(2026, 2, 17), -31000})
	putFormat(t, book, "D4", "D6", "00000")
	putFormat(t, book, "E4", "E6", "d/m/yy")
	putFormat(t, book, "F4", "F6", `#,##0 "days";[Red]-#,##0`)
}

func TestWorkbookSheets(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{
		"Parcels.xlsx": bookOf(t, func(book *excelize.File) {
			putParcels(t, book)
			putRows(t, book, "Sheet1", 1, 1, []any{"Parcels sent"})
			putRows(t, book, "Sheet1", 2, 7, []any{"Total", nil, nil, nil, -28840.85})
			putRows(t, book, "Empty", 1, 1)
			putRows(t, book, "Hidden", 1, 1, []any{"secret"})
			must(t, book.SetSheetVisible("Hidden", false))
		}),
		"mac.xlsx": bookOf(t, func(book *excelize.File) {
			must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
			putParcels(t, book)
		}),
		"book.xlsx": bookOf(t, func(book *excelize.File) {
			putRows(t, book, "Sheet1", 1, 1, []any{"kg", "ok", "at", "clock", "sum"}, []any{12.125, true, 46053.75, 0.5}, []any{3.375, false, 46054, 0.25})
			putFormat(t, book, "C2", "C3", "yyyy-mm-dd hh:mm")
			putFormat(t, book, "D2", "D3", "h:mm AM/PM")
			must(t, book.SetCellFormula("Sheet1", "E2", "A2+A3"))
			putRows(t, book, "Q1 Plan", 1, 1, []any{"region", "n"}, []any{"north", 1}, []any{nil, 2})
			putRows(t, book, "List", 1, 1, []any{"name"}, []any{"Ada"}, []any{"Bo", "ask"}, []any{"Cy"}, []any{"Di"})
			must(t, book.MergeCell("Q1 Plan", "A2", "A3"))
		}),
	})
	s := start(t, dir)
	s.wantTables(t, "book_list book_q1_plan book_sheet1 mac parcels")
	wantContains(t, s.query(t, "FROM parcels").wantParcels().Notice, "row 7", "Total")
	s.query(t, "SELECT count(name), count(column2) FROM book_list").wantRows(`[[4,1]]`)
	s.query(t, "FROM mac").wantParcels()
	wantContains(t, s.query(t, "FROM book_sheet1").wantRows(`[["12.125",true,"2026-01-31 18:00:00","12:00:00",null],["3.375",false,"2026-02-01 00:00:00","06:00:00",null]]`).Notice, "no saved result")
	s.query(t, "FROM book_q1_plan").wantRows(`[["north",1],["north",2]]`)
	writeFile(t, filepath.Join(dir, "book.xlsx"), bookOf(t, func(book *excelize.File) { putParcels(t, book) }))
	s.wantTables(t, "book mac parcels")
}

// withSheet returns a workbook whose first sheet has been replaced, and claims a size unless that is zero.
func withSheet(t *testing.T, xml string, claimed uint64) string {
	t.Helper()
	const part = "xl/worksheets/sheet1.xml"
	whole := bookOf(t, func(book *excelize.File) { putParcels(t, book) })
	archive, err := zip.NewReader(strings.NewReader(whole), int64(len(whole)))
	must(t, err)
	var out strings.Builder
	writer := zip.NewWriter(&out)
	for _, file := range archive.File {
		if file.Name != part {
			must(t, writer.Copy(file))
		}
	}
	var content io.Writer
	if claimed == 0 {
		content, err = writer.Create(part)
	} else {
		content, err = writer.CreateRaw(&zip.FileHeader{Name: part, CompressedSize64: uint64(len(xml)), UncompressedSize64: claimed})
	}
	must(t, err)
	_, err = io.WriteString(content, xml)
	must(t, err)
	must(t, writer.Close())
	return out.String()
}

func TestCellsThatShowLessThanTheyHold(t *testing.T) {
	t.Parallel()
	formulas := func(onLoad bool, cells ...string) string {
		return bookOf(t, func(book *excelize.File) {
			putRows(t, book, "Sheet1", 1, 1, []any{"at", "zip", "result"}, []any{46023.375, 5011234, 0})
			putFormat(t, book, "A2", "A2", "h:mm")
			putFormat(t, book, "B2", "B2", `00000\-0000`)
			for _, cell := range cells {
				must(t, book.SetCellFormula("Sheet1", cell, "1-1"))
			}
			must(t, book.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: &onLoad}))
		})
	}
	s := start(t, folderOf(t, map[string]string{"stale.xlsx": formulas(true, "C2"), "saved.xlsx": formulas(false, "C2"), "partly.xlsx": formulas(true, "B2", "C2")}))
	wantContains(t, s.query(t, "SELECT result::INTEGER FROM partly").wantRows(`[[0]]`).Notice, "recalculated")
	wantContains(t, s.query(t, "FROM stale").wantRows(`[["2026-01-01 09:00:00","005011234",null]]`).Notice, "no saved result")
	s.query(t, "SELECT result::INTEGER FROM saved").wantRows(`[[0]]`)
}

func TestMalformedAndOversizedWorkbooks(t *testing.T) {
	t.Parallel()
	const opening, closing = `<worksheet><sheetData><row><c><v>1</v></c></row>`, `</sheetData></worksheet>`
	cases := map[string][2]string{
		"cut":     {withSheet(t, opening, 0), "cut short"},
		"huge":    {withSheet(t, opening+closing, 3<<30), "too large"},
		"lying":   {withSheet(t, opening+closing, 10), "not a valid zip"},
		"wide":    {withSheet(t, opening+`<row><c r="ZZZZZZ2"><v>1</v></c></row>`+closing, 0), "columns"},
		"sparse":  {withSheet(t, opening+`<row><c r="XFD2"><v>1</v></c></row>`+strings.Repeat(`<row><c><v>1</v></c></row>`, 20_000)+closing, 0), "million cells"},
		"no_text": {withSheet(t, opening+`<row><c t="s"><v>999</v></c></row>`+closing, 0), "row 2, column 1"},
	}
	files := map[string]string{}
	for name, c := range cases {
		files[name+".xlsx"] = c[0]
	}
	s := start(t, folderOf(t, files))
	for name, c := range cases {
		s.query(t, "FROM "+name).wantError("IOException", name+".xlsx", c[1])
	}
}
