package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const storeSQL = `
CREATE TABLE orders (id BIGINT NOT NULL, note VARCHAR);
COMMENT ON TABLE orders IS 'One row an order.';
COMMENT ON COLUMN orders.note IS 'Free text.';
CREATE VIEW recent AS SELECT id FROM orders;
CREATE SCHEMA music;
CREATE TABLE music.Invoice (total DECIMAL(9, 2));
CREATE TABLE "odd.name" (x INTEGER);`

func startStore(t *testing.T) *server {
	t.Helper()
	return start(t, newDatabase(t, "store.duckdb", storeSQL), newDatabase(t, "archive.duckdb", "CREATE TABLE orders (old DATE)"))
}

func TestCatalogReplies(t *testing.T) {
	t.Parallel()
	s := startStore(t)
	for _, c := range []struct {
		tool      string
		arguments object
		want      string
	}{
		{"list_databases", nil, `{"success":true,"databases":[{"name":"archive","type":"duckdb"},{"name":"store","type":"duckdb"}],"databaseCount":2}`},
		{"list_tables", nil, `{"success":true,"database":"store","schema":"all","tables":[` +
			`{"schema":"main","name":"odd.name","type":"table","comment":null},` +
			`{"schema":"main","name":"orders","type":"table","comment":"One row an order."},` +
			`{"schema":"main","name":"recent","type":"view","comment":null},` +
			`{"schema":"music","name":"Invoice","type":"table","comment":null}],"tableCount":3,"viewCount":1}`},
		{"list_tables", object{"schema": "MUSIC"}, `{"success":true,"database":"store","schema":"music","tables":[` +
			`{"schema":"music","name":"Invoice","type":"table","comment":null}],"tableCount":1,"viewCount":0}`},
		{"list_tables", object{"database": "Archive"}, `{"success":true,"database":"archive","schema":"all","tables":[` +
			`{"schema":"main","name":"orders","type":"table","comment":null}],"tableCount":1,"viewCount":0}`},
		{"list_columns", object{"table": "orders"}, `{"success":true,"database":"store","schema":"main","table":"orders","objectType":"table","columns":[` +
			`{"name":"id","type":"BIGINT","nullable":false,"comment":null},` +
			`{"name":"note","type":"VARCHAR","nullable":true,"comment":"Free text."}],"columnCount":2}`},
		{"list_columns", object{"table": "recent"}, `{"success":true,"database":"store","schema":"main","table":"recent","objectType":"view","columns":[` +
			`{"name":"id","type":"BIGINT","nullable":true,"comment":null}],"columnCount":1}`},
	} {
		t.Run(c.tool+" "+toJSON(t, c.arguments), func(t *testing.T) {
			r := s.call(t, c.tool, c.arguments)
			r.want(r.text == c.want, "%s", c.want)
		})
	}
}

func TestNamesResolveAsInSQL(t *testing.T) {
	t.Parallel()
	s := startStore(t)
	s.query(t, "CREATE TEMP TABLE scratch (n INTEGER); CREATE TEMP TABLE recent (n INTEGER)").wantSuccess()
	for _, c := range []struct {
		arguments object
		want      string
	}{
		{object{"table": "music.invoice"}, "store music Invoice"},
		{object{"table": "Invoice"}, "store music Invoice"},
		{object{"table": `STORE."music".INVOICE`}, "store music Invoice"},
		{object{"table": "invoice", "schema": "Music"}, "store music Invoice"},
		{object{"table": "archive.orders"}, "archive main orders"},
		{object{"table": "orders", "database": "archive"}, "archive main orders"},
		{object{"table": "odd.name"}, "store main odd.name"},
		{object{"table": `"odd.name"`}, "store main odd.name"},
		{object{"table": "scratch"}, "temp main scratch"},
		{object{"table": "recent"}, "temp main recent"},
	} {
		t.Run(toJSON(t, c.arguments), func(t *testing.T) {
			r := s.call(t, "list_columns", c.arguments).wantSuccess()
			found := fromJSON[struct{ Database, Schema, Table string }](t, r.text)
			r.want(found.Database+" "+found.Schema+" "+found.Table == c.want, "%s", c.want)
		})
	}
}

func TestUnknownNamesGetNearMatches(t *testing.T) {
	t.Parallel()
	s := startStore(t)
	for _, c := range []struct {
		tool      string
		arguments object
		near      string
	}{
		{"list_columns", object{"table": "invoices"}, "music.Invoice"},
		{"list_columns", object{"table": "ordrs"}, "orders"},
		{"list_columns", object{"table": "orders", "database": "archiv"}, "archive"},
		{"list_columns", object{"table": "invoice", "schema": "musik"}, "music"},
		{"list_columns", object{"table": "orders'; --"}, "orders"},
		{"list_tables", object{"database": "stor"}, "store"},
		{"list_tables", object{"schema": "musik"}, "music"},
	} {
		t.Run(c.tool+" "+toJSON(t, c.arguments), func(t *testing.T) {
			wantContains(t, s.call(t, c.tool, c.arguments).wantError("CatalogException").Hint, c.near)
		})
	}
}

func TestCatalogFollowsChanges(t *testing.T) {
	t.Parallel()
	path := newShop(t)
	s := start(t, path, ":memory:")
	s.call(t, "list_columns", object{"table": "orders"}).wantField("columnCount", "3")
	s.call(t, "list_tables", nil).wantField("tableCount", "1")

	runDirectly(t, path, "ALTER TABLE orders ADD COLUMN note VARCHAR; CREATE TABLE added (n INTEGER)")
	s.call(t, "list_tables", nil).wantField("tableCount", "2")
	s.call(t, "list_columns", object{"table": "orders"}).wantField("columnCount", "4")

	s.query(t, "USE memory").wantSuccess()
	s.call(t, "list_tables", nil).wantField("database", `"memory"`).wantField("tables", "[]")
	s.query(t, "CREATE TABLE notes (n INTEGER)").wantSuccess()
	s.call(t, "list_tables", nil).wantField("tableCount", "1")
}

func TestListingTwoThousandTables(t *testing.T) {
	t.Parallel()
	const tables = 2000
	var sql strings.Builder
	for i := range tables {
		fmt.Fprintf(&sql, "CREATE TABLE table_%04d (id INTEGER);", i)
	}
	s := start(t, newDatabase(t, "wide.duckdb", "BEGIN;"+sql.String()+"COMMIT"))
	listed := 0
	for _, page := range s.pages(t, s.call(t, "list_tables", nil).wantCut()) {
		page.wantFits(previewChars).wantField("tableCount", fmt.Sprint(tables))
		for _, table := range fromJSON[[]struct{ Name string }](t, page.field("tables")) {
			page.want(table.Name == fmt.Sprintf("table_%04d", listed), "table %d next, not %s", listed, table.Name)
			listed++
		}
	}
	if listed != tables {
		t.Errorf("paged through %d tables, want %d", listed, tables)
	}
}
