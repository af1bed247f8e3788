package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const teamConfig = `
tools:
  - name: my_orders
    description: The caller's orders.
    sql: SELECT id FROM orders WHERE kind = $kind ORDER BY id
    parameters:
      kind: {type: string, claim: tenant}
  - name: add_order
    description: Adds an order.
    sql: INSERT INTO orders VALUES (9, 'z', 1)
    writes: true
tokens:
  - {name: writer, token_env: WRITER, read_write: true}
  - {name: reader, token_env: READER}
  - {name: support, token_env: SUPPORT, tools: [my_orders], claims: {tenant: b}}
  - {name: analyst, token_env: ANALYST, tools: [execute_query]}
  - {name: fifth, token_env: FIFTH}
  - {name: sixth, token_env: SIXTH}
`

var teamNames = []string{"writer", "reader", "support", "analyst", "fifth", "sixth"}

func tokenOf(name string) string { return "made-up-token-of-" + name }

func startTeam(t *testing.T, flags ...string) *httpServer {
	t.Helper()
	s := setup{args: append([]string{"--config", writeFile(t, filepath.Join(t.TempDir(), "team.yaml"), teamConfig), newShop(t)}, flags...)}
	for _, name := range teamNames {
		s.env = append(s.env, strings.ToUpper(name)+"="+tokenOf(name))
	}
	return s.startHTTP(t)
}

func (s *httpServer) connectAs(t *testing.T, name string) *httpClient {
	t.Helper()
	return s.connect(t, tokenOf(name), defaultProtocol)
}

func wantNotServed(t *testing.T, c client, tool string) {
	t.Helper()
	if _, listed := c.tools(t)[tool]; listed {
		t.Errorf("%s is listed", tool)
	}
	c.exchange(t, "tools/call", callParams(tool, object{})).wantUnknownTool(t, tool)
}

func TestEachTokenHasItsRights(t *testing.T) {
	t.Parallel()
	s := startTeam(t, "--read-write", "--export-dir", t.TempDir())
	for _, protocol := range bothProtocols {
		support, reader := s.connect(t, tokenOf("support"), protocol), s.connect(t, tokenOf("reader"), protocol)
		if names := slices.Sorted(maps.Keys(support.tools(t))); !slices.Equal(names, []string{"fetch_more", "my_orders"}) {
			t.Errorf("support is served %v", names)
		}
		wantNotServed(t, support.client, "execute_query")
		support.call(t, "my_orders", object{}).wantRows(`[[2]]`)
		support.call(t, "my_orders", object{"kind": "a"}).wantError("ValueError")

		wantNotServed(t, reader.client, "add_order")
		reader.call(t, "my_orders", object{}).wantError("PermissionError", "tenant")
		reader.query(t, "DELETE FROM orders").wantError("PermissionError", "read-only", "read_write")
		reader.query(t, "CREATE TEMP TABLE mine AS FROM orders; DELETE FROM mine").wantSuccess()
	}
	analyst, writer := s.connectAs(t, "analyst"), s.connectAs(t, "writer")
	if analyst.tools(t)["execute_query"].Annotations["readOnlyHint"] != true || writer.tools(t)["execute_query"].Annotations["readOnlyHint"] == true {
		t.Error("the annotations do not follow the rights")
	}
	analyst.query(t, "COPY orders TO 'a.csv'").wantError("PermissionError")
	writer.query(t, "COPY orders TO 'a.csv'").wantSuccess()
	writer.call(t, "export", object{"query": "FROM orders", "output": "b.parquet"}).wantField("rows", "3")
	writer.call(t, "export", object{"query": "FROM orders", "output": "b.xlsx"}).wantField("rows", "3")
	writer.call(t, "add_order", object{}).wantSuccess()
	analyst.query(t, "SELECT count(*) FROM orders").wantRows(`[[4]]`)
}

func TestGuardsHoldForATokenThatMayNotWrite(t *testing.T) {
	t.Parallel()
	folder := newGuardedFolder(t)
	config := writeFile(t, filepath.Join(t.TempDir(), "c.yaml"), "tokens: [{name: reader, token_env: READER}]")
	s := setup{args: folder.args("--read-write", "--config", config, "--auth-token", ownerToken), env: []string{"READER=" + tokenOf("reader")}}.startHTTP(t)
	folder.checkGuards(t, allGuards, s.connectAs(t, "reader").query)
}

const stateSQL = "SELECT current_database(), current_setting('TimeZone'), getvariable('v'), (FROM (VALUES (1), (2)) t(n) ORDER BY n LIMIT 1), 7 / 2"

func TestCallersAreApart(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--read-only", "--read-write"} {
		s := startTeam(t, mode, "--allow-set", "--allow-switch-databases", "--max-rows", "2", "--init-sql", "SET integer_division = true", ":memory:")
		first := s.connectAs(t, "writer")
		first.query(t, "CREATE TEMP TABLE private AS SELECT 'hush' AS word; USE memory; SET TimeZone = 'Asia/Tokyo'; SET VARIABLE v = 1").wantSuccess()
		first.query(t, "SET integer_division = false").wantSuccess()
		first.query(t, "SET default_order = 'DESC'; FROM range(2) ORDER BY 1").wantRows(`[[1],[0]]`)
		first.query(t, "SET threads = 1").wantError("PermissionError", "other callers")
		cursor := first.query(t, "FROM range(9)").wantCut().Cursor
		s.connectAs(t, "writer").call(t, "switch_database_connection", object{"path": ":memory:"}).wantSuccess()

		for _, other := range []*httpClient{s.connectAs(t, "writer"), s.connectAs(t, "reader"), s.connect(t, tokenOf("writer"), statelessProtocol)} {
			other.query(t, stateSQL).wantRows(`[["shop","UTC",null,1,3]]`)
			other.query(t, "SELECT count(*) FROM orders").wantRows(`[[3]]`)
			other.query(t, "FROM private").wantError("CatalogException")
			other.call(t, "fetch_more", object{"cursor": cursor}).wantError("ValueError")
			wantAbsent(t, other.call(t, "search_catalog", object{}).wantSuccess().text, "private")
		}
		first.query(t, "SELECT word, getvariable('v'), 7 / 2 FROM private").wantRows(`[["hush",1,3.5]]`)
		s.wantStatus(t, http.StatusForbidden, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"ping"}`,
			first.headers("Authorization", "Bearer "+tokenOf("reader"))...)
	}
}

func TestNoTokenCanReadAnothersSpill(t *testing.T) {
	t.Parallel()
	const spillFolder = "SELECT unnest(current_setting('allowed_directories'))"
	s := startTeam(t, "--memory-limit", "80MB", "--threads", "1", "--allow-attach")
	first := s.connectAs(t, "writer")
	first.query(t, spillSQL).wantSuccess()
	spilled := fmt.Sprintf("SELECT count(*) > 0 FROM glob(%s)", literal(fmt.Sprint(first.query(t, spillFolder).scalar(), "**")))
	first.query(t, spilled).wantRows(`[[true]]`)
	s.connectAs(t, "support").call(t, "my_orders", object{}).wantSuccess()
	for _, name := range []string{"reader", "analyst", "fifth", "sixth"} {
		s.connectAs(t, name).query(t, spilled).wantError("PermissionError")
	}
	// Tokens past the pool's size share a worker, as do all on a read-write server.
	for _, sharing := range []*httpClient{s.connectAs(t, "sixth"), startTeam(t, "--read-write", "--memory-limit", "80MB", "--allow-attach").connectAs(t, "writer")} {
		sharing.query(t, spillSQL).wantError("OutOfMemoryException")
		sharing.query(t, "ATTACH ':memory:' AS extra").wantError("PermissionError", "other tokens")
		staging := filepath.Dir(filepath.Clean(fmt.Sprint(sharing.query(t, spillFolder).scalar())))
		sharing.query(t, "FROM glob("+literal(staging+"/*")+")").wantError("PermissionError")
	}
}

func TestWithoutASessionOnlyTempObjectsLast(t *testing.T) {
	t.Parallel()
	for protocol, flags := range map[string][]string{statelessProtocol: {}, defaultProtocol: {"--stateless-http"}} {
		s := startTeam(t, append(flags, "--allow-set", "--allow-switch-databases", "--max-rows", "2", "--init-sql", "SET VARIABLE v = 5", ":memory:")...)
		chat, otherChat := s.connect(t, tokenOf("reader"), protocol), s.connect(t, tokenOf("reader"), protocol)
		const change = "USE memory; SET TimeZone = 'Asia/Tokyo'; SET VARIABLE v = 1; SET VARIABLE w = 1; SET integer_division = true;"
		wantContains(t, chat.query(t, "CREATE TEMP TABLE kept AS SELECT 1; SET VARIABLE v = 1; SELECT getvariable('v')").wantRows(`[[1]]`).Notice, "only for this call")
		for last, says := range map[string]string{stateSQL: `[["memory","Asia/Tokyo",1,1,`, "SELECT error('stop')": "Invalid Input Error: stop"} {
			wantContains(t, chat.query(t, change+last).text, says)
			otherChat.query(t, stateSQL+", getvariable('w')").wantRows(`[["shop","UTC",5,1,3.5,null]]`)
		}
		otherChat.query(t, "FROM kept").wantRows(`[[1]]`)
		cursor := chat.query(t, "FROM range(3)").Cursor
		otherChat.call(t, "fetch_more", object{"cursor": cursor}).wantRows(`[[2]]`)
		chat.call(t, "switch_database_connection", object{"path": ":memory:"}).wantError("PermissionError", "no session")

		stranger := s.connect(t, tokenOf("writer"), protocol)
		stranger.query(t, "FROM kept").wantError("CatalogException")
		stranger.call(t, "fetch_more", object{"cursor": cursor}).wantError("ValueError")
	}
}

func TestIdleStateExpires(t *testing.T) {
	t.Parallel()
	s := startHTTP(t, "--idle-timeout", "1")
	session, sessionless := s.connect(t, ownerToken, defaultProtocol), s.connect(t, ownerToken, statelessProtocol)
	sessionless.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()
	eventually(t, "both callers have expired", func() bool {
		return strings.Contains(s.wantStatus(t, http.StatusOK, "GET", "/metrics", "", session.headers()...).body, "duckgate_callers 0")
	})
	s.wantStatus(t, http.StatusNotFound, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"ping"}`, session.headers()...)
	sessionless.query(t, "FROM kept").wantError("CatalogException")
}

func TestTheNumberOfCallersIsBounded(t *testing.T) {
	t.Parallel()
	s := startTeam(t, "--max-callers", "3")
	reader := s.connectAs(t, "reader")
	reader.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()
	for range 10 { // a client that never ends its sessions loses its own
		s.connectAs(t, "writer").wantAlive(t)
	}
	s.connectAs(t, "analyst").wantAlive(t)
	reader.query(t, "FROM kept").wantRows(`[[1]]`)
	refusal := s.connect(t, tokenOf("fifth"), statelessProtocol).exchange(t, "tools/list", nil).Error
	if refusal == nil || !strings.Contains(refusal.Message, "--max-callers") {
		t.Errorf("a fourth token got %v", refusal)
	}
}

func TestARunawayCostsOthersNoWrongAnswer(t *testing.T) {
	t.Parallel()
	s := startTeam(t, "--read-write", "--keep-connection")
	culprit, plain, zoned, withTemp, writer := s.connectAs(t, "fifth"), s.connectAs(t, "reader"), s.connectAs(t, "sixth"), s.connectAs(t, "analyst"), s.connectAs(t, "writer")
	zoned.query(t, "SET TimeZone = 'Asia/Tokyo'").wantSuccess()
	withTemp.query(t, "CREATE TEMP TABLE Orders AS SELECT 1").wantSuccess()
	plain.query(t, "CREATE TEMP TABLE unused AS SELECT 1").wantSuccess()
	culprit.occupy(t.Context(), t, plain.onlyWorker(t), deafSQL)
	const slowly = " FROM (SELECT sleep_ms(4000))"
	read := plain.send(t.Context(), "tools/call", queryParams("SELECT 1"+slowly))
	inZone := zoned.send(t.Context(), "tools/call", queryParams("SELECT current_setting('TimeZone')"+slowly+" x(n) WHERE n IS NULL"))
	ofTemp := withTemp.send(t.Context(), "tools/call", queryParams("SELECT *"+slowly+", orders"))
	write := writer.send(t.Context(), "tools/call", queryParams("INSERT INTO orders SELECT 9, 'z', 1"+slowly+" x(n) WHERE n IS NULL"))
	culprit.notify(t, "notifications/cancelled", object{"requestId": culprit.lastID.Load()})
	(<-read).last(t).reply(t).wantRows(`[[1]]`)
	wantContains(t, (<-inZone).last(t).reply(t).wantError("InterruptException", "restarted").Notice, "Scratch state was lost")
	wantContains(t, (<-ofTemp).last(t).reply(t).wantError("InterruptException", "restarted").Notice, "Scratch state was lost")
	wantContains(t, (<-write).last(t).reply(t).wantError("InterruptException", "restarted").Notice, "not repeated")
	plain.query(t, "SELECT count(*) FROM orders").wantRows(`[[3]]`)
}

func TestAFloodDelaysOnlyItsSender(t *testing.T) {
	t.Parallel()
	s := startTeam(t, "--read-write", "--threads", "1")
	flooder := s.connect(t, tokenOf("reader"), statelessProtocol)
	stateful := s.connectAs(t, "reader")
	stateful.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	const waiting = "SELECT count(sleep_ms(50)) FROM range(100000)"
	stateful.send(ctx, "tools/call", queryParams(waiting))
	ended := make(chan outcome, 300)
	for range cap(ended) {
		go func() { ended <- <-flooder.send(ctx, "tools/call", queryParams(waiting)) }()
	}
	(<-ended).last(t).reply(t).wantError("TimeoutError", "busy", "Retry")
	asked := time.Now()
	s.connectAs(t, "writer").wantAlive(t)
	for _, c := range []*httpClient{flooder, stateful} {
		wantContains(t, c.call(t, "list_tables", object{}).wantSuccess().text, "orders")
	}
	wantWithin(t, asked, time.Second)
	if refused := len(ended); refused > cap(ended)-64 {
		t.Errorf("%d calls were refused", refused)
	}
}
