package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// dataFiles serves folders and files of data as tables. A file is imported into
// a private database when a query first misses its table, and its table is
// dropped when it changes, so that the next query misses it again.
type dataFiles struct {
	instance *capi.Instance
	spillDir string
	// spillBytes bounds each working file of an import.
	spillBytes int64
	// changed is called after the tables have changed.
	changed func()
	sources []*dataSource
	// importers bounds the imports that run at once.
	importers    chan struct{}
	glanceRanOut atomic.Bool

	mu sync.Mutex
}

type dataSource struct {
	database string
	scanner  *datafile.Scanner
	tables   map[string]*dataTable
}

// dataTable is one version of a file. Its fields are guarded by dataFiles.mu.
type dataTable struct {
	datafile.Table
	source *dataSource
	// done is nil until an import starts, and closes when that ends.
	done   chan struct{}
	cancel context.CancelFunc
	// kind is TABLE or VIEW once the table exists.
	kind   string
	report datafile.Report
	// mayPass says that Problem lies with the system, as a full disk does, so the next use tries again.
	mayPass bool
}

func (t *dataTable) sql() string { return sqltext.Name(t.source.database, "main", t.Name) }

func (t *dataTable) settled() bool { return t.kind != "" || (t.Problem != nil && !t.mayPass) }

// unfetchedError asks the server for the table's files.
func (t *dataTable) unfetchedError() error {
	return &engine.Error{Type: engine.IOException, Message: t.Display + " has not been downloaded yet.", Unfetched: t.Files}
}

func (d *dataFiles) attach(source Source, makeDefault bool) error {
	path := filepath.Join(d.spillDir, fmt.Sprintf("imported-%d.duckdb", len(d.sources)))
	// It is only a cache, so nothing needs a log.
	if err := d.instance.Attach(source.Name, path, []capi.Option{{Name: "recovery_mode", Value: "no_wal_writes"}}, makeDefault); err != nil {
		return err
	}
	scanner := datafile.NewScanner(source.Data, sandbox.Open)
	scanner.Mirror = source.URL != ""
	d.sources = append(d.sources, &dataSource{database: source.Name, scanner: scanner, tables: map[string]*dataTable{}})
	return nil
}

// refresh notices new, changed and removed files.
func (d *dataFiles) refresh() error {
	if len(d.sources) == 0 {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, source := range d.sources {
		found, changed, err := source.scanner.Scan()
		if err != nil {
			return engine.Errorf(engine.IOException, "Cannot list the data files: %v", err)
		}
		if !changed {
			continue
		}
		current := make(map[string]*dataTable, len(found))
		for _, table := range found {
			known := source.tables[table.Name]
			if known == nil || known.Signature != table.Signature {
				known = &dataTable{Table: table, source: source}
			}
			current[table.Name] = known
		}
		for name, old := range source.tables {
			if current[name] != old {
				if err := d.retire(old); err != nil {
					return err
				}
			}
		}
		source.tables = current
		d.changed()
	}
	return nil
}

func (d *dataFiles) retire(t *dataTable) error {
	if t.cancel != nil {
		t.cancel()
	}
	if t.kind == "" {
		return nil
	}
	return d.withConn(func(c *conn) error { return c.exec("DROP " + t.kind + " IF EXISTS " + t.sql()) })
}

func (d *dataFiles) withConn(work func(*conn) error) error {
	c, err := connect(d.instance)
	if err != nil {
		return err
	}
	defer c.close()
	return work(c)
}

// find returns the tables that pass a test, smallest first.
func (d *dataFiles) find(test func(*dataTable) bool) []*dataTable {
	d.mu.Lock()
	defer d.mu.Unlock()
	var found []*dataTable
	for _, source := range d.sources {
		for table := range maps.Values(source.tables) {
			if test(table) {
				found = append(found, table)
			}
		}
	}
	slices.SortFunc(found, func(a, b *dataTable) int { return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Name, b.Name)) })
	return found
}

// load waits for a table's import, which goes on even if the wait ends.
func (d *dataFiles) load(ctx context.Context, t *dataTable) error {
	d.mu.Lock()
	if t.settled() {
		d.mu.Unlock()
		return nil
	}
	if t.Unfetched {
		d.mu.Unlock()
		return t.unfetchedError()
	}
	if t.done == nil {
		var importing context.Context
		importing, t.cancel = context.WithCancel(context.Background())
		t.done = make(chan struct{})
		go d.runImport(importing, t)
	}
	done := t.done
	d.mu.Unlock()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return engine.Errorf(engine.TimeoutError, "%s is still being read.", t.Display).
			WithHint("Reading goes on, and happens only once: try again shortly.")
	}
}

func (d *dataFiles) runImport(ctx context.Context, t *dataTable) {
	d.importers <- struct{}{}
	defer func() { <-d.importers }()
	err := d.withConn(func(c *conn) error { return d.importOn(ctx, c, t) })
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		failure := engine.AsError(translate(err))
		t.Problem = errors.New(failure.Message)
		t.mayPass = failure.Type == engine.IOException || failure.Type == engine.TransactionException
	}
	d.changed()
	close(t.done)
	if t.mayPass && ctx.Err() == nil {
		t.done = nil
	}
}

// importOn builds the table under another name, so that no query sees it half
// made, or made from a file that has changed meanwhile.
func (d *dataFiles) importOn(ctx context.Context, c *conn, t *dataTable) error {
	scratch, err := os.MkdirTemp(d.spillDir, "")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // only space is at stake
	for _, path := range t.Files {
		d.instance.AllowPath(path)
	}
	building := sqltext.Name(t.source.database, "main", engine.ReadingPrefix+filepath.Base(scratch))
	stop := c.interruptOn(ctx)
	report, err := t.source.scanner.Import(ctx, t.Table, datafile.Destination{DB: importConn{c}, Name: building, Scratch: scratch, ScratchBytes: d.spillBytes})
	stop()
	kind := "TABLE"
	if t.IsView() {
		kind = "VIEW"
	}
	defer func() { _ = c.exec("DROP " + kind + " IF EXISTS " + building) }() // only space is at stake
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.exec("ALTER " + kind + " " + building + " RENAME TO " + sqltext.Name(t.Name)); err != nil {
		return err
	}
	t.kind, t.report, t.Problem = kind, report, nil
	return nil
}

// importConn is a connection as package datafile wants it.
type importConn struct{ *conn }

func (c importConn) Query(ctx context.Context, sql string) ([][]string, error) {
	return c.texts(ctx, sql)
}

// describe reports every table for the catalog.
func (d *dataFiles) describe() []engine.DataFile {
	var files []engine.DataFile
	d.find(func(t *dataTable) bool {
		file := engine.DataFile{
			Database: t.source.database, Table: t.Name, Path: t.Display, Read: t.kind != "",
			Rows: t.report.Rows, Notes: t.report.Notes, Warnings: t.report.Warnings, ColumnNotes: t.report.Columns,
		}
		if t.Problem != nil {
			file.Problem = t.Problem.Error()
		}
		files = append(files, file)
		return false
	})
	return files
}
