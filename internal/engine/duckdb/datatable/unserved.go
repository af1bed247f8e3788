package datatable

import (
	"slices"

	"github.com/duckgate/duckgate/internal/engine"
)

// NameUnserved adds to a catalog what each folder holds besides its tables and the files of served databases.
func (d *Tables) NameUnserved(catalog *engine.Catalog, databaseFiles []string) {
	isServed := func(path string) bool { return d.Files()[path].Exists() || slices.Contains(databaseFiles, path) }
	for _, f := range d.sources {
		at := slices.IndexFunc(catalog.Databases, func(database engine.Database) bool { return database.Name == f.database })
		if at >= 0 {
			catalog.Databases[at].Unserved = f.scanner.Unserved(isServed)
		}
	}
}
