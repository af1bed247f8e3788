package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/sqltext"
)

const (
	maxHintTables  = 6
	maxHintColumns = 40
)

// sqlName finds what could be a dotted name in SQL. It serves only for hints.
var sqlName = sync.OnceValue(func() *regexp.Regexp {
	const part = `(?:[\pL_][\pL\pN_]*|"(?:[^"]|"")+")`
	return regexp.MustCompile(part + `(?:\.` + part + `)*`)
})

// Explain adds to a failure of some SQL what it takes to put it right: the
// tables that a missing one may be, or the columns that there are.
func (c *Cache) Explain(call *gate.Call, sql string, err error) error {
	failure := engine.AsError(err)
	missing, isMissing := failure.MissingTable()
	wrongColumn := failure.Type == engine.BinderException && strings.Contains(strings.ToLower(firstLine(failure.Message)), "column")
	if failure.Hint != "" || (!isMissing && !wrongColumn) {
		return err
	}
	s, catalogErr := c.Get(call, Need{Columns: wrongColumn})
	if catalogErr != nil {
		return err
	}
	if isMissing {
		if near := s.NearTables(missing); len(near) > 0 {
			failure.Message, failure.Hint = firstLine(failure.Message), "Nearest tables: "+strings.Join(near, ", ")+"."
		}
		return err
	}
	var lists []string
	for _, table := range s.mentionedIn(sql) {
		lists = append(lists, s.Reference(table)+"("+columnNames(table, failure.Message)+")")
	}
	if len(lists) > 0 {
		// DuckDB's few candidates and its quotation of the SQL would only repeat things.
		failure.Message, failure.Hint = firstLine(failure.Message), "Columns: "+strings.Join(lists, "; ")+"."
	}
	return err
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func (s *Snapshot) mentionedIn(sql string) []*Table {
	var tables []*Table
	for _, name := range sqlName().FindAllString(sql, 10_000) {
		parts := splitNames(name, '.')
		found := s.matching(parts, "", "")
		s.sortByPrecedence(found)
		reachable := len(found) > 0 && (len(parts) > 1 || s.precedence(found[0]) <= len(s.searchPath))
		if reachable && found[0].Columns != nil && !slices.Contains(tables, found[0]) && len(tables) < maxHintTables {
			tables = append(tables, found[0])
		}
	}
	return tables
}

// columnNames lists all of a table's columns or, of very many, those most like
// the last name that the message quotes.
func columnNames(table *Table, message string) string {
	columns, rest := table.Columns, ""
	if len(columns) > maxHintColumns {
		quoted := strings.Split(firstLine(message), `"`)
		columns = nearest(quoted[max(len(quoted)-2, 0)], columns, func(c Column) string { return c.Name })
		rest = fmt.Sprintf(", and %d more", len(table.Columns)-len(columns))
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = sqltext.NameIfNeeded(column.Name)
	}
	return strings.Join(names, ", ") + rest
}
