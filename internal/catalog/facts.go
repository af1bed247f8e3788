package catalog

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
)

const (
	// glanceTime is how long a listing waits for facts that it can do without.
	glanceTime = 500 * time.Millisecond
	// countedAtOnce is how many tables one query counts.
	countedAtOnce = 50
)

// facts remembers what was learnt from the data while a snapshot is current.
type facts struct {
	mu     sync.Mutex
	counts map[*Table]int64
	values map[*engine.Column]FewValues
}

// FewValues is the values of a column that has few.
type FewValues struct {
	// List is JSON, or nil if there are many or they are unknown.
	List    json.RawMessage
	Sampled bool
}

// Count spends a moment on counting tables, because the catalog's estimates include deleted rows.
func (s *Snapshot) Count(call Querier, tables []*Table) {
	uncounted := slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool {
		rows, exact := s.RowsOf(t)
		return exact || rows == engine.UnknownRows
	})
	until := time.Now().Add(glanceTime)
	for batch := range slices.Chunk(uncounted, countedAtOnce) {
		counts, err := countRows(call, batch, glanceTime)
		s.facts.mu.Lock()
		for i, count := range counts {
			s.facts.counts[batch[i]] = count
		}
		s.facts.mu.Unlock()
		if err != nil || time.Now().After(until) {
			return
		}
	}
}

// RowsOf returns a table's size as counted, or else the catalog's estimate, or UnknownRows.
func (s *Snapshot) RowsOf(table *Table) (rows int64, exact bool) {
	s.facts.mu.Lock()
	defer s.facts.mu.Unlock()
	if count, counted := s.facts.counts[table]; counted {
		return count, true
	}
	return table.Rows, table.File != nil && table.Rows != engine.UnknownRows
}

// ValuesOf spends a moment on finding the values of a table's column. Views are never run for it.
func (s *Snapshot) ValuesOf(call Querier, table *Table, index int) FewValues {
	column := &table.Columns[index]
	s.facts.mu.Lock()
	values, known := s.facts.values[column]
	s.facts.mu.Unlock()
	rows, _ := s.RowsOf(table)
	if known || rows == engine.UnknownRows {
		return values
	}
	from, sampled := table.SQL(), rows > 2*sampleRows
	if sampled {
		from = sampleOf(call, table, rows)
	}
	p := profiler{call: call, columns: []engine.Column{*column}, stepTime: glanceTime, profile: Profile{Columns: make([]ColumnProfile, 1)}}
	_, _ = p.look(from, false, true) // a failure leaves the values unknown
	values = FewValues{p.profile.Columns[0].Values, sampled}
	s.facts.mu.Lock()
	defer s.facts.mu.Unlock()
	s.facts.values[column] = values
	return values
}
