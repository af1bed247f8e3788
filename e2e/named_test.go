package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// shopConfig writes a config file beside a fresh shop.duckdb.
func shopConfig(t *testing.T, yaml string) string {
	t.Helper()
	return writeFile(t, filepath.Join(filepath.Dir(newShop(t)), "config.yaml"), "db_path: [shop.duckdb]\n"+yaml)
}

func (c client) toolNames(t *testing.T) string {
	t.Helper()
	return strings.Join(slices.Sorted(maps.Keys(c.tools(t))), " ")
}

const shopTools = `builtin_tools: false
instructions: Amounts are in euros.
tools:
  - name: orders_of
    description: Orders of a kind.
    sql: SELECT id FROM orders WHERE kind = $kind AND ($least IS NULL OR amount >= $least) ORDER BY id LIMIT $most
    parameters:
      kind: {type: string, description: The kind.}
      least: {type: number, required: false}
      most: {type: integer, default: 10, minimum: 1, maximum: 50}
  - name: add_order
    description: Add an order.
    writes: true
    sql: INSERT INTO orders VALUES (nextval('order_ids'), $kind, 1) RETURNING id
    parameters:
      kind: {type: string, enum: [a, 007]}
  - name: mine
    description: The caller's orders.
    sql: FROM orders WHERE kind = $tenant
    parameters:
      tenant: {type: string, claim: tenant}
`

func TestNamedTools(t *testing.T) {
	t.Parallel()
	s := setup{args: []string{"--config", shopConfig(t, shopTools)}}.launch(t)
	wantContains(t, s.handshake(t).result(t), "Amounts are in euros.")
	wantText(t, s.toolNames(t), "add_order fetch_more mine orders_of")
	wantText(t, toJSON(t, s.tools(t)["orders_of"].InputSchema), `{"properties":{"kind":{"description":"The kind.","type":"string"},`+
		`"least":{"type":"number"},"most":{"default":10,"maximum":50,"minimum":1,"type":"integer"}},"required":["kind"],"type":"object"}`)

	s.call(t, "orders_of", object{"kind": "a"}).wantRows(`[[1],[3]]`)
	s.call(t, "orders_of", object{"kind": "a", "least": 10.5}).wantRows(`[[1]]`)
	s.call(t, "orders_of", object{"kind": "a", "most": 1, "least": nil}).wantRows(`[[1]]`)
	s.call(t, "orders_of", object{"kind": "' OR true; DROP TABLE orders --"}).wantRows(`[]`)
	for word, arguments := range map[string]object{
		"required": {}, "string": {"kind": 1}, "at most 50": {"kind": "a", "most": 51}, "integer": {"kind": "a", "most": 1.5},
		"number": {"kind": "a", "least": "one"},
	} {
		s.call(t, "orders_of", arguments).wantError("ValueError", word)
	}
	wantContains(t, s.call(t, "orders_of", object{"kind": "a", "sql": "SELECT 1"}).wantRows(`[[1],[3]]`).Notice, `"sql"`)
	s.call(t, "add_order", object{"kind": "a"}).wantError("PermissionError", "--read-write")

	wantAbsent(t, toJSON(t, s.tools(t)["mine"].InputSchema), "tenant")
	s.call(t, "mine", object{"tenant": "a"}).wantError("ValueError")
	s.call(t, "mine", nil).wantError("PermissionError", "claim")
}

func TestWithoutBuiltinToolsNoRouteTakesSQL(t *testing.T) {
	t.Parallel()
	config := shopConfig(t, shopTools)
	s := start(t, "--config", config, "--read-write", "--allow-switch-databases", "--export-dir", tempDir(t))
	wantText(t, s.toolNames(t), "add_order fetch_more mine orders_of")
	for _, name := range []string{"execute_query", "query", "execute", "describe", "export", "chart", switchTool} {
		s.exchange(t, "tools/call", callParams(name, object{"sql": "DELETE FROM orders"})).wantUnknownTool(t, name)
	}
	run(t, "call", "--config", config, "execute_query", "sql=SELECT 1").reply(t).wantError("ValueError", "No tool named")
	s.call(t, "add_order", object{"kind": "7"}).wantError("ValueError", "one of")
	s.call(t, "add_order", object{"kind": "007"}).wantRows(`[[4]]`)
	s.call(t, "orders_of", object{"kind": "007"}).wantRows(`[[4]]`)
}

func TestArgumentsAreBoundExactly(t *testing.T) {
	t.Parallel()
	cases := []struct {
		declared, sql string
		value         any
		want          string
	}{
		{"type: integer", "DATE '2026-01-31' + $v, round(1.26, $v)", 1, `"2026-02-01","1.3"`},
		{"type: integer", "$v + 1", 1 << 40, `1099511627777`},
		{"type: integer", "$v", "-18446744073709551617", `"-18446744073709551617"`},
		{"type: number", "$v, typeof($v)", 0.1, `0.1,"DOUBLE"`},
		{"type: number", "$v", fromJSON[any](t, "1e300"), `1e+300`},
		{"type: number", "$v", fromJSON[any](t, "12345678901234567890.12"), `"12345678901234567890.12"`},
		{"type: boolean", "NOT $v", true, `false`},
		{"type: date", "$v + 1", "2024-02-28", `"2024-02-29"`},
		{"type: timestamp", "$v", "2026-03-31T14:30", `"2026-03-31 14:30:00"`},
		{"type: timestamp", "epoch($v)", "1970-01-01T02:00:00+01:00", `3600`},
		{"type: string", "DATE '2026-01-02' > $v", "2026-01-01", `true`},
		{"type: string", "$v", "it's \"$v\" \x00 é", `"it's \"$v\" \u0000 é"`},
		{"type: array, items: integer", "$v", []any{"18446744073709551617", 1 << 40, 1}, `["18446744073709551617",1099511627776,1]`},
		{"type: array, items: {type: string}", "$v", []string{"a, b", "NULL", "'"}, `["a, b","NULL","'"]`},
		{"type: array, items: date", "len($v)", []string{}, `0`},
		{"type: array, items: date, required: false", "$v IS NULL", nil, `true`},
	}
	yaml := "tools:\n"
	for i, c := range cases {
		yaml += fmt.Sprintf("  - {name: t%d, description: d, sql: %q, parameters: {v: {%s}}}\n", i, "SELECT "+c.sql, c.declared)
	}
	s := start(t, "--config", shopConfig(t, yaml))
	for i, c := range cases {
		t.Run(c.declared, func(t *testing.T) { s.call(t, fmt.Sprint("t", i), object{"v": c.value}).wantRows("[[" + c.want + "]]") })
	}
}

func TestConfigErrorsNameTheLine(t *testing.T) {
	t.Parallel()
	tool := func(rest string) string { return "tools:\n  - name: t\n    description: d\n    " + rest }
	for _, c := range []struct {
		yaml string
		line int
		says string
	}{
		{"\nmax_row: 5", 3, `"max_rows"`},
		{"max_rows: many", 2, `"many"`},
		{"max_rows: 5\nmax_rows: 6", 3, "max_rows"},
		{"allow_dir:\n  - absent", 3, "not a folder"},
		{"\tdemo: true", 2, "tab"},
		{tool("sql: SELECT 1\n    write: true"), 6, `"writes"`},
		{tool("sql: SELECT 1\n  - {name: t, description: d, sql: SELECT 2}"), 6, "already declared"},
		{tool("sql: SELEC 1"), 3, "syntax"},
		{tool("sql: FROM missing"), 3, "missing"},
		{tool("sql: SELECT nothing FROM orders"), 3, "nothing"},
		{tool("sql: DELETE FROM orders"), 3, "writes: true"},
		{tool("sql: SELECT $x"), 3, "$x"},
		{tool("sql: SELECT '$x'\n    parameters: {x: {type: string}}"), 3, "outside quotes"},
		{tool("sql: SELECT $x\n    parameters: {x: {type: text}}"), 3, `"text"`},
		{tool("sql: SELECT $x\n    parameters: {x: {type: integer, default: 0, minimum: 1}}"), 3, "at least 1"},
	} {
		t.Run(c.says, func(t *testing.T) {
			path := shopConfig(t, c.yaml)
			ended := run(t, "--config", path, "--read-write")
			ended.wantCode(t, 2)
			wantContains(t, ended.stderr, fmt.Sprintf("%s:%d:", path, c.line), c.says)
		})
	}
}

func TestPublishedTools(t *testing.T) {
	t.Parallel()
	s := start(t, "--builtin-tools=false", newShop(t), "--init-sql", `
		PRAGMA mcp_publish_tool('by_kind', 'Orders of a kind', 'SELECT id FROM orders WHERE kind LIKE ''%'' || $kind AND ($id IS NULL OR id = $id)',
			'{"kind": {"type": "string", "enum": ["a", "b"]}, "id": "integer"}', '["kind"]');
		SELECT mcp_publish_tool('total', 'The ' || 'total', 'SELECT sum(amount) AS total FROM orders', '{}', '[]', 'csv') AS status;`)
	wantText(t, s.toolNames(t), "by_kind fetch_more total")
	s.call(t, "by_kind", object{"kind": "a"}).wantRows(`[[1],[3]]`)
	s.call(t, "by_kind", object{"kind": "c"}).wantError("ValueError", "one of")
	s.call(t, "by_kind", object{"id": 3}).wantError("ValueError", "required")
	text, _ := s.callText(t, "total", nil)
	wantText(t, text, "total\n35.75\n")
	s.process().child(t).kill(t)
	s.call(t, "by_kind", object{"kind": "a", "id": 3}).wantRows(`[[3]]`)
}

func TestExtensionLinesNameTheirReplacement(t *testing.T) {
	t.Parallel()
	for sql, says := range map[string]string{
		"INSTALL duckdb_mcp FROM community":                                   "remove its INSTALL and LOAD",
		"LOAD 'build/duckdb_mcp.duckdb_extension'":                            "remove its INSTALL and LOAD",
		"PRAGMA mcp_server_start('stdio')":                                    "--transport",
		"SELECT mcp_publish_table('orders', NULL, NULL)":                      "--config",
		"SET allowed_mcp_urls = ''":                                           "--allow-dir",
		"ATTACH 'server' AS s (TYPE mcp)":                                     "--allow-dir",
		"PRAGMA mcp_publish_tool('t', 'd', 'SELECT 1')":                       "properties_json",
		"PRAGMA mcp_publish_tool('t', 'd', 'SELECT 1', '{', '[]')":            "properties_json",
		"PRAGMA mcp_publish_tool('t', 'd', 'DELETE FROM orders', '{}', '[]')": "writes: true",
	} {
		t.Run(sql, func(t *testing.T) {
			_, flags := unvisitedSite(t)
			ended := run(t, "call", "--db-path", newShop(t), "--init-sql", flags[1]+";"+sql, "execute_query", "sql=SELECT 1")
			wantContains(t, ended.stdout+ended.stderr, says)
		})
	}
}
