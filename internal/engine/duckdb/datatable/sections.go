package datatable

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/source/datafile"
)

// addSections lists the other tables that an import found in its file.
func (d *Tables) addSections(c *conn.Conn, t *table) error {
	if len(t.report.Others) == 0 {
		return nil
	}
	var names []string
	var standIns strings.Builder
	for _, section := range t.report.Others {
		other := &table{Table: t.Of(section), folder: t.folder}
		t.sections = append(t.sections, other)
		standIns.WriteString(d.list(other))
		names = append(names, fmt.Sprintf("%s (%s)", other.Name, t.Span(section)))
	}
	t.report.Warnings = append(t.report.Warnings, t.Display+" holds other tables too: "+strings.Join(names, ", ")+".")
	return c.Exec("BEGIN;" + standIns.String() + "COMMIT")
}

// list gives a section a name that no file has, and returns the SQL of its stand-in if it needs one.
func (d *Tables) list(section *table) (sql string) {
	for section.folder.tables[section.Name] != nil {
		section.Name += "_section"
	}
	for _, namesake := range d.called(section.Name) {
		if namesake.loaded {
			sql = d.standIn(section)
		}
	}
	section.folder.tables[section.Name] = section
	return sql
}

// losesName reports whether a file now has the name of one of the table's sections, which must then be named again.
func (t *table) losesName(found []datafile.Table) bool {
	return slices.ContainsFunc(t.sections, func(section *table) bool {
		return slices.ContainsFunc(found, func(file datafile.Table) bool { return file.Name == section.Name })
	})
}

// loadWhole loads a table and then the others of its file.
func (d *Tables) loadWhole(ctx context.Context, t *table) error {
	err := d.load(ctx, t)
	d.mu.Lock()
	sections := t.sections
	d.mu.Unlock()
	for i := 0; i < len(sections) && err == nil; i++ {
		err = d.load(ctx, sections[i])
	}
	return err
}
