package datafile

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ChangedBy names a table that a new file under root would add rows to, rename, make
// unreadable or hide, or returns "". Later are the sources that a bare name is looked for in after root.
func ChangedBy(path, root string, later []string, rules []Rule) (string, error) {
	relative := displayPath(root, path)
	newName := plainName(relative)
	scanner := scannerNear(root, newName, rules)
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
	if !IsServed(rules, relative) || slices.ContainsFunc(strings.Split(relative, "/"), isSkipped) {
		return "", nil
	}
	added := &file{path: path, format: formatOf(filepath.Base(path))}
	parts := map[string]int{}
	for _, t := range tablesOf(root, filepath.Base(root), append(slices.Collect(maps.Values(scanner.files)), added), scanner.logged) {
		parts[t.Name] = len(t.Files)
	}
	for _, t := range before {
		if parts[t.Name] != len(t.Files) && (!t.IsStack() || scanner.isOneTable(t)) {
			return t.Name, nil
		}
		delete(parts, t.Name)
	}
	for name := range parts {
		if slices.ContainsFunc(before, func(t Table) bool { return scanner.hasSection(t, name) }) {
			return name, nil
		}
	}
	for _, other := range later {
		tables, _, err := scannerNear(other, newName, rules).Scan()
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

// peek reads a table with no database. Its working files last only while look runs.
func (s *Scanner) peek(t Table, look func(context.Context, *job) error) error {
	const mostBytes = 256 << 20
	scratch, err := os.MkdirTemp("", "duckgate-peek-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // only space is at stake
	return look(context.Background(), &job{Destination: Destination{Scratch: scratch, ScratchBytes: mostBytes}, Scanner: s, table: t})
}

// isOneTable reports whether two of a stack's files have the same columns.
func (s *Scanner) isOneTable(stack Table) bool {
	return stack.format == parquetFormat || stack.format == workbookFormat || s.peek(stack.Sample(), func(ctx context.Context, j *job) error {
		_, err := j.chooseMembers(ctx, func(m *member) error {
			return j.forFile(m.table, func(_ *job, g grid) error {
				m.heading = headingOf(g.headings)
				return nil
			}).read(ctx)
		})
		return err
	}) == nil
}

// hasSection reports whether a small file holds a further table of a name.
func (s *Scanner) hasSection(t Table, name string) (found bool) {
	const mostBytes = 4 << 20
	if !t.MayHold(name) || t.Bytes > mostBytes {
		return false
	}
	_ = s.peek(t, func(ctx context.Context, j *job) error { // one that cannot be read has none
		file := j.forFile(t, func(_ *job, g grid) error { return g.rows(func(row) error { return nil }) })
		err := file.read(ctx)
		found = slices.ContainsFunc(file.report.Others, func(section Section) bool { return t.Of(section).Name == name })
		return err
	})
	return found
}

// scannerNear opens only the workbooks whose sheets could be called as the new table is.
func scannerNear(root, newName string, rules []Rule) *Scanner {
	scanner := NewScanner(root, func(path string) (*os.File, error) {
		if formatOf(filepath.Base(path)) == workbookFormat && !strings.HasPrefix(newName, plainName(strings.TrimSuffix(displayPath(root, path), extension(path)))) {
			return nil, errors.ErrUnsupported
		}
		return os.Open(path)
	})
	scanner.Rules = rules
	return scanner
}
