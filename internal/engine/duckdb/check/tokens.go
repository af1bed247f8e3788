package check

import (
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// tokens reads a statement that has already parsed. Any index is safe to use.
type tokens []capi.Token

// word returns a token in lower case. Quotes are kept, so that a quoted name
// or a string never equals a keyword.
func (t tokens) word(i int) string {
	if i < 0 || i >= len(t) {
		return ""
	}
	return sqltext.Fold(t[i].Text)
}

// name returns a token in lower case and without quotes.
func (t tokens) name(i int) string { return sqltext.Unquote(t.word(i)) }

func (t tokens) is(i int, words ...string) bool { return slices.Contains(words, t.word(i)) }

// skip steps over a token if it is one of the words.
func (t tokens) skip(i int, words ...string) int {
	if t.is(i, words...) {
		return i + 1
	}
	return i
}

// skipPhrase steps over a sequence of words if all of it is there.
func (t tokens) skipPhrase(i int, phrase ...string) int {
	for offset, word := range phrase {
		if t.word(i+offset) != word {
			return i
		}
	}
	return i + len(phrase)
}

// skipGroup steps over a bracketed group if one starts here.
func (t tokens) skipGroup(i int) int {
	if t.word(i) != "(" {
		return i
	}
	for depth := 0; i < len(t); i++ {
		switch t[i].Text {
		case "(":
			depth++
		case ")":
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return i
}

// qualifiedName reads a dotted name and returns the index after it.
func (t tokens) qualifiedName(i int) ([]string, int) {
	parts := []string{t.name(i)}
	for i++; t.word(i) == "."; i += 2 {
		parts = append(parts, t.name(i+1))
	}
	return parts, i
}

// nameAfter reads the dotted name after the first use of a word.
func (t tokens) nameAfter(word string) []string {
	name, _ := t.qualifiedName(slices.IndexFunc(t, func(token capi.Token) bool { return sqltext.Fold(token.Text) == word }) + 1)
	return name
}

// constant returns a token that is a number or a string with no escapes, or nil.
func (t tokens) constant(i int) *capi.Token {
	if strings.HasPrefix(t.word(i), "'") || (t.word(i) != "" && t[i].Kind == capi.NumberLiteral) {
		return &t[i]
	}
	return nil
}

// title returns the first words in upper case, to name a statement.
func (t tokens) title(words int) string {
	var parts []string
	for i := range min(words, len(t)) {
		parts = append(parts, strings.ToUpper(t[i].Text))
	}
	return strings.Join(parts, " ")
}

var (
	// tableWords come before the name of a table.
	tableWords = []string{
		"from", "join", "table", "into", "update", "using", "copy", "truncate", "exists", "view", "on", "references", "analyze", "vacuum",
		"describe", "desc", "show", "summarize", "pivot", "pivot_wider", "unpivot", "pivot_longer",
	}
	// clauseWords end a FROM clause, after which a comma no longer leads to a table.
	clauseWords = []string{"select", "where", "group", "having", "window", "qualify", "order", "limit", "set", "values", "returning"}
)

// TableNames lists the dotted names that, by the words around them, seem to be those
// of tables. It can miss some, so nothing but speed may depend on it.
func TableNames(all []capi.Token) (found [][]string) {
	t := tokens(all)
	for _, at := range t.tableStarts() {
		name, _ := t.qualifiedName(at)
		found = append(found, name)
	}
	return found
}

// tableStarts returns where each of those names starts.
func (t tokens) tableStarts() (found []int) {
	ownNames := map[string]bool{}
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
		case t.word(i+1) == "as" && t.is(i+2, "(", "materialized") && !expected:
			ownNames[t.name(i)] = true // of a WITH clause
		case slices.Contains(tableWords, word):
			inFrom[level] = inFrom[level] || word == "from" || word == "using"
			expected = !inFrom[level] || word != "on" // a join's condition
		case slices.Contains(clauseWords, word):
			inFrom[level], expected = false, false
		case expected:
			found, expected = append(found, i), false
		}
	}
	return slices.DeleteFunc(found, func(at int) bool { return t.word(at+1) != "." && ownNames[t.name(at)] })
}
