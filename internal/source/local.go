package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source/datafile"
	"github.com/duckgate/duckgate/internal/sys/paths"
)

// Origin is a local source's path as it was given. Its links may be repointed
// while it is served. The zero Origin leaves a source where it was found.
type Origin struct {
	Given string
	// IsLink says that the last name in the path was a link at the start. Only
	// then may it be one later, so that nobody can swap a served file for a link to another.
	IsLink bool
	// Within, if not empty, lists the folders that it must lead into.
	Within []string
}

// Follow returns the real path to which an origin leads now, given the one at which it was found.
func (o Origin) Follow(found string) (string, error) {
	if o.Given == "" {
		return found, nil
	}
	if info, err := os.Lstat(o.Given); err == nil && info.Mode()&fs.ModeSymlink != 0 && !o.IsLink {
		return "", engine.Errorf(engine.PermissionError, "%s has been replaced by a link, which is not followed.", o.Given).
			WithHint("Restart the server to serve what the link leads to.")
	}
	now := paths.Resolve(o.Given)
	if len(o.Within) > 0 && !paths.InAny(o.Within, now) {
		return "", engine.Errorf(engine.PermissionError, "%s now leads outside the allowed folders.", o.Given)
	}
	return now, nil
}

// Now returns the source with the path to which it leads now.
func (s Source) Now() (_ Source, err error) {
	if s.Path != "" {
		s.Path, err = s.Origin.Follow(s.Path)
	} else if s.Data != "" {
		s.Data, err = s.Origin.Follow(s.Data)
	}
	return s, err
}

// find points a source at a local file or folder.
func (s *Source) find(path string, create bool) (err error) {
	info, err := os.Lstat(path)
	s.Origin = Origin{Given: path, IsLink: err == nil && info.Mode()&fs.ModeSymlink != 0}
	if !IsData(path) {
		s.Path, s.Create, err = resolveFile(path, create)
		return err
	}
	if _, err := os.Stat(path); err != nil {
		return engine.Errorf(engine.FileNotFoundError, "Data file does not exist: %s.", path)
	}
	s.Data = paths.Resolve(path)
	return nil
}

// IsData reports whether a located source is a local data file or folder.
func IsData(path string) bool {
	info, err := os.Stat(path)
	return path != Memory && !IsS3(path) && ((err == nil && info.IsDir()) || datafile.IsDataSource(filepath.Base(path)))
}

// TakesOptions reports whether the source may hold CSV files, JSON files or workbooks.
func (s Source) TakesOptions() bool {
	location, err := ParseS3(s.URL)
	isData := s.Data != "" || (err == nil && !location.IsDatabase())
	return isData && !strings.HasSuffix(strings.ToLower(s.Data+s.URL), ".parquet")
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

// MayServe reports whether a path that is free of links is a data file of this source, and not hidden.
func (s Source) MayServe(path string, rules []datafile.Rule) bool {
	relative, err := filepath.Rel(s.Data, path)
	hidden := relative != "." && strings.Contains("/"+filepath.ToSlash(relative), "/.")
	isData := datafile.IsServed(rules, filepath.ToSlash(relative)) || (relative == "." && datafile.IsDataSource(filepath.Base(path)))
	return s.Data != "" && err == nil && paths.In(s.Data, path) && !hidden && isData
}

// HasHeader reports whether a file starts like a DuckDB database.
func HasHeader(file io.ReaderAt) bool {
	const magic, offset = "DUCK", 8
	var found [len(magic)]byte
	_, err := file.ReadAt(found[:], offset)
	return err == nil && string(found[:]) == magic
}

var logSuffixes = []string{".wal", ".wal.checkpoint", ".wal.recovery"}

// LooksLikeLog reports whether DuckDB could take a file for some database's log.
func LooksLikeLog(path string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(path), "?")
	return slices.ContainsFunc(logSuffixes, func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
}

// DatabaseFiles lists a database file and the logs that DuckDB keeps for it.
func DatabaseFiles(path string) []string {
	// DuckDB takes "?" for the start of URL parameters, even in a local path.
	at := strings.IndexByte(path, '?')
	if at < 0 || at < len(filepath.VolumeName(path)) {
		at = len(path)
	}
	files := []string{path}
	for _, suffix := range logSuffixes {
		files = append(files, path[:at]+suffix+path[at:])
	}
	return files
}
