package duckdb

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// A look at the catalog reads small files for a moment, and leaves the rest
// until a query names them.
const (
	glanceTime = 1500 * time.Millisecond
	// laterGlanceTime keeps a folder too large for one look from slowing every catalog call.
	laterGlanceTime = 250 * time.Millisecond
	glanceBytes     = 32 << 20
)

// catalogWords appear in SQL that lists tables, and so misses none by name.
var catalogWords = []string{
	"show", "information_schema", "pg_catalog", "pg_tables", "pg_class", "sqlite_master", "sqlite_schema",
	"duckdb_tables", "duckdb_views", "duckdb_columns", "show_tables", "show_tables_expanded",
}

// glance reads unread files for a moment, and returns how many are left.
func (d *dataFiles) glance(ctx context.Context) int {
	wait := glanceTime
	if d.glanceRanOut.Load() {
		wait = laterGlanceTime
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	unread := d.find(func(t *dataTable) bool { return !t.settled() && !t.Unfetched })
	unfetched := len(d.find(func(t *dataTable) bool { return !t.settled() && t.Unfetched }))
	for i, table := range unread {
		if table.Bytes > glanceBytes || d.load(ctx, table) != nil {
			d.glanceRanOut.Store(ctx.Err() != nil)
			return unfetched + len(unread) - i
		}
	}
	d.glanceRanOut.Store(false)
	return unfetched
}

// prepareFor reads files ahead of a caller's SQL that lists tables. It returns
// the SQL's words, for warningsFor, and says what such SQL will miss.
func (d *dataFiles) prepareFor(ctx context.Context, c *conn, sql string) (words map[string]bool, notice string) {
	if len(d.sources) == 0 {
		return nil, ""
	}
	tokens, _ := c.Tokens(sql) // the SQL has parsed
	words = map[string]bool{}
	for _, token := range tokens {
		words[sqltext.Fold(sqltext.Unquote(token.Text))] = true
	}
	if slices.ContainsFunc(catalogWords, func(word string) bool { return words[word] }) {
		if left := d.glance(ctx); left > 0 {
			notice = fmt.Sprintf("%d data files have not been read yet, so SQL does not list them; list_tables does.", left)
		}
	}
	return words, notice
}

// warningsFor repeats, with each use of a table, what was left out of it.
func (d *dataFiles) warningsFor(words map[string]bool) (warnings []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, source := range d.sources {
		for word := range words {
			if t := source.tables[word]; t != nil && len(t.report.Warnings) > 0 {
				warnings = append(warnings, t.Name+": "+strings.Join(t.report.Warnings, " "))
			}
		}
	}
	slices.Sort(warnings)
	return warnings
}

// demand is one call's use of data files.
type demand struct {
	files *dataFiles
	// met holds what has been supplied already, so that each is tried once.
	met map[string]bool
}

// supplying runs an attempt again for as long as it fails for want of something that data files can supply.
func (d *dataFiles) supplying(ctx context.Context, attempt func() error) error {
	m := demand{files: d, met: map[string]bool{}}
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		if err := m.meet(ctx, err); err != nil {
			return err
		}
	}
}

// meet supplies what a failed statement lacked: a table, or leave to read a
// served file directly. It returns nil if the call is now worth running again.
func (m *demand) meet(ctx context.Context, err error) error {
	failure := engine.AsError(translate(err))
	if len(m.files.sources) == 0 || m.met[failure.Message] {
		return err
	}
	m.met[failure.Message] = true
	if name, ok := failure.MissingTable(); ok {
		return m.supplyTable(ctx, sqltext.Fold(name), err)
	}
	if _, rest, ok := strings.Cut(failure.Message, `Cannot access file "`); ok && failure.Type == engine.PermissionError {
		path, _, _ := strings.Cut(rest, `" - `)
		path, _ = filepath.Abs(path)
		path = paths.Resolve(path)
		if tables := m.files.find(func(t *dataTable) bool { return slices.Contains(t.Files, path) }); len(tables) > 0 {
			if tables[0].Unfetched {
				return tables[0].unfetchedError()
			}
			m.files.instance.AllowPath(path)
			return nil
		}
	}
	return err
}

// supplyTable reads the name's file in every source, as the error does not say which was meant.
func (m *demand) supplyTable(ctx context.Context, name string, missing error) error {
	named := func(t *dataTable) bool { return t.MayBeCalled(name) }
	for _, table := range m.files.find(named) {
		if err := m.files.load(ctx, table); err != nil {
			return err
		}
	}
	outcome := missing
	m.files.find(func(t *dataTable) bool {
		switch {
		case !named(t):
		case t.Problem == nil:
			outcome = nil
		case outcome != nil:
			outcome = engine.Errorf(engine.IOException, "%s cannot be read: %v", t.Display, t.Problem)
		}
		return false
	})
	return outcome
}

// refuseChange keeps a caller who may write from changing the tables of data files.
func (d *dataFiles) refuseChange(ctx context.Context, c *conn, action check.Action) error {
	if len(d.sources) == 0 {
		return nil
	}
	for i := range max(len(action.Targets), 1) {
		targets := action.Targets[i:min(i+1, len(action.Targets))]
		temporary, err := c.allTemporary(ctx, targets)
		if err != nil {
			return err
		}
		if temporary {
			continue
		}
		database, err := c.databaseOf(ctx, targets)
		if err != nil {
			return err
		}
		isData := slices.ContainsFunc(d.sources, func(s *dataSource) bool { return s.database == database.name })
		if !isData && len(targets) > 0 && targets[0].Catalog != "" {
			isData = d.reachesData(ctx, c, database.name, targets[0].Name)
		}
		if isData {
			return refuse(action, "tables made from data files are read-only").WithHint("CREATE TEMP TABLE can hold a changed copy.")
		}
	}
	return nil
}

// reachesData reports whether a name that a database lacks would find a data file's table along the search path.
func (d *dataFiles) reachesData(ctx context.Context, c *conn, database string, name []string) bool {
	table := name[len(name)-1]
	if len(name) > 2 || len(d.find(func(t *dataTable) bool { return t.Name == table })) == 0 {
		return false
	}
	rows, err := c.texts(ctx, "SELECT table_name FROM system.main.duckdb_tables() WHERE schema_name = 'main' AND database_name = "+sqltext.String(database))
	return (len(name) == 1 || name[0] == "main") && (err != nil || !slices.ContainsFunc(rows, func(row []string) bool { return sqltext.Fold(row[0]) == table }))
}
