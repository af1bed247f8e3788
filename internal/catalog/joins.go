package catalog

import (
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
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
	column engine.Column
	// named says that the table is named after it, as customers is after
	// customer_id and customer_settings is not.
	named bool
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

// looksLikeKey tells a column that refers to rows from one that holds codes or amounts.
func looksLikeKey(column string) bool {
	words := wordsOf(column)
	return len(words) > 0 && (words[len(words)-1] == "id" || strings.HasSuffix(words[len(words)-1], "key"))
}

// layerWords start a table's name to tell its part in a warehouse, not its content.
var layerWords = []string{"dim", "fact", "fct", "stg", "raw", "tbl"}

func newKeyIndex(tables []*Table) keyIndex {
	index := keyIndex{}
	for _, table := range tables {
		words := wordsOf(table.Name)
		if table.View || len(table.Columns) == 0 || len(table.PrimaryKey) > 1 || len(words) == 0 {
			continue
		}
		if len(words) > 1 && slices.Contains(layerWords, words[0]) {
			words = words[1:]
		}
		column := table.Columns[max(slices.IndexFunc(table.Columns, func(c engine.Column) bool { return slices.Contains(table.PrimaryKey, c.Name) }), 0)]
		for _, word := range keyWords {
			name := keyName(column.Name)
			stem, isKey := strings.CutSuffix(name, word)
			if stem == "" { // customers.id is met as customer_id
				name = strings.Join(words, "") + word
			}
			if named := stem == "" || isNamedFor(words, stem); isKey && (named || table.PrimaryKey != nil) {
				index[name] = append(index[name], key{table, column, named})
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
func (s *Snapshot) JoinOf(table *Table, column engine.Column) (Join, bool) {
	to := func(target *Table, column string) string {
		return s.Reference(target) + "." + sqltext.NameIfNeeded(column)
	}
	for _, foreign := range table.ForeignKeys {
		at := slices.IndexFunc(foreign.Columns, func(name string) bool { return sqltext.SameName(name, column.Name) })
		if at < 0 || at >= len(foreign.TargetColumns) {
			continue
		}
		if targets := s.matching([]string{foreign.Target}, table.Database, table.Schema); len(targets) > 0 {
			return Join{To: to(targets[0], foreign.TargetColumns[at])}, true
		}
	}
	if k, ok := s.likelyKey(table, column); ok {
		return Join{To: to(k.table, k.column.Name), Guess: true}, true
	}
	return Join{}, false
}

// maxRoleWords is the most words that can come before a key's name in a column's.
const maxRoleWords = 8

// likelyKey returns the one key that a column's name and type point to. Where
// several are equally likely, it guesses none.
func (s *Snapshot) likelyKey(table *Table, column engine.Column) (key, bool) {
	name := keyName(column.Name)
	candidates := s.keys()[name]
	// A role may come first, as in billing_address_id.
	words := wordsOf(column.Name)
	for role := 1; len(candidates) == 0 && role <= min(len(words)-2, maxRoleWords); role++ {
		name = strings.Join(words[role:], "")
		candidates = s.keys()[name]
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(k key) bool { return !canJoin(k.column.Type, column.Type) })
	for _, preferred := range []func(key) bool{
		func(k key) bool { return k.named },
		func(k key) bool { return k.table.Database == table.Database },
		func(k key) bool { return k.table.Schema == table.Schema },
		func(k key) bool { return k.table.PrimaryKey != nil },
		// Both part and partsupp start with partkey.
		func(k key) bool { return strings.HasPrefix(name, squash(k.table.Name)) },
	} {
		if len(candidates) > 1 && slices.ContainsFunc(candidates, preferred) {
			candidates = slices.DeleteFunc(candidates, func(k key) bool { return !preferred(k) })
		}
	}
	if len(candidates) != 1 || (candidates[0].table == table && candidates[0].column.Name == column.Name) {
		return key{}, false
	}
	return candidates[0], true
}

func canJoin(a, b engine.Type) bool {
	return a == b || (a.Kind() == engine.Integer && b.Kind() == engine.Integer)
}
