package datatable

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/engine/duckdb/dialect"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// demand is one script's use of the data files.
//
// The tables that the script names are loaded before its transaction begins. Any
// other, such as one behind a view or a computed name, is loaded when DuckDB
// binds a statement and asks for it. Neither way is a statement bound or run twice.
type demand struct {
	tables *Tables
	conn   *conn.Conn
	use    Use
	// searched lists the databases in which a bare name is looked for. Nil is every source.
	searched []string
	// names are those that stand where a table's does.
	names [][]string
	// words holds the script's names and strings, in lower case.
	words map[string]bool
	// allColumns says that it may use columns that it does not name.
	allColumns bool
	// only holds its tokens, if it is one statement.
	only []capi.Token
	// samples holds those that are ready to stand in for their tables, and sampled those that did.
	samples map[*table]*table
	sampled []*table
	// unlisted counts the files that its listing of tables will miss.
	unlisted int
	// copies names the hidden database that holds each table which came too late for the transaction.
	copies map[*table]string
	listed datafile.Listing
	// relisted names the tables whose files were found changed, and listed again.
	relisted map[string]bool
	// failure is why a table that DuckDB asked for could not be supplied.
	failure error
}

// catalogWords appear in SQL that lists tables, and so misses none by name.
var catalogWords = []string{
	"show", "information_schema", "pg_catalog", "pg_tables", "pg_class", "sqlite_master", "sqlite_schema",
	"duckdb_tables", "duckdb_views", "duckdb_columns", "show_tables", "show_tables_expanded",
}

// inspectingWords appear in SQL that takes a table's name as a string, and looks it up without binding it.
var inspectingWords = []string{"pragma", "pragma_table_info", "pragma_show", "pragma_storage_info"}

// Use says how a script may find its tables.
type Use struct {
	// Moved says that the search path is, or may become, other than a fresh connection's.
	Moved bool
	// Lock acquires the database files. It is needed unless Moved is set.
	Lock func() (unlock func(), err error)
	// Listed, if not nil, is set to the versions of the files from which the script's tables come.
	Listed *datafile.Listing
	// Rereads are the options of one of several callers. Shared says that the caller stands for many chats.
	Rereads Rereads
	Shared  bool
	// Behind gives the words of the views that the script has used, once it has run.
	Behind func() []string
}

// Serve loads what a script names, and then has it run. Before each statement, run must call next.
func (d *Tables) Serve(ctx context.Context, c *conn.Conn, script check.Script, use Use, run func(next func() error) error) error {
	m := &demand{tables: d, conn: c, use: use, samples: map[*table]*table{}, words: map[string]bool{}, copies: map[*table]string{}, relisted: map[string]bool{}}
	if len(d.sources) == 0 {
		return run(func() error { return nil })
	}
	defer d.storage.noteCall()()
	if err := d.afresh(func() error { return m.loadNamed(ctx, script) }); err != nil {
		return err
	}
	if script.Has(check.Maintenance) {
		d.storage.allowCheckpoint()
	}
	d.mu.Lock() // so that no table of an earlier list is left
	m.listed = datafile.Listing{Files: d.Files(), Began: time.Now()}
	d.mu.Unlock()
	if use.Listed != nil {
		*use.Listed = m.listed
	}
	c.Replace(func(name []string) (query string) {
		query, m.failure = m.replace(ctx, name)
		return query
	})
	defer m.close()
	err := run(func() error {
		if !use.Moved {
			return nil
		}
		return m.readSearchPath(ctx)
	})
	if err != nil {
		return cmp.Or(m.failure, d.explain(err))
	}
	m.notify(ctx)
	return nil
}

func (m *demand) close() {
	m.conn.Replace(nil)
	for _, database := range m.copies {
		_ = m.tables.instance.Detach(database) // only memory is at stake
	}
}

func (m *demand) says(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return m.words[word] })
}

func (m *demand) loadNamed(ctx context.Context, script check.Script) error {
	var names [][]string
	for _, statement := range script {
		tokens, _ := m.conn.Tokens(statement.Text) // it has parsed
		names = append(names, check.TableNames(tokens)...)
		m.allColumns = m.allColumns || takesAllColumns(tokens)
		if len(script) == 1 {
			m.only = tokens
		}
		for _, token := range tokens {
			m.words[sqltext.Fold(sqltext.Unquote(token.Text))] = true
		}
	}
	if m.says(catalogWords) {
		m.unlisted = m.tables.Glance(ctx, m.use.Rereads, true)
	}
	if m.says(inspectingWords) {
		for word := range m.words {
			names = append(names, sqltext.SplitName(word))
		}
	}
	seen := map[string]bool{}
	for _, name := range names {
		sql := sqltext.Name(name...)
		if seen[sql] {
			continue
		}
		seen[sql], m.names = true, append(m.names, name)
		for i, t := range m.meant(name) {
			if m.tables.isSettled(t) || (!m.use.Moved && (i > 0 || m.isTaken(sql))) {
				continue
			}
			if err := m.loadOrSample(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// isTaken reports whether a name means something else than a data file, such as a database's table.
func (m *demand) isTaken(name string) bool {
	unlock, err := m.use.Lock()
	if err != nil {
		return true // the run will say why
	}
	defer unlock()
	return m.conn.Each("FROM "+name, m.conn.Bind) == nil
}

// meant returns the tables that a dotted name may mean, in the order of the search path.
func (m *demand) meant(name []string) (found []*table) {
	last, qualifier := sqltext.Fold(name[len(name)-1]), name[:len(name)-1]
	if n := len(qualifier); n > 0 && sqltext.SameName(qualifier[n-1], "main") {
		qualifier = qualifier[:n-1]
	}
	d, databases := m.tables, m.searched
	if len(qualifier) > 0 {
		databases = []string{strings.Join(qualifier, ".")}
	}
	for _, f := range d.sources {
		if rest, standsIn := strings.CutPrefix(last, f.absentPrefix()); standsIn {
			last, databases = rest, []string{f.database}
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	place := func(f *folder) int {
		return slices.IndexFunc(databases, func(name string) bool { return sqltext.SameName(name, f.database) })
	}
	for _, f := range slices.SortedStableFunc(slices.Values(d.sources), func(a, b *folder) int { return place(a) - place(b) }) {
		switch t := f.called(last); {
		case t == nil || (databases != nil && place(f) < 0):
		case t.Name == last:
			found = append(found, d.reading(t, m.use.Rereads))
		default: // a file that may have such a section
			found = append(found, d.reading(t, nil))
		}
	}
	return found
}

// readSearchPath must be called between statements, as the connection is busy while DuckDB asks for a table.
func (m *demand) readSearchPath(ctx context.Context) error {
	place, err := m.conn.Query(ctx, dialect.PlaceSQL, nil)
	var catalog engine.Catalog
	dialect.SetPlace(&catalog, &place)
	m.searched = m.searched[:0]
	for _, entry := range catalog.SearchPath {
		m.searched = append(m.searched, entry.Database)
	}
	return err
}

// replace loads a table that DuckDB has missed. The transaction began too early
// to see it, but can see a database that is attached now, so it reads a copy there.
func (m *demand) replace(ctx context.Context, name []string) (query string, err error) {
	for found := m.meant(name); len(found) > 0; found = m.meant(name) {
		t, d := found[0], m.tables
		if database := m.copies[t]; database != "" {
			return "FROM " + sqltext.Name(database, "main", "t"), nil
		}
		if sample := m.samples[t]; sample != nil {
			m.sampled = append(m.sampled, sample)
			return "FROM " + sample.sql(t.Name), nil
		}
		if err := m.loadLate(ctx, t); err != nil {
			return "", err
		}
		switch loaded, problem := d.outcome(t); {
		case problem != nil:
			return "", problem
		case !loaded: // the file has changed again
		case !slices.Contains(m.meant(name), t): // it was read to learn its sections
		case t.home != "":
			return "FROM " + t.sql(t.Name), nil
		case t.IsView():
			return t.report.View, nil
		default:
			if err := m.copy(ctx, t); err != nil && engine.ReasonOf(err) != engine.MissingTable {
				return "", err
			}
		}
	}
	return "", nil
}

// loadLate loads a table for a statement that is being bound. The script may have
// read other files by now, so it cannot go on with one that has changed since it began.
func (m *demand) loadLate(ctx context.Context, t *table) error {
	for path, version := range t.Versions {
		if t.folder.source.URL == "" && !m.listed.Admits(path, version) {
			return engine.SourceChanged(t.Display)
		}
	}
	err := cmp.Or(m.tables.load(ctx, t), ctx.Err())
	if _, changed := errors.AsType[changedError](err); changed && !m.relisted[t.Name] {
		m.relisted[t.Name] = true
		return m.tables.Refresh()
	}
	return err
}

func (m *demand) copy(ctx context.Context, t *table) error {
	d, database := m.tables, paths.HiddenName()
	if err := d.instance.Attach(database, source.Memory, []capi.Option{{Name: "hidden", Value: "true"}}, false); err != nil {
		return err
	}
	m.copies[t] = database
	return conn.With(d.instance, func(c *conn.Conn) error {
		defer c.InterruptOn(ctx)()
		return c.Exec("CREATE TABLE " + sqltext.Name(database, "main", "t") + " AS FROM " + t.sql(t.Name))
	})
}

// explain gives the true cause where DuckDB missed a table, or a file, without asking for it.
func (d *Tables) explain(err error) error {
	subject := engine.AsError(err).Subject
	for _, t := range d.find(func(t *table) bool { return !t.loaded }) {
		switch _, problem := d.outcome(t); {
		case engine.ReasonOf(err) == engine.MissingTable && t.Name == sqltext.Fold(subject) && problem != nil:
			return problem
		case engine.ReasonOf(err) == engine.FileDenied && t.Unfetched && slices.Contains(t.Files, subject):
			return t.notFetched()
		}
	}
	return err
}

// Trusted is Serve for one statement of the operator's, for which the database files are acquired.
func (d *Tables) Trusted(ctx context.Context, c *conn.Conn, statement check.Statement, run func() error) error {
	return d.Serve(ctx, c, check.Script{statement}, Use{Moved: true, Behind: func() []string { return nil }}, func(next func() error) error {
		if err := next(); err != nil {
			return err
		}
		return run()
	})
}
