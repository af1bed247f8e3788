package duckdb_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/testkit/property"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// comparison is the engine beside a plain DuckDB that says what it should answer.
type comparison struct {
	session *duckdb.Session
	plain   *duckfile.DB
}

func newComparison(t *testing.T) comparison {
	t.Helper()
	return comparison{openMemory(t, duckdb.AllWalls), openPlain(t)}
}

func (c comparison) setZone(t fatal, zone string) {
	t.Helper()
	sql := "SET TimeZone = " + sqltext.String(zone)
	plainRows(t, c.plain, sql)
	jsonRows(t, c.session, sql)
}

// compare checks a query of one column, v, whose rows come in a fixed order.
func (c comparison) compare(t fatal, s shape, query string) {
	t.Helper()
	want := plainRows(t, c.plain, "SELECT "+s.tokensSQL("v", 0)+" FROM ("+query+")")
	got := jsonRows(t, c.session, query)
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%s: got %d rows, want %d", query, len(got), len(want))
	}
	for i := range want {
		if err := matchTokens(got[i][0], want[i][0]); err != nil {
			t.Fatalf("%s: row %d: %v", query, i, err)
		}
	}
}

// drawRows returns a VALUES list with the columns id and v, and its first value.
func (c comparison) drawRows(t *rapid.T, s shape) (rows, first string) {
	values := rapid.SliceOfN(rapid.Custom(s.value), 3, 3).Draw(t, "values")
	rows = fmt.Sprintf("(VALUES (0, %s), (1, %s), (2, %s)) source(id, v)", values[0], values[1], values[2])
	if _, err := c.plain.Query("SELECT v IS NULL, v FROM " + rows); err != nil {
		t.Skip(err) // such as two spellings of one MAP key
	}
	return rows, values[0]
}

// Each query gives rows of (id, v) from a list of values, %[1]s, or from its
// first value, %[2]s, and makes DuckDB lay v out in a different way.
var vectorLayouts = map[string]string{
	"flat":       "SELECT id, v FROM %[1]s",
	"constant":   "SELECT 0, %[2]s FROM range(70)",
	"filtered":   "SELECT id, v FROM %[1]s WHERE hash(id) <> hash(0)",
	"dictionary": "SELECT id, v FROM range(70) JOIN %[1]s ON id = range %% 3",
	"chunks":     "SELECT id, v FROM range(2100) LEFT JOIN %[1]s ON id = range %% 3 WHERE hash(range) %% 100 > 0",
}

var zones = []string{"UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe"}

func (c comparison) checkLayouts(t *rapid.T, s shape) {
	c.setZone(t, rapid.SampledFrom(zones).Draw(t, "zone"))
	rows, first := c.drawRows(t, s)
	want := plainRows(t, c.plain, "SELECT "+s.tokensSQL("v", 0)+" FROM "+rows+" ORDER BY id")
	for _, layout := range []string{"flat", "constant", "filtered", "dictionary", "chunks"} {
		got := jsonRows(t, c.session, fmt.Sprintf(vectorLayouts[layout], rows, first))
		if len(got) < 2 || (layout == "chunks" && len(got) <= 2048) {
			t.Fatalf("%s: only %d rows", layout, len(got))
		}
		checked := make([]string, len(want))
		for i, row := range got {
			id, _ := strconv.Atoi(row[0])
			if row[1] == checked[id] {
				continue
			}
			if err := matchTokens(row[1], want[id][0]); err != nil {
				t.Fatalf("%s, %s vector, row %d: %v", s.name, layout, i, err)
			}
			checked[id] = row[1]
		}
	}
}

func TestRandomValuesAgreeWithDuckDBsText(t *testing.T) {
	t.Parallel()
	c := newComparison(t)
	property.Check(t, func(t *rapid.T) { c.checkLayouts(t, drawShape(t, rapid.IntRange(0, 3).Draw(t, "depth"))) })
}

// One run of random types may miss a scalar, so this takes each in turn.
func TestEveryScalarAgreesWithDuckDBsText(t *testing.T) {
	t.Parallel()
	c := newComparison(t)
	c.setZone(t, "America/St_Johns")
	for _, scalar := range scalarTypes {
		values := rapid.SliceOfN(rapid.Custom(scalar.value), 40, 40).Example(1)
		c.compare(t, shape{randomType: scalar}, "SELECT unnest(["+strings.Join(values, ", ")+"]) AS v")
	}
}

func TestDuckDBsOwnTestValues(t *testing.T) {
	t.Parallel()
	c := newComparison(t)
	c.setZone(t, "UTC")
	plainRows(t, c.plain, "CREATE TABLE extremes AS FROM test_all_types()")
	got := jsonRows(t, c.session, "FROM test_all_types()")
	for i, column := range plainRows(t, c.plain, "DESCRIBE extremes") {
		for row, want := range plainRows(t, c.plain, "SELECT "+parseShape(column[1]).tokensSQL(sqltext.Name(column[0]), 0)+" FROM extremes") {
			if err := matchTokens(got[row][i], want[0]); err != nil {
				t.Errorf("%s, row %d: %v", column[0], row, err)
			}
		}
	}
	for _, name := range []string{
		"BIGINT", "HUGEINT", "DOUBLE", "VARCHAR", "BLOB", "UUID", "TIMESTAMPTZ", "INTEGER[]", "VARCHAR[][]",
		"STRUCT(a BIGINT, b DATE[])", "STRUCT(a UUID, b BLOB)[]", "MAP(INTEGER, VARCHAR)",
	} {
		c.compare(t, parseShape(name), "SELECT test_vector AS v FROM test_vector_types(NULL::"+name+")")
	}
}

func TestEveryByteOfABlob(t *testing.T) {
	t.Parallel()
	c := newComparison(t)
	c.compare(t, parseShape("BLOB"), "SELECT unhex(printf('%02x', range)) AS v FROM range(256)")
	c.compare(t, parseShape("BLOB"), "SELECT unhex(string_agg(printf('%02x', range), '' ORDER BY range)) AS v FROM range(256)")
}

// These pin the spelling, which the comparisons above leave free.
func TestSpelling(t *testing.T) {
	t.Parallel()
	session := openMemory(t, duckdb.AllWalls)
	for sql, want := range map[string]string{
		"[9007199254740991, 9007199254740992]":            `[9007199254740991,"9007199254740992"]`,
		"[-9007199254740991::HUGEINT, -(1::HUGEINT<<53)]": `[-9007199254740991,"-9007199254740992"]`,
		"0.1::FLOAT":                   `0.1`,
		"NULL":                         `null`,
		"INTERVAL 14 MONTH":            `"1 year 2 months"`,
		"'a' || chr(0) || '<é>'":       `"a\u0000<é>"`,
		"{z: 1, a: NULL}":              `{"z":1,"a":null}`,
		"MAP {[1, 2]: 1.50}":           `{"[1, 2]":"1.50"}`,
		"histogram(DATE '2026-01-02')": `{"2026-01-02":1}`,
		"get_type([1])":                `"INTEGER[]"`,
	} {
		if got := jsonRows(t, session, "SELECT "+sql)[0][0]; got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

// A list's elements are one vector, which can be far longer than a chunk.
func TestListsLongerThanAChunk(t *testing.T) {
	t.Parallel()
	c := newComparison(t)
	c.compare(t, parseShape("DATE[]"), "SELECT [if(n % 7 = 0, NULL, DATE '2000-01-01' + n::INT) FOR n IN range(range * 2500)] AS v FROM range(3)")
	c.compare(t, parseShape("MAP(HUGEINT, UBIGINT)"), "SELECT MAP(range(5000)::HUGEINT[], range(5000)::UBIGINT[]) AS v")
}

func TestACutCellIsAStringOfTheValuesStart(t *testing.T) {
	t.Parallel()
	c := newComparison(t)
	property.Check(t, func(t *rapid.T) {
		rows, _ := c.drawRows(t, drawShape(t, rapid.IntRange(0, 3).Draw(t, "depth")))
		query := "SELECT v, repeat(v::VARCHAR, 3), encode(repeat(v::VARCHAR, 3)) FROM " + rows
		budget := engine.Whole
		budget.CellBytes = rapid.IntRange(len("false"), 80).Draw(t, "CellBytes")
		cut, err := tryRows(c.session, query, budget)
		if err != nil {
			t.Fatal(err)
		}
		cells := slices.Concat(cut...)
		for i, whole := range slices.Concat(jsonRows(t, c.session, query)...) {
			checkCutCell(t, cells[i], whole, budget.CellBytes)
		}
	})
}

func checkCutCell(t *rapid.T, cell, whole string, cellBytes int) {
	// Text is measured before its escapes, of up to six bytes, and digits are kept whole.
	if cell == whole && (len(whole) <= 6*(cellBytes+utf8.UTFMax)+2 || strings.Trim(whole, `"-0123456789`) == "") {
		return
	}
	var start, full string
	if err := json.Unmarshal([]byte(cell), &start); err != nil || !utf8.ValidString(cell) {
		t.Fatalf("%s was cut to %q, which is not a JSON string", whole, cell)
	}
	if json.Unmarshal([]byte(whole), &full) != nil {
		full = whole
	}
	if len(whole) <= cellBytes || len(start) < cellBytes || len(start) >= len(full) || !strings.HasPrefix(full, start) {
		t.Fatalf("at %d bytes, %s was cut to %s", cellBytes, whole, cell)
	}
}
