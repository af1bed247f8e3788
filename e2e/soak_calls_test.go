package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// step makes one call, or a few that belong together, and checks the answers.
func (s *soak) step(killing bool) {
	t, n := s.t, s.random.IntN(1_000_000)
	switch luck := s.random.IntN(4000); {
	case luck < 1:
		s.timeOut()
	case luck < 12 && killing:
		s.kill()
	case luck < 30:
		s.changeDataFile()
	case luck < 50:
		r, _ := s.chart(t, object{"sql": "SELECT kind, sum(amount) FROM orders GROUP BY kind", "type": "bar"})
		r.wantSuccess()
	case luck < 110:
		s.cancel()
	case luck < 220:
		s.page(n)
	case luck < 320:
		s.query(t, fmt.Sprintf("CREATE OR REPLACE TEMP TABLE mine AS SELECT %d AS n", n)).wantSuccess()
		s.query(t, "FROM mine").wantRows(fmt.Sprintf("[[%d]]", n))
	case luck < 900:
		s.fail(n)
	case luck < 1700:
		s.explore(n)
	case luck < 2500:
		s.readLedger()
	case luck < 2800:
		text, _ := s.callText(t, "execute_query", object{"sql": fmt.Sprintf("SELECT 'é,%d' AS v", n), "format": "csv"})
		wantContains(t, text, fmt.Sprintf("v\n\"é,%d\"\n", n))
	default:
		s.query(t, fmt.Sprintf("SELECT id + %d, amount FROM orders WHERE id = 2", n)).wantRows(fmt.Sprintf(`[[%d,"20.00"]]`, n+2))
	}
}

// readLedger wants every row that was committed before it asked, and no gap.
func (s *soak) readLedger() {
	least := s.committed.Load()
	r := s.query(s.t, "SELECT count(*), count(*) = count(DISTINCT n) AND count(*) = coalesce(max(n), 0) FROM ledger")
	rows, err := strconv.ParseInt(fmt.Sprint(r.scalar()), 10, 64)
	must(s.t, err)
	r.want(least <= rows && rows <= s.committed.Load()+1 && r.Rows[0][1] == true, "a whole ledger of at least %d rows", least)
}

func (s *soak) explore(n int) {
	calls := []struct {
		tool      string
		arguments object
		words     string
	}{
		{"list_databases", nil, `"name":"shop"`},
		{"list_tables", object{"database": "shop"}, `"name":"ledger"`},
		{"list_columns", object{"table": "orders"}, `"columnCount":3`},
		{"describe", object{"table": "orders"}, "DECIMAL(9,2)"},
		{"describe", object{"query": fmt.Sprintf("SELECT 1 AS c%d", n)}, fmt.Sprintf(`"name":"c%d"`, n)},
		{"search_catalog", object{"query": fmt.Sprint("amount w", n)}, "orders"},
	}
	c := calls[n%len(calls)]
	wantContains(s.t, s.call(s.t, c.tool, c.arguments).wantSuccess().text, c.words)
}

func (s *soak) fail(n int) {
	calls := []struct{ tool, argument, value, errorType string }{
		{"execute_query", "sql", "SELEC %d FROM", "ParserException"},
		{"execute_query", "sql", "FROM missing%d", "CatalogException"},
		{"execute_query", "sql", "SELECT c%d FROM orders", "BinderException"},
		{"execute_query", "sql", "SELECT error(kind || %d) FROM orders", "InvalidInputException"},
		{"execute_query", "sql", "DELETE FROM orders WHERE id < %d", "PermissionError"},
		{"execute_query", "wrong", "%d", "ValueError"},
		{"fetch_more", "cursor", "none%d", "ValueError"},
	}
	c := calls[n%len(calls)]
	s.call(s.t, c.tool, object{c.argument: fmt.Sprintf(c.value, n)}).wantError(c.errorType)
}

// page follows a cursor to its end, or abandons it.
func (s *soak) page(from int) {
	const rows, limit = 600, 200
	r := s.call(s.t, "execute_query", object{"sql": fmt.Sprintf("FROM range(%d, %d)", from, from+rows), "limit": limit})
	for next := from; ; r = s.call(s.t, "fetch_more", object{"cursor": r.Cursor, "limit": limit}) {
		for _, row := range r.wantRowCount(limit).Rows {
			r.want(fmt.Sprint(row[0]) == strconv.Itoa(next), "the row %d", next)
			next++
		}
		if r.want((r.Cursor == "") == (next == from+rows), "a cursor until the last row"); r.Cursor == "" || from%2 == 0 {
			return
		}
	}
}

func (s *soak) changeDataFile() {
	n := 1 + s.random.IntN(500)
	writeFile(s.t, filepath.Join(s.data, "feed.csv"), "name,n\n"+strings.Repeat(fmt.Sprintf("a,%d\n", n), n))
	s.query(s.t, "SELECT sum(n) FROM feed").wantRows(fmt.Sprintf("[[%d]]", n*n))
}

func (s *soak) pause() { time.Sleep(time.Duration(s.random.IntN(4000)) * time.Microsecond) }

func (s *soak) cancel() {
	call := s.send(queryParams(endlessSQL))
	s.pause()
	call.cancel()
	// Over HTTP, the cancellation can overtake its call.
	if m := call.await(); !isLate(m) {
		wantContains(s.t, fmt.Sprint(string(m.Result), m.Error), "cancelled")
		s.cancellations++
	}
}

func (s *soak) timeOut() {
	m := s.send(queryParams(endlessSQL)).await()
	m.reply(s.t).want(isLate(m), "a timeout")
	s.timeouts++
}

// kill ends the worker before, in or after a read, which must then be right or say why it failed.
func (s *soak) kill() {
	s.wantAlive(s.t)
	worker := s.server.process().child(s.t)
	call := s.send(queryParams("SELECT sum(id) FROM orders, range(300000)"))
	s.pause()
	worker.kill(s.t)
	m := call.await()
	if r := m.reply(s.t); r.Success {
		r.wantRows(`[[1800000]]`)
	} else {
		r.want(isLate(m) || (r.ErrorType == "FatalException" && strings.Contains(r.Error, "stopped unexpectedly")), "the cause")
	}
	s.wantAlive(s.t)
	s.kills++
}
