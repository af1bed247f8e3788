package e2e

import (
	"maps"
	"testing"
)

const lenientTools = `tools:
  - name: echo
    description: Shows its arguments.
    sql: SELECT $most, $day, $kind, $ids, $names, $flag
    parameters:
      most: {type: integer, default: 10}
      day: {type: date, required: false}
      kind: {type: string, enum: [a, b], required: false}
      ids: {type: array, items: integer, required: false}
      names: {type: array, items: string, required: false}
      flag: {type: boolean, required: false}
  - name: remove
    description: Removes orders of some kinds.
    writes: true
    sql: DELETE FROM orders WHERE kind IN $kinds AND NOT $preview
    parameters:
      kinds: {type: array, items: string}
      preview: {type: boolean, default: false}
`

func TestArgumentsAreTakenAsMeant(t *testing.T) {
	t.Parallel()
	config := shopConfig(t, lenientTools)
	s := start(t, "--config", config)
	s.call(t, "execute_query", object{"sql": "FROM range(9)", "limit": "5"}).wantRowCount(5)
	s.call(t, "execute_query", object{"sql": "FROM range(9)", "limit": "", "format": ""}).wantRowCount(9)
	s.call(t, "execute_query", object{"sql": "FROM range(9)", "limit": "0"}).wantError("ValueError", "at least 1")
	described := s.call(t, "describe", object{"tables": []string{"orders"}}).wantSuccess().text
	for _, tables := range []string{`["orders"]`, "orders"} {
		wantText(t, s.call(t, "describe", object{"tables": tables}).text, described)
	}
	const echoed = `[[5,"2026-03-31","a",[1,2],["x"],true]]`
	s.call(t, "echo", object{"most": "5", "day": "2026-03-31", "kind": "a", "ids": `[1,"2"]`, "names": "x", "flag": "true"}).wantRows(echoed)
	run(t, "call", "--config", config, "echo", "most=5", "day=2026-03-31", "kind=a", "ids=1,2", "names=x", "flag=true").reply(t).wantRows(echoed)
	s.call(t, "echo", object{"most": "", "day": "", "kind": "", "ids": "", "names": "", "flag": ""}).wantRows(`[[10,null,null,null,null,null]]`)
	wantContains(t, s.call(t, "echo", object{"names": "x, y"}).wantRows(`[[10,null,null,null,["x","y"],null]]`).Notice, "commas")
}

// added is what clients put beside a model's arguments.
var added = object{"toolCallId": "call_1", "sessionId": "s", "chatInput": "hi", "action": "sendMessage", "tool": "t", "_sessionID": "s"}

func withAdded(arguments object) object {
	maps.Copy(arguments, added)
	return arguments
}

func TestAReadGoesAheadBesideExtraArguments(t *testing.T) {
	t.Parallel()
	s := start(t, "--config", shopConfig(t, lenientTools), "--max-chars", "600")
	first := s.call(t, "execute_query", withAdded(object{"sql": "FROM range(999)"})).wantCut().wantFits(600)
	for tool, arguments := range map[string]object{
		"execute_query": {"sql": countOrders}, "fetch_more": {"cursor": first.Cursor}, "list_databases": {}, "list_tables": {},
		"list_columns": {"table": "orders"}, "describe": {"table": "orders"}, "search_catalog": {}, "echo": {},
	} {
		arguments["reason"] = "to look"
		wantContains(t, s.call(t, tool, withAdded(arguments)).wantSuccess().wantFits(600).Notice, "Ignored", `"toolCallId"`, `"_sessionID"`, `"reason"`)
	}
	for _, name := range []string{"limt", "Limit", "_limit", "row_limit"} {
		s.call(t, "execute_query", object{"sql": countOrders, name: 1}).wantError("ValueError", `Did you mean "limit"`)
	}
	s.call(t, "execute_query", object{"sql": "CREATE TEMP TABLE t (n INT)", "dry_run": true}).wantError("ValueError", "no dry run")
}

func TestNoSlipInAnArgumentBecomesAWrite(t *testing.T) {
	t.Parallel()
	exports := tempDir(t)
	s := start(t, "--config", shopConfig(t, lenientTools), "--read-write", "--export-dir", exports)
	const deleteAll = "DELETE FROM orders"
	wantContains(t, s.call(t, "execute_query", object{"sql": deleteAll, "dry_run": "true"}).wantRows(`[[3]]`).Notice, "Dry run")
	for _, value := range []any{"", " ", "null", "yes", 1} {
		s.call(t, "execute_query", object{"sql": deleteAll, "dry_run": value}).wantError("ValueError", "true or false")
		s.call(t, "remove", object{"kinds": "a", "preview": value}).wantError("ValueError", "true or false")
	}
	for _, name := range []string{"dryRun", "dry-run", "DRY_RUN", "_dry_run", "_dryrnu", "_is_dry_run", "_dry"} {
		s.call(t, "execute_query", object{"sql": deleteAll, name: true}).wantError("ValueError", `Did you mean "dry_run"`)
		s.call(t, "remove", object{"kinds": "a", name: true}).wantError("ValueError", "no dry run")
		s.call(t, "export", object{"query": "FROM orders", "output": "o.csv", name: true}).wantError("ValueError", "no dry run")
	}
	s.call(t, "execute_query", object{"sql": deleteAll, "simulate": true}).wantError("ValueError", `"simulate"`, "nothing was run")
	s.call(t, "remove", object{"kinds": "a", "_preview": true}).wantError("ValueError", `Did you mean "preview"`)
	s.call(t, "remove", object{"kinds": "a,b"}).wantError("ValueError", "must be an array")
	s.query(t, countOrders).wantRows(`[[3]]`)
	wantText(t, snapshot(t, exports), "")

	wantContains(t, s.call(t, "remove", withAdded(object{"kinds": "a"})).wantRows(`[[2]]`).Notice, `"toolCallId"`)
	s.call(t, "execute_query", withAdded(object{"sql": deleteAll, "dry_run": "false"})).wantRows(`[[1]]`)
	s.query(t, countOrders).wantRows(`[[0]]`)
}

func TestClaimsStayStrictAndNoArgumentStandsInForOne(t *testing.T) {
	t.Parallel()
	s := setup{env: []string{"EXACT=made-up-exact-token", "LOOSE=made-up-loose-token", "BARE=made-up-bare-token"}, args: []string{"--config", shopConfig(t, `tools:
  - {name: mine, description: d, sql: SELECT $tenant, parameters: {tenant: {type: integer, claim: org}}}
tokens:
  - {name: exact, token_env: EXACT, claims: {org: 1}}
  - {name: loose, token_env: LOOSE, claims: {org: "1"}}
  - {name: bare, token_env: BARE}
`)}}.startHTTP(t)
	as := func(name string) *httpClient { return s.connect(t, "made-up-"+name+"-token", defaultProtocol) }
	as("exact").call(t, "mine", object{"org": 2}).wantRows(`[[1]]`)
	as("loose").call(t, "mine", nil).wantError("PermissionError", "must be an integer")
	as("bare").call(t, "mine", object{"org": 2}).wantError("PermissionError", "lacks")
	for _, name := range []string{"tenant", "Tenant", "_tenant"} {
		as("bare").call(t, "mine", object{name: 2}).wantError("ValueError", "Unknown argument")
	}
}
