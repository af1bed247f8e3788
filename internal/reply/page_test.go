package reply_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/testkit/fakeengine"
	"github.com/duckgate/duckgate/internal/testkit/property"
)

func page(table *engine.Table, b reply.Budget) reply.Page {
	return reply.Page{Table: table, Layout: reply.JSON{}, Budget: b, Cursor: strconv.Itoa}
}

func render(t fatal, p reply.Page) decoded {
	t.Helper()
	rendered, err := p.Render()
	r := decode(t, rendered, err)
	checkSize(t, rendered, p.Budget)
	return r
}

// checkSize allows a page past the preview's size only for the sake of one row.
func checkSize(t fatal, rendered reply.Reply, b reply.Budget) {
	t.Helper()
	if size := chars(rendered.Text); size > b.MaxChars || (size > b.Chars && rendered.Rows > 1) || rendered.Rows > b.Rows {
		t.Fatalf("%d rows in %d characters are over %+v", rendered.Rows, size, b)
	}
}

func TestPagingLosesAndRepeatsNoRow(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var cursors reply.Cursors
		table, b := drawTable(t), drawBudget(t, 400)
		rendered, err := cursors.First(1, page(table, b))
		for from := 0; ; {
			r := decode(t, rendered, err)
			checkSize(t, rendered, b)
			checkRows(t, r, table, from, false)
			if from += r.RowCount; (r.Cursor == "") != (from == table.RowCount) || (r.RowCount == 0 && r.Cursor != "") {
				t.Fatalf("the cursor is %q after %d of %d rows", r.Cursor, from, table.RowCount)
			}
			if r.Cursor == "" {
				return
			}
			b = drawBudget(t, 400)
			rendered, err = cursors.Next(1, r.Cursor, b, "")
		}
	})
}

func TestAnExactFitIsNotCut(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		table := drawTable(t)
		table.More = false
		whole, err := page(table, budget(ample, ample)).Render()
		if decode(t, whole, err).Truncated {
			t.Fatalf("cut with room to spare: %s", whole.Text)
		}
		exact := budget(max(table.RowCount, 1), chars(whole.Text))
		if got, err := page(table, exact).Render(); got.Text != whole.Text {
			t.Fatalf("in exactly its own size, got %s (%v)", got.Text, err)
		}
		if got, err := page(table, budget(exact.Rows, exact.Chars-1)).Render(); err == nil && !decode(t, got, nil).Truncated {
			t.Fatalf("one character short, got %s", got.Text)
		}
	})
}

func TestATinyBudgetGivesAPageOrAnError(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p := page(drawTable(t), budget(10, rapid.IntRange(0, 40).Draw(t, "tens")*10))
		p.Notice = drawText(t)
		if _, err := p.Render(); err != nil {
			if failure := engine.AsError(err); failure.Type != engine.ValueError || !strings.Contains(failure.Message, "--max-chars") {
				t.Fatalf("got %+v", failure)
			}
			return
		}
		r := render(t, p)
		if checkRows(t, r, p.Table, 0, false); r.Notice != p.Notice {
			t.Fatalf("the notice became %q", r.Notice)
		}
	})
}

func TestTheSmallestMaxCharsHasRoomForALongValue(t *testing.T) {
	least, err := config.Load(config.Layer{"max-chars": {{Text: "1"}}}, func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatal(err)
	}
	table := &engine.Table{Columns: []engine.Column{{Name: "description", Type: "VARCHAR"}}}
	for range 2 {
		fakeengine.AppendRow(table, quoted(strings.Repeat("x", 5000)))
	}
	rendered, err := new(reply.Cursors).First(1, page(table, budget(10, least.MaxChars)))
	checkRows(t, decode(t, rendered, err), table, 0, false)
}

func TestOneBigCellNeverCostsTheOtherRows(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(1, 50).Draw(t, "rows")
		big := rapid.IntRange(0, rows-1).Draw(t, "big row")
		table := &engine.Table{Columns: []engine.Column{{Name: "text", Type: "VARCHAR"}}}
		for i := range rows {
			text := "short"
			if i == big {
				text = strings.Repeat("é", 5000)
			}
			fakeengine.AppendRow(table, quoted(text))
		}
		b := budget(rows, rapid.IntRange(1000, 5000).Draw(t, "chars"))
		rendered, err := page(table, b).Render()
		r := decode(t, rendered, err)
		checkRows(t, r, table, 0, false)
		if r.RowCount != rows || chars(rendered.Text) != b.Chars {
			t.Fatalf("got %d of %d rows, and used %d of %d characters", r.RowCount, rows, chars(rendered.Text), b.Chars)
		}
	})
}

func TestManyColumns(t *testing.T) {
	table := &engine.Table{}
	for i := range 3000 {
		table.Columns = append(table.Columns, engine.Column{Name: fmt.Sprintf("column%d", i), Type: "INTEGER"})
	}
	fakeengine.AppendRow(table, slices.Repeat([][]byte{[]byte("1")}, 3000)...)
	r := render(t, page(table, reply.Budget{Rows: 10, Chars: 400, MaxRows: 10, MaxChars: 8000}))
	if checkRows(t, r, table, 0, false); r.RowCount != 1 || len(r.Columns) < 300 {
		t.Errorf("got %d rows of %d columns", r.RowCount, len(r.Columns))
	}
}

func drawEarlier(t *rapid.T) []engine.Table {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) engine.Table { return *drawTable(t) }), 1, 6).Draw(t, "earlier")
}

func TestEarlierResultsShareTheBudget(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p := page(drawTable(t), drawBudget(t, 400))
		p.Earlier, p.Omitted = drawEarlier(t), rapid.IntRange(0, 2).Draw(t, "omitted")
		r := render(t, p)
		dropped := len(p.Earlier) - len(r.Earlier)
		omitted := p.Omitted + dropped
		checkRows(t, r, p.Table, 0, omitted > 0)
		if omitted > 0 && !strings.Contains(r.Warning, fmt.Sprintf("first %d statements", omitted)) {
			t.Fatalf("%d results are missing, but the warning is %q", omitted, r.Warning)
		}
		rows := r.RowCount
		for i, earlier := range r.Earlier {
			checkRows(t, earlier, &p.Earlier[dropped+i], 0, false)
			rows += earlier.RowCount
		}
		if rows > p.Budget.MaxRows || (r.RowCount == 0 && p.Table.RowCount > 0) {
			t.Fatalf("%d rows, %d of them the last result's, under %+v", rows, r.RowCount, p.Budget)
		}
	})
}

func TestSeveralResultsThatFitAreNotCut(t *testing.T) {
	for name, earlierRows := range map[string][]int{"one": {40}, "mostly earlier": {90}, "several": {30, 1, 9}} {
		t.Run(name, func(t *testing.T) {
			const maxRows = 100
			p := page(nil, budget(maxRows, ample))
			left := maxRows
			for _, rows := range earlierRows {
				p.Earlier, left = append(p.Earlier, *numbers(rows)), left-rows
			}
			p.Table = numbers(left)
			whole, err := p.Render()
			if decode(t, whole, err); strings.Contains(whole.Text, "truncated") {
				t.Fatalf("exactly the most rows were cut: %s", whole.Text)
			}
			p.Budget = budget(maxRows, chars(whole.Text))
			if got, err := p.Render(); got.Text != whole.Text {
				t.Errorf("in exactly its own size, got %s (%v)", got.Text, err)
			}
		})
	}
}

func TestAListingIsCutLikeAnyResult(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		type item struct {
			N    int    `json:"n"`
			Text string `json:"text"`
		}
		items := make([]item, rapid.IntRange(0, 60).Draw(t, "items"))
		for i := range items {
			items[i] = item{i, drawText(t)}
		}
		b := drawBudget(t, 600)
		w := reply.Writer{Limits: reply.Limits{MaxRows: b.Rows, MaxChars: b.MaxChars, PreviewChars: b.Chars}, Cursors: new(reply.Cursors)}
		rendered, err := reply.List(struct {
			Database   string
			Tables     reply.Items
			TableCount int
		}{Database: `a "b" {"":"items"}`, TableCount: 7}, items).Render(w)
		var listing struct {
			Database   string
			Tables     []struct{ N int }
			TableCount int
			Truncated  bool
		}
		if err != nil || json.Unmarshal([]byte(rendered.Text), &listing) != nil || listing.Database != `a "b" {"":"items"}` || listing.TableCount != 7 {
			t.Fatalf("got %s (%v)", rendered.Text, err)
		}
		checkSize(t, rendered, b)
		for i, row := range listing.Tables {
			if row.N != i {
				t.Fatalf("row %d is %d", i, row.N)
			}
		}
		if len(listing.Tables) < len(items) && (!listing.Truncated || !rendered.HasCursor) {
			t.Fatalf("the cut is not stated: %s", rendered.Text)
		}
	})
}

func TestUniqueNames(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var columns []engine.Column
		for _, name := range rapid.SliceOf(rapid.SampledFrom([]string{"a", "A", "a_1", "A_2", "a_1_1", ""})).Draw(t, "names") {
			columns = append(columns, engine.Column{Name: name})
		}
		used, given := map[string]bool{}, map[string]bool{}
		for i, name := range reply.UniqueNames(columns) {
			original := columns[i].Name
			if used[strings.ToLower(name)] || (name != original && !given[strings.ToLower(original)]) {
				t.Fatalf("column %d, %q, became %q", i, original, name)
			}
			used[strings.ToLower(name)], given[strings.ToLower(original)] = true, true
		}
	})
}

func TestFailureFitsAndKeepsItsStart(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		failure := &engine.Error{Type: engine.OutOfMemoryException, Message: drawText(t), Hint: drawText(t)}
		notice, maxChars := drawText(t), rapid.IntRange(400, 3000).Draw(t, "maxChars")
		text := reply.Writer{Limits: reply.Limits{PreviewChars: maxChars}, Notice: notice}.Failure(failure).Text
		got := struct {
			Success                        bool
			Error, ErrorType, Hint, Notice string
		}{Success: true}
		if err := json.Unmarshal([]byte(text), &got); err != nil || got.Success || got.ErrorType != failure.Type || chars(text) > maxChars {
			t.Fatalf("in %d characters, got %s (%v)", maxChars, text, err)
		}
		fits := chars(reply.Writer{Limits: reply.Limits{PreviewChars: ample}, Notice: notice}.Failure(failure).Text) <= maxChars
		for _, pair := range [][2]string{{got.Error, failure.Message}, {got.Hint, failure.Hint}, {got.Notice, notice}} {
			start, marked := strings.CutSuffix(pair[0], reply.CutMark)
			if pair[0] != pair[1] && (fits || !marked || start == "" || !strings.HasPrefix(pair[1], start)) {
				t.Fatalf("%q became %q", pair[1], pair[0])
			}
		}
	})
}
