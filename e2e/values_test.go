package e2e

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func TestValues(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, c := range []struct{ name, sql, rows string }{
		{
			"digits that JavaScript would round",
			"SELECT 9007199254740993, [18446744073709551615::UBIGINT], 12345678901234567890.123456789::DECIMAL(38,9)",
			`[["9007199254740993",["18446744073709551615"],"12345678901234567890.123456789"]]`,
		},
		{
			"the last safe integers",
			"SELECT 9007199254740991, 9007199254740992, -9007199254740991, -9007199254740992, 7::HUGEINT",
			`[[9007199254740991,"9007199254740992",-9007199254740991,"-9007199254740992",7]]`,
		},
		{
			"intervals and special values",
			"SELECT INTERVAL 14 MONTH, 'infinity'::DATE, 0.1::FLOAT, 'nan'::DOUBLE, 'inf'::FLOAT, '-inf'::DOUBLE",
			`[["1 year 2 months","infinity",0.1,"NaN","Infinity","-Infinity"]]`,
		},
		{"a UUID in a list", "SELECT ['550e8400-e29b-41d4-a716-446655440000'::UUID]", `[[["550e8400-e29b-41d4-a716-446655440000"]]]`},
		{
			"a histogram of dates",
			"SELECT histogram(d) FROM (VALUES (DATE '2026-01-02'), (DATE '2026-01-02'), (DATE '2026-03-04')) t(d)",
			`[[{"2026-01-02":2,"2026-03-04":1}]]`,
		},
		{
			"nested values keep their order",
			"SELECT {z: 1, a: [1.50, NULL]}, MAP {2: 'x', 1: 'y'}, [1, 2]::INTEGER[2], union_value(n := 5)",
			`[[{"z":1,"a":["1.50",null]},{"2":"x","1":"y"},[1,2],5]]`,
		},
		{"JSON and BLOB are text", `SELECT '{"a": 1}'::JSON, '\xFFa'::BLOB`, `[["{\"a\": 1}","\\xFFa"]]`},
		{"NULL, empty and 'NULL' differ", "SELECT NULL, '', 'NULL'", `[[null,"","NULL"]]`},
		{"no rows", "SELECT 1 WHERE false", `[]`},
	} {
		t.Run(c.name, func(t *testing.T) { s.query(t, c.sql).wantRows(c.rows) })
	}
}

func TestReplyShape(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t))
	const want = `{"success":true,"columns":["kind","n"],"columnTypes":["VARCHAR","BIGINT"],"rows":[["a",2],["b",1]],"rowCount":2}`
	r := s.query(t, "SELECT kind, count(*) AS n FROM orders GROUP BY kind ORDER BY kind")
	r.want(r.text == want, "%s", want)

	s.query(t, "SELECT 1 AS z, 2 AS a, 3 AS a").wantField("columns", `["z","a","a"]`).wantRows(`[[1,2,3]]`)
	s.query(t, "SELECT 1 AS a; SELECT 2 AS b").wantField("columns", `["b"]`).wantRows(`[[2]]`).
		wantField("earlier", `[{"success":true,"columns":["a"],"columnTypes":["INTEGER"],"rows":[[1]],"rowCount":1}]`)
}

func TestAwkwardTextReadsBack(t *testing.T) {
	t.Parallel()
	const text = "\"double\" 'single' | \\ \n \x01 é 🦆 \u2028 <&>"
	r := start(t).query(t, fmt.Sprintf(`SELECT %s AS "%s"`, literal(text), strings.ReplaceAll(text, `"`, `""`)))
	r.want(r.scalar() == text, "the value %q", text)
	r.want(fromJSON[[]string](t, r.field("columns"))[0] == text, "the column name %q", text)
}

func TestErrorsCarryDuckDBsClass(t *testing.T) {
	t.Parallel()
	s := start(t, newShop(t))
	for _, c := range []struct{ sql, errorType, word string }{
		{"SELEC 1 FROM", "ParserException", "syntax"},
		{"FROM order_s", "CatalogException", "orders"},
		{"SELECT amont FROM orders", "BinderException", "amount"},
		{"SELECT 'x'::INTEGER", "ConversionException", "'x'"},
		{"SELECT error('on purpose')", "InvalidInputException", "on purpose"},
	} {
		t.Run(c.errorType, func(t *testing.T) { s.query(t, c.sql).wantError(c.errorType, c.word) })
	}
}

// Each value that is not itself a container is held to DuckDB's cast to VARCHAR,
// and each list to the casts of its elements.
func TestAllTypesAgreeWithDuckDBsText(t *testing.T) {
	t.Parallel()
	s := start(t, "--max-chars", "10000000")
	all := s.query(t, "FROM test_all_types()").wantComplete().wantRowCount(3)
	texts := s.query(t, "SELECT COLUMNS(*)::VARCHAR FROM test_all_types()").wantComplete()
	for i, name := range fromJSON[[]string](t, all.field("columns")) {
		columnType, want, column := all.ColumnTypes[i], texts.Rows, i
		if element, isList := strings.CutSuffix(columnType, "[]"); isList {
			sql := fmt.Sprintf(`SELECT "%s"::VARCHAR[] FROM test_all_types()`, name)
			columnType, want, column = element, s.query(t, sql).wantComplete().Rows, 0
		}
		for row := range all.Rows {
			if got := all.Rows[row][i]; !agreesWithText(got, want[row][column], columnType) {
				t.Errorf("%s (%s), row %d: got %.200v, but DuckDB's text is %.200v", name, columnType, row, got, want[row][column])
			}
		}
	}
}

func agreesWithText(value, text any, columnType string) bool {
	if value == nil || text == nil {
		return value == text
	}
	if texts, ok := text.([]any); ok {
		values, _ := value.([]any)
		agree := len(values) == len(texts)
		for i := 0; agree && i < len(values); i++ {
			agree = agreesWithText(values[i], texts[i], columnType)
		}
		return agree
	}
	switch value.(type) {
	case []any, object:
		return true // DuckDB writes containers in a syntax of its own
	case json.Number, string:
		if bits, isFloat := map[string]int{"FLOAT": 32, "DOUBLE": 64}[columnType]; isFloat {
			got, err := strconv.ParseFloat(fmt.Sprint(value), bits)
			want, _ := strconv.ParseFloat(fmt.Sprint(text), bits)
			return err == nil && fmt.Sprint(got) == fmt.Sprint(want) // as text, so that NaN equals NaN
		}
	}
	return fmt.Sprint(value) == text
}
