package datatable

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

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
	if len(name) > 2 || len(d.find(func(t *table) bool { return t.Name == last })) == 0 {
		return false
	}
	rows, err := c.Texts(ctx, "SELECT table_name FROM system.main.duckdb_tables() WHERE schema_name = 'main' AND database_name = "+sqltext.String(database))
	return (len(name) == 1 || name[0] == "main") && (err != nil || !slices.ContainsFunc(rows, func(row []string) bool { return sqltext.Fold(row[0]) == last }))
}
