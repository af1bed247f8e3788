package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// The default limits on a reply.
const (
	maxRows      = 1024
	maxChars     = 50000
	previewChars = 8000
)

func TestHugeResultIsCutInFlatMemory(t *testing.T) {
	t.Parallel()
	s := start(t)
	r := s.query(t, "FROM range(100000000000) -- note").wantCut().wantFits(previewChars)
	r.want(r.Cursor != "" && r.TotalRows == 0, "a cursor and no total")

	pages := s.pages(t, r)
	wantCountingRows(t, pages)
	pages[len(pages)-1].wantCut() // the last page says that more existed

	for name, p := range map[string]process{"server": s.process(), "worker": s.worker(t)} {
		if peak := p.peakMegabytes(t); peak > 300 {
			t.Errorf("the %s used %d MB", name, peak)
		}
	}
}

// wantCountingRows checks that the first column counts up from 0, and returns how far.
func wantCountingRows(t *testing.T, pages []reply) (rows int) {
	t.Helper()
	for _, page := range pages {
		for _, row := range page.wantSuccess().Rows {
			page.want(fmt.Sprint(row[0]) == fmt.Sprint(rows), "row %d next, not %v", rows, row[0])
			rows++
		}
	}
	return rows
}

func TestLongCellsAreShortenedFirst(t *testing.T) {
	t.Parallel()
	s := start(t)
	r := s.query(t, "SELECT 1, repeat('x', 10000000)").wantCut().wantRowCount(1).wantFits(previewChars)
	cell := fmt.Sprint(r.Rows[0][1])
	r.want(strings.HasPrefix(cell, strings.Repeat("x", 200)) && !strings.HasSuffix(cell, "x"), "at least 200 characters and a mark")
	wantContains(t, r.Warning, "substr")

	s.query(t, "SELECT range, if(range = 0, repeat('x', 1000000), 'short') FROM range(50)").wantCut().wantRowCount(50).wantFits(previewChars)
}

func TestRowCeiling(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, c := range []struct {
		name              string
		rows, limit, want int
	}{
		{"exactly the ceiling", maxRows, maxRows, maxRows},
		{"one past the ceiling", maxRows + 1, maxRows, maxRows},
		{"a limit above the ceiling", 2000, 1000000, maxRows},
		{"exactly the limit", 5, 5, 5},
		{"one past the limit", 6, 5, 5},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := s.call(t, "execute_query", object{"sql": fmt.Sprintf("FROM range(%d)", c.rows), "limit": c.limit}).wantRowCount(c.want)
			cut := c.rows > c.want
			r.want(r.Truncated == cut && (r.Cursor != "") == cut, "a cut and a cursor: %v", cut)
		})
	}
}

func TestCharacterCeilingCountsTheTextSent(t *testing.T) {
	t.Parallel()
	s := start(t)
	const escapedSQL = `SELECT repeat('"é' || chr(1), 20) FROM range(1000)`
	s.query(t, escapedSQL).wantCut().wantFits(previewChars)
	r := s.call(t, "execute_query", object{"sql": escapedSQL, "limit": 1000}).wantCut().wantFits(maxChars)
	r.want(r.chars() > previewChars, "a limit to lift the preview's size")

	s.query(t, strings.Repeat(escapedSQL+";", 5)).wantCut().wantFits(previewChars)
	s.query(t, "SELECT error(repeat('x', 1000000))").wantError("InvalidInputException", "xxx").wantFits(maxChars)
}

func TestPagingThroughTiesLosesNoRow(t *testing.T) {
	t.Parallel()
	const groups = 2000
	s := start(t, "--max-rows", "150")
	sql := fmt.Sprintf("SELECT range %% %d AS k, count(*) FROM range(301000) GROUP BY k ORDER BY count(*)", groups)
	pages := s.pages(t, s.query(t, sql).wantCut())
	seen := map[any]bool{}
	for _, page := range pages {
		for _, row := range page.wantSuccess().Rows {
			page.want(!seen[row[0]], "group %v only once", row[0])
			seen[row[0]] = true
		}
	}
	// On a busy machine the read-ahead's time can run out; the last page must then say so.
	last := pages[len(pages)-1]
	last.want(len(seen) == groups || last.Truncated, "%d groups, not %d", groups, len(seen))
}

func TestLateErrorNeverLooksComplete(t *testing.T) {
	t.Parallel()
	s := start(t)
	pages := s.pages(t, s.query(t, "SELECT CASE WHEN range = 4999 THEN error('row 5000') ELSE range END FROM range(6000)"))
	if last := pages[len(pages)-1]; last.Success {
		last.wantCut()
	} else {
		last.wantError("InvalidInputException", "row 5000")
	}
}

func TestCursors(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	s := start(t, path)
	first := s.call(t, "execute_query", object{"sql": "SELECT id FROM orders ORDER BY id", "limit": 1}).wantCut().wantField("rows", `[[1]]`)

	// A cursor holds no lock, and belongs to the execution that made it.
	runDirectly(t, path, "DELETE FROM orders")
	s.query(t, countOrders).wantRows(`[[0]]`)
	for range 2 { // a client may retry
		second := s.call(t, "fetch_more", object{"cursor": first.Cursor, "limit": 1}).wantField("rows", `[[2]]`).wantField("columns", `["id"]`)
		pages := s.pages(t, second)
		pages[len(pages)-1].wantField("rows", `[[3]]`)
	}

	for _, cursor := range []string{"", "nonsense", first.Cursor + "999"} {
		s.call(t, "fetch_more", object{"cursor": cursor}).wantError("ValueError", "cursor")
	}
	start(t).call(t, "fetch_more", object{"cursor": first.Cursor}).wantError("ValueError", "cursor")
}

func TestCutReplyGivesTheTotal(t *testing.T) {
	t.Parallel()
	s := start(t)
	// The rows are within the limit, so they are all read and only their size cuts them.
	r := s.query(t, "SELECT range, repeat('x', 100) FROM range(500)").wantCut().wantField("totalRows", "500")
	pages := s.pages(t, r)
	pages[len(pages)-1].wantComplete()
	if rows := wantCountingRows(t, pages); rows != 500 {
		t.Errorf("paged through %d rows, want 500", rows)
	}
}
