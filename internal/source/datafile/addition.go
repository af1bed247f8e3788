package datafile

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ChangedBy names a table that a new file under root would add rows to, rename, make
// unreadable or hide, or returns "". Later are the sources that a bare name is looked for in after root.
func ChangedBy(path, root string, later []string) (string, error) {
	relative := displayPath(root, path)
	newName := plainName(relative)
	scanner := scannerNear(root, newName)
	before, _, err := scanner.Scan()
	if err != nil {
		return "", err
	}
	for dir := filepath.Dir(path); len(dir) > len(root); dir = filepath.Dir(dir) {
		if logFolders[filepath.Base(dir)] == "" {
			continue
		}
		for _, t := range before {
			if t.format == parquetFormat && strings.HasPrefix(t.Files[0], strings.TrimSuffix(dir, filepath.Base(dir))) {
				return t.Name, nil
			}
		}
	}
	isSkipped := func(part string) bool { return strings.HasPrefix(part, ".") || slices.Contains(toolFolders, part) }
	if !IsDataFile(filepath.Base(path)) || slices.ContainsFunc(strings.Split(relative, "/"), isSkipped) {
		return "", nil
	}
	added := &file{path: path, format: formatOf(filepath.Base(path))}
	parts := map[string]int{}
	for _, t := range tablesOf(root, filepath.Base(root), append(slices.Collect(maps.Values(scanner.files)), added), scanner.logged) {
		parts[t.Name] = len(t.Files)
	}
	for _, t := range before {
		if parts[t.Name] != len(t.Files) {
			return t.Name, nil
		}
		delete(parts, t.Name)
	}
	for _, other := range later {
		tables, _, err := scannerNear(other, newName).Scan()
		if err != nil {
			return "", err
		}
		for _, t := range tables {
			if parts[t.Name] > 0 {
				return t.Name, nil
			}
		}
	}
	return "", nil
}

// scannerNear opens only the workbooks whose sheets could be called as the new table is.
func scannerNear(root, newName string) *Scanner {
	return NewScanner(root, func(path string) (*os.File, error) {
		if formatOf(filepath.Base(path)) == workbookFormat && !strings.HasPrefix(newName, plainName(strings.TrimSuffix(displayPath(root, path), extension(path)))) {
			return nil, errors.ErrUnsupported
		}
		return os.Open(path)
	})
}
