package datafile

import (
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// sameInBlocks wants a file to give the same table and report when several threads read it as when one does.
func sameInBlocks(t *testing.T, db *duckfile.DB, name, content string) {
	t.Helper()
	usualBlock, usualSample := blockBytes, sampleRows
	defer func() { blockBytes, sampleRows = usualBlock, usualSample }()
	read := func() (got imported, types [][]string, ok bool) {
		got, ok = importFile(t, db, name, []byte(content))
		types, _ = db.Query("SELECT column_name, column_type FROM (DESCRIBE t)")
		for name, note := range got.Columns {
			got.Columns[name] = strings.ReplaceAll(note, "in record", "in line")
		}
		got.Doubts, got.Others = nil, append([]Section{}, got.Others...) // the notes include the doubts
		return got, types, ok
	}
	blockBytes = 1 << 30
	want, wantTypes, wantOK := read()
	blockBytes, sampleRows = 700, 5
	got, gotTypes, gotOK := read()
	if gotOK != wantOK || (wantOK && (!reflect.DeepEqual(got, want) || !reflect.DeepEqual(gotTypes, wantTypes))) {
		t.Fatalf("in blocks: %v %v %+v\nin order: %v %v %+v\nof:\n%s", gotOK, gotTypes, got, wantOK, wantTypes, want, content)
	}
}

func TestCSVInBlocksIsReadAsInOrder(t *testing.T) {
	db := openDuckDB(t)
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 1))
		separator, newline := pick(random, ",", ";", "\t", "|", ", "), pick(random, "\n", "\r\n")
		var file strings.Builder
		file.WriteString(pick(random, "", "\ufeff", "Sales report"+newline+newline) + strings.Join([]string{"id", "amount", "day", "remark"}, separator) + newline)
		oddRow, oddity := 10+random.IntN(145), random.IntN(22)
		for i := range 150 {
			cells := []string{
				fmt.Sprint(i), fmt.Sprintf("%d.5", random.IntN(900)), fmt.Sprintf("%d/%d/2026", 1+random.IntN(12), 1+random.IntN(12)),
				pick(random, "plain", "", "Köln", `"a`+separator+`b"`, `"say ""hi"""`, `"two`+newline+`lines"`, `""`),
			}
			if i == oddRow {
				cells = spoil(cells, oddity)
			}
			file.WriteString(strings.Join(cells, separator) + newline)
		}
		file.WriteString(pick(random, "", newline, "Total"+separator+"5"+separator+separator, newline+"Source: the shop"+newline,
			newline+"Returns"+newline+strings.Join([]string{"reason", "count"}, separator)+newline+"broken"+separator+"4"+newline+"late"+separator+"2"+newline))
		sameInBlocks(t, db, "f.csv", file.String())
	}
}

func TestClosingRowsNeedNoSecondReading(t *testing.T) {
	const ending = "Total,90000\n\nSource: the shop's own books.\n"
	content, read := "item,units\n"+strings.Repeat("a long name for an item,3\n", 30_000)+ending, 0
	j := &job{table: Table{Bytes: int64(len(content))}, Destination: Destination{DB: twoThreads{new(int)}}}
	err := j.loadCSV(t.Context(), func(use func(io.Reader) error) error {
		r := strings.NewReader(content)
		defer func() { read += len(content) - r.Len() }()
		return use(r)
	}, dialect{separator: ','})
	if err != nil || read >= 2*len(content) || len(j.report.Warnings) != 1 || !strings.Contains(j.report.Warnings[0], "line 30004") {
		t.Errorf("read %d bytes of %d: %v %q", read, len(content), err, j.report.Warnings)
	}
}

func spoil(cells []string, oddity int) []string {
	switch amounts := []string{"TBD", "0.125", "NA", "1e-3", "007", "$4", "12345678901234567890.5"}; {
	case oddity < len(amounts):
		cells[1] = amounts[oddity]
	case oddity == 7:
		cells[2] = "1/31/2026"
	case oddity == 8:
		cells[2] = "31/1/2026 10:30"
	case oddity == 9:
		cells[3] = `5" pipe`
	case oddity == 10:
		return cells[:2]
	case oddity == 11:
		return append(cells, "extra")
	case oddity == 12:
		return nil
	case oddity == 13:
		return []string{"Total", "5", "", ""}
	case oddity == 15:
		return append(cells, "")
	case oddity == 16:
		return []string{"Source: the shop", "", "", ""}
	case oddity == 17:
		return []string{"---", "---", "---", "---"}
	case oddity == 18:
		return []string{"\nother", "table", "of", "words"}
	case oddity == 14:
		return []string{"id", "amount", "day", "remark"}
	}
	return cells
}

func TestJSONLinesInBlocksAreReadAsInOrder(t *testing.T) {
	db := openDuckDB(t)
	oddities := []string{
		`{"id":1.5}`, `{"id":"x"}`, `{"late":1,"later":[1]}`, `{"who":{"age":1.5}}`, `{"who":{"town":"Köln"}}`, `{"who":{"Age":1}}`, `{"who":3}`, `{"who":{"age":1,"age":2}}`,
		`{"tags":[1]}`, `{"tags":[["a"]]}`, `{"who":{"age":12345678901234567}}`, `{"id":1,"id":2}`, `{"id":NaN}`, `{"id":1`, `{}`, `{"none":{"a":true}}`, `{"none":{}}`,
		`{ "who" : { "name" : "a \"b\" \u00e9\\" , "age" : null } , "tags" : [ ] }`, `{"id":1} {"id":2}`, `{"empty":{"a":1}}`,
	}
	for seed, oddity := range oddities {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		var file strings.Builder
		oddRow := 10 + random.IntN(90)
		for i := range 100 {
			line := fmt.Sprintf(`{"id":%d,"none":null,"empty":{},"who":%s,"tags":%s}`, i,
				pick(random, `{"name":"a rather long name","age":3}`, `{"age":-4}`, "null"), pick(random, `["a","}"]`, "[]", `[null]`))
			if i == oddRow {
				line = oddity
			}
			file.WriteString(line + pick(random, "\n", "\r\n"))
		}
		sameInBlocks(t, db, "f.jsonl", file.String())
	}
}
