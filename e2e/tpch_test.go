package e2e

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"
)

// Not parallel: it takes every core, which would starve tests that have time bounds.
func TestTPCH(t *testing.T) {
	scale := "1"
	if testing.Short() {
		scale = "0.01"
	}
	path := newDatabase(t, "tpch.duckdb", "CALL dbgen(sf = "+scale+")")
	cases := runDirectly(t, ":memory:",
		"SELECT query_nr, query, answer FROM tpch_queries() JOIN tpch_answers() USING (query_nr) WHERE scale_factor = "+scale+" ORDER BY query_nr")
	if len(cases) != 22 {
		t.Fatalf("DuckDB has answers to %d queries, want 22", len(cases))
	}
	// Query 16 has more rows than a cursor reads ahead.
	s := start(t, "--max-rows", "100000", "--max-chars", "10000000", "--query-timeout", "-1", path)
	for _, c := range cases {
		number, sql, answer := c[0], c[1], c[2]
		t.Run("Q"+number, func(t *testing.T) {
			lines := strings.Split(strings.TrimSuffix(answer, "\n"), "\n")[1:] // less the header
			r := s.query(t, sql).wantComplete().wantRowCount(len(lines))
			for i, line := range lines {
				cells := strings.Split(line, "|")
				r.want(len(cells) == len(r.ColumnTypes), "%d columns", len(cells))
				for j, want := range cells {
					if got := r.Rows[i][j]; !matchesAnswer(got, want, r.ColumnTypes[j]) {
						t.Fatalf("row %d, column %d: got %v, want %s", i+1, j+1, got, want)
					}
				}
			}
		})
	}
}

// matchesAnswer is exact except for DOUBLE, whose last digits depend on the order of summing.
func matchesAnswer(value any, answer, columnType string) bool {
	text := fmt.Sprint(value)
	switch {
	case value == nil:
		return answer == "" || answer == "NULL"
	case columnType == "DOUBLE":
		got, err := strconv.ParseFloat(text, 64)
		want, _ := strconv.ParseFloat(answer, 64)
		return err == nil && math.Abs(got-want) <= 1e-12*math.Abs(want)
	case strings.HasPrefix(columnType, "DECIMAL"): // the answers drop trailing zeros
		got, isNumber := new(big.Rat).SetString(text)
		want, wantsNumber := new(big.Rat).SetString(answer)
		return isNumber && wantsNumber && got.Cmp(want) == 0
	}
	return text == answer
}
