// Package datafile finds the data files of a source and reads them into tables.
//
// A Scanner lists tables without reading them. Import turns a CSV file, a JSON
// file or a sheet into rows of text, and feeds them to DuckDB as typed values. A
// column keeps a type only if every one of its values fits.
package datafile

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine/feed"
)

// Table is a file, a sheet or a folder of Parquet parts that is served as a table.
type Table struct {
	Name string
	// Files are absolute paths. Display is what replies call them, and Source the same in full.
	Files           []string
	Display, Source string
	Bytes           int64
	// Signature changes whenever the files do.
	Signature string
	Versions  Versions
	// Problem says why the table cannot be read.
	Problem error
	// Unfetched says that a file is only a mirror's stand-in, so the table must not be read yet.
	Unfetched bool
	// Stack is that of which it is a file, or is the table. It may be nil.
	Stack *Stack

	// chosen are the options that a caller gave.
	chosen Options
	// isSample says that it has only the first rows.
	isSample bool
	format   format
	// relative is the path inside the source.
	relative string
	sheet    sheet
	// section is set for a table that shares its file or sheet with the one that has the plain name.
	section Section
	// whole is the name of that one.
	whole string
	// folder holds the parts of a Parquet table that has several.
	folder string
}

// IsStack reports whether it is the table of a stack.
func (t Table) IsStack() bool { return t.Stack != nil && t.Stack.Name == t.Name }

// StackSignature changes whenever the files of its stack do.
func (t Table) StackSignature() string {
	if t.Stack == nil {
		return ""
	}
	return t.Stack.signature
}

// TakesOptions reports whether Options can change how it is read.
func (t Table) TakesOptions() bool { return t.format != parquetFormat }

// Sample returns the table of its first rows, which is quick to import whatever the size of the file.
func (t Table) Sample() Table {
	t.isSample = true
	return t
}

// IsView reports whether Import makes a view over the files, and not a copy. A view
// over a path that DuckDB takes for a pattern could come to match other files.
func (t Table) IsView() bool {
	return t.format == parquetFormat && !slices.ContainsFunc(t.Files, hasWildcard)
}

// MayBeCalled reports whether a name is the table's or, of an unfetched workbook, could be a sheet's.
func (t Table) MayBeCalled(name string) bool {
	return name == t.Name || (t.Unfetched && t.format == workbookFormat && strings.HasPrefix(name, t.Name+"_"))
}

// Report tells how a table was read.
type Report struct {
	Rows int64
	// View is the query of a table that IsView.
	View string
	// Notes are sentences on how it was read, and Warnings on what could change an answer.
	Notes, Warnings []string
	// Columns holds a note for each column that needs one, and Doubts the part of it that could change an answer.
	Columns, Doubts map[string]string
	// Others are the other tables that the file or sheet holds.
	Others []Section
	// Heading is the same for files with the same columns, and empty for Parquet.
	Heading string
	// LeavesOpen says that the files of its stack could change how it is read.
	LeavesOpen bool
	// Members names the tables whose rows a stack holds.
	Members []string

	// kinds holds the format from which each note and warning was made.
	kinds map[string]string
}

func (r *Report) note(format string, args ...any) { r.Notes = append(r.Notes, r.word(format, args)) }
func (r *Report) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, r.word(format, args))
}

func (r *Report) word(format string, args []any) string {
	text := fmt.Sprintf(format, args...)
	if r.kinds == nil {
		r.kinds = map[string]string{}
	}
	r.kinds[text] = format
	return text
}

// DB is a connection to DuckDB.
type DB interface {
	// Texts runs SQL, and returns the last result as text.
	Texts(ctx context.Context, sql string) ([][]string, error)
	// Feed gives run the SQL for a source's rows.
	Feed(source feed.Source, run func(from string) error) error
}

// Destination is where Import works.
type Destination struct {
	DB DB
	// Name is the quoted name of the table or view to create.
	Name string
	// Scratch is a folder for working files, which the caller removes. None grows past ScratchBytes.
	Scratch      string
	ScratchBytes int64
}

type format int

const (
	notData format = iota
	csvFormat
	jsonFormat
	jsonLinesFormat
	parquetFormat
	workbookFormat
)

var formats = map[string]format{
	".csv": csvFormat, ".tsv": csvFormat, ".json": jsonFormat, ".jsonl": jsonLinesFormat, ".ndjson": jsonLinesFormat,
	".csv.gz": csvFormat, ".tsv.gz": csvFormat, ".json.gz": jsonFormat, ".jsonl.gz": jsonLinesFormat, ".ndjson.gz": jsonLinesFormat,
	".csv.zst": csvFormat, ".tsv.zst": csvFormat, ".json.zst": jsonFormat, ".jsonl.zst": jsonLinesFormat, ".ndjson.zst": jsonLinesFormat,
	".parquet": parquetFormat, ".xlsx": workbookFormat, ".xlsm": workbookFormat,
}

// extension includes a ".gz" or ".zst" after it, and keeps its case.
func extension(name string) string {
	if compression(name) != uncompressed {
		stem := strings.TrimSuffix(name, filepath.Ext(name))
		return filepath.Ext(stem) + name[len(stem):]
	}
	return filepath.Ext(name)
}

func formatOf(name string) format {
	if strings.HasPrefix(name, "~$") { // Office's lock on an open workbook
		return notData
	}
	if isPlainText(name) {
		return csvFormat
	}
	return formats[strings.ToLower(extension(name))]
}

// plainTextExtensions may be those of a table, but in a folder are as often those of notes.
var plainTextExtensions = []string{".txt", ".tab", ".psv"}

func isPlainText(name string) bool {
	if compression(name) != uncompressed {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return slices.Contains(plainTextExtensions, strings.ToLower(filepath.Ext(name)))
}

// IsDataFile reports whether a file's name says that it holds a table.
func IsDataFile(name string) bool { return IsDataSource(name) && !isPlainText(name) }

// IsDataSource is IsDataFile for a file that is itself named as a source.
func IsDataSource(name string) bool { return formatOf(name) != notData }

// job is one import.
type job struct {
	Destination
	*Scanner
	table   Table
	options Options
	report  Report
	// opensFile says that no other table comes before this one.
	opensFile bool
	// take, if it is not nil, gets the file's grid, which is then no table of its own.
	take func(*job, grid) error
	// shapeOf, if it is not nil, gives the shape that a column shares with other files.
	shapeOf func(column string) *shape
}

// Import creates a table, or a view, from a table's files. Several may run at once.
func (s *Scanner) Import(ctx context.Context, t Table, to Destination) (Report, error) {
	s.watch(t.Files)
	t.Versions.settle()
	j := &job{Destination: to, Scanner: s, table: t, options: optionsFor(s.Rules, t)}
	err := j.read(ctx)
	if t.Versions.Outdated() != "" {
		return Report{}, ErrChanged
	}
	return j.report, err
}

func (j *job) read(ctx context.Context) error {
	switch t := j.table; {
	case t.IsStack():
		return j.importStack(ctx)
	case t.format == parquetFormat:
		return j.importParquet(ctx)
	case t.format == workbookFormat:
		return useWorkbook(j.open, t.Files[0], func(w *workbook) error { return j.importSheet(ctx, w) })
	case t.format == csvFormat:
		return j.withText(ctx, j.importCSV)
	}
	return j.withText(ctx, j.importJSON)
}

// create runs SQL whose last result is the number of rows.
func (j *job) create(ctx context.Context, sql string) error {
	result, err := j.DB.Texts(ctx, sql)
	if err == nil {
		j.report.Rows, err = strconv.ParseInt(result[0][0], 10, 64)
	}
	return err
}
