package datafile

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/xlsx"
	"github.com/duckgate/duckgate/internal/engine/feed"
	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/testkit/fakeengine"
)

type plainDB struct{ *duckfile.DB }

func (db plainDB) Texts(_ context.Context, sql string) ([][]string, error) {
	rows, err := db.Query(sql)
	for _, row := range rows {
		if at := slices.Index(row, "NULL"); at >= 0 {
			row[at] = ""
		}
	}
	return rows, err
}

func (db plainDB) Feed(source feed.Source, run func(string) error) error {
	return db.Conn().Feed(source, run)
}

func openDuckDB(tb testing.TB) *duckfile.DB {
	tb.Helper()
	db, err := duckfile.Open(":memory:")
	if err == nil {
		tb.Cleanup(db.Close)
		_, err = db.Query("SET TimeZone = 'UTC'; SET threads = 3")
	}
	if err = errors.Join(err, db.Conn().EnableFeeds()); err != nil {
		tb.Fatal(err)
	}
	return db
}

// imported is a file as a caller would see it.
type imported struct {
	Report
	rows [][]string
}

// importFile fails the test if the cause of a refusal is DuckDB's, which is given only what it can read.
func importFile(t *testing.T, db *duckfile.DB, name string, content []byte) (got imported, ok bool) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	scanner := NewScanner(path, os.Open)
	tables, _, err := scanner.Scan()
	if err != nil || len(tables) == 0 || tables[0].Problem != nil {
		return got, false
	}
	if _, err := db.Query("DROP TABLE IF EXISTS t"); err != nil {
		t.Fatal(err)
	}
	if got.Report, err = scanner.Import(t.Context(), tables[0], Destination{DB: plainDB{db}, Name: "t", Scratch: dir, ScratchBytes: 1 << 30}); err != nil {
		if strings.Contains(err.Error(), " Error: ") || strings.Contains(err.Error(), ErrChanged.Error()) {
			t.Fatalf("refused with: %v", err)
		}
		return got, false
	}
	if got.rows, err = db.Query("FROM t"); err != nil || len(got.rows) != int(got.Rows) {
		t.Fatalf("%d rows are reported and %d are there (%v)", got.Rows, len(got.rows), err)
	}
	return got, true
}

var marker = regexp.MustCompile(`qz[a-y]`)

// FuzzCSV wants each marked word of any file to be in the table, unless the report says that something was left out.
func FuzzCSV(f *testing.F) {
	for _, seed := range []string{
		"name,n\nqza,1\nqzb,2\n", "Title\n\nname;n\r\n\"qza\r\nqzb\";1,5\r\nTotal;1,5\r\n", "a\tb\nqza\t5\" qzb\t1\n", "sep=|\na|b\nqza|\\N\n# qzb\n",
		"a, b\r\"qza \\\"x\\\"\", 2026-01-31\r---,---\rqzb\r", "\ufeffn\nqza, qzb\n\"\"\n", "a,a,\n\xe9qza,1,\n,,qzb\n", "a,b\nkg,m\n1,2\n\nqza,qzb\n",
	} {
		f.Add([]byte(seed))
	}
	db := openDuckDB(f)
	f.Fuzz(func(t *testing.T, content []byte) {
		got, ok := importFile(t, db, "f.csv", content)
		isUTF16 := bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff"))
		said := fmt.Sprint(got.Notes, got.Warnings)
		if !ok || isUTF16 || len(got.Others) > 0 || strings.Contains(strings.ToLower(said), "left out") {
			return
		}
		columns, _ := db.Query("SELECT column_name FROM (DESCRIBE t)")
		kept := fmt.Sprint(columns, got.rows, said)
		for _, word := range marker.FindAll(content, -1) {
			if strings.Count(kept, string(word)) < bytes.Count(content, word) {
				t.Fatalf("%s is lost from %q", word, kept)
			}
		}
	})
}

// FuzzJSON wants a row for each record of an array, and its marked words in that row.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`[{"a":1,"b":"qza"},{"b":"","c":null},{}]`, `[{"a":{"x":[1,2.5],"y":"qza"}},{"a":{"y":["qzb"]}}]`, `[1,"qza",null,[true]]`, `[{"a":NaN}]`,
		`{"data":[{"a":"2026-01-31"}],"n":1}`, `{"a":{"0":1,"1":2}}`, "{\"a\":1e5}\n{\"a\":\"\\ud83e\\udd86\"}", `[{"":1,"A":[],"a":{"qza":{}}}]`,
	} {
		f.Add([]byte(seed))
	}
	db := openDuckDB(f)
	f.Fuzz(func(t *testing.T, content []byte) {
		got, ok := importFile(t, db, "f.json", content)
		var records []any
		if !ok || json.Unmarshal(content, &records) != nil {
			return
		}
		if len(got.rows) != len(records) {
			t.Fatalf("%d records gave %d rows", len(records), len(got.rows))
		}
		columns, _ := db.Query("SELECT column_name FROM (DESCRIBE t)")
		for i, record := range records {
			for _, word := range marker.FindAllString(fmt.Sprint(record), -1) {
				if !strings.Contains(fmt.Sprint(columns, got.rows[i]), word) {
					t.Fatalf("%s is lost from %q", word, got.rows[i])
				}
			}
		}
	})
}

// FuzzSheet reads any cells, in any number format.
func FuzzSheet(f *testing.F) {
	f.Add("", "")
	f.Add(`<row r="2"><c r="A2" s="1"><v>46053.5</v></c><c r="B2" t="s"><v>0</v></c></row>`, "yyyy-mm-dd hh:mm")
	f.Add(`<row><c t="b"><v>1</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row><row r="9"><c s="1"><v>501</v></c></row>`, "00000")
	f.Add(`<row><c t="d"><v>2026-01-31T10:00:00</v></c><c s="1"><v>-1.5E+20</v></c><c t="str"><v>_x000D_</v></c></row>`, "[h]:mm;@")
	db := openDuckDB(f)
	f.Fuzz(func(t *testing.T, rows, format string) {
		text := func(a, b string) string {
			return `<row><c t="inlineStr"><is><t>` + a + `</t></is></c><c t="inlineStr"><is><t>` + b + `</t></is></c></row>`
		}
		const relation = `<Relationship Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/`
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		for name, content := range map[string]string{
			"_rels/.rels":     `<Relationships>` + relation + `officeDocument" Id="a" Target="xl/workbook.xml"/></Relationships>`,
			"xl/workbook.xml": `<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="s" r:id="a"/></sheets></workbook>`,
			"xl/_rels/workbook.xml.rels": `<Relationships>` + relation + `worksheet" Id="a" Target="sheet.xml"/>` + relation + `styles" Id="b" Target="styles.xml"/>` +
				relation + `sharedStrings" Id="c" Target="sharedStrings.xml"/></Relationships>`,
			"xl/sharedStrings.xml": `<sst><si><t>shared</t></si></sst>`,
			"xl/styles.xml":        `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="` + format + `"/></numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs></styleSheet>`,
			"xl/sheet.xml":         `<worksheet><sheetData>` + text("a", "b") + rows + text("qza", "qzb") + `</sheetData></worksheet>`,
		} {
			part, _ := archive.CreateHeader(&zip.FileHeader{Name: name}) // writing to memory cannot fail
			_, _ = part.Write([]byte(content))
		}
		_ = archive.Close()
		got, ok := importFile(t, db, "f.xlsx", file.Bytes())
		if rows == "" && format == "" && !ok {
			t.Fatal("a plain workbook is refused")
		}
		columns, _ := db.Query("SELECT column_name FROM (DESCRIBE t)")
		if kept := fmt.Sprint(columns, got); ok && !strings.Contains(kept, "qzb") && !strings.Contains(kept, "eft out") {
			t.Fatalf("the last row is lost from %q", kept)
		}
	})
}

// FuzzExportedWorkbook wants text and numbers that package spreadsheet wrote to read back the same.
func FuzzExportedWorkbook(f *testing.F) {
	f.Add("=1+1 <&> é🦆\r\n", int64(7))
	f.Add("_x0041_x0042_ _x005F_", int64(1<<53+1))
	db := openDuckDB(f)
	f.Fuzz(func(t *testing.T, text string, n int64) {
		if !utf8.ValidString(text) {
			return
		}
		table := &engine.Table{Columns: []engine.Column{{Name: "label", Type: "VARCHAR"}, {Name: "n", Type: "BIGINT"}}}
		want := []string{"a" + text, fmt.Sprint(n)}
		cell, _ := json.Marshal(want[0])
		fakeengine.AppendRow(table, cell, []byte(want[1]))
		path := filepath.Join(t.TempDir(), "f.xlsx")
		workbook := xlsx.NewWorkbook(path)
		defer workbook.Close()
		if err := workbook.Append(table); err != nil {
			if engine.AsError(err).Type != engine.ValueError {
				t.Fatal(err)
			}
			return
		}
		if _, err := workbook.Save(t.Context()); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(path)
		got, ok := importFile(t, db, "f.xlsx", content)
		if !ok || (len(got.Warnings) == 0 && len(got.Columns) == 0 && !slices.EqualFunc(got.rows, [][]string{want}, slices.Equal)) {
			t.Fatalf("%q came back as %q", want, got.rows)
		}
	})
}
