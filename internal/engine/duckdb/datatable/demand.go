package datatable

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Demand is what one script needs of the data files.
//
// DuckDB itself says which tables those are: binding a statement runs none of it,
// and stops at the first table that does not exist. Where binding cannot tell,
// as when a statement reads what an earlier one makes, the places that may name a table are tried one by one.
type Demand struct {
	Conn   *conn.Conn
	Script check.Script
	// Indirect says that there may be views or macros, which name tables that the script does not.
	Indirect bool
	// Moved says that the search path may put a data source ahead of another database.
	Moved bool
	// Lock, unless it is nil, acquires the database files for as long as binding takes.
	Lock func() (unlock func(), err error)

	tables *Tables
	// words holds the script's names and strings, in lower case.
	words map[string]bool
	// dynamic says that it takes the names of tables from strings.
	dynamic bool
	// unlisted counts the files that its listing of tables will miss.
	unlisted int
	drops    int
}

// catalogWords appear in SQL that lists tables, and so misses none by name.
var catalogWords = []string{
	"show", "information_schema", "pg_catalog", "pg_tables", "pg_class", "sqlite_master", "sqlite_schema",
	"duckdb_tables", "duckdb_views", "duckdb_columns", "show_tables", "show_tables_expanded",
}

// dynamicWords appear in SQL that takes a table's name from a string.
var dynamicWords = []string{"query", "query_table", "pragma", "call"}

// Supply loads the tables that a script needs, before any of it runs.
func (d *Tables) Supply(ctx context.Context, m *Demand) error {
	m.tables = d
	if len(d.sources) == 0 {
		return nil
	}
	m.readWords()
	if m.says(catalogWords) {
		m.unlisted = d.Glance(ctx)
	}
	tried := map[*table]bool{}
	for {
		missing, err := m.missing()
		missing = slices.DeleteFunc(missing, func(t *table) bool { return tried[t] })
		if err != nil || len(missing) == 0 {
			return err
		}
		for _, t := range missing {
			tried[t] = true
			if err := d.load(ctx, t); err != nil {
				return err
			}
		}
	}
}

// Trusted supplies the operator's SQL, for which the database files are acquired, and then does something with it.
func (d *Tables) Trusted(ctx context.Context, c *conn.Conn, script check.Script, do func() error) error {
	if err := d.Supply(ctx, &Demand{Conn: c, Script: script, Indirect: true, Moved: true}); err != nil {
		return err
	}
	return d.Explain(do())
}

// Holds reports whether the tables that Supply found are all still there.
func (m *Demand) Holds() bool {
	m.tables.mu.Lock()
	defer m.tables.mu.Unlock()
	return m.drops == m.tables.drops
}

func (m *Demand) readWords() {
	m.words = map[string]bool{}
	for _, statement := range m.Script {
		tokens, _ := m.Conn.Tokens(statement.Text) // it has parsed
		for _, token := range tokens {
			m.words[sqltext.Fold(sqltext.Unquote(token.Text))] = true
		}
	}
	m.dynamic = m.says(dynamicWords)
	if m.dynamic {
		for _, text := range slices.Collect(maps.Keys(m.words)) {
			for word := range sqltext.Words(text) {
				m.words[word] = true
			}
		}
	}
}

func (m *Demand) says(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return m.words[word] })
}

// mayName reports whether the script has a table's name. An unfetched workbook's sheets have none yet.
func (m *Demand) mayName(t *table) bool { return m.words[t.Name] || t.Unfetched }

// missing returns some unloaded tables that the script needs, or none if it needs none.
func (m *Demand) missing() (found []*table, err error) {
	m.tables.mu.Lock()
	m.drops = m.tables.drops
	m.tables.mu.Unlock()
	if m.tables.find(func(t *table) bool { return !t.settled() && (m.Indirect || m.dynamic || m.mayName(t)) }) == nil {
		return nil, nil
	}
	if m.Lock != nil {
		unlock, err := m.Lock()
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	trustsBinding := !m.Moved
	for _, statement := range m.Script {
		bound := false
		if canBind(statement) {
			err := m.Conn.Bind(statement.Statement)
			found = append(found, m.tables.absent(err)...)
			// A plain query that cannot be bound now fails in the same way when it runs.
			bound = err == nil || (statement.Type == capi.SelectStatement && len(statement.Parameters()) == 0)
		}
		if !bound || !trustsBinding {
			found = append(found, m.referenced(statement)...)
		}
		trustsBinding = trustsBinding && !statement.ChangesNames()
	}
	return found, nil
}

// canBind reports whether binding a statement is sure to have no effect. It works out constants, nextval() among them.
func canBind(statement check.Statement) bool {
	return !slices.ContainsFunc(statement.Actions, func(a check.Action) bool {
		return !slices.Contains([]check.Kind{check.Change, check.CreateTemp, check.Variable}, a.Kind)
	})
}

// referenced returns the unloaded tables that a statement seems to name, itself or through a view or a macro.
func (m *Demand) referenced(statement check.Statement) (found []*table) {
	tokens, _ := m.Conn.Tokens(statement.Text)
	seen, names := map[string]bool{}, map[string]bool{}
	for _, reference := range check.References(statement.Text, tokens) {
		names[reference.Name] = true
		mayAdvance := statement.Has(check.Sequence) && strings.HasSuffix(reference.SQL, ")")
		if !seen[reference.SQL] && !mayAdvance {
			seen[reference.SQL] = true
			found = append(found, m.tables.absent(m.Conn.Each("FROM "+reference.SQL, m.Conn.Bind))...)
		}
	}
	return append(found, m.tables.find(func(t *table) bool { return !t.loaded && (names[t.Name] || (m.dynamic && m.words[t.Name])) })...)
}

// absent returns the unloaded tables whose absence is a failure. Unless a stand-in
// gave the name, that is the file of every source, as DuckDB does not say which it looked for.
func (d *Tables) absent(err error) []*table {
	switch engine.ReasonOf(err) {
	case engine.MissingTable:
		name := sqltext.Fold(engine.AsError(err).Subject)
		return d.find(func(t *table) bool {
			return !t.loaded && (t.MayBeCalled(name) || (t.standsIn && name == d.absentName(t)))
		})
	case engine.FileDenied:
		return d.find(func(t *table) bool { return t.Unfetched && slices.Contains(t.Files, engine.AsError(err).Subject) })
	}
	return nil
}

// Explain says why a data file's table was missing, if that is what failed.
func (d *Tables) Explain(err error) error {
	missing := d.absent(err)
	if len(missing) == 0 {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	t := missing[0]
	if t.Problem != nil {
		return engine.Errorf(engine.IOException, "%s cannot be read: %v", t.Display, t.Problem)
	}
	return engine.Errorf(engine.CatalogException, "%s has not been read yet, and this SQL works out the name %s only as it runs.", t.Display, t.Name).
		WithHint("Run DESCRIBE %s first.", t.sql(t.Name))
}

// Notify repeats, with each use of a table, what was left out of it, and says what a listing missed.
func (m *Demand) Notify(ctx context.Context) {
	var warnings []string
	m.tables.mu.Lock()
	for word := range m.words {
		for _, t := range m.tables.called(word) {
			if len(t.report.Warnings) > 0 {
				warnings = append(warnings, t.Name+": "+strings.Join(t.report.Warnings, " "))
			}
		}
	}
	m.tables.mu.Unlock()
	slices.Sort(warnings)
	engine.Tell(ctx, strings.Join(warnings, " "))
	if m.unlisted > 0 {
		engine.Tell(ctx, fmt.Sprintf("%d data files have not been read yet, so SQL does not list them; list_tables does.", m.unlisted))
	}
}
