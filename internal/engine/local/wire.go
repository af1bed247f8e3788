package local

import (
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/engine/duckdb/datatable"
	"github.com/duckgate/duckgate/internal/engine/duckdb/plan"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// The server writes one workerOptions and then commands to the worker's standard
// input. The worker answers with one greeting and then answers. All are gobs.

type workerOptions struct {
	Engine  duckdb.Options
	Sandbox sandbox.Mode
	HomeDir string
}

// greeting reports how the start went. No caller's SQL has run by then.
type greeting struct {
	Error *engine.Error
	// Final says that starting again could repeat the writes of --init-sql.
	Final       bool
	MemoryLimit int64
	// Files are the databases' files, and Writable the databases' names, each with whether it may be written.
	Files, Writable map[string]bool
	Published       []engine.Published
}

type verb int

const (
	run verb = iota
	cancel
	closeSession
	// recount only brings OtherWorkers.
	recount
)

type command struct {
	Verb      verb
	ID        uint64
	Session   uint64
	Transient bool
	Rereads   datatable.Rereads
	Request   request
	// OtherWorkers is how many share the memory limit with this one.
	OtherWorkers int
}

// request is one operation: exactly one field is set.
type request struct {
	Query, Validate *engine.Query
	Describe        *describeRequest
	Export          *engine.Export
	Catalog         *engine.CatalogRequest
	Plan            *plan.Request
	Probe           bool
}

// describeRequest is a struct because a gob leaves out an empty string, even behind a pointer.
type describeRequest struct{ SQL string }

type answer struct {
	ID uint64
	// An operation that succeeds sets the one of these that it returns.
	Results *engine.Results
	Columns []engine.Column
	File    engine.File
	Catalog *engine.Catalog
	Steps   []plan.Step

	Error *engine.Error
	// Stopped says that the operation obeyed a cancel and changed nothing.
	Stopped bool
	Notices []engine.Notice
	Scratch duckdb.Scratch
}
