// Package engine says what duckgate asks of a database, whichever one it is.
//
// A Backend serves one set of sources. Each caller has a Session on it, with
// one method for each operation. An operation fails with an *Error or with its
// context's error, and either way may leave a Notice in that context.
//
// The packages below this one are the implementations: local runs duckdb in
// worker processes, and remote sends the SQL to Trino or MotherDuck.
package engine

import "context"

// Backend runs the SQL for one set of sources.
type Backend interface {
	Dialect() *Dialect
	// Ready waits for the start, and fails if no query can run.
	Ready(ctx context.Context) error
	// Published lists the tools that --init-sql declared.
	Published(ctx context.Context) ([]Published, error)
	NewSession(owner Owner) Session
	// Close releases everything. No session may be used afterwards.
	Close()
}

// Session holds one caller's scratch state: temp objects, variables, USE and
// the time zone. It is safe for concurrent use.
type Session interface {
	// Query runs one or more statements.
	Query(ctx context.Context, query Query) (*Results, error)
	// Describe returns the columns of one query, without running it.
	Describe(ctx context.Context, sql string) ([]Column, error)
	// Validate checks that a query is allowed, names what exists, and uses exactly its Params.
	Validate(ctx context.Context, query Query) error
	// Export stages all the rows of one query in a file.
	Export(ctx context.Context, export Export) (File, error)
	// Catalog lists what the session can see.
	Catalog(ctx context.Context, request CatalogRequest) (*Catalog, error)
	// Close drops the scratch state.
	Close()
}

// Owner says whose a session is. Its zero value is duckgate itself.
type Owner struct {
	// Token is the same for the callers of one token, and Name is what logs call it.
	Token, Name string
	// Transient says that the caller stands for any number of chats, so USE,
	// settings and variables last only for one call.
	Transient bool
}

// Published is a tool as a call to mcp_publish_tool declares it.
type Published struct {
	Name, Description, SQL string
	// Properties is a JSON object of schemas, and Required a JSON array of names.
	Properties, Required string
	Format               string
}

// Dialect is what the catalog and the tools must know of a backend's SQL.
type Dialect struct {
	// Name is what tool descriptions call the SQL.
	Name string
	// Local says that it runs in a worker, and so has temp tables and --init-sql.
	Local bool
	// Atomic says that a call can make several changes as one.
	Atomic bool
	// Builtin qualifies the name of a function, so that a caller's macro cannot stand in for it.
	Builtin string
	// Commonest is an aggregate that lists a column's n commonest values, or
	// with chars above zero their first characters. It may be NULL.
	Commonest func(column Column, n, chars int) string
	// Sample is a subquery for a share of a table's rows. It is nil where a
	// table is too costly to count, so that only its first rows are looked at.
	Sample func(table string, percent float64) string
}
