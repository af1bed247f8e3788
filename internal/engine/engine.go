// Package engine defines what duckgate asks of a database.
package engine

import "context"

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
	// KnownVersion skips the SQL if the engine is still at this version.
	KnownVersion Version
}

// Param is the value of a $parameter: text that the engine casts to a SQL type.
type Param struct {
	Name string
	Type string
	Text string
	Null bool
}

// Version identifies a state of the catalog and data. Zero is unknown.
type Version uint64

// Response holds the results of a request's statements, in order.
type Response struct {
	Tables []Table
	// Omitted counts leading results that were not kept.
	Omitted int
	Version Version
	// Unchanged says that the SQL was skipped because of KnownVersion.
	Unchanged bool
	// Notice is something that the caller must be told.
	Notice string
}

// Last returns the result of the last statement.
func (r *Response) Last() *Table { return &r.Tables[len(r.Tables)-1] }
