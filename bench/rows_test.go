package main

import (
	"path/filepath"
	"testing"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

func openItems(t *testing.T) *duckfile.DB {
	t.Helper()
	db, err := duckfile.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	if _, err := db.Query("CREATE TABLE items AS FROM (VALUES ('a', 1.50), ('b', 2.00), ('c', 2.00)) AS v (name, price)"); err != nil {
		t.Fatal(err)
	}
	return db
}

func TestChecks(t *testing.T) {
	db := openItems(t)
	rows := func(sql string) check { return hasRows(sql, 0) }
	const columns = `"columns":[{"name":"name","type":"VARCHAR"},{"name":"price","type":"DECIMAL(3,2)"}]`
	profile := func(count, value, most string) string {
		return `{"tables":[{"rows":` + count + `,"columns":[{"name":"name","type":"VARCHAR","values":["a","` + value +
			`"]},{"name":"price","type":"DECIMAL(3,2)","min":"1.50","max":"` + most + `"}]}]}`
	}
	for name, c := range map[string]struct {
		check check
		// right and wrong hold replies.
		right, wrong []string
	}{
		"formats": {rows("FROM items"), []string{
			`{"success":true,"rows":[["a","1.50"],["b","2.00"],["c","2.00"]],"rowCount":3}`,
			"{\n  \"rows\": [\n    [\"a\", \"1.50\"],\n    [\"b\", \"2.00\"],\n    [\"c\", \"2.00\"]\n  ]\n}",
			`[{"name":"a","price":1.50},{"name":"b","price":2.00},{"name":"c","price":2.00}]`,
		}, []string{``, `{"success":false}`, `[["a",1.5],["b",2],["c",2]`}},
		"a wrong cell": {rows("FROM items"), []string{`[["a",1.5],["b",2],["c",2]]`}, []string{
			`[["a",1.5],["b",2],["c",2.01]]`, `[["a",1.5],["b",2],["d",2]]`, `[["a",2],["b",1.5],["c",2]]`, `[["a",1.5],["b",2],["c"]]`, `[["a",1.5],["b",2],["c",2,2]]`,
		}},
		"a missing row": {rows("FROM items"), nil, []string{`[["a",1.5],["b",2]]`, `[]`, `[["a",1.5],["b",2],["b",2]]`}},
		"an extra row":  {rows("FROM items"), nil, []string{`[["a",1.5],["b",2],["c",2],["d",2]]`, `[["a",1.5],["b",2],["c",2],["c",2]]`}},
		"no order":      {rows("SELECT name FROM items"), []string{`[["c"],["a"],["b"]]`}, nil},
		"order, with ties": {
			rows("FROM items ORDER BY price DESC"),
			[]string{`[["b",2],["c",2],["a",1.5]]`, `[["c",2],["b",2],["a",1.5]]`}, []string{`[["b",2],["a",1.5],["c",2]]`},
		},
		"a limit among ties": {
			rows("FROM items ORDER BY\n 2\nLIMIT 2;\n"),
			[]string{`[["a",1.5],["b",2]]`, `[["a",1.5],["c",2]]`}, []string{`[["b",2],["c",2]]`, `[["a",1.5],["b",2],["c",2]]`},
		},
		"a limit in no order": {rows("SELECT name FROM items LIMIT 1"), []string{`[["c"]]`}, []string{`[["d"]]`}},
		"floating point":      {rows("SELECT 0.1::DOUBLE + 0.2"), []string{`[[0.3]]`}, []string{`[[0.300001]]`, `[["NaN"]]`, `[["Infinity"]]`}},
		"decimals":            {rows("SELECT 12345678901234567.80"), []string{`[[12345678901234567.8]]`}, []string{`[[12345678901234567.81]]`}},
		"integers":            {rows("SELECT 9007199254740993"), []string{`[["9007199254740993"]]`}, []string{`[[9007199254740992]]`}},
		"text":                {rows("SELECT '1.0'"), []string{`[["1.0"]]`}, []string{`[["1"]]`}},
		"NULL":                {rows("SELECT NULL::INTEGER"), []string{`[[null]]`}, []string{`[[0]]`, `[["NULL"]]`}},
		"a repeated name":     {rows("SELECT 1 AS n, 2 AS n"), []string{`[{"n":1,"n":2}]`}, []string{`[{"n":2}]`}},
		"columns":             {hasColumns("items"), []string{`{` + columns + `}`}, []string{`{"columns":[{"name":"name","type":"VARCHAR"}]}`}},
		"a profile": {
			hasProfile("items"),
			[]string{profile("3", "b", "2.00")}, []string{profile("4", "b", "2.00"), profile("3", "d", "2.00"), profile("3", "b", "1.50")},
		},
		"a search": {
			findsFirst("items"),
			[]string{`{"matches":[{"table":"items","columns":"name, price"}]}`}, []string{`{"matches":[]}`, `{"matches":[{"table":"items","columns":"name"}]}`},
		},
	} {
		for _, reply := range c.right {
			if err := c.check(db, reply); err != nil {
				t.Errorf("%s: %s is rejected: %v", name, reply, err)
			}
		}
		for _, reply := range c.wrong {
			if c.check(db, reply) == nil {
				t.Errorf("%s: %s is accepted", name, reply)
			}
		}
	}
}

func TestCutReplies(t *testing.T) {
	db := openItems(t)
	for _, c := range []struct {
		name, sql, sent string
		asked           int
		right           bool
	}{
		{"a prefix", "FROM range(100) ORDER BY 1", "60", 0, true},
		{"not a prefix", "FROM range(100) ORDER BY 1", "1, 61", 0, false},
		{"a subset", "FROM range(100)", "1, 61", 0, true},
		{"not a subset", "FROM range(100)", "41, 101", 0, false},
		{"almost nothing", "FROM range(100)", "1", 0, false},
		{"less than was asked for", "FROM range(100)", "60", 70, false},
	} {
		reply, err := db.Query(`SELECT '{"truncated":true,"rows":' || list([range] ORDER BY range)::VARCHAR || '}' FROM range(` + c.sent + ")")
		if err != nil {
			t.Fatal(err)
		}
		if err := hasRows(c.sql, c.asked)(db, reply[0][0]); (err == nil) != c.right {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestExportedFormulasAreEscaped(t *testing.T) {
	db := openItems(t)
	for text, right := range map[string]bool{"'- a": true, "- a": false} {
		path := filepath.Join(t.TempDir(), "out.csv")
		if _, err := db.Query("CREATE OR REPLACE TABLE notes AS SELECT '- a' AS note; COPY (SELECT " + sqltext.String(text) + " AS note) TO " + sqltext.String(path)); err != nil {
			t.Fatal(err)
		}
		if err := sameFile(db, path, "notes"); (err == nil) != right {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestExportedFiles(t *testing.T) {
	db := openItems(t)
	for _, name := range []string{"out.csv", "out.parquet"} {
		for sql, right := range map[string]bool{
			"FROM items ORDER BY name DESC":                            true,
			"SELECT replace(name, 'c', 'd') AS name, price FROM items": false,
			"FROM items LIMIT 2":                                       false,
			"FROM items UNION ALL (FROM items LIMIT 1)":                false,
		} {
			path := filepath.Join(t.TempDir(), name)
			if _, err := db.Query("COPY (" + sql + ") TO " + sqltext.String(path)); err != nil {
				t.Fatal(err)
			}
			if err := sameFile(db, path, "items"); (err == nil) != right {
				t.Errorf("%s of %s: got %v", name, sql, err)
			}
		}
	}
}
