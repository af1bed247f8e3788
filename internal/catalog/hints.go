package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const (
	maxHintTables  = 8
	maxHintColumns = 40
)

// sqlName finds what could be a dotted name in SQL. It serves only for hints.
var sqlName = sync.OnceValue(func() *regexp.Regexp {
	const part = `(?:[\pL_][\pL\pN_]*|"(?:[^"]|"")+")`
	return regexp.MustCompile(part + `(?:\.` + part + `)*`)
})

// Explain adds to a failure of some SQL what it takes to put it right: the
// tables that a missing one may be, or the columns that there are.
func (c *Cache) Explain(call Querier, sql string, err error) error {
	failure := engine.AsError(err)
	lacksColumn := failure.Reason == engine.MissingColumn
	if failure.Hint != "" || (failure.Reason != engine.MissingTable && !lacksColumn) {
		return err
	}
	s, catalogErr := c.Get(call, Need{Columns: lacksColumn})
	switch {
	case catalogErr != nil:
	case lacksColumn:
		s.explainColumn(failure, s.mentionedIn(sql))
	case len(s.Relations) > 0:
		failure.Message, failure.Hint = failure.FirstLine(), "Nearest tables: "+strings.Join(s.NearTables(failure.Subject), ", ")+"."
	}
	return err
}

func (s *Snapshot) explainColumn(failure *engine.Error, tables []*Table) {
	name, candidates := failure.Subject, failure.Candidates
	if len(tables) == 0 {
		return
	}
	var lists []string
	for _, table := range tables {
		lists = append(lists, s.Reference(table)+"("+columnNames(table, name)+")")
	}
	failure.Hint = "Columns: " + strings.Join(lists, "; ") + "."
	has := func(name string) func(*Table) bool {
		return func(t *Table) bool {
			return slices.ContainsFunc(t.Columns, func(c engine.Column) bool { return sqltext.SameName(c.Name, name) })
		}
	}
	others := slices.DeleteFunc(slices.Clone(s.Relations), func(t *Table) bool { return !has(name)(t) })
	if len(others) > 0 && len(others) <= maxSuggestions && !slices.ContainsFunc(tables, has(name)) {
		failure.Hint += fmt.Sprintf(" %s is in %s.", sqltext.NameIfNeeded(name), strings.Join(s.references(others), ", "))
	}
	// The engine's few candidates only repeat these, unless they come from a subquery or an alias.
	failure.Message = failure.FirstLine()
	for _, candidate := range sqlName().FindAllString(candidates, -1) {
		if !slices.ContainsFunc(tables, has(sqltext.Unquote(candidate))) {
			failure.Message += " Candidates:" + candidates
			return
		}
	}
}

func (s *Snapshot) mentionedIn(sql string) []*Table {
	var tables []*Table
	for _, name := range sqlName().FindAllString(sql, 10_000) {
		parts := sqltext.SplitName(name)
		found := s.matching(parts, "", "")
		s.sortByPrecedence(found)
		reachable := len(found) > 0 && (len(parts) > 1 || s.precedence(found[0]) <= len(s.SearchPath))
		if reachable && found[0].Columns != nil && !slices.Contains(tables, found[0]) && len(tables) < maxHintTables {
			tables = append(tables, found[0])
		}
	}
	return tables
}

// columnNames lists all of a table's columns or, of very many, those most like
// a name.
func columnNames(table *Table, like string) string {
	columns, rest := table.Columns, ""
	if len(columns) > maxHintColumns {
		columns = nearest(like, columns, func(c engine.Column) string { return c.Name })
		rest = fmt.Sprintf(", and %d more", len(table.Columns)-len(columns))
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = sqltext.NameIfNeeded(column.Name)
	}
	return strings.Join(names, ", ") + rest
}
