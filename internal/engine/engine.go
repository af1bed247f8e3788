// Package engine defines what duckgate asks of a database.
package engine

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Engine is a database that callers run SQL on.
type Engine interface {
	// NewSession returns a session with scratch state of its own.
	NewSession() Session
	// Close releases everything. No session may be used afterwards.
	Close()
}

// Session runs one caller's SQL. It is safe for concurrent use.
type Session interface {
	// Run executes a request. A failure is an *Error, or the context's error.
	Run(ctx context.Context, request *Request) (*Response, error)
	// Close drops the session's scratch state.
	Close()
}

// Access is the most that a request may do. Each level includes those before it.
type Access int

const (
	// ReadOnly allows reads that leave nothing behind.
	ReadOnly Access = iota
	// Scratch adds temp objects, variables, USE and the time zone.
	Scratch
	// Memory adds changes to an in-memory database that started empty.
	Memory
	// Write adds changes to the sources.
	Write
)

// Request is one call's SQL, of one or more statements.
type Request struct {
	SQL    string
	Params []Param
	Access Access
	Budget Budget
	Mode   Mode
	// About asks for what SQL cannot tell about the engine and its catalog.
	About bool
	// Catalog, unless zero, asks for the results from PlaceResult on.
	Catalog Detail
	// Plan runs nothing. It answers with the Steps by which another DuckDB can do what was asked.
	Plan bool
	// ReadFiles first spends a moment on reading data files that are unread.
	ReadFiles bool
	// CopyOut lets COPY ... TO write files, which are staged for the server to publish.
	CopyOut bool
	// Export says how the Export mode writes its file.
	Export ExportOptions
	// Transient undoes USE, settings and variables afterwards.
	Transient bool
	// Resumed says that the request stopped for Error.Unfetched, after any ATTACH and DETACH at its start.
	Resumed bool
	// KnownVersion skips the SQL if the engine is still at this version.
	KnownVersion Version
	// SharedVersions do the same for a session that has no scratch state.
	SharedVersions []Version
}

// CheckText refuses a NUL in the SQL. DuckDB would stop reading there, and run a DELETE without its WHERE.
func (r *Request) CheckText() error {
	if strings.ContainsRune(r.SQL, 0) {
		return Errorf(ValueError, "The SQL contains a NUL character.").WithHint("Write it as chr(0).")
	}
	return nil
}

// Mode is what to do with a request's SQL.
type Mode int

const (
	// Execute runs it.
	Execute Mode = iota
	// DryRun runs it and rolls it back.
	DryRun
	// Validate only checks that it is allowed, names what exists, and has exactly the Params.
	Validate
	// Describe returns the columns of its one query, and no rows.
	Describe
	// Export stages all the rows of its one query in a file.
	Export
)

// ExportOptions describe an exported file.
type ExportOptions struct {
	// Format is csv, parquet, json, jsonl or xlsx.
	Format string
	// Compression is empty, .gz or .zst.
	Compression string
	// Name is passed on as File.Name.
	Name string
	// Exact leaves alone the text that a spreadsheet would run as a formula.
	Exact bool
}

// File is a finished file in the engine's own folder. Whoever receives it moves or removes it.
type File struct {
	Staged string
	// Name is where the caller asked for it.
	Name string
	Rows int64
	// Defused counts the cells that were kept from being formulas.
	Defused int64
	// Notice tells of values that the format could not hold as they were.
	Notice string
}

// Param is the value of a $parameter: text that the engine casts to a SQL type.
type Param struct {
	Name string
	Type string
	Text string
	Null bool
	// List says that the value is Items, each of the type, instead of Text.
	List  bool
	Items []string
}

// MatchParams demands that SQL which uses some $names uses exactly the declared ones.
func MatchParams(declared []Param, used []string) error {
	for _, param := range declared {
		before := len(used)
		if used = slices.DeleteFunc(used, func(name string) bool { return sqltext.Fold(name) == sqltext.Fold(param.Name) }); len(used) == before {
			return Errorf(ValueError, "the parameter %q is declared, but the SQL does not use $%[1]s outside quotes", param.Name)
		}
	}
	if len(used) > 0 {
		return Errorf(ValueError, "the SQL uses $%s, which is not declared as a parameter", used[0])
	}
	return nil
}

// Version identifies a state of the catalog and data. Zero is unknown.
type Version uint64

// Response holds the results of a request's statements, in order.
type Response struct {
	Tables []Table
	// Omitted counts leading results that were not kept.
	Omitted int
	Files   []File
	Steps   []Step
	// Extensions and DataFiles answer a request for About.
	Extensions []string
	DataFiles  []DataFile
	Version    Version
	// Incomplete says that the catalog may lack tables, now or while its Version lasts.
	Incomplete bool
	// Unchanged says that the SQL was skipped because of KnownVersion.
	Unchanged bool
	// Shareable says that any session without scratch state would get the same
	// answer or, with Unchanged, that Version is one of SharedVersions.
	Shareable bool
	// Notice is something that the caller must be told.
	Notice string
}

// DataFile is a file, a sheet or a partitioned folder that is served as a table.
type DataFile struct {
	Database, Table, Path string
	// Read says that the table exists. Problem says why it cannot.
	Read    bool
	Problem string
	Rows    int64
	// Notes tell how it was read, and Warnings what was left out.
	Notes, Warnings []string
	ColumnNotes     map[string]string
}

// ReadingPrefix starts the name of a data file's table until it is complete.
const ReadingPrefix = ".reading "

// Last returns the result of the last statement.
func (r *Response) Last() *Table { return &r.Tables[len(r.Tables)-1] }

// maxResults is how many of a call's last results are kept.
const maxResults = 100

// Keep adds a result. It returns the size of the one that made room for it, if any did.
func (r *Response) Keep(table Table) (freed int) {
	if len(r.Tables) == maxResults {
		freed, r.Tables = len(r.Tables[0].Data), slices.Delete(r.Tables, 0, 1)
		r.Omitted++
	}
	r.Tables = append(r.Tables, table)
	return freed
}

// RemoveStaged removes whichever of the files have not been moved.
func RemoveStaged(files []File) {
	for _, file := range files {
		_ = os.Remove(file.Staged) // what is left goes with the engine's folder
	}
}
