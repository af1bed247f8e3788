package s3

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/source/datafile"
)

// listing is what a source holds now.
type listing struct {
	// objects are by their paths in the mirror. None is empty.
	objects map[string]object
	// notice tells of anything that may be missing from them.
	notice string
}

func (m *Mirror) list(ctx context.Context, s *store) (listing, error) {
	if m.location.IsPrefix() {
		objects, err := s.list(ctx, m.location.Key)
		if err != nil {
			return listing{}, err
		}
		found := layOut(m.location, m.path, objects)
		if len(found.objects) == 0 {
			return found, engine.Errorf(engine.FileNotFoundError, "There are no data files under %s.", m.location).
				WithHint("A prefix serves Parquet, CSV, JSON and Excel files. A DuckDB file needs its own URL, with an extension.")
		}
		return found, nil
	}
	o, err := s.stat(ctx, m.location.Key)
	if err != nil {
		return listing{}, err
	}
	if o.size == 0 {
		return listing{}, engine.Errorf(engine.IOException, "%s is empty.", m.location).WithHint(prefixHint)
	}
	found := listing{objects: map[string]object{m.path: o}}
	if m.location.IsDatabase() {
		err = m.addLogs(ctx, s, &found)
	}
	return found, err
}

// addLogs adds the write-ahead logs, which hold commits that the database file lacks.
func (m *Mirror) addLogs(ctx context.Context, s *store, found *listing) error {
	for _, log := range source.DatabaseFiles(m.path)[1:] {
		key := m.location.Key + strings.TrimPrefix(log, m.path)
		switch o, err := s.stat(ctx, key); {
		case err == nil && o.size > 0:
			found.objects[log] = o
		case err == nil, engine.AsError(err).Type == engine.FileNotFoundError:
		case engine.AsError(err).Type != engine.PermissionError:
			return err
		case path.Ext(key) == ".wal": // without s3:ListBucket, a missing key is refused too
			found.notice = fmt.Sprintf("S3 refuses to say whether %s exists; any commits in it are left out.", s.url(key))
		}
	}
	return nil
}

// layOut gives a prefix's data files their paths under root.
func layOut(prefix source.S3, root string, objects []object) listing {
	found := listing{objects: map[string]object{}}
	var leftOut []string
	folders := map[string]bool{}
	for _, o := range objects {
		relative, isUnder := strings.CutPrefix(o.key, prefix.Key)
		hidden := strings.Contains("/"+relative, "/.") // which covers ".." too
		if !isUnder || hidden || o.size <= 0 || !datafile.IsDataFile(path.Base(relative)) {
			continue
		}
		name, ok := source.LocalName(relative)
		if !ok {
			leftOut = append(leftOut, o.key)
			continue
		}
		found.objects[filepath.Join(root, name)] = o
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			folders[filepath.Join(root, dir)] = true
		}
	}
	for folder := range folders {
		if o, isFileToo := found.objects[folder]; isFileToo {
			leftOut = append(leftOut, o.key)
			delete(found.objects, folder)
		}
	}
	if len(leftOut) > 0 {
		found.notice = fmt.Sprintf("%d of the data files under %s are left out, as their keys cannot be paths, such as %.100q.", len(leftOut), prefix, slices.Min(leftOut))
	}
	return found
}
