// Package datatable serves data files as tables. A file is imported into a
// private database before the statement that first needs it runs, and its table
// is dropped when the file changes.
package datatable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine/duckdb/check"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/filehook"
	"github.com/duckgate/duckgate/internal/sys/fileversion"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Tables holds the tables of all of an instance's data sources.
type Tables struct {
	// Scanners is what StartScanners returned.
	Scanners map[string]*datafile.Scanner

	instance *capi.Instance
	spillDir string
	// spillBytes bounds each working file of an import.
	spillBytes int64
	// changed is called after the tables have changed.
	changed func()
	sources []*folder
	// importers bounds the imports that run at once.
	importers    chan struct{}
	glanceRanOut atomic.Bool
	// skimRanOut says that a list of names has left many files unread, and no file has changed since.
	skimRanOut atomic.Bool
	// hasRemarks says that some table has had something to tell the queries that use it.
	hasRemarks atomic.Bool
	storage    storage

	// files holds the served data files, and is replaced, never changed.
	files atomic.Pointer[datafile.Versions]

	mu sync.Mutex
	// overdue is SQL that must succeed before any call may run: it drops the tables of files that have changed.
	overdue string
	// adopted holds the options of the engine's only caller.
	adopted Rereads
}

// folder is one source: a folder of data files, or a single one.
type folder struct {
	database string
	source   source.Source
	scanner  *datafile.Scanner
	found    []datafile.Table
	tables   map[string]*table
}

// table is one version of a file. Its fields are guarded by Tables.mu.
type table struct {
	datafile.Table
	folder *folder
	// plain is the table with no caller's options, and chosen says which it has.
	plain  datafile.Table
	chosen string
	began  time.Time
	// done is nil until an import starts, and closes when that ends.
	done   chan struct{}
	cancel context.CancelFunc
	loaded bool
	// standsIn says that a view holds its name until it is loaded; see standIn.
	standsIn bool
	report   datafile.Report
	// sections are the other tables that its import found in the file.
	sections []*table
	// mayPass says that Problem lies with the system, as a full disk does, so the next use tries again.
	mayPass bool
	// outdated says that its import found the files changed since they were listed.
	outdated bool

	// contested says that callers read it in several ways, all of which are among its readings.
	contested bool
	readings  []*table
	sample    *table
	// A table that lies aside has a database for a home, and the table of which it is a reading or the sample for an owner.
	home    string
	owner   *table
	columns []engine.Column
	// meant is when a call last meant this reading.
	meant time.Time
}

func (t *table) sql(name string) string {
	return sqltext.Name(cmp.Or(t.home, t.folder.database), "main", name)
}

func (t *table) kind() string {
	if t.IsView() {
		return "VIEW"
	}
	return "TABLE"
}

func (t *table) settled() bool { return t.loaded || (t.Problem != nil && !t.mayPass) }

// New returns a set with no source. Its databases and working files go in spillDir.
func New(instance *capi.Instance, spillDir string, spillBytes int64, changed func()) *Tables {
	return &Tables{instance: instance, spillDir: spillDir, spillBytes: spillBytes, changed: changed, importers: make(chan struct{}, 2)}
}

// StartScanners begins to list each data source, so that this goes on while DuckDB starts.
func StartScanners(sources []source.Source, rules []datafile.Rule) map[string]*datafile.Scanner {
	scanners := map[string]*datafile.Scanner{}
	for _, s := range sources {
		if s.Data == "" {
			continue
		}
		scanner := datafile.NewScanner(cmp.Or(s.Origin.Given, s.Data), filehook.Open)
		scanner.Mirror, scanner.Rules = s.URL != "", rules
		scanner.Follow = func() (string, error) { return s.Origin.Follow(s.Data) }
		scanner.Start()
		scanners[s.Name] = scanner
	}
	return scanners
}

// importOptions are those of a database that holds imported tables.
var importOptions = []capi.Option{
	{Name: "recovery_mode", Value: "no_wal_writes"}, // it is only a cache
	{Name: "row_group_size", Value: "30720"},        // a quarter of the usual, so that one block of a file fills one
}

// Attach adds a source, as a database that has no table yet.
func (d *Tables) Attach(s source.Source, makeDefault bool) error {
	if len(d.sources) == 0 {
		if err := conn.With(d.instance, func(c *conn.Conn) error { return c.EnableFeeds() }); err != nil {
			return err
		}
	}
	path := filepath.Join(d.spillDir, fmt.Sprintf("imported-%d.duckdb", len(d.sources)))
	if err := d.instance.Attach(s.Name, path, importOptions, makeDefault); err != nil {
		return err
	}
	d.sources = append(d.sources, &folder{database: s.Name, source: s, scanner: d.Scanners[s.Name]})
	return nil
}

// Refresh notices new, changed and removed files.
func (d *Tables) Refresh() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range d.sources {
		found, changed, err := f.scanner.Scan()
		if known, ok := errors.AsType[*engine.Error](err); ok {
			return known
		} else if err != nil {
			return engine.Errorf(engine.IOException, "Cannot list the data files: %v", err)
		}
		if changed {
			d.replace(f, found)
		}
	}
	return d.catchUp()
}

// catchUp runs the overdue SQL.
func (d *Tables) catchUp() error {
	if d.overdue == "" {
		return nil
	}
	defer d.changed()
	err := conn.With(d.instance, func(c *conn.Conn) error { return c.Exec(d.overdue) })
	if err == nil {
		d.overdue = ""
	}
	return err
}

// replace makes a folder's tables those that were found.
func (d *Tables) replace(f *folder, found []datafile.Table) {
	defer d.changed()
	d.skimRanOut.Store(false)
	var drops, standIns strings.Builder
	gone := f.tables
	f.found, f.tables = found, make(map[string]*table, len(found))
	var renew func(plain datafile.Table) *table
	renew = func(plain datafile.Table) *table {
		next, old := d.newTable(f, plain), gone[plain.Name]
		if old != nil && old.isStill(next) && !old.losesName(found) {
			delete(gone, old.Name)
			sections := old.sections
			next, old.sections = old, nil
			for _, section := range sections {
				old.sections = append(old.sections, renew(section.plain))
			}
		} else {
			next.contested = old != nil && old.contested
			if next.contested || slices.ContainsFunc(d.called(next.Name), func(other *table) bool { return other.loaded || other.contested }) {
				standIns.WriteString(d.standIn(next))
			}
		}
		f.tables[next.Name] = next
		return next
	}
	for _, plain := range found {
		renew(plain)
	}
	d.publishFiles()
	for _, t := range gone {
		d.discard(t)
		drops.WriteString(t.drop())
	}
	if sql := drops.String() + standIns.String(); sql != "" {
		d.overdue += "BEGIN;" + sql + "COMMIT;"
	}
}

func (d *Tables) newTable(f *folder, plain datafile.Table) *table {
	t := &table{plain: plain, folder: f}
	t.Table, t.chosen = plain.With(d.adopted[f.database])
	return t
}

// isStill reports whether a table would be read now as it was. Other files of its stack may have had a say.
func (t *table) isStill(next *table) bool {
	heedsStack := t.done == nil || t.report.LeavesOpen
	return t.Signature == next.Signature && (!heedsStack || t.StackSignature() == next.StackSignature())
}

func (d *Tables) publishFiles() {
	count := 0
	for _, f := range d.sources {
		count += len(f.tables)
	}
	files := make(datafile.Versions, count)
	for _, f := range d.sources {
		for _, t := range f.tables {
			if !t.Unfetched && !t.IsStack() { // SQL would read a stand-in as an empty file, and a stack's files are tables too
				maps.Copy(files, t.Versions)
			}
		}
	}
	d.files.Store(&files)
}

// Files returns the served data files. It never waits.
func (d *Tables) Files() datafile.Versions {
	if files := d.files.Load(); files != nil {
		return *files
	}
	return nil
}

// Probe fails if a source is missing.
func (d *Tables) Probe() error {
	for _, f := range d.sources {
		now, err := f.source.Now()
		if err != nil {
			return err
		}
		if now.URL == "" && !fileversion.Of(now.Data).Exists() {
			return engine.Errorf(engine.FileNotFoundError, "Data file does not exist: %s.", now.Data)
		}
	}
	return nil
}

// drop returns the SQL that frees the table's name.
func (t *table) drop() string {
	switch {
	case t.loaded:
		return "DROP " + t.kind() + " IF EXISTS " + t.sql(t.Name) + ";"
	case t.standsIn:
		return "DROP VIEW IF EXISTS " + t.sql(t.Name) + ";"
	}
	return ""
}

// called returns the table of a name, or the unread file that may have a sheet or a section so called.
func (f *folder) called(name string) *table {
	for stem := name; stem != ""; stem = stem[:max(strings.LastIndexByte(stem, '_'), 0)] {
		if t := f.tables[stem]; t != nil && (t.MayBeCalled(name) || (!t.hasShownSections() && t.MayHold(name))) {
			return t
		}
	}
	return nil
}

// called returns the tables of a name, in all sources.
func (d *Tables) called(name string) (found []*table) {
	for _, f := range d.sources {
		if t := f.tables[name]; t != nil {
			found = append(found, t)
		}
	}
	return found
}

// IsSource reports whether a database is that of a data source.
func (d *Tables) IsSource(database string) bool {
	return slices.ContainsFunc(d.sources, func(f *folder) bool { return sqltext.SameName(f.database, database) })
}

// Has reports whether a source has a table of a name, read or not.
func (d *Tables) Has(name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.called(name)) > 0
}

// standIn returns SQL that gives an unloaded table's name to a view. That is needed
// once another source has a loaded table of the name, which DuckDB would silently
// read instead. The view is over a table that does not exist, so binding tells which file is meant.
func (d *Tables) standIn(t *table) string {
	absent, columns := t.sql(t.folder.absentPrefix()+t.Name), `("not read yet" BOOLEAN);`
	if t.loaded {
		columns = "AS FROM " + t.sql(t.Name) + " LIMIT 0;" + t.drop()
	}
	t.standsIn = true
	return fmt.Sprintf("CREATE OR REPLACE TABLE %[1]s %[2]s CREATE OR REPLACE VIEW %[3]s AS FROM %[1]s; DROP TABLE %[1]s;", absent, columns, t.sql(t.Name))
}

// absentPrefix starts the name that a stand-in reads from. No file's table has a space
// in its name. It tells the source, since DuckDB drops a view's own database from the names in it.
func (f *folder) absentPrefix() string { return sqltext.Fold(f.database) + " / " }

// find returns the tables that pass a test, in no order.
func (d *Tables) find(test func(*table) bool) (found []*table) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range d.sources {
		for _, t := range f.tables {
			if test(t) {
				found = append(found, t)
			}
		}
	}
	return found
}

// RefuseChange keeps a caller who may write from changing the tables of data files.
func (d *Tables) RefuseChange(ctx context.Context, c *conn.Conn, action check.Action) error {
	if len(d.sources) == 0 {
		return nil
	}
	for i := range max(len(action.Targets), 1) {
		targets := action.Targets[i:min(i+1, len(action.Targets))]
		temporary, err := c.AllTemporary(ctx, targets)
		if err != nil {
			return err
		}
		if temporary {
			continue
		}
		database, err := c.DatabaseOf(ctx, targets)
		if err != nil {
			return err
		}
		isData := slices.ContainsFunc(d.sources, func(s *folder) bool { return s.database == database.Name })
		if !isData && len(targets) > 0 && targets[0].Catalog != "" {
			isData = d.reachesData(ctx, c, database.Name, targets[0].Name)
		}
		if isData {
			return engine.Refuse(action.What, "tables made from data files are read-only").WithHint("CREATE TEMP TABLE can hold a changed copy.")
		}
	}
	return nil
}

// reachesData reports whether a name that a database lacks would find a data file's table along the search path.
func (d *Tables) reachesData(ctx context.Context, c *conn.Conn, database string, name []string) bool {
	last := name[len(name)-1]
	if len(name) > 2 || !d.Has(last) {
		return false
	}
	rows, err := c.Texts(ctx, "SELECT table_name FROM system.main.duckdb_tables() WHERE schema_name = 'main' AND database_name = "+sqltext.String(database))
	return (len(name) == 1 || name[0] == "main") && (err != nil || !slices.ContainsFunc(rows, func(row []string) bool { return sqltext.Fold(row[0]) == last }))
}
