package e2e

import (
	"archive/zip"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
)

func zipOf(t *testing.T, parts map[string]string) string {
	t.Helper()
	var out strings.Builder
	writer := zip.NewWriter(&out)
	for name, content := range parts {
		part, err := writer.Create(name)
		must(t, err)
		_, err = io.WriteString(part, content)
		must(t, err)
	}
	must(t, writer.Close())
	return out.String()
}

func TestWorkbookPartsAreFoundByTheirRelationships(t *testing.T) {
	t.Parallel()
	link := func(kind, target string) string {
		return `<Relationship Id="` + kind + `" Type="http://purl.oclc.org/ooxml/officeDocument/relationships/` + kind + `" Target="` + target + `"/>`
	}
	links := func(links ...string) string { return "<Relationships>" + strings.Join(links, "") + "</Relationships>" }
	const (
		index = `<workbook xmlns:r="r"><sheets><sheet name="A" r:id="worksheet"/></sheets></workbook>`
		texts = `<sst><si><t>town</t></si><si><t>Tromsø</t></si></sst>`
		sheet = `<worksheet><sheetData><row><c t="s"><v>0</v></c></row><row><c t="s"><v>1</v></c></row></sheetData></worksheet>`
	)
	utf16 := func(xml string) string {
		return encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), `<?xml version="1.0" encoding="UTF-16"?>`+xml)
	}
	beside := links(link("worksheet", "a.xml"), link("sharedStrings", "texts.xml"))
	s := start(t, folderOf(t, map[string]string{
		"root.xlsx": zipOf(t, map[string]string{
			"_rels/.rels": links(link("officeDocument", "book.xml")), "_rels/book.xml.rels": beside,
			"book.xml": index, "a.xml": sheet, "texts.xml": texts,
		}),
		"deep.xlsx": zipOf(t, map[string]string{
			"_rels/.rels":             links(link("thumbnail", "x.png"), link("officeDocument", "/a/b/Main.xml")),
			"a/b/_rels/main.xml.rels": links(link("worksheet", "../my%20sheet.xml"), link("sharedStrings", "/texts.xml")),
			"a/b/main.xml":            index, "a/my sheet.xml": sheet, "texts.xml": texts,
		}),
		"wide.xlsx": zipOf(t, map[string]string{
			"xl/_rels/workbook.xml.rels": utf16(beside), "xl/workbook.xml": utf16(index), "xl/a.xml": utf16(sheet), "xl/texts.xml": utf16(texts),
		}),
		"xlsb.xlsx":   zipOf(t, map[string]string{"_rels/.rels": links(link("officeDocument", "xl/workbook.bin"))}),
		"letter.xlsx": zipOf(t, map[string]string{"_rels/.rels": links(link("officeDocument", "text.xml")), "text.xml": "<document/>"}),
	}))
	for _, table := range []string{"root", "deep", "wide"} {
		s.query(t, "SELECT town FROM "+table).wantRows(`[["Tromsø"]]`).wantField("notice", "")
	}
	s.query(t, "FROM xlsb").wantError("IOException", "xlsb format")
	s.query(t, "FROM letter").wantError("IOException", "document")
}

func TestCellHasOneValue(t *testing.T) {
	t.Parallel()
	cells := []string{
		`<c t="inlineStr"><is><t>step</t></is></c>`,
		`<c t="inlineStr"><v>2.0</v><is><t>2.</t></is></c>`,
		`<c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r></is><v>0</v></c>`,
		`<c t="inlineStr"><v>only</v></c>`,
		`<c><v>7</v><is><t>seven</t></is></c>`,
		`<c><is><t>untyped</t></is></c>`,
		`<c t="str"><v>_xD83E__xDD86_ _x005F_x000D_</v></c>`,
	}
	sheet := "<worksheet><sheetData><row>" + strings.Join(cells, "</row><row>") + "</row></sheetData></worksheet>"
	s := start(t, folderOf(t, map[string]string{"steps.xlsx": withSheet(t, sheet, 0)}))
	s.query(t, "SELECT step FROM steps").wantRows(`[["2."],["ab"],["only"],["7"],["untyped"],["🦆 _x000D_"]]`)
}

func TestCellsMergedDownRows(t *testing.T) {
	t.Parallel()
	merged := func(ranges string, rows ...[]any) string {
		return bookOf(t, func(book *excelize.File) {
			putRows(t, book, "Sheet1", 1, 1, rows...)
			for cells := range strings.FieldsSeq(ranges) {
				from, to, _ := strings.Cut(cells, ":")
				must(t, book.MergeCell("Sheet1", from, to))
			}
		})
	}
	s := start(t, folderOf(t, map[string]string{
		"labels.xlsx": merged("C5:C6 A5:A6 A2:A4", []any{"region", "n", "due"},
			[]any{"north", 1, "2026-01-05"}, []any{nil, 2}, []any{nil, 4}, []any{"south", 8, "2026-02-05"}, []any{nil, 16}, []any{nil, 32}),
		"numbers.xlsx": merged("B2:B3 C2:C3", []any{"item", "freight", "typed"}, []any{"bolt", 40, "2.5"}, []any{"nut"}, []any{"pin", 5, "1.5"}),
		"tall.xlsx":    merged("A1:A2 B1:B2 A3:A4 B3:B4", []any{"item", "n"}, nil, []any{"bolt", 1}, nil, []any{"nut", 2}),
		// Some programs keep a value in the cells that a merge covers.
		"covered.xlsx": withSheet(t, `<worksheet><sheetData><row><c t="str"><v>item</v></c><c t="str"><v>n</v></c></row>`+
			strings.Repeat(`<row><c t="str"><v>bolt</v></c><c><v>40</v></c></row>`, 2)+
			`</sheetData><mergeCells><mergeCell ref="B2:B3"/><mergeCell ref="?:B9"/></mergeCells></worksheet>`, 0),
		"subtotal.xlsx": merged("A2:A4", []any{"region", "item", "n"},
			[]any{"north", "bolt", 1}, []any{nil, "nut", 2}, []any{nil, "Total", 3}, []any{"south", "pin", 9}),
	}))
	s.query(t, "FROM labels").wantField("notice", "").
		wantRows(`[["north",1,"2026-01-05"],["north",2,null],["north",4,null],["south",8,"2026-02-05"],["south",16,"2026-02-05"],[null,32,null]]`)
	wantContains(t, s.query(t, "SELECT count(*), sum(freight)::INT, sum(typed)::INT FROM numbers").wantRows(`[[3,45,4]]`).Notice, "B2:B3")
	s.query(t, "FROM covered").wantRows(`[["bolt",40],["bolt",null]]`)
	s.query(t, "FROM tall").wantRows(`[["bolt",1],["nut",2]]`).wantField("notice", "")
	wantContains(t, s.query(t, "SELECT count(region) FROM subtotal").wantRows(`[[4]]`).Notice, "totals", "row 4")
}
