// Package source works out what a user's name for some data means.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/demo"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/sqltext"
)

// Memory names an in-memory database.
const Memory = ":memory:"

// Absolute expands a leading ~ and resolves a relative path against dir, or
// the working folder if dir is empty.
func Absolute(path, dir string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	if path == "~" || (len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("cannot expand ~: %w", err)
		}
		return filepath.Join(home, path[1:]), nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Abs(path)
}

// Locate makes a local source absolute, and leaves Memory as it is.
func Locate(name, dir string) (string, error) {
	for _, scheme := range []string{"md:", "motherduck:", "s3://", "trino://"} {
		if strings.HasPrefix(name, scheme) {
			// Only the scheme, since the rest may hold a token.
			return "", engine.Errorf(engine.ValueError, "%s sources are not supported; duckgate serves local data.", scheme)
		}
	}
	if name == Memory {
		return name, nil
	}
	return Absolute(name, dir)
}

// Resolve turns located sources into the databases to attach. With none, it is Memory.
func Resolve(located []string, withDemo bool) ([]duckdb.Source, error) {
	if len(located) == 0 && !withDemo {
		located = []string{Memory}
	}
	var sources []duckdb.Source
	for _, path := range located {
		next := duckdb.Source{Name: "memory"}
		if path != Memory {
			resolved, err := resolveFile(path)
			if err != nil {
				return nil, err
			}
			next = duckdb.Source{Name: nameOf(path), Path: resolved}
		}
		if !slices.ContainsFunc(sources, func(s duckdb.Source) bool { return s.Path == next.Path }) {
			sources = append(sources, withFreeName(next, sources))
		}
	}
	if withDemo {
		sources = append(sources, withFreeName(duckdb.Source{Name: demo.Name, Fill: demo.SQL}, sources))
	}
	return sources, nil
}

func resolveFile(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", engine.Errorf(engine.FileNotFoundError, "Database file does not exist: %s.", path)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", engine.Errorf(engine.ValueError, "%s is not a file.", path)
	}
	return filepath.EvalSymlinks(path)
}

// nameOf names a database as DuckDB does: by its file, up to the first dot.
func nameOf(path string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	if name == "" || slices.Contains([]string{"main", "temp", "system"}, sqltext.Fold(name)) {
		name += "_db"
	}
	return name
}

func withFreeName(next duckdb.Source, taken []duckdb.Source) duckdb.Source {
	base := next.Name
	for n := 2; slices.ContainsFunc(taken, func(s duckdb.Source) bool { return sqltext.Fold(s.Name) == sqltext.Fold(next.Name) }); n++ {
		next.Name = fmt.Sprintf("%s_%d", base, n)
	}
	return next
}
