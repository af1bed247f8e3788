package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const (
	// sampleRows is about how many rows of a large table are looked at. A table
	// of up to twice as many is read whole.
	sampleRows = 50_000
	// maxProfiled bounds the work on a very wide table.
	maxProfiled = 200
	// fewValues is the most distinct values that are listed.
	fewValues = 25
	// fewCodes is the same for whole numbers, of which more are a range and not a set of codes.
	fewCodes = 10
	// valueChars is how much of a value is worth showing.
	valueChars = 60
)

// Profile is what a look at a table's data showed.
type Profile struct {
	// Rows is exact, or UnknownRows.
	Rows int64
	// Note says what the statistics rest on, where that is not every row and column.
	Note string
	// SampledValues and SampledRanges say which statistics rest on only some of
	// the rows. The shares of NULLs go with the ranges.
	SampledValues, SampledRanges bool
	// Columns has an entry for each of the first columns that was looked at.
	Columns []ColumnProfile
	// FirstRows are those of a file that is still being read.
	FirstRows []json.RawMessage
}

// ColumnProfile describes one column's values. Each JSON value may be nil.
type ColumnProfile struct {
	NullShare float64
	Min, Max  json.RawMessage
	// Values holds all the values, the commonest first, if there are few.
	Values json.RawMessage
	// Example stands in for Values where there are many.
	Example json.RawMessage
}

// profiler runs the queries of one profile.
type profiler struct {
	call     Querier
	table    *Table
	columns  []engine.Column
	stepTime time.Duration
	profile  Profile
	notes    []string
}

// ProfileOf looks at a table's data, in up to three queries that each get
// stepTime. It gives up, with a note, on a table that is slow or fails.
func ProfileOf(call Querier, table *Table, columns []engine.Column, stepTime time.Duration) Profile {
	p := profiler{call: call, table: table, columns: columns[:min(len(columns), maxProfiled)], stepTime: stepTime, profile: Profile{Rows: engine.UnknownRows}}
	p.profile.Columns = make([]ColumnProfile, len(p.columns))
	if len(columns) > maxProfiled {
		p.notes = append(p.notes, fmt.Sprintf("Statistics cover the first %d columns.", maxProfiled))
	}
	run := p.runOnTable
	if table.File != nil && table.File.Sample != "" {
		run = p.runOnSample
	} else if table.View || table.File.HasManyParts() || call.Dialect().Sample == nil {
		run = p.runOnFirstRows
	}
	if err := run(); err != nil {
		p.profile.Columns, p.notes = nil, []string{"No statistics: " + engine.AsError(err).FirstLine()}
	}
	p.profile.Note = strings.Join(p.notes, " ")
	return p.profile
}

// runOnSample is for a file that is still being read.
func (p *profiler) runOnSample() error {
	const shown = 3
	seen, err := p.look(p.table.File.Sample, true, true)
	if err != nil {
		return err
	}
	p.profile.SampledValues, p.profile.SampledRanges = true, true
	p.notes = append(p.notes, fmt.Sprintf("Types and statistics are from a sample: the first %d rows.", seen))
	first, err := p.call.Glance(p.stepTime, fmt.Sprintf("FROM %s LIMIT %d", p.table.File.Sample, shown))
	if err != nil {
		return err
	}
	for row := range first.Rows(0) {
		p.profile.FirstRows = append(p.profile.FirstRows, slices.Concat([]byte("["), bytes.Join(row, []byte(",")), []byte("]")))
	}
	return nil
}

// runOnFirstRows never counts to the end, since a view may have none.
func (p *profiler) runOnFirstRows() error {
	if p.table.File != nil {
		p.profile.Rows = p.table.Rows
	}
	seen, err := p.look(fmt.Sprintf("(SELECT * FROM %s LIMIT %d)", p.table.SQL(), 2*sampleRows), true, true)
	switch {
	case err != nil:
	case seen < 2*sampleRows:
		p.profile.Rows = seen
	default:
		p.profile.SampledValues, p.profile.SampledRanges = true, true
		p.notes = append(p.notes, fmt.Sprintf("Statistics are from a sample: the first %d rows.", seen))
	}
	return err
}

func (p *profiler) runOnTable() error {
	from := p.table.SQL()
	counts, err := countRows(p.call, []*Table{p.table}, p.stepTime)
	if err != nil {
		return err
	}
	p.profile.Rows = counts[0]
	if p.profile.Rows <= 2*sampleRows {
		_, err = p.look(from, true, true)
		return err
	}
	// Ranges and NULLs are cheap enough to get exactly: the table's metadata often has them.
	_, err = p.look(from, true, false)
	p.profile.SampledValues, p.profile.SampledRanges = true, err != nil
	seen, err := p.look(sampleOf(p.call, p.table, p.profile.Rows), p.profile.SampledRanges, true)
	switch {
	case p.profile.SampledRanges:
		p.notes = append(p.notes, fmt.Sprintf("Statistics are from a sample of %d rows.", seen))
		return err
	case err != nil:
		p.notes = append(p.notes, "Values could not be sampled.")
	default:
		p.notes = append(p.notes, fmt.Sprintf("Values are from a sample of %d rows; rare ones may be missing.", seen))
	}
	return nil
}

func sampleOf(call Querier, table *Table, rows int64) string {
	return call.Dialect().Sample(table.SQL(), 100*sampleRows/float64(rows))
}

// countRows returns the exact size of each table.
func countRows(call Querier, tables []*Table, limit time.Duration) ([]int64, error) {
	selects := make([]string, len(tables))
	for i, table := range tables {
		selects[i] = fmt.Sprintf("SELECT %d, %scount(*) FROM %s", i, call.Dialect().Builtin, table.SQL())
	}
	rows, err := call.Glance(limit, strings.Join(selects, " UNION ALL "))
	if err != nil {
		return nil, err
	}
	counts := make([]int64, len(tables))
	for row := range rows.Rows(0) {
		counts[number(row[0])] = number(row[1])
	}
	return counts, nil
}

func number(cell []byte) int64 {
	n, _ := strconv.ParseInt(jsontext.TextOrEmpty(cell), 10, 64) // the engine wrote it
	return n
}

// look fills in ranges with the shares of NULLs, or values, or both, in one
// pass. It returns how many rows it saw.
func (p *profiler) look(from string, ranges, values bool) (int64, error) {
	dialect := p.call.Dialect()
	outputs := []string{dialect.Builtin + "count(*)"}
	for _, column := range p.columns {
		name, filled, bounds, common := sqltext.Name(column.Name), "NULL", "NULL, NULL", "NULL"
		if ranges {
			filled = dialect.Builtin + "count(" + name + ")"
		}
		if ranges && column.Type.HasRange() {
			bounds = fmt.Sprintf("%[1]smin(%[2]s), %[1]smax(%[2]s)", dialect.Builtin, name)
		}
		switch {
		case values && column.Type.IsString():
			common = dialect.Commonest(column, fewValues+1, valueChars+1)
		case values && (column.Type.Kind() == engine.Boolean || (column.Type.Kind() == engine.Integer && !looksLikeKey(column.Name))):
			common = dialect.Commonest(column, fewCodes+1, 0)
		}
		outputs = append(outputs, filled, bounds, common)
	}
	rows, err := p.call.Glance(p.stepTime, "SELECT "+strings.Join(outputs, ", ")+" FROM "+from)
	if err != nil {
		return 0, err
	}
	var seen int64
	for row := range rows.Rows(0) {
		seen = number(row[0])
		for i, column := range p.columns {
			cells, stats := row[1+4*i:], &p.profile.Columns[i]
			if ranges && seen > 0 {
				stats.NullShare, stats.Min, stats.Max = float64(seen-number(cells[0]))/float64(seen), orNil(cells[1]), orNil(cells[2])
			}
			if column.Type.IsString() {
				stats.setTexts(jsontext.Strings(cells[3]))
			} else {
				stats.setCodes(cells[3], seen)
			}
		}
	}
	return seen, nil
}

func (c *ColumnProfile) setTexts(common []string) {
	isLong := func(value string) bool { return len([]rune(value)) > valueChars }
	switch {
	case len(common) == 0:
	case len(common) <= fewValues && !slices.ContainsFunc(common, isLong):
		c.Values = jsontext.AppendStrings(nil, common)
	case isLong(common[0]):
		c.Example = jsontext.AppendString(nil, string([]rune(common[0])[:valueChars])+"…")
	default:
		c.Example = jsontext.AppendString(nil, common[0])
	}
}

// setCodes keeps a list of numbers or booleans if they are few and repeat.
func (c *ColumnProfile) setCodes(list []byte, rows int64) {
	var codes []json.RawMessage
	if json.Unmarshal(list, &codes) == nil && len(codes) > 0 && len(codes) <= fewCodes && rows >= 2*int64(len(codes)) {
		c.Values = list
	}
}

func orNil(cell []byte) json.RawMessage {
	if jsontext.IsNull(cell) {
		return nil
	}
	return cell
}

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
	if _, err := p.look(from, false, true); err != nil {
		return FewValues{} // unknown, and only to this call
	}
	values = FewValues{p.profile.Columns[0].Values, sampled}
	s.facts.mu.Lock()
	defer s.facts.mu.Unlock()
	s.facts.values[column] = values
	return values
}
