// Package source works out what a user's name for some data means. It opens no
// database and asks no service. The packages below it read the kinds of source.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/source/demo"
)

// Memory names an in-memory database.
const Memory = ":memory:"

// Source is a database to serve.
type Source struct {
	Name string
	// Path is a DuckDB file, and Data a data file or a folder of them. With
	// neither, the database is in memory.
	Path, Data string
	Origin     Origin
	// URL is the remote source that Path or Data mirrors, and so is never written.
	URL string
	// Fill is trusted SQL that builds an in-memory database.
	Fill string
	// Create makes the file if it is missing.
	Create bool
}

// IsEmptyMemory reports whether the source is an in-memory database that starts empty.
func (s Source) IsEmptyMemory() bool {
	return s.Path == "" && s.Data == "" && s.Fill == "" && s.URL == ""
}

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

// Locate makes a local source absolute, and leaves any other as it is. It keeps the NAME of NAME=SOURCE.
func Locate(given, dir string) (string, error) {
	if isNamed(given, dir) {
		return locateNamed(given, dir)
	}
	return locateAddress(given, dir)
}

func locateAddress(name, dir string) (string, error) {
	switch {
	case IsS3(name):
		location, err := ParseS3(name)
		return location.String(), err
	case IsMotherDuck(name):
		_, err := ParseMotherDuck(name)
		return name, err
	case IsRemote(name):
		_, err := ParseTrino(name)
		return name, err
	case name == Memory:
		return name, nil
	case IsRemote(strings.ToLower(strings.TrimSpace(name))), strings.Contains(name, "://"):
		// Taken for a path, it would show in errors, with any credential that it holds.
		return "", engine.Errorf(engine.ValueError, "A source that is not a local path must start with exactly s3://, trino:// or md:.")
	}
	return Absolute(name, dir)
}

// Resolve turns located sources into the databases to attach. With create, a
// missing file gets its folders, and is marked for the engine to make.
func Resolve(located []string, withDemo, create bool) ([]Source, error) {
	if len(located) == 0 && !withDemo {
		located = []string{Memory}
	}
	var claims []claim
	for _, one := range slices.DeleteFunc(slices.Clone(located), IsRemote) {
		next, err := claimOf(one, create)
		if err != nil {
			return nil, err
		}
		switch at := slices.IndexFunc(claims, next.sameData); {
		case at < 0:
			claims = append(claims, next)
		case claims[at].Name != next.Name && (claims[at].rank == chosenName || next.rank == chosenName):
			return nil, engine.Errorf(engine.ValueError, "%s is given twice, as %s and as %s; a source can have only one name.", Address(one), claims[at].Name, next.Name)
		}
	}
	if withDemo {
		claims = append(claims, claim{Source{Name: demo.Name, Fill: demo.SQL}, derivedName})
	}
	return settleNames(claims)
}

// claimOf finds a located source, and the name that it asks for.
func claimOf(located string, create bool) (claim, error) {
	chosen, path := Split(located)
	next := claim{Source{Name: NameOf(path)}, fileName}
	switch {
	case IsS3(path): // the backend gives it a mirror
		next.URL = path
		if strings.HasSuffix(path, "/") || datafile.IsDataSource(filepath.Base(path)) {
			next.Name, next.rank = dataName(next.Name), derivedName
		}
	case path == Memory:
		next.rank = derivedName
	default:
		if err := next.find(path, create); err != nil {
			return claim{}, err
		}
		if next.Data != "" {
			next.Name, next.rank = dataName(next.Name), derivedName
		}
	}
	if chosen != "" {
		next.Name, next.rank = chosen, chosenName
	}
	return next, nil
}

// dataName makes the name of a file or folder one that SQL needs no quotes for.
// Unlike in a table's name, a combining mark counts as a separator.
func dataName(name string) string {
	return cmp.Or(strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "_"), "data")
}

// IsRemote reports whether a source has an engine of its own, which runs the SQL.
func IsRemote(name string) bool {
	return IsMotherDuck(name) || strings.HasPrefix(name, trinoScheme)
}

// Shown is a source's name for replies and logs: without MotherDuck's parameters, which may hold a token.
func Shown(name string) string {
	if IsMotherDuck(name) {
		name, _, _ = strings.Cut(name, "?")
	}
	return name
}

// IsLocal reports whether a located source is on this machine.
func IsLocal(name string) bool { return !IsRemote(name) && !InS3(name) }

// InS3 is IsS3 for a located source, which may have a name.
func InS3(located string) bool { return IsS3(Address(located)) }

// NameOf names a database as DuckDB does: by its file, up to the first dot.
func NameOf(path string) string {
	if path == Memory {
		return "memory"
	}
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	if name == "" || slices.Contains(reservedNames, strings.ToLower(name)) {
		name += "_db"
	}
	return name
}
