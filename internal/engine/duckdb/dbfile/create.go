package dbfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// storageVersion is the format of new files. Every DuckDB 1.x opens it, and
// none opens the one that 2.0 would choose.
const storageVersion = "v1.0.0"

// Create makes an empty database. It builds the file under another name,
// so that a crash cannot leave half of one.
func Create(instance *capi.Instance, path string) error {
	const name = "duckgate_new"
	partial := filepath.Join(filepath.Dir(path), paths.HiddenName())
	defer func() { _ = os.Remove(partial) }() // gone already if it was renamed
	if err := instance.Attach(name, partial, []capi.Option{{Name: "storage_version", Value: storageVersion}}, false); err != nil {
		return err
	}
	if err := instance.Detach(name); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := paths.PlaceNew(root, filepath.Base(partial), filepath.Base(path)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another server created it meanwhile
}
