package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const cinemaSQL = `
CREATE SCHEMA crm; CREATE SCHEMA staging;
CREATE TABLE crm.customers (id INTEGER PRIMARY KEY, full_name VARCHAR, churned BOOLEAN);
CREATE TABLE staging.customers (id INTEGER, payload VARCHAR);
CREATE TABLE movies (id INTEGER PRIMARY KEY, title VARCHAR, genre VARCHAR);
CREATE TABLE bookings (id INTEGER, film INTEGER REFERENCES movies (id), customer_id INTEGER, paying_customer_id BIGINT, status VARCHAR, total INTEGER);
CREATE TABLE booking_movie_report (booking_id INTEGER, movie_id VARCHAR);
CREATE TABLE "Größe ""der"" Säle" ("select" INTEGER, "座席数" INTEGER);
CREATE TABLE t_4711 (n INTEGER);
CREATE TABLE SeatPlans (rowLetter VARCHAR);
CREATE VIEW endless AS SELECT range AS n, 'x' AS label FROM range(1000000000000);
COMMENT ON TABLE t_4711 IS 'Popcorn sold each day.';
COMMENT ON COLUMN bookings.total IS 'Revenue in cents.';
INSERT INTO movies VALUES (1, 'Up', 'family'), (2, 'Heat', 'crime');
INSERT INTO bookings SELECT range, 1, range % 7, 1, ['PAID', 'PAID', 'NO_SHOW', NULL][1 + range % 4], 100 * range FROM range(100);
INSERT INTO "Größe ""der"" Säle" VALUES (1, 80);`

func startCinema(t *testing.T) *server {
	t.Helper()
	return start(t, newDatabase(t, "cinema.duckdb", cinemaSQL))
}

type match struct {
	Table, Columns       string
	Rows                 json.RawMessage
	Values, SampleValues map[string][]string
}

func searchFor(t *testing.T, s *server, query string) (reply, []match) {
	t.Helper()
	r := s.call(t, "search_catalog", object{"query": query}).wantSuccess()
	return r, fromJSON[[]match](t, r.field("matches"))
}

func TestSearchRanksTheMeantTableFirst(t *testing.T) {
	t.Parallel()
	s := startCinema(t)
	s.query(t, "CREATE TEMP TABLE shortlist AS SELECT 1 AS n").wantSuccess()
	for query, want := range map[string]string{
		"bookings": "bookings", "BOOKING": "bookings", "bokings": "bookings", "bookigns": "bookings", "book": "bookings",
		"movie": "movies", "moveis": "movies", "crm.customers": "crm.customers", "custmer churned": "crm.customers",
		"popcorn": "t_4711", "how much popcorn is sold": "t_4711", "revenue": "bookings", "statuses": "bookings",
		"seat plan": "SeatPlans", "row_letter": "SeatPlans", "shortlist": "shortlist",
		"größe": `"Größe ""der"" Säle"`, "座席": `"Größe ""der"" Säle"`, "genre'; --": "movies",
	} {
		t.Run(query, func(t *testing.T) {
			r, matches := searchFor(t, s, query)
			r.want(len(matches) > 0 && matches[0].Table == want, "%s first", want)
			s.query(t, "FROM "+want).wantSuccess()
		})
	}
	for _, query := range []string{"zebra", "%", strings.Repeat("zq ", 50000)} {
		r, _ := searchFor(t, s, query)
		wantContains(t, r.wantField("matches", "[]").Notice, "without query")
	}
}

func TestSearchShowsEnoughToWriteTheQuery(t *testing.T) {
	t.Parallel()
	s := startCinema(t)
	r, matches := searchFor(t, s, "booking status revenue")
	const want = "id, film -> movies.id, customer_id -> crm.customers.id (guess), paying_customer_id -> crm.customers.id (guess), status, total (Revenue in cents.)"
	r.want(matches[0].Columns == want, "%s", want)
	r.want(slices.Equal(matches[0].Values["status"], []string{"PAID", "NO_SHOW"}), "the statuses")

	r, matches = searchFor(t, s, "endless label")
	r.want(string(matches[0].Rows) == `"view"` && matches[0].Values == nil, "a view that is not run")

	s.query(t, "CREATE TEMP TABLE clicks AS SELECT 'a' AS button FROM range(300000)").wantSuccess()
	r, matches = searchFor(t, s, "button")
	r.want(matches[0].Values == nil && slices.Equal(matches[0].SampleValues["button"], []string{"a"}), "values marked as sampled")
}

func TestOverview(t *testing.T) {
	t.Parallel()
	s := startStore(t)
	s.query(t, "CREATE TEMP TABLE scratch AS FROM range(3)").wantSuccess()
	s.call(t, "search_catalog", nil).wantComplete().wantField("schemas", `[{"database":"archive","schema":"main","tables":{"orders":0}},`+
		`{"schema":"main","tables":{"odd.name":0,"orders":0,"recent":"view"}},{"schema":"music","tables":{"Invoice":0}},`+
		`{"database":"temp","schema":"main","tables":{"scratch":3}}]`)
}

func TestCountsAndValuesFollowDeletes(t *testing.T) {
	t.Parallel()
	path := newDatabase(t, "jobs.duckdb", "CREATE TABLE jobs AS SELECT range AS n, if(range < 900, 'done', 'open') AS state FROM range(1000)")
	s := start(t, "--read-write", path)
	want := func(rows, states, low string) {
		t.Helper()
		s.call(t, "search_catalog", nil).wantField("schemas", `[{"schema":"main","tables":{"jobs":`+rows+`}}]`)
		r, _ := searchFor(t, s, "state")
		r.wantField("matches", `[{"table":"jobs","rows":`+rows+`,"columns":"n, state","values":{"state":`+states+`}}]`)
		wantContains(t, s.call(t, "describe", object{"table": "jobs"}).text, `"rows":`+rows+",", `"min":`+low+",", `"values":`+states)
	}
	want("1000", `["done","open"]`, "0")
	s.query(t, "DELETE FROM jobs WHERE state = 'done'").wantSuccess()
	want("100", `["open"]`, "900")
}

func TestExploringTwoThousandTables(t *testing.T) {
	t.Parallel()
	const tables = 2000
	var sql strings.Builder
	for i := range tables {
		fmt.Fprintf(&sql, "CREATE SCHEMA IF NOT EXISTS s%[1]d; CREATE TABLE s%[1]d.table_%04[2]d (id INTEGER, extra_%[2]d VARCHAR);", i%4, i)
	}
	s := start(t, newDatabase(t, "many.duckdb", "BEGIN;"+sql.String()+"CREATE TABLE s3.invoices (id INTEGER); COMMIT"))

	first := s.call(t, "search_catalog", nil).wantCut().wantField("tableCount", fmt.Sprint(tables+1))
	wantContains(t, first.text, `{"schema":"s0","tableCount":500}`, `{"schema":"s3","tableCount":501}`)
	var names []string
	for _, page := range s.pages(t, first) {
		for _, schema := range fromJSON[[]struct {
			Schema string
			Tables map[string]json.RawMessage
		}](t, page.wantFits(previewChars).field("schemas")) {
			for name, rows := range schema.Tables {
				page.want(string(rows) == "0" || string(rows) == `"~0"`, "a count for %s", name)
				names = append(names, schema.Schema+"."+name)
			}
		}
	}
	if slices.Sort(names); len(names) != tables+1 || len(slices.Compact(names)) != tables+1 {
		t.Fatalf("paged through %d names, want %d different ones", len(names), tables+1)
	}

	for query, want := range map[string]string{"invioces": "s3.invoices", "extra_1234": "s2.table_1234", "table_0007": "s3.table_0007", "table": "s0.table_0000"} {
		r, matches := searchFor(t, s, query)
		r.wantFits(previewChars).want(matches[0].Table == want, "%s first", want)
	}
	described := 0
	for _, page := range s.pages(t, s.call(t, "describe", object{"tables": names})) {
		described += len(tablesOf(t, page.wantFits(previewChars)))
	}
	if described != len(names) {
		t.Errorf("described %d tables, want %d", described, len(names))
	}
	s.query(t, "FROM invoice").wantError("CatalogException", "s3.invoices").wantFits(300)
}
