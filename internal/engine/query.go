package engine

import (
	"os"
	"slices"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Query is one call's SQL, and what it may do.
type Query struct {
	SQL    string
	Params []Param
	Access Access
	Budget Budget
	// DryRun rolls it back.
	DryRun bool
	// CopyOut lets COPY ... TO write files, which are staged for the server to publish.
	CopyOut bool
}

// Access is the most that a query may do. Each level includes those before it.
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

// Results holds what a query's statements gave, in order.
type Results struct {
	Tables []Table
	// Omitted counts leading results that were not kept.
	Omitted int
	Files   []File
}

// Last returns the result of the last statement.
func (r *Results) Last() *Table { return &r.Tables[len(r.Tables)-1] }

// Keep adds a statement's result, and lets the oldest go once there are many.
func (r *Results) Keep(table Table) {
	const maxResults = 100
	if len(r.Tables) == maxResults {
		r.Tables = slices.Delete(r.Tables, 0, 1)
		r.Omitted++
	}
	r.Tables = append(r.Tables, table)
}

// BudgetFor returns the next statement's part of a query's budget. The last has
// all of it. Those before it share its bytes, and are not read ahead.
func (r *Results) BudgetFor(last bool, budget Budget) Budget {
	if !last {
		budget.AheadRows = 0
		for _, table := range r.Tables {
			budget.Bytes -= len(table.Data)
		}
	}
	return budget
}

// Export is a query and the file to make of it.
type Export struct {
	SQL string
	// Format is csv, parquet, json, jsonl or xlsx.
	Format string
	// Compression is empty, .gz or .zst.
	Compression string
	// Exact leaves alone the text that a spreadsheet would run as a formula.
	Exact bool
}

// File is a finished file in the engine's own folder. Whoever receives it moves or removes it.
type File struct {
	Staged string
	// Name is where a COPY asked for it.
	Name string
	Rows int64
	// Defused counts the cells that were kept from being formulas.
	Defused int64
}

// RemoveStaged removes whichever of the files have not been moved.
func RemoveStaged(files ...File) {
	for _, file := range files {
		_ = os.Remove(file.Staged) // what is left goes with the engine's folder
	}
}
