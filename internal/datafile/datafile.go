// Package datafile finds the data files of a source and reads them into tables.
package datafile

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/sqltext"
)

// Table is a file that is served as a table.
type Table struct {
	Name string
	// Files are absolute paths, and Display is what replies call them.
	Files   []string
	Display string
	Bytes   int64
	// Signature changes whenever the files do.
	Signature string
	// Problem says why the table cannot be read.
	Problem error
}

// Report tells how a table was read.
type Report struct {
	Rows int64
	// Notes are sentences on how it was read, and Warnings on what was left out.
	Notes, Warnings []string
	// Columns holds a note for each column that needs one.
	Columns map[string]string
}

// DB runs SQL, and returns the last result as text.
type DB interface {
	Query(ctx context.Context, sql string) ([][]string, error)
}

var readers = map[string]string{".csv": "read_csv", ".tsv": "read_csv", ".parquet": "read_parquet", ".json": "read_json", ".jsonl": "read_json"}

// IsDataFile reports whether a file's name says that it holds a table.
func IsDataFile(name string) bool { return readers[strings.ToLower(filepath.Ext(name))] != "" }

// Scanner lists the tables of one file or folder.
type Scanner struct {
	root string
	open func(string) (*os.File, error)
}

// NewScanner returns a scanner that reads files with open.
func NewScanner(root string, open func(string) (*os.File, error)) *Scanner {
	return &Scanner{root: root, open: open}
}

// Scan lists the tables as they are now.
func (s *Scanner) Scan() ([]Table, error) {
	var tables []Table
	err := filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path != s.root && entry.IsDir():
			return fs.SkipDir
		case !entry.Type().IsRegular() || entry.Name()[0] == '.' || !IsDataFile(path):
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		tables = append(tables, Table{
			Name: strings.ToLower(strings.TrimSuffix(entry.Name(), filepath.Ext(path))), Files: []string{path}, Display: entry.Name(),
			Bytes: info.Size(), Signature: fmt.Sprint(info.Size(), info.ModTime()),
		})
		return nil
	})
	return tables, err
}

// Import creates target, a quoted name, from a table's file.
func (s *Scanner) Import(ctx context.Context, db DB, t Table, target, _ string) (isView bool, report Report, err error) {
	reader := readers[strings.ToLower(filepath.Ext(t.Files[0]))]
	rows, err := db.Query(ctx, fmt.Sprintf("CREATE TABLE %s AS FROM %s(%s)", target, reader, sqltext.String(t.Files[0])))
	if err == nil {
		report.Rows, err = strconv.ParseInt(rows[0][0], 10, 64)
	}
	return false, report, err
}
