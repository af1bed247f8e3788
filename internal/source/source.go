// Package source works out what a user's name for some data means.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/source/demo"
	"github.com/duckgate/duckgate/internal/source/s3"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Memory names an in-memory database.
const Memory = duckdb.InMemory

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

// Locate makes a local source absolute, and leaves any other as it is.
func Locate(name, dir string) (string, error) {
	if s3.IsURL(name) {
		location, err := s3.Parse(name)
		return location.String(), err
	}
	if IsRemote(name) {
		return name, checkRemote(name)
	}
	if name == Memory {
		return name, nil
	}
	if tidied := strings.ToLower(strings.TrimSpace(name)); IsRemote(tidied) || strings.Contains(name, "://") {
		// Taken for a path, it would show in errors, with any credential that it holds.
		return "", engine.Errorf(engine.ValueError, "A source that is not a local path must start with exactly s3://, trino:// or md:.")
	}
	return Absolute(name, dir)
}

// Resolve turns located sources into the databases to attach. With create, a
// missing file gets its folders, and is marked for the engine to make.
func Resolve(located []string, withDemo, create bool) ([]duckdb.Source, error) {
	if len(located) == 0 && !withDemo {
		located = []string{Memory}
	}
	var sources []duckdb.Source
	for _, path := range slices.DeleteFunc(slices.Clone(located), IsRemote) {
		next := duckdb.Source{Name: duckdb.NameOf(path)}
		switch {
		case s3.IsURL(path): // the backend gives it a mirror
			if next.URL = path; strings.HasSuffix(path, "/") || datafile.IsDataFile(filepath.Base(path)) {
				next.Name = dataName(next.Name)
			}
		case IsData(path):
			if _, err := os.Stat(path); err != nil {
				return nil, engine.Errorf(engine.FileNotFoundError, "Data file does not exist: %s.", path)
			}
			next.Name, next.Data = dataName(next.Name), paths.Resolve(path)
		case path != Memory:
			var err error
			if next.Path, next.Create, err = resolveFile(path, create); err != nil {
				return nil, err
			}
		}
		if !slices.ContainsFunc(sources, func(s duckdb.Source) bool { return s.Path == next.Path && s.Data == next.Data && s.URL == next.URL }) {
			sources = append(sources, withFreeName(next, sources))
		}
	}
	if withDemo {
		sources = append(sources, withFreeName(duckdb.Source{Name: demo.Name, Fill: demo.SQL}, sources))
	}
	return sources, nil
}

// IsData reports whether a located source is a local data file or folder.
func IsData(path string) bool {
	info, err := os.Stat(path)
	return path != Memory && !s3.IsURL(path) && ((err == nil && info.IsDir()) || datafile.IsDataFile(filepath.Base(path)))
}

// dataName makes the name of a file or folder one that SQL needs no quotes for.
func dataName(name string) string {
	return cmp.Or(strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "_"), "data")
}

func resolveFile(path string, create bool) (resolved string, missing bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && create:
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return "", false, engine.Errorf(engine.IOException, "Cannot create %s: %v", path, err)
		}
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		return filepath.Join(dir, filepath.Base(path)), true, err
	case errors.Is(err, fs.ErrNotExist):
		return "", false, engine.Errorf(engine.FileNotFoundError, "Database file does not exist: %s.", path).WithHint("--read-write creates a missing file.")
	case err != nil:
		return "", false, engine.Errorf(engine.IOException, "%v", err)
	case !info.Mode().IsRegular():
		return "", false, engine.Errorf(engine.ValueError, "%s is not a file.", path)
	}
	resolved, err = filepath.EvalSymlinks(path)
	return resolved, false, err
}

func withFreeName(next duckdb.Source, taken []duckdb.Source) duckdb.Source {
	base := next.Name
	for n := 2; slices.ContainsFunc(taken, func(s duckdb.Source) bool { return sqltext.Fold(s.Name) == sqltext.Fold(next.Name) }); n++ {
		next.Name = fmt.Sprintf("%s_%d", base, n)
	}
	return next
}
