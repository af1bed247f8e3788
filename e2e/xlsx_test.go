package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// exportWorkbook exports a query, and returns the reply's text and the workbook.
func exportWorkbook(t *testing.T, sql string) (string, *excelize.File) {
	t.Helper()
	dir := tempDir(t)
	s := start(t, "--export-dir", dir)
	s.query(t, "SET TimeZone = 'Asia/Tokyo'").wantSuccess()
	text, isError := s.callText(t, "export", object{"query": sql, "output": "out.xlsx"})
	if isError {
		t.Fatal(text)
	}
	book, err := excelize.OpenFile(filepath.Join(dir, "out.xlsx"))
	must(t, err)
	t.Cleanup(func() { _ = book.Close() })
	return text, book
}

func TestXlsxKeepsTypesAndValues(t *testing.T) {
	t.Parallel()
	const number, text = excelize.CellTypeUnset, excelize.CellTypeInlineString
	cases := []struct {
		sql   string
		kind  excelize.CellType
		shown string
	}{
		{"999999999999999", number, "999999999999999"},
		{"1234567890123456", text, "1234567890123456"},
		{"-12.50", number, "-12.50"},
		{"1.5::DECIMAL(38, 20)", number, "1.50000000000000000000"},
		{"1234567890.1234567", text, "1234567890.1234567"},
		{"0.1::FLOAT", number, "0.1"},
		{"2.9999999999999996::DOUBLE", number, "3"},
		{"'nan'::DOUBLE", text, "NaN"},
		{"1.7e308", text, "1.7e+308"},
		{"true", excelize.CellTypeBool, "TRUE"},
		{"DATE '2024-02-29'", number, "2024-02-29"},
		{"DATE '1899-12-31'", text, "1899-12-31"},
		{"'infinity'::DATE", text, "infinity"},
		{"TIMESTAMP '2024-02-29 13:14:15'", number, "2024-02-29 13:14:15"},
		{"TIMESTAMP_NS '2024-02-29 13:14:15.123456789'", text, "2024-02-29 13:14:15.123456789"},
		{"TIMESTAMPTZ '2024-02-29 12:00:00+00'", number, "2024-02-29 21:00:00+09"},
		{"TIME '13:14:15'", number, "13:14:15"},
		{"'=1+1'", text, "=1+1"},
		{"'007'", text, "007"},
		{"' <a>&\r\n東京 '", text, " <a>&\r\n東京 "},
		{"'a_x0041_b'", text, "a_x0041_b"},
		{"[1, 2]", text, "[1,2]"},
		{"repeat('é', 32767)", text, strings.Repeat("é", 32767)},
		{"NULL::INTEGER", number, ""},
	}
	var outputs []string
	for _, c := range cases {
		outputs = append(outputs, c.sql+` AS "=same"`)
	}
	reply, book := exportWorkbook(t, "SELECT "+strings.Join(outputs, ", "))
	wantContains(t, reply, `"format":"xlsx","rows":1,`, "cannot hold them: 7.", "15 digits: 1.")
	for i, c := range cases {
		column, err := excelize.ColumnNumberToName(i + 1)
		must(t, err)
		header, _ := book.GetCellValue("Sheet1", column+"1")
		shown, _ := book.GetCellValue("Sheet1", column+"2")
		kind, _ := book.GetCellType("Sheet1", column+"2")
		formula, _ := book.GetCellFormula("Sheet1", column+"2")
		if header != "=same" || shown != c.shown || kind != c.kind || formula != "" {
			t.Errorf("%s: header %q, type %d, formula %q, shown as %.50q; want type %d, %.50q", c.sql, header, kind, formula, shown, c.kind, c.shown)
		}
	}
}

func TestXlsxHoldsEveryRow(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		sql  string
		rows int
		last []string
	}{
		{"SELECT i, repeat('x', 500) FROM range(5000) t(i)", 5001, []string{"4999", strings.Repeat("x", 500)}},
		{"SELECT 1 AS a, 2 AS b WHERE false", 1, []string{"a", "b"}},
		{"PIVOT (VALUES ('a', 1), ('b', 2)) t(k, v) ON k USING sum(v)", 2, []string{"1", "2"}},
	} {
		_, book := exportWorkbook(t, c.sql)
		rows, err := book.GetRows("Sheet1")
		must(t, err)
		if len(rows) != c.rows || !slices.Equal(rows[len(rows)-1], c.last) {
			t.Errorf("%s: %d rows, ending in %q", c.sql, len(rows), rows[len(rows)-1])
		}
	}
}

func TestXlsxRefusalsLeaveNoFile(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	s := start(t, "--export-dir", dir)
	for _, c := range []struct{ sql, words string }{
		{"SELECT NULL FROM range(1048576)", "1,048,576"},
		{"SELECT " + strings.Repeat("1,", 16384) + "1", "16,384"},
		{"SELECT repeat('x', 32768) AS note", `Row 1 of the column "note" has more than 32,767`},
		{"SELECT repeat('🦆', 16384)", "32,767"},
		{"SELECT range(100000)", "32,767"},
		{"SELECT 'a' || chr(1)", "U+0001"},
	} {
		s.call(t, "export", object{"query": c.sql, "output": "out.xlsx"}).wantError("ValueError", c.words, "No file was written")
	}
	s.export(t, "SELECT CASE WHEN i < 300000 THEN NULL ELSE error('late') END FROM range(300001) t(i)", "out.xlsx").wantError("InvalidInputException", "late")
	s.call(t, "export", object{"query": "SELECT 1", "format": "xlsx"}).wantError("ValueError", "needs an output file")
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Fatalf("the folder holds %v (%v)", left, err)
	}
}
