package datatable

import (
	"cmp"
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
	// All callers share the list of tables, so only what the file gives with no caller's options goes on it.
	holder := cmp.Or(t.owner, t)
	lists := t.owner == nil || (t.chosen == "" && !t.isSample() && holder.sections == nil)
	var names []string
	var standIns strings.Builder
	for _, section := range t.report.Others {
		name := t.Span(section)
		if lists {
			other, standIn := d.list(t.folder, t.plain.Of(section))
			holder.sections = append(holder.sections, other)
			standIns.WriteString(standIn)
		}
		if at := slices.IndexFunc(holder.sections, func(other *table) bool { return other.Display == t.Of(section).Display }); at >= 0 {
			name = fmt.Sprintf("%s (%s)", holder.sections[at].Name, name)
		}
		names = append(names, name)
	}
	t.report.Warnings = append(t.report.Warnings, t.Display+" holds other tables too: "+strings.Join(names, ", ")+".")
	return c.Exec("BEGIN;" + standIns.String() + "COMMIT")
}

// list gives a section a name that no file has, and returns the SQL of its stand-in if it needs one.
func (d *Tables) list(f *folder, plain datafile.Table) (section *table, sql string) {
	for f.tables[plain.Name] != nil {
		plain.Name += "_section"
	}
	section = d.newTable(f, plain)
	for _, namesake := range d.called(section.Name) {
		if namesake.loaded {
			sql = d.standIn(section)
		}
	}
	f.tables[section.Name] = section
	return section, sql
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
