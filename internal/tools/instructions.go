package tools

import (
	"slices"
	"strings"
)

// guidance is short because every chat pays for it, and only advice because
// some clients never show it. Each sentence is about one tool.
var guidance = []struct{ tool, sentence string }{
	{"search_catalog", "Find tables with search_catalog, naming everything you need in one query."},
	{"describe", "Use describe for types and for values to filter on. Check joins marked as guesses."},
	{"execute_query", "Aggregate in SQL rather than reading many rows. After an error, follow its hint."},
}

// Instructions returns the advice for the served tools, followed by the operator's own.
func (s *Set) Instructions(operator string) string {
	var sentences []string
	for _, advice := range guidance {
		if slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Name == advice.tool }) {
			sentences = append(sentences, advice.sentence)
		}
	}
	return strings.TrimSpace(strings.Join(sentences, " ") + "\n\n" + operator)
}
