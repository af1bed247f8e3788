package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// slowUpdate takes long enough for any call that does not wait for it to overtake it.
const slowUpdate = "UPDATE o SET v = (SELECT 1 + count(*) FROM range(20000000) WHERE hash(range) = 1)"

func newCounter(t *testing.T) string {
	t.Helper()
	return newDatabase(t, "counter.duckdb", "CREATE TABLE o AS SELECT 0 AS v")
}

func TestCallsTakeEffectInTheOrderSent(t *testing.T) {
	t.Parallel()
	s := start(t, "--read-write", "--keep-connection", newCounter(t))
	var writes, reads []int64
	for i := range 60 {
		writes = append(writes, s.sendQuery(t, fmt.Sprintf("UPDATE o SET v = %d", i)))
		reads = append(reads, s.send(t, "tools/call", callParams("query", object{"sql": "FROM o"})))
	}
	for i := range reads {
		s.awaitReply(t, writes[i]).wantSuccess()
		s.awaitReply(t, reads[i]).wantRows(fmt.Sprintf("[[%d]]", i))
	}
}

func TestACallSeesTheStateThatEarlierOnesLeft(t *testing.T) {
	t.Parallel()
	s := start(t, "--allow-switch-databases", newShop(t), newDatabase(t, "other.duckdb", "CREATE TABLE t (a INT)"))
	s.sendQuery(t, "CREATE TEMP TABLE made AS SELECT count(*) AS n FROM range(20000000) WHERE hash(range) = 1")
	described := s.send(t, "tools/call", callParams("describe", object{"table": "made"}))
	s.sendQuery(t, "USE other")
	used := s.sendQuery(t, "SELECT current_database(), n FROM made")
	s.awaitReply(t, described).wantSuccess().wantField("notice", "")
	s.send(t, "tools/call", callParams("switch_database_connection", object{"path": newCounter(t)}))
	switched := s.sendQuery(t, "FROM o")
	s.awaitReply(t, used).wantRows(`[["other",0]]`)
	s.awaitReply(t, switched).wantRows(`[[0]]`)
}

func TestACallThatNeverRunsKeepsTheOrderOfTheOthers(t *testing.T) {
	t.Parallel()
	s := start(t, "--read-write", newCounter(t))
	s.sendQuery(t, slowUpdate)
	s.cancel(t, s.sendQuery(t, "UPDATE o SET v = (SELECT 1 + count(*) FROM ("+endlessSQL+") t(n) WHERE n > 0)"))
	s.send(t, "tools/call", callParams("no_such_tool", object{}))
	s.send(t, "tools/call", object{"name": 7}) // the SDK refuses this one
	s.query(t, "FROM o").wantRows(`[[1]]`)
}

func TestReadsPassALongRead(t *testing.T) {
	t.Parallel()
	s := start(t, "--threads", "1", "--query-timeout", "-1", newShop(t))
	long := s.sendQuery(t, endlessSQL)
	s.query(t, countOrders).wantRows(`[[3]]`)
	s.call(t, "list_tables", object{}).wantSuccess()
	s.cancel(t, long)
	s.awaitReply(t, long).wantError("InterruptException")
}

// orderedBatch has the ids 100 to 119. The last call reads what the others made, which tells their order.
func orderedBatch(t *testing.T) (batch, rows string) {
	t.Helper()
	var calls []object
	add := func(sql string) {
		calls = append(calls, object{"jsonrpc": "2.0", "id": 100 + len(calls), "method": "tools/call", "params": queryParams(sql)})
	}
	const letters = "abcdefghijklmnopqr"
	add("SET VARIABLE trail = ''")
	for _, letter := range letters {
		add(fmt.Sprintf("SET VARIABLE trail = getvariable('trail') || '%c'", letter))
	}
	add("SELECT getvariable('trail')")
	return toJSON(t, calls), `[["` + letters + `"]]`
}

func TestABatchRunsInOrder(t *testing.T) {
	t.Parallel()
	const withBatches = "2025-03-26"
	batch, rows := orderedBatch(t)
	t.Run("stdio", func(t *testing.T) {
		t.Parallel()
		s := setup{protocol: withBatches}.start(t)
		s.sendLine(t, batch)
		s.awaitReply(t, 119).wantRows(rows)
	})
	t.Run("HTTP", func(t *testing.T) {
		t.Parallel()
		s := startHTTP(t)
		session := s.wantStatus(t, http.StatusOK, "POST", "/mcp", strings.Replace(initializeRequest, defaultProtocol, withBatches, 1),
			"Authorization", "Bearer "+ownerToken).header.Get("Mcp-Session-Id")
		all := s.wantStatus(t, http.StatusOK, "POST", "/mcp", batch, "Authorization", "Bearer "+ownerToken, "Mcp-Session-Id", session).messages(t)
		for _, m := range all {
			if string(m.ID) == "119" {
				m.reply(t).wantRows(rows)
				return
			}
		}
		t.Fatal("the last call was not answered")
	})
}

func TestOverHTTPOnlyASessionHasAnOrder(t *testing.T) {
	t.Parallel()
	const endlessUpdate = "UPDATE o SET v = (SELECT count(*) FROM (" + endlessSQL + ") t(n) WHERE n > 0)"
	s := startHTTP(t, "--read-write", "--keep-connection", "--threads", "1", "--query-timeout", "-1", newCounter(t))

	session := s.connect(t, ownerToken, defaultProtocol)
	worker := session.onlyWorker(t)
	update := session.occupy(t.Context(), t, worker, strings.Replace(slowUpdate, "20000000", "100000000", 1))
	session.query(t, "FROM o").wantRows(`[[1]]`)
	(<-update).last(t).reply(t).wantSuccess()

	chats := s.connect(t, ownerToken, statelessProtocol)
	chats.occupy(t.Context(), t, worker, endlessUpdate)
	chats.query(t, "FROM o").wantRows(`[[1]]`)
}
