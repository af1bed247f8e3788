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

// RenamesColumns is among the words of a view that may give columns new names without naming them.
const RenamesColumns = "\x00"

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

// HasRemarks reports whether any table has had something to tell the queries that use it.
func (d *Tables) HasRemarks() bool { return d.hasRemarks.Load() }

// notify repeats, with each use of a table, what could change the answer, and says what a listing missed.
func (m *demand) notify(ctx context.Context) {
	var notices []string
	var used []*table
	if m.tables.HasRemarks() || len(m.use.Rereads) > 0 {
		used = m.used()
	}
	m.tables.mu.Lock()
	for _, sample := range m.sampled {
		notices = append(notices, sample.Name+": This is from a sample, its first rows, as the rest is still being read. Its columns and their types may yet change.", m.doubtsOf(sample))
	}
	for _, t := range used {
		if t.chosen != "" && m.use.Shared {
			notices = append(notices, t.Name+": "+t.chosenNote())
		}
		if len(t.report.Warnings) > 0 {
			notices = append(notices, t.Name+": "+strings.Join(t.report.Warnings, " "))
		}
		notices = append(notices, m.doubtsOf(t))
	}
	m.tables.mu.Unlock()
	slices.Sort(notices)
	engine.Tell(ctx, strings.TrimSpace(strings.Join(slices.Compact(notices), " ")))
	if m.unlisted > 0 {
		engine.Tell(ctx, fmt.Sprintf("%d data files have not been read yet, so SQL does not list them; list_tables does.", m.unlisted))
	}
}

// used returns the tables that the script may have read. Any word may be a name, as in a string or a view.
func (m *demand) used() (used []*table) {
	named := map[string]bool{}
	for _, name := range m.names {
		if found := m.meant(name); len(found) > 0 && found[0].Name == sqltext.Fold(name[len(name)-1]) {
			used, named[found[0].Name] = append(used, found[0]), true
		}
	}
	words := slices.DeleteFunc(slices.Collect(maps.Keys(m.words)), func(word string) bool { return named[word] })
	for _, word := range m.use.Behind() {
		if !m.words[word] {
			m.words[word], words = true, append(words, word)
		}
	}
	m.allColumns = m.allColumns || m.words[RenamesColumns]
	m.tables.mu.Lock()
	defer m.tables.mu.Unlock()
	for _, word := range words {
		for _, t := range m.tables.called(word) {
			used = append(used, m.tables.reading(t, m.use.Rereads))
		}
	}
	return used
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
