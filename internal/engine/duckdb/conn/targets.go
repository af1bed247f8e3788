package conn

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Database is a row of duckdb_databases().
type Database struct {
	Name, Path, Type             string
	ReadOnly, Encrypted, Current bool
}

// InMemory reports whether the database has no file, and belongs to no extension.
func (d Database) InMemory() bool { return d.Type == "duckdb" && d.Path == "" }

// Databases lists what is attached.
func (c *Conn) Databases(ctx context.Context) ([]Database, error) {
	rows, err := c.Texts(ctx, `SELECT database_name, path, type, readonly, encrypted, database_name = system.main.current_database()
		FROM system.main.duckdb_databases() WHERE NOT internal`)
	all := make([]Database, len(rows))
	for i, row := range rows {
		all[i] = Database{row[0], row[1], row[2], row[3] == "true", row[4] == "true", row[5] == "true"}
	}
	return all, err
}

// DatabaseOf returns the database that the first target names, or else the current one.
func (c *Conn) DatabaseOf(ctx context.Context, targets []check.Target) (Database, error) {
	all, err := c.Databases(ctx)
	at := slices.IndexFunc(all, func(a Database) bool {
		return len(targets) > 0 && len(targets[0].Name) > 1 && targets[0].Name[0] == sqltext.Fold(a.Name)
	})
	if at < 0 {
		at = slices.IndexFunc(all, func(a Database) bool { return a.Current })
	}
	if at < 0 {
		return Database{}, err
	}
	return all[at], err
}

// nameColumns maps each catalog function to its column of names.
var nameColumns = map[string]string{
	"tables": "table_name", "views": "view_name", "sequences": "sequence_name",
	"indexes": "index_name", "types": "type_name", "functions": "function_name",
}

// AllTemporary reports whether there are targets and each names a temporary object.
func (c *Conn) AllTemporary(ctx context.Context, targets []check.Target) (bool, error) {
	for _, target := range targets {
		qualifier, name := target.Name[:len(target.Name)-1], target.Name[len(target.Name)-1]
		if len(qualifier) > 0 && qualifier[0] == "temp" {
			continue
		}
		if target.Catalog == "" || (len(qualifier) > 0 && !slices.Equal(qualifier, []string{"main"})) {
			return false, nil
		}
		rows, err := c.Texts(ctx, "SELECT "+nameColumns[target.Catalog]+" FROM system.main.duckdb_"+target.Catalog+"() WHERE database_name = 'temp'")
		if err != nil || !slices.ContainsFunc(rows, func(row []string) bool { return sqltext.Fold(row[0]) == name }) {
			return false, err
		}
	}
	return len(targets) > 0, nil
}
