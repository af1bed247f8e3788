package main

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
)

const (
	// tolerance is relative. Threads add floating-point numbers in no fixed order.
	tolerance = 1e-9
	// fewestRows keeps a server from winning by cutting a reply to almost nothing.
	fewestRows = 50
)

// answer is what plain DuckDB gives for a query.
type answer struct {
	types []string
	// rows ignore the LIMIT, since any of the rows that tie at its edge is right.
	rows [][]string
	// limit is zero without a LIMIT.
	limit int
	// keys are the columns of the ORDER BY.
	keys []int
}

// These find the outermost clauses of the benchmark's own queries, not of all SQL.
var (
	limitClause = regexp.MustCompile(`\sLIMIT (\d+)$`)
	orderClause = regexp.MustCompile(`\sORDER BY\s([^()]+)$`)
)

func answerTo(db *duckfile.DB, sql string) (a answer, err error) {
	sql = strings.TrimRight(sql, "; \n")
	if limit := limitClause.FindStringSubmatch(sql); limit != nil {
		a.limit, _ = strconv.Atoi(limit[1]) // only digits
		sql = strings.TrimSuffix(sql, limit[0])
	}
	var names []string
	if names, a.types, err = columnsOf(db, sql); err != nil {
		return a, err
	}
	if order := orderClause.FindStringSubmatch(sql); order != nil {
		for term := range strings.SplitSeq(order[1], ",") {
			name := strings.Fields(term)[0]
			key := slices.Index(names, name)
			if number, err := strconv.Atoi(name); err == nil {
				key = number - 1
			}
			if key < 0 {
				return a, fmt.Errorf("ORDER BY %s is not a column of the result", name)
			}
			a.keys = append(a.keys, key)
		}
	}
	a.rows, err = db.Query(sql)
	return a, err
}

func columnsOf(db *duckfile.DB, sql string) (names, types []string, err error) {
	columns, err := db.Query("DESCRIBE " + sql)
	for _, column := range columns {
		names, types = append(names, column[0]), append(types, column[1])
	}
	return names, types, err
}

// count is the number of rows in a whole reply.
func (a answer) count() int {
	if a.limit > 0 {
		return min(a.limit, len(a.rows))
	}
	return len(a.rows)
}

// match says how a reply differs from the answer. A cut reply must still have the rows that its call asked for.
func (a answer) match(reply string, asked int) error {
	rows, cut, err := rowsOf(reply)
	if err != nil {
		return err
	}
	least := a.count()
	if cut {
		least = min(least, max(asked, fewestRows))
	}
	if len(rows) < least || len(rows) > a.count() {
		return fmt.Errorf("%d rows, want %d", len(rows), a.count())
	}
	// Each row found moves to its place in the reply, so that none is found twice.
	want := slices.Clone(a.rows)
	for i, row := range rows {
		j := i
		for !a.sameRow(row, want[j]) {
			if j++; j == len(want) || !a.tie(want[i], want[j]) {
				return fmt.Errorf("row %d is %q, want %q or one that ties with it", i+1, row, want[i])
			}
		}
		want[i], want[j] = want[j], want[i]
	}
	return nil
}

// tie reports whether the SQL leaves the order of two rows open.
func (a answer) tie(x, y []string) bool {
	return !slices.ContainsFunc(a.keys, func(key int) bool { return !sameCell(x[key], y[key], a.types[key]) })
}

func (a answer) sameRow(got, want []string) bool {
	if len(got) != len(want) {
		return false
	}
	for i := range want {
		if !sameCell(got[i], want[i], a.types[i]) {
			return false
		}
	}
	return true
}

func sameCell(got, want, kind string) bool {
	switch {
	case got == want:
		return true
	case kind == "DOUBLE" || kind == "FLOAT":
		x, errX := strconv.ParseFloat(got, 64)
		y, errY := strconv.ParseFloat(want, 64)
		return errX == nil && errY == nil && math.Abs(x-y) <= tolerance*min(math.Abs(x), math.Abs(y))
	case strings.HasPrefix(kind, "DECIMAL") || strings.HasSuffix(kind, "INT") || strings.HasSuffix(kind, "INTEGER"):
		x, okX := new(big.Rat).SetString(got)
		y, okY := new(big.Rat).SetString(want)
		return okX && okY && x.Cmp(y) == 0
	}
	return false
}

// rowsOf reads {"rows": [[…]]}, from duckgate and MotherDuck's server, or [{…}], from duckdb_mcp.
func rowsOf(reply string) (rows [][]string, cut bool, err error) {
	list := gjson.Parse(reply)
	if list.IsObject() {
		list, cut = list.Get("rows"), list.Get("truncated").Bool()
	}
	if !gjson.Valid(reply) || !list.IsArray() {
		return nil, false, errors.New("the reply is not rows in JSON")
	}
	for _, row := range list.Array() {
		var cells []string
		row.ForEach(func(_, cell gjson.Result) bool {
			cells = append(cells, cellText(cell))
			return true
		})
		rows = append(rows, cells)
	}
	return rows, cut, nil
}

// cellText keeps a number's digits, and spells NULL as duckfile does.
func cellText(cell gjson.Result) string {
	switch {
	case cell.Type == gjson.Null:
		return "NULL"
	case cell.Type == gjson.String && cell.Str != "NULL":
		return cell.Str
	}
	return cell.Raw
}
