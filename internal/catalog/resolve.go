package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const (
	maxSuggestions = 5
	// maxDots is far more than a table's name has, even one that is a path.
	maxDots = 1000
)

// FindDatabase resolves a database's name; an empty one is the current database.
func (s *Snapshot) FindDatabase(name string) (*engine.Database, error) {
	name = cmp.Or(name, s.Current.Database)
	var names []string
	for i, database := range s.Databases {
		if sqltext.SameName(database.Name, name) || sqltext.SameName(database.Name, sqltext.Unquote(name)) {
			return &s.Databases[i], nil
		}
		names = append(names, database.Name)
	}
	return nil, notFound("Database", name, nearest(name, names, identity))
}

// FindSchema resolves the name of one of a database's schemas.
func FindSchema(d *engine.Database, name string) (string, error) {
	for _, schema := range d.Schemas {
		if sqltext.SameName(schema, name) || sqltext.SameName(schema, sqltext.Unquote(name)) {
			return schema, nil
		}
	}
	return "", notFound("Schema", name, nearest(name, d.Schemas, identity))
}

// FindTable is findListed, but asks the engine about a table that an incomplete catalog lacks.
func (s *Snapshot) FindTable(call Querier, name, database, schema string) (*Table, error) {
	if strings.Count(name, ".") > maxDots {
		return nil, notFound("Table", name, nil)
	}
	table, notListed := s.findListed(name, database, schema)
	if notListed == nil || !s.Incomplete {
		return table, notListed
	}
	given := sqltext.SplitName(name)
	parts := []string{cmp.Or(sqltext.Unquote(database), s.Current.Database), cmp.Or(sqltext.Unquote(schema), s.Current.Schema), ""}
	if len(given) > len(parts) {
		return nil, notListed
	}
	copy(parts[len(parts)-len(given):], given)
	if slices.Contains(parts, "") {
		return nil, notListed
	}
	columns, err := call.Describe("SELECT * FROM " + sqltext.Name(parts...))
	if err == nil {
		return &Table{Place: engine.Place{Database: parts[0], Schema: parts[1]}, Name: parts[2], Rows: engine.UnknownRows, Columns: columns}, nil
	}
	if kind := engine.AsError(err).Type; kind == engine.CatalogException || kind == engine.BinderException {
		return nil, notListed
	}
	return nil, err
}

// findListed resolves a name as SQL would, and failing that to the only table of
// that name anywhere. The database and schema, if given, narrow the search.
func (s *Snapshot) findListed(name, database, schema string) (*Table, error) {
	parts := sqltext.SplitName(name)
	found := s.matching(parts, database, schema)
	if len(found) == 0 {
		found = s.matching([]string{name}, database, schema) // a name that holds a dot or a quote
	}
	if len(found) == 0 {
		if _, err := s.FindDatabase(database); err != nil {
			return nil, err
		}
		return nil, notFound("Table", name, s.NearTables(parts[len(parts)-1]))
	}
	s.sortByPrecedence(found)
	if len(found) > 1 && s.precedence(found[0]) == s.precedence(found[1]) {
		return nil, engine.Errorf(engine.CatalogException, "The table name %q is ambiguous.", name).
			WithHint("Use one of: %s.", strings.Join(s.references(found[:min(len(found), 4*maxSuggestions)]), ", "))
	}
	return found[0], nil
}

func (s *Snapshot) matching(parts []string, database, schema string) []*Table {
	qualifier := parts[:len(parts)-1]
	var found []*Table
	for _, t := range s.byName[sqltext.Fold(parts[len(parts)-1])] {
		qualifies := len(qualifier) == 0 ||
			(len(qualifier) == 1 && (sqltext.SameName(qualifier[0], t.Schema) || sqltext.SameName(qualifier[0], t.Database))) ||
			(len(qualifier) == 2 && sqltext.SameName(qualifier[0], t.Database) && sqltext.SameName(qualifier[1], t.Schema))
		if qualifies && (database == "" || sqltext.SameName(sqltext.Unquote(database), t.Database)) &&
			(schema == "" || sqltext.SameName(sqltext.Unquote(schema), t.Schema)) {
			found = append(found, t)
		}
	}
	return found
}

// precedence orders tables of one name as DuckDB's search path does, lowest
// first. Those that a bare name cannot reach come after the length of the path.
func (s *Snapshot) precedence(t *Table) int {
	if t.Database == TempDatabase {
		return 0
	}
	if at := slices.IndexFunc(s.SearchPath, func(place engine.Place) bool {
		return sqltext.SameName(place.Database, t.Database) && sqltext.SameName(place.Schema, t.Schema)
	}); at >= 0 {
		return 1 + at
	}
	if t.Database == s.Current.Database {
		return 1 + len(s.SearchPath)
	}
	return 2 + len(s.SearchPath)
}

func (s *Snapshot) sortByPrecedence(tables []*Table) {
	slices.SortStableFunc(tables, func(a, b *Table) int { return cmp.Compare(s.precedence(a), s.precedence(b)) })
}

// Reference returns the shortest name by which SQL reaches a table.
func (s *Snapshot) Reference(t *Table) string {
	parts := []string{t.Database, t.Schema, t.Name}
	rank := s.precedence(t)
	reachable := rank <= len(s.SearchPath) &&
		!slices.ContainsFunc(s.byName[sqltext.Fold(t.Name)], func(other *Table) bool { return s.precedence(other) < rank })
	isDatabase := slices.ContainsFunc(s.Databases, func(d engine.Database) bool { return sqltext.SameName(d.Name, t.Schema) })
	switch {
	case reachable:
		parts = parts[2:]
	case t.Database == s.Current.Database && t.Schema != "main" && !isDatabase:
		parts = parts[1:]
	}
	for i, part := range parts {
		parts[i] = sqltext.NameIfNeeded(part)
	}
	return strings.Join(parts, ".")
}

func (s *Snapshot) references(tables []*Table) []string {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = s.Reference(table)
	}
	return names
}

// NearTables returns the tables whose names are most like a name.
func (s *Snapshot) NearTables(name string) []string {
	return s.references(nearest(name, s.Relations, func(t *Table) string { return t.Name }))
}

// FindColumn looks a name up in any letter case.
func FindColumn(columns []engine.Column, name string) (engine.Column, error) {
	if at := slices.IndexFunc(columns, func(c engine.Column) bool { return sqltext.SameName(c.Name, name) }); at >= 0 {
		return columns[at], nil
	}
	var near []string
	for _, column := range nearest(name, columns, func(c engine.Column) string { return c.Name }) {
		near = append(near, column.Name)
	}
	return engine.Column{}, notFound("Column", name, near)
}

func identity(name string) string { return name }

// nearest ranks candidates by edit distance, counting one that contains the
// name, or is contained in it, as close.
func nearest[T any](name string, candidates []T, nameOf func(T) string) []T {
	const longestCompared = 100
	type scored struct {
		candidate T
		distance  int
	}
	fold := func(text string) string { return strings.ToLower(text[:min(len(text), longestCompared)]) }
	name = fold(name)
	ranked := make([]scored, len(candidates))
	for i, candidate := range candidates {
		other := fold(nameOf(candidate))
		ranked[i] = scored{candidate, 2 * levenshtein.ComputeDistance(name, other)}
		if min(len(name), len(other)) >= 3 && (strings.Contains(other, name) || strings.Contains(name, other)) {
			ranked[i].distance = min(ranked[i].distance, 3)
		}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return cmp.Compare(a.distance, b.distance) })
	var near []T
	for _, r := range ranked[:min(len(ranked), maxSuggestions)] {
		if r.distance <= ranked[0].distance+2 {
			near = append(near, r.candidate)
		}
	}
	return near
}

func notFound(kind, name string, near []string) error {
	failure := engine.Errorf(engine.CatalogException, "%s %q does not exist.", kind, name)
	if len(near) > 0 {
		return failure.WithHint("Nearest: %s.", strings.Join(near, ", "))
	}
	return failure
}

const (
	maxHintTables  = 8
	maxHintColumns = 40
	// maxHintLookups bounds the different names that are resolved, as each can be that of many tables.
	maxHintLookups = 200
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
	seen := map[string]bool{}
	for _, name := range sqlName().FindAllString(sql, 10_000) {
		if len(tables) == maxHintTables || len(seen) == maxHintLookups {
			break
		}
		parts := sqltext.SplitName(name)
		if seen[name] || s.byName[sqltext.Fold(parts[len(parts)-1])] == nil {
			continue
		}
		seen[name] = true
		found := s.matching(parts, "", "")
		s.sortByPrecedence(found)
		reachable := len(found) > 0 && (len(parts) > 1 || s.precedence(found[0]) <= len(s.SearchPath))
		if reachable && found[0].Columns != nil && !slices.Contains(tables, found[0]) {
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
