package reply_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/testkit/fakeengine"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// fatal is what the helpers need of a *testing.T or a *rapid.T.
type fatal interface {
	Helper()
	Fatalf(format string, args ...any)
}

// decoded is a page as a client reads it.
type decoded struct {
	Success     bool
	Columns     []string
	ColumnTypes []string
	Rows        [][]json.RawMessage
	RowCount    int
	Truncated   bool
	Warning     string
	Cursor      string
	TotalRows   int
	Notice      string
	Earlier     []decoded
}

func decode(t fatal, rendered reply.Reply, err error) decoded {
	t.Helper()
	if err != nil {
		t.Fatalf("rendering failed: %v", err)
	}
	var r decoded
	if err := json.Unmarshal([]byte(rendered.Text), &r); err != nil || !utf8.ValidString(rendered.Text) {
		t.Fatalf("not valid JSON (%v): %s", err, rendered.Text)
	}
	if !r.Success || rendered.Rows != len(r.Rows) || rendered.HasCursor != (r.Cursor != "") {
		t.Fatalf("the reply disagrees with itself: %+v", rendered)
	}
	return r
}

func chars(text string) int { return utf8.RuneCountInString(text) }

func budget(rows, chars int) reply.Budget {
	return reply.Budget{Rows: rows, Chars: chars, MaxRows: rows, MaxChars: chars}
}

const ample = 1 << 20

func quoted(text string) []byte { return jsontext.AppendString(nil, text) }

// numbers is a table of one column that counts from zero.
func numbers(rows int) *engine.Table {
	table := &engine.Table{Columns: []engine.Column{{Name: "n", Type: "BIGINT"}}}
	for i := range rows {
		fakeengine.AppendRow(table, []byte(strconv.Itoa(i)))
	}
	return table
}

// drawText favours lengths near the point where shortening starts, in
// characters of each width and ones that need escapes.
func drawText(t *rapid.T) string {
	unit := rapid.SampledFrom([]string{"a", "é", "漢", "🦆", `"`, "a\n\\", "\x01bc"}).Draw(t, "unit")
	length := rapid.OneOf(rapid.IntRange(0, 12), rapid.IntRange(0, 12), rapid.IntRange(195, 215), rapid.IntRange(216, 1500)).Draw(t, "length")
	return strings.Repeat(unit, length/chars(unit))
}

func drawCell(t *rapid.T) []byte {
	switch rapid.IntRange(0, 3).Draw(t, "kind") {
	case 0:
		return quoted(drawText(t))
	case 1:
		return []byte("null")
	case 2:
		return fmt.Appendf(nil, `{"a":[1,%s]}`, quoted(drawText(t)))
	default:
		return []byte("-1.5")
	}
}

// drawTable numbers the rows in the first column, so that no two are alike.
func drawTable(t *rapid.T) *engine.Table {
	table := numbers(0)
	columns := rapid.OneOf(rapid.IntRange(0, 3), rapid.IntRange(0, 3), rapid.IntRange(0, 60)).Draw(t, "columns")
	for i := range columns {
		table.Columns = append(table.Columns, engine.Column{Name: fmt.Sprintf("é\"%d", i), Type: "VARCHAR"})
	}
	if columns > 0 && rapid.Bool().Draw(t, "long name") {
		table.Columns[1] = engine.Column{Name: drawText(t), Type: engine.Type(drawText(t))}
	}
	cells := rapid.SliceOfN(rapid.Custom(drawCell), 1, 7).Draw(t, "cells")
	for i := range rapid.IntRange(0, 120/(columns+3)+1).Draw(t, "rows") {
		row := [][]byte{[]byte(strconv.Itoa(i))}
		for column := range columns {
			row = append(row, cells[(i*columns+column)%len(cells)])
		}
		fakeengine.AppendRow(table, row...)
	}
	table.More = table.RowCount > 0 && rapid.Bool().Draw(t, "more")
	return table
}

func drawBudget(t *rapid.T, leastChars int) reply.Budget {
	b := budget(rapid.IntRange(1, 50).Draw(t, "Rows"), leastChars+rapid.IntRange(0, 60).Draw(t, "hundreds")*100+rapid.IntRange(0, 99).Draw(t, "Chars"))
	b.MaxRows += rapid.IntRange(0, 50).Draw(t, "extra rows")
	b.MaxChars += rapid.SampledFrom([]int{0, 500, 5000}).Draw(t, "extra chars")
	return b
}

// checkRows holds a page to the rows of its table from an index on, and to
// saying so exactly when it left something out.
func checkRows(t fatal, r decoded, table *engine.Table, from int, omitsResults bool) {
	t.Helper()
	if r.RowCount != len(r.Rows) || from+r.RowCount > table.RowCount || len(r.Columns) == 0 || len(r.ColumnTypes) != len(r.Columns) {
		t.Fatalf("the counts are wrong: %+v", r)
	}
	shortened := false
	for i, column := range table.Columns[:len(r.Columns)] {
		shortened = isShortened(t, quoted(r.Columns[i]), quoted(column.Name)) || shortened
		shortened = isShortened(t, quoted(r.ColumnTypes[i]), quoted(string(column.Type))) || shortened
	}
	rest := r.Rows
	for want := range table.Rows(from) {
		if len(rest) == 0 {
			break
		}
		if len(rest[0]) != len(r.Columns) {
			t.Fatalf("a row has %d cells for %d columns", len(rest[0]), len(r.Columns))
		}
		for i, cell := range rest[0] {
			shortened = isShortened(t, cell, want[i]) || shortened
		}
		rest = rest[1:]
	}
	anyCut := false
	for words, cut := range map[string]bool{
		"more rows":   from+r.RowCount < table.RowCount || table.More,
		reply.CutMark: shortened,
		"columns fit": len(r.Columns) < len(table.Columns),
		"left out":    omitsResults,
	} {
		if anyCut = anyCut || cut; strings.Contains(strings.ToLower(r.Warning), words) != cut {
			t.Fatalf("the warning is %q; want %q in it: %v", r.Warning, words, cut)
		}
	}
	if r.Truncated != anyCut {
		t.Fatalf("truncated is %v with the warning %q", r.Truncated, r.Warning)
	}
	if (r.TotalRows != 0 || r.Cursor != "") && (r.TotalRows == table.RowCount) == table.More {
		t.Fatalf("totalRows is %d for %d rows with More %v", r.TotalRows, table.RowCount, table.More)
	}
}

// isShortened fails unless a cell is the value, or enough of its start and a mark.
func isShortened(t fatal, cell, value []byte) bool {
	t.Helper()
	if string(cell) == string(value) {
		return false
	}
	var text, whole string
	if json.Unmarshal(value, &whole) != nil {
		whole = string(value)
	}
	err := json.Unmarshal(cell, &text)
	start, marked := strings.CutSuffix(text, reply.CutMark)
	if err != nil || !marked || chars(start) < 200 || !strings.HasPrefix(whole, start) {
		t.Fatalf("%s became %s", value, cell)
	}
	return true
}
