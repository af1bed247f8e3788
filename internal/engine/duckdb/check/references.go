package check

import (
	"slices"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
)

// Reference is a place in a statement where a table may be named.
type Reference struct {
	// Name is the last part of the name, in lower case.
	Name string
	// SQL is all of the name, with any arguments, as FROM would take it.
	SQL string
}

var (
	// tableWords come before the name of a table.
	tableWords = []string{
		"from", "join", "table", "into", "update", "using", "copy", "truncate", "exists", "view", "on", "references",
		"describe", "desc", "show", "summarize", "pivot", "pivot_wider", "unpivot", "pivot_longer",
	}
	// clauseWords end a FROM clause, after which a comma no longer leads to a table.
	clauseWords = []string{"select", "where", "group", "having", "window", "qualify", "order", "limit", "set", "values", "returning"}
)

// References finds those places from the words around them. It may list too
// many, and serves where DuckDB cannot be asked, as for a statement that needs an earlier one's work.
func References(sql string, all []capi.Token) (found []Reference) {
	t := tokens(all)
	inFrom := []bool{false} // for each open bracket
	expected := false
	for i := range t {
		level := len(inFrom) - 1
		switch word := t.word(i); {
		case word == "(", word == "[", word == "{":
			inFrom = append(inFrom, false)
		case (word == ")" || word == "]" || word == "}") && level > 0:
			inFrom, expected = inFrom[:level], false
		case word == ",":
			expected = inFrom[level]
		case slices.Contains(tableWords, word):
			inFrom[level] = inFrom[level] || word == "from" || word == "using"
			expected = !inFrom[level] || word != "on" // a join's condition
		case slices.Contains(clauseWords, word):
			inFrom[level], expected = false, false
		case expected:
			name, end := t.qualifiedName(i)
			last := t[min(t.skipGroup(end), len(t))-1]
			found, expected = append(found, Reference{name[len(name)-1], sql[t[i].Start : last.Start+len(last.Text)]}), false
		}
	}
	return found
}
