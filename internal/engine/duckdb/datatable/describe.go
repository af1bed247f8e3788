package datatable

import (
	"errors"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source/datafile"
)

// longRun is the fewest files that a listing leaves to their stack.
const longRun = 6

// Describe adds to a catalog what DuckDB does not know: the files behind its tables, and those that are unread.
func (d *Tables) Describe(catalog *engine.Catalog, rereads Rereads) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range d.sources {
		place := engine.Place{Database: f.database, Schema: "main"}
		listed := map[string]*engine.Relation{}
		catalog.Relations = slices.DeleteFunc(catalog.Relations, func(r *engine.Relation) bool {
			if r.Place != place {
				return false
			}
			listed[r.Name] = r
			return f.tables[r.Name] != nil || strings.HasPrefix(r.Name, readingPrefix)
		})
		files := make(map[string]*engine.DataFile, len(f.tables))
		var stacks []*table
		for name, t := range f.tables {
			t = d.reading(t, rereads)
			if t.IsStack() && !t.mayBeOneTable() {
				continue
			}
			r := t.describe(place, listed[name])
			catalog.Relations, files[name] = append(catalog.Relations, r), r.File
			if t.IsStack() {
				stacks = append(stacks, t)
			}
		}
		for _, stack := range stacks {
			for _, name := range stack.standsFor() {
				if file := files[name]; file != nil && file.Problem == "" {
					file.ListedAs = stack.Name
				}
			}
		}
	}
}

// headings counts a stack's files by their columns, as far as those are known.
func (t *table) headings() map[string]int {
	uses := map[string]int{}
	for _, name := range t.Stack.Names() {
		if heading := t.folder.tables[name].report.Heading; heading != "" {
			uses[heading]++
		}
	}
	return uses
}

// mayBeOneTable is false once the files of a stack are known to hold different tables.
func (t *table) mayBeOneTable() bool {
	if t.loaded || t.Problem != nil {
		return !errors.Is(t.Problem, datafile.ErrNoStack)
	}
	uses := t.headings()
	for _, count := range uses {
		if count > 1 {
			return true
		}
	}
	return len(uses) < 2
}

// standsFor names the tables in whose place a stack is listed.
func (t *table) standsFor() []string {
	names := t.report.Members
	if !t.loaded && t.Problem == nil && len(t.headings()) <= 1 {
		names = t.Stack.Names()
	}
	if len(names) < longRun {
		return nil
	}
	return names
}

// describe takes the columns from what DuckDB listed, which is nil if the table was loaded only since.
func (t *table) describe(place engine.Place, listed *engine.Relation) *engine.Relation {
	file := &engine.DataFile{Path: t.Display, Source: t.Source, Read: t.loaded, IsStack: t.IsStack(), TakesOptions: t.TakesOptions()}
	r := &engine.Relation{Place: place, Name: t.Name, Rows: engine.UnknownRows, File: file}
	if t.IsView() {
		file.Parts = len(t.Files)
	}
	known := t
	switch {
	case t.Problem != nil:
		file.Problem = t.Problem.Error()
	case t.loaded:
		r.Rows, file.Warnings = t.report.Rows, t.report.Warnings
	case t.sample != nil && t.sample.loaded:
		known, file.Sample = t.sample, t.sample.sql(t.Name)
	}
	file.Notes = known.report.Notes
	if t.chosen != "" {
		file.Notes = append([]string{t.chosenNote()}, file.Notes...)
	}
	r.Columns = slices.Clone(known.columns)
	if t.loaded && t.home == "" && listed != nil && listed.View == t.IsView() {
		r.Columns = listed.Columns
	}
	for i, column := range r.Columns {
		r.Columns[i].Comment = known.report.Columns[column.Name]
	}
	return r
}
