package catalog

import (
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/sqltext"
)

// Join is a column that another table's column refers to.
type Join struct {
	// To is written as SQL, such as customers.id.
	To string
	// Guess says that only the names and types suggest it.
	Guess bool
}

// key is a column that identifies its table's rows, or seems to.
type key struct {
	table  *Table
	column Column
}

// keyIndex maps the names that a column would have, if it referred to a key, to that key.
type keyIndex map[string][]key

var keyWords = []string{"id", "key", "code", "no", "number"}

// keyName squashes a column's name, less a short table prefix such as the "l" of l_orderkey.
func keyName(column string) string {
	if prefix, rest, found := strings.Cut(column, "_"); found && len(prefix) <= 2 && !slices.Contains(keyWords, squash(rest)) {
		column = rest
	}
	return squash(column)
}

func newKeyIndex(tables []*Table) keyIndex {
	index := keyIndex{}
	for _, table := range tables {
		if table.View || len(table.Columns) == 0 || len(table.PrimaryKey) > 1 {
			continue
		}
		at := max(slices.IndexFunc(table.Columns, func(c Column) bool { return slices.Contains(table.PrimaryKey, c.Name) }), 0)
		k := key{table, table.Columns[at]}
		name, words := keyName(k.column.Name), wordsOf(table.Name)
		for _, word := range keyWords {
			stem, isKey := strings.CutSuffix(name, word)
			switch {
			case !isKey || len(words) == 0:
			case stem == "": // customers.id is met as customer_id
				index[squash(table.Name)+word] = append(index[squash(table.Name)+word], k)
			case table.PrimaryKey != nil || isNamedFor(words, stem):
				index[name] = append(index[name], k)
			}
		}
	}
	return index
}

// isNamedFor tells the customer_id of dim_customer from that of customer_address.
func isNamedFor(tableWords []string, stem string) bool {
	whole := strings.Join(tableWords, "")
	return strings.HasPrefix(tableWords[len(tableWords)-1], stem) || strings.HasSuffix(whole, stem)
}

// JoinOf returns what a column refers to, if that is declared or likely.
func (s *Snapshot) JoinOf(table *Table, column Column) (Join, bool) {
	to := func(target *Table, column string) string {
		return s.Reference(target) + "." + sqltext.NameIfNeeded(column)
	}
	for _, foreign := range table.ForeignKeys {
		if at := slices.IndexFunc(foreign.Columns, func(name string) bool { return sameName(name, column.Name) }); at >= 0 && at < len(foreign.TargetColumns) {
			return Join{To: to(foreign.Target, foreign.TargetColumns[at])}, true
		}
	}
	candidates := s.keys()[keyName(column.Name)]
	if slices.ContainsFunc(candidates, func(k key) bool { return k.table == table }) {
		return Join{}, false // it is the key
	}
	for _, closeEnough := range []func(*Table) bool{
		func(t *Table) bool { return t.Database == table.Database && t.Schema == table.Schema },
		func(t *Table) bool { return t.Database == table.Database },
		func(*Table) bool { return true },
	} {
		near := slices.DeleteFunc(slices.Clone(candidates), func(k key) bool { return !closeEnough(k.table) || !canJoin(k.column.Type, column.Type) })
		if len(near) > 1 { // such as partkey, which both part and partsupp start with
			stem := func(k key) bool { return strings.HasPrefix(keyName(column.Name), squash(k.table.Name)) }
			near = slices.DeleteFunc(near, func(k key) bool { return !stem(k) })
			if len(near) != 1 {
				return Join{}, false
			}
		}
		if len(near) == 1 {
			return Join{To: to(near[0].table, near[0].column.Name), Guess: true}, true
		}
	}
	return Join{}, false
}

func canJoin(a, b string) bool { return a == b || (isInteger(a) && isInteger(b)) }

func isInteger(sqlType string) bool {
	return slices.Contains([]string{"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"}, strings.TrimPrefix(sqlType, "U"))
}
