// Package catalog knows what tables and columns a caller can see. It reads the
// engine's catalog once and again only when the engine says that it has changed.
package catalog

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// TempDatabase holds a caller's temporary objects.
const TempDatabase = "temp"

// Querier is what the catalog needs of a call.
type Querier interface {
	Dialect() *engine.Dialect
	Catalog(engine.CatalogRequest) (*engine.Catalog, error)
	Describe(sql string) ([]engine.Column, error)
	// Glance runs a query, unless that takes longer than a limit.
	Glance(limit time.Duration, sql string) (*engine.Table, error)
}

// Table is a table or a view.
type Table = engine.Relation

// Snapshot is the catalog at one version. It is safe for concurrent use.
type Snapshot struct {
	// Its Relations are ordered by database, schema, kind and name.
	*engine.Catalog

	byName     map[string][]*Table
	hasColumns bool
	// The indexes are built when first needed.
	words func() *wordIndex
	keys  func() keyIndex
	facts facts
}

func newSnapshot(found *engine.Catalog, hasColumns bool) *Snapshot {
	s := &Snapshot{Catalog: found, hasColumns: hasColumns, byName: make(map[string][]*Table, len(found.Relations))}
	slices.SortFunc(s.Relations, func(a, b *Table) int {
		return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Kind(), b.Kind()), cmp.Compare(a.Name, b.Name))
	})
	for _, table := range s.Relations {
		key := sqltext.Fold(table.Name)
		s.byName[key] = append(s.byName[key], table)
		switch file := table.File; {
		case file == nil:
		case file.Problem != "":
			table.Comment = "Cannot be read: " + file.Problem
		default:
			table.Comment = "From " + file.Path
		}
	}
	s.words = sync.OnceValue(func() *wordIndex { return newWordIndex(s.Relations) })
	s.keys = sync.OnceValue(func() keyIndex { return newKeyIndex(s.Relations) })
	s.facts.counts, s.facts.values = map[*Table]int64{}, map[*engine.Column]FewValues{}
	return s
}

// Cache holds one caller's latest snapshot.
type Cache struct {
	// Shared is nil for a server's only caller.
	Shared *Shared
	latest atomic.Pointer[Snapshot]
}

// Need says what a snapshot must hold besides the names of the tables.
type Need struct {
	// Columns asks for columns and keys.
	Columns bool
	// Files spends a moment on reading data files that have not been read yet.
	Files bool
}

// Get returns the current catalog.
func (c *Cache) Get(call Querier, need Need) (*Snapshot, error) {
	request := engine.CatalogRequest{Columns: need.Columns, ReadFiles: need.Files}
	known := c.latest.Load()
	if known.meets(need) {
		request.Known = known.Version
	}
	shared := c.Shared.meeting(need)
	for _, s := range shared {
		request.Shared = append(request.Shared, s.Version)
	}
	found, err := call.Catalog(request)
	switch {
	case err != nil:
		return nil, err
	case found.Unchanged && found.Shareable:
		return shared[slices.Index(request.Shared, found.Version)], nil
	case found.Unchanged:
		return known, nil
	}
	s := newSnapshot(found, need.Columns)
	c.latest.Store(s)
	if s.Shareable && s.Version != 0 {
		c.Shared.add(s)
	}
	return s, nil
}

// Listed returns the tables less the files for which a stack stands.
func (s *Snapshot) Listed() []*Table {
	return slices.DeleteFunc(slices.Clone(s.Relations), func(t *Table) bool { return t.File != nil && t.File.ListedAs != "" })
}

// CurrentColumns returns a table's columns. A view's are asked of the engine,
// because the catalog has them as they were when the view was made. So are
// those of a file that is unread, which asking has read.
func CurrentColumns(call Querier, table *Table) ([]engine.Column, error) {
	sql := "SELECT * FROM " + table.SQL()
	switch {
	case table.File != nil && !table.File.Read:
		sql += " LIMIT 0" // which a sample can answer
	case !table.View && table.Columns != nil:
		return table.Columns, nil
	}
	columns, err := call.Describe(sql)
	comments := map[string]string{}
	for _, stored := range table.Columns {
		comments[stored.Name] = stored.Comment
	}
	for i := range columns {
		columns[i].Comment = comments[columns[i].Name]
	}
	return columns, err
}

// maxShared leaves room for one snapshot of each worker.
const maxShared = 6

// Shared holds the latest snapshots that show no caller's scratch state, so
// that many callers need not each read and keep a large catalog.
type Shared struct {
	mu        sync.Mutex
	snapshots []*Snapshot
}

// meeting returns the snapshots that have what is needed. A nil Shared has none.
func (s *Shared) meeting(need Need) []*Snapshot {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.snapshots), func(snapshot *Snapshot) bool { return !snapshot.meets(need) })
}

func (s *Shared) add(snapshot *Snapshot) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshots = slices.Insert(s.snapshots[:min(len(s.snapshots), maxShared-1)], 0, snapshot)
}

func (s *Snapshot) meets(need Need) bool { return s != nil && (s.hasColumns || !need.Columns) }
