package datatable

import (
	"context"
	"os"
	"path/filepath"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// A table that only some calls may mean, as a sample or one caller's reading is, lies aside in a
// hidden database of its own. SQL reaches it when DuckDB misses the name and asks for the table.

func (t *table) aside(of datafile.Table) *table {
	return &table{Table: of, plain: t.plain, folder: t.folder, home: paths.HiddenName(), owner: t}
}

func (d *Tables) homePath(t *table) string {
	return filepath.Join(d.spillDir, "imported-"+t.home+".duckdb")
}

// importAside is importOn for a table that lies aside.
func (d *Tables) importAside(ctx context.Context, c *conn.Conn, t *table) error {
	err := d.instance.Attach(t.home, d.homePath(t), append([]capi.Option{{Name: "hidden", Value: "true"}}, importOptions...), false)
	if err != nil {
		return err
	}
	report, err := d.build(ctx, c, t, t.sql(t.Name))
	var described [][]string
	if err == nil {
		described, err = c.Texts(ctx, "DESCRIBE "+t.sql(t.Name))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil || ctx.Err() != nil {
		d.removeHome(t)
		return err
	}
	for _, row := range described {
		t.columns = append(t.columns, engine.Column{Name: row[0], Type: engine.Type(row[1])})
	}
	t.loaded, t.report, t.Problem = true, report, nil
	return d.addSections(c, t)
}

func (d *Tables) removeHome(t *table) {
	_ = d.instance.Detach(t.home) // only space is at stake
	_ = os.Remove(d.homePath(t))
}

// discard stops the imports of a table that is gone, and removes what lies aside for it.
func (d *Tables) discard(t *table) {
	if t == nil {
		return
	}
	if t.cancel != nil {
		t.cancel()
	}
	if t.home != "" && t.loaded {
		go d.removeHome(t) // which may have to write the file first
	}
	d.discard(t.sample)
	for _, reading := range t.readings {
		d.discard(reading)
	}
}
