package duckdb

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// storageVersion is the format of new files. Every DuckDB 1.x opens it, and
// none opens the one that 2.0 would choose.
const storageVersion = "v1.0.0"

func (e *Engine) createMissingFiles() error {
	for _, source := range e.options.Sources {
		if _, err := os.Stat(source.Path); source.Create && !e.options.Restarted && errors.Is(err, fs.ErrNotExist) {
			if err := e.createFile(source.Path); err != nil {
				return engine.Errorf(engine.IOException, "Cannot create %s: %v", source.Path, err)
			}
		}
	}
	return nil
}

// createFile builds the file under another name, so that a crash cannot leave half of one.
func (e *Engine) createFile(path string) error {
	const name = "duckgate_new"
	partial := filepath.Join(filepath.Dir(path), paths.HiddenName())
	defer func() { _ = os.Remove(partial) }() // gone already if it was renamed
	if err := e.instance.Attach(name, partial, []capi.Option{{Name: "storage_version", Value: storageVersion}}, false); err != nil {
		return err
	}
	if err := e.instance.Detach(name); err != nil {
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
