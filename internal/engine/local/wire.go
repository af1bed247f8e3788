// Package local runs DuckDB in a child process, the same binary, so that a
// query which ignores an interrupt or a memory limit can still be ended, and so
// that the operating system can confine it.
package local

import (
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb"
	"github.com/duckgate/duckgate/internal/sys/sandbox"
)

// The server writes one Options and then commands to the worker's standard
// input. The worker answers with one greeting and then replies. All are gobs.

// Options configure a worker.
type Options struct {
	Engine  duckdb.Options
	Sandbox sandbox.Mode
	// HomeDir is where DuckDB keeps its extensions.
	HomeDir string
}

// greeting reports how the start went. No caller's SQL has run by then.
type greeting struct {
	Error *engine.Error
	// Final says that starting again could repeat the writes of --init-sql.
	Final       bool
	MemoryLimit int64
	// Files are what the worker may borrow.
	Files     []string
	Published []duckdb.Published
}

type verb int

const (
	run verb = iota
	cancel
	closeSession
)

type command struct {
	Verb    verb
	ID      uint64
	Session uint64
	Request *engine.Request
}

type reply struct {
	ID       uint64
	Response *engine.Response
	Error    *engine.Error
	// Stopped says that the request obeyed a cancel and changed nothing.
	Stopped bool
	// HasState and HasSettings say what the session would lose with the worker.
	HasState, HasSettings bool
	NewTemps              []string
}
