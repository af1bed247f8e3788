package reply_test

import (
	"encoding/csv"
	"encoding/json"
	"html"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/testkit/fakeengine"
)

// FuzzFormats wants each format to keep to its budget, and to read back as the rows or say that it was cut.
func FuzzFormats(f *testing.F) {
	f.Add("name", "a,\"b\"\n|c|\\", uint8(1), uint8(3), uint16(0))
	f.Add("#", " *NULL* &amp; é🦆\r", uint8(90), uint8(40), uint16(900))
	f.Add("", "", uint8(0), uint8(0), uint16(60000))
	f.Fuzz(func(t *testing.T, name, unit string, repeats, rows uint8, room uint16) {
		if !utf8.ValidString(name) || !utf8.ValidString(unit) || len(unit) > 100 {
			return
		}
		text := strings.Repeat(unit, int(repeats))
		table := &engine.Table{Columns: []engine.Column{{Name: "n", Type: "BIGINT"}, {Name: "v" + name, Type: "VARCHAR"}}}
		for i := range int(rows % 32) {
			fakeengine.AppendRow(table, []byte(strconv.Itoa(i)), quoted(text))
		}
		for _, format := range config.Formats {
			p := page(table, budget(20, 600+int(room)))
			p.Layout = reply.LayoutOf(format)
			rendered, err := p.Render()
			if err != nil || !utf8.ValidString(rendered.Text) {
				t.Fatalf("%s: %q (%v)", format, rendered.Text, err)
			}
			checkSize(t, rendered, p.Budget)
			if format == "json" {
				checkRows(t, decode(t, rendered, nil), table, 0, false)
				continue
			}
			cut, want := rendered.Rows < table.RowCount, text
			if format == "csv" {
				want = strings.ReplaceAll(text, "\r\n", "\n") // as encoding/csv does
			}
			for i, row := range readBack(t, format, rendered, "v"+name) {
				whole := len(row) == 2 && row[1] == want
				if row[0] != strconv.Itoa(i) || (len(row) == 2 && !whole && !strings.HasPrefix(want, strings.TrimRight(strings.TrimSuffix(row[1], reply.CutMark), "\r"))) {
					t.Fatalf("%s: row %d is %q", format, i, row)
				}
				cut = cut || !whole
			}
			if cut && !strings.Contains(rendered.Text, "truncated") {
				t.Fatalf("%s: the cut is not stated: %q", format, rendered.Text)
			}
		}
	})
}

var (
	markdownCell   = regexp.MustCompile(`((?:[^|\\]|\\.)*)\|`)
	markdownEscape = regexp.MustCompile(`\\.|&#\d+;`)
)

// readBack parses the rows of a text format.
func readBack(t *testing.T, format string, rendered reply.Reply, name string) [][]string {
	t.Helper()
	rows, lines := make([][]string, rendered.Rows), strings.Split(rendered.Text, "\n")
	switch format {
	case "csv":
		reader := csv.NewReader(strings.NewReader(rendered.Text))
		reader.Comment = '#'
		all, err := reader.ReadAll()
		if err != nil || len(all) != 1+len(rows) {
			t.Fatalf("%q is not a header and %d rows (%v)", rendered.Text, len(rows), err)
		}
		return all[1:]
	case "jsonl":
		for i := range rows {
			var members map[string]json.RawMessage
			if err := json.Unmarshal([]byte(lines[i]), &members); err != nil {
				t.Fatalf("%q: %v", lines[i], err)
			}
			rows[i] = []string{string(members["n"])}
			if text := ""; json.Unmarshal(members[name], &text) == nil {
				rows[i] = append(rows[i], text)
			}
		}
	default:
		for i := range rows {
			for _, cell := range markdownCell.FindAllStringSubmatch(lines[2+i][1:], -1) {
				rows[i] = append(rows[i], markdownEscape.ReplaceAllStringFunc(cell[1], func(escape string) string {
					if escape == "&#0;" { // which HTML has no character for
						return "\x00"
					}
					return html.UnescapeString(strings.TrimPrefix(escape, `\`))
				}))
			}
		}
	}
	return rows
}
