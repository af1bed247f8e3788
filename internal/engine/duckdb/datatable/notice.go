package datatable

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// mostDoubts is how many of a table's columns one notice tells of.
const mostDoubts = 4

// afterStar holds what can follow a * that stands for columns, and cannot follow one that multiplies or counts.
var afterStar = []string{"", ",", "from", "exclude", "rename", "like", "ilike", "similar", "replace"}

// takesAllColumns reports whether a statement may use columns without naming them.
func takesAllColumns(tokens []capi.Token) bool {
	selects := false
	for i, token := range tokens {
		next := ""
		if i+1 < len(tokens) {
			next = sqltext.Fold(tokens[i+1].Text)
		}
		word := sqltext.Fold(token.Text)
		if (strings.HasSuffix(word, "*") && slices.Contains(afterStar, next)) || (word == "columns" && next == "(") || word == "pivot" || word == "unpivot" {
			return true
		}
		selects = selects || word == "select"
	}
	return !selects
}

// notify repeats, with each use of a table, what could change the answer, and says what a listing missed.
func (m *demand) notify(ctx context.Context) {
	var notices []string
	m.tables.mu.Lock()
	for word := range m.words {
		for _, t := range m.tables.called(word) {
			if len(t.report.Warnings) > 0 {
				notices = append(notices, t.Name+": "+strings.Join(t.report.Warnings, " "))
			}
			if doubts := m.doubtsOf(t); doubts != "" {
				notices = append(notices, doubts)
			}
		}
	}
	m.tables.mu.Unlock()
	slices.Sort(notices)
	engine.Tell(ctx, strings.Join(notices, " "))
	if m.unlisted > 0 {
		engine.Tell(ctx, fmt.Sprintf("%d data files have not been read yet, so SQL does not list them; list_tables does.", m.unlisted))
	}
}

// doubtsOf tells of the table's columns that the script uses, and first of those that it names.
func (m *demand) doubtsOf(t *table) string {
	var named, others []string
	for _, column := range slices.Sorted(maps.Keys(t.report.Doubts)) {
		doubt := t.Name + "." + sqltext.NameIfNeeded(column) + ": " + t.report.Doubts[column]
		if m.words[sqltext.Fold(column)] {
			named = append(named, doubt)
		} else if m.allColumns {
			others = append(others, doubt)
		}
	}
	doubts := slices.Concat(named, others)
	if more := len(doubts) - mostDoubts; more > 0 {
		doubts = append(doubts[:mostDoubts], fmt.Sprintf("More columns of %s are in doubt (%d); describe tells of them.", t.Name, more))
	}
	return strings.Join(doubts, " ")
}
