package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

type describedTable struct {
	Table, Note, Error string
	Rows               json.RawMessage
	Columns            []json.RawMessage
}

func tablesOf(t *testing.T, r reply) []describedTable {
	t.Helper()
	return fromJSON[[]describedTable](t, r.wantSuccess().field("tables"))
}

func TestDescribeSeveralTables(t *testing.T) {
	t.Parallel()
	s := startCinema(t)
	s.query(t, `CREATE TEMP TABLE codes AS SELECT [200, 200, 404][1 + range % 3] AS code, true AS ok, 'n' || range AS label, NULL::DATE AS day, [range] AS list FROM range(30)`).wantSuccess()
	r := s.call(t, "describe", object{"tables": []string{"BOOKINGS", "t_4711", `Größe "der" Säle`, "crm.customers", "codes", "bookings"}}).wantComplete()
	r.want(len(tablesOf(t, r)) == 5, "each table once")
	wantContains(t, r.text,
		`{"table":"bookings","rows":100,"columns":[{"name":"id","type":"INTEGER","min":0,"max":99},`,
		`{"name":"film","type":"INTEGER","references":"movies.id",`,
		`{"name":"customer_id","type":"INTEGER","joinGuess":"crm.customers.id","min":0,"max":6}`,
		`{"name":"status","type":"VARCHAR","nulls":"25%","values":["PAID","NO_SHOW"]}`,
		`{"name":"total","type":"INTEGER","comment":"Revenue in cents.","min":0,"max":9900}`,
		`{"table":"t_4711","rows":0,"comment":"Popcorn sold each day.","columns":[{"name":"n","type":"INTEGER"}]}`,
		`{"name":"select","type":"INTEGER","min":1,"max":1},{"name":"座席数","type":"INTEGER","min":80,"max":80}`,
		`{"table":"crm.customers","rows":0,"primaryKey":["id"],`,
		`{"name":"code","type":"INTEGER","min":200,"max":404,"values":[200,404]},{"name":"ok","type":"BOOLEAN","values":[true]},{"name":"label","type":"VARCHAR","example":"n`,
		`{"name":"day","type":"DATE","nulls":"100%"},{"name":"list","type":"BIGINT[]"}`)

	s.call(t, "describe", object{"tables": []string{"movies", "bokings"}}).wantError("CatalogException", "bookings")
	s.call(t, "describe", object{"table": "customers"}).wantError("CatalogException", "crm.customers", "staging.customers")
	s.call(t, "describe", nil).wantError("ValueError", "tables")
	s.call(t, "describe", object{"query": "SELECT sum(n) AS total FROM endless"}).wantField("columns", `[{"name":"total","type":"HUGEINT"}]`)
}

func TestAListOfValuesMissesNone(t *testing.T) {
	t.Parallel()
	s := start(t)
	// Each rare value is in one row of 100,000.
	s.query(t, `CREATE TABLE t AS SELECT if(range % 4000 = 3999 AND range < 96000, 'v' || range, 'usual') AS of_25,
		if(range % 4000 = 3999, 'v' || range, 'usual') AS of_26 FROM range(100000)`).wantSuccess()
	r := s.call(t, "describe", object{"table": "t"})
	columns := tablesOf(t, r)[0].Columns
	values := fromJSON[struct{ Values []string }](t, string(columns[0])).Values
	r.want(len(values) == 25 && values[0] == "usual", "all 25 values, the commonest first")
	r.want(string(columns[1]) == `{"name":"of_26","type":"VARCHAR","example":"usual"}`, "only an example of 26 values")
}

func TestDescribeEveryType(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.query(t, "CREATE TABLE everything AS FROM test_all_types()").wantSuccess()
	columns := 0
	for _, page := range s.pages(t, s.call(t, "describe", object{"table": "everything"})) {
		table := tablesOf(t, page)[0]
		page.wantFits(previewChars).want(table.Note == "" && table.Error == "", "statistics")
		columns += len(table.Columns)
	}
	s.query(t, "SELECT count(*) FROM (DESCRIBE everything)").wantRows(fmt.Sprintf("[[%d]]", columns))
}

func TestJoinsAreGuessedOnlyWhereOneKeyFits(t *testing.T) {
	t.Parallel()
	s := start(t, newDatabase(t, "keys.duckdb", `CREATE SCHEMA a; CREATE SCHEMA b;
		CREATE TABLE dim_shops (id INTEGER); CREATE TABLE part (p_partkey INTEGER); CREATE TABLE partsupp (ps_partkey INTEGER);
		CREATE TABLE a.users (user_id INTEGER); CREATE TABLE user_settings (user_id INTEGER PRIMARY KEY);
		CREATE TABLE a.tags (id INTEGER); CREATE TABLE b.tags (id INTEGER); CREATE TABLE tills (id UUID);
		CREATE TABLE sales (id INTEGER, shop_id BIGINT, s_partkey INTEGER, user_id INTEGER, tag_id INTEGER, till_id INTEGER, parent_sale_id INTEGER)`))
	r, matches := searchFor(t, s, "sales")
	const want = "id, shop_id -> dim_shops.id (guess), s_partkey -> part.p_partkey (guess), user_id -> a.users.user_id (guess), tag_id, till_id, parent_sale_id -> sales.id (guess)"
	r.want(matches[0].Columns == want, "%s", want)
}

func TestSampledFactsAreNeverStatedAsExact(t *testing.T) {
	t.Parallel()
	s := start(t, newDatabase(t, "big.duckdb", `
		CREATE TABLE big AS SELECT range AS n, CASE range WHEN 777777 THEN 'rare' WHEN 888888 THEN NULL ELSE 'usual' END AS kind FROM range(1000000);
		DELETE FROM big WHERE n < 10 OR n = 999999;
		CREATE VIEW endless AS SELECT range AS n, if(range % 2 = 0, 'even', NULL) AS kind FROM range(1000000000000)`))
	r := s.call(t, "describe", object{"table": "big"})
	wantContains(t, r.text, `"rows":999989,`, "from a sample", `"min":10,"max":999998`, `"nulls":"<1%","sampleValues":["usual"`)
	r.want(!strings.Contains(r.text, `"values"`), "no exact list of values")

	r = s.call(t, "describe", object{"table": "endless"})
	r.wantField("tables", `[{"table":"endless","view":true,"note":"Statistics are from a sample: the first 100000 rows.","columns":[`+
		`{"name":"n","type":"BIGINT","sampleMin":0,"sampleMax":99999},{"name":"kind","type":"VARCHAR","sampleNulls":"50%","sampleValues":["even"]}]}]`)
}

func TestViewsThatCannotBeRunKeepTheirColumns(t *testing.T) {
	t.Parallel()
	s := start(t, "--query-timeout", "3", newDatabase(t, "views.duckdb", `
		CREATE VIEW slow AS SELECT sum(hash(range)) AS total FROM range(1000000000000);
		CREATE VIEW failing AS SELECT error('boom')::INTEGER AS n;
		CREATE TABLE gone (n INTEGER); CREATE VIEW broken AS FROM gone; DROP TABLE gone`))
	s.query(t, "CREATE TEMP TABLE kept AS SELECT 1").wantSuccess()
	r := s.call(t, "describe", object{"tables": []string{"failing", "broken", "slow"}})
	tables := tablesOf(t, r)
	wantContains(t, tables[0].Note, "No statistics", "boom")
	wantContains(t, tables[1].Error, "gone")
	wantContains(t, tables[2].Note, "No statistics", "slow")
	r.want(tables[2].Rows == nil && string(tables[2].Columns[0]) == `{"name":"total","type":"HUGEINT"}`, "the slow view's column and no count")
	s.query(t, "FROM kept").wantRows("[[1]]")
}

func TestExploringTwoThousandColumns(t *testing.T) {
	t.Parallel()
	columns := make([]string, 2000)
	for i := range columns {
		columns[i] = fmt.Sprintf("range AS measure_%04d", i)
	}
	path := newDatabase(t, "wide.duckdb", "CREATE TABLE wide AS SELECT "+strings.Join(columns, ", ")+" FROM range(3); COMMENT ON TABLE wide IS "+literal(strings.Repeat("é\n", 20000)))
	for _, chars := range []int{previewChars, 1500} {
		s := start(t, "--preview-chars", fmt.Sprint(chars), path)
		listed := 0
		for _, page := range s.pages(t, s.call(t, "describe", object{"table": "wide"}).wantCut()) {
			for _, part := range tablesOf(t, page.wantFits(chars)) {
				for _, column := range part.Columns {
					wantContains(t, string(column), fmt.Sprintf("measure_%04d", listed))
					listed++
				}
			}
		}
		if listed != len(columns) {
			t.Errorf("paged through %d columns, want %d", listed, len(columns))
		}
		r, matches := searchFor(t, s, "measure_1999")
		r.wantFits(chars)
		wantContains(t, matches[0].Columns, "measure_1999", "more")
		s.query(t, "SELECT mesure_1234 FROM wide").wantError("BinderException", "measure_1234").wantFits(chars)
	}
}
