package duckdb

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/engine/duckdb/conn"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/paths"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Walls are the two defences inside the worker. Each is meant to hold where the
// other fails, so the tests leave out one at a time.
type Walls struct {
	// Check finds out what SQL would do, for the policy to judge.
	Check func(*capi.Conn, string) (check.Script, error)
	// LockDown ends the set-up, and BeginRead starts each call that may not write.
	LockDown  func(*Engine, context.Context, *conn.Conn) error
	BeginRead conn.Control
}

// AllWalls is what a server runs behind.
var AllWalls = Walls{Check: check.Parse, LockDown: (*Engine).lockDown, BeginRead: conn.BeginReadOnly}

// lockDown takes away DuckDB's own means of reaching
// files, the network, extensions and settings, for good.
func (e *Engine) lockDown(ctx context.Context, admin *conn.Conn) error {
	for _, function := range check.ForbiddenFunctions {
		if err := admin.Disable(function); err != nil {
			return err
		}
	}
	var foreign []string
	for _, path := range e.foreign {
		if path != "" {
			foreign = append(foreign, source.DatabaseFiles(path)...)
		}
	}
	e.guard.Allowed, e.guard.Spill, e.guard.Data = e.options.AllowDirs, paths.Real(e.options.SpillDir), e.data.Files
	e.guard.Databases = func() []string { return slices.Concat(e.files.Paths(), foreign) }
	// The buffer and optimistic writes are settings of each connection, so they must
	// stay open for those made later. The statement check refuses them to callers.
	open := append([]string{"TimeZone", "streaming_buffer_size", "max_streaming_buffer_size", optimisticWrite}, e.setup.LocalSettings...)
	if e.options.HasSiblings {
		open = append(open, "memory_limit", "max_memory")
	}
	if e.options.AllowSet {
		open = slices.Concat(open, harmlessSettings, []string{"threads", "worker_threads", "memory_limit", "max_memory"})
		rows, err := admin.Texts(ctx, "SELECT current_setting('threads')")
		if err != nil {
			return err
		}
		if e.threads, err = strconv.Atoi(rows[0][0]); err != nil {
			return err
		}
	}
	settings := []string{
		"autoinstall_known_extensions = false",
		"autoload_known_extensions = false",
		"allowed_directories = " + sqltext.List(slices.Concat([]string{e.options.readableDir()}, e.options.AllowDirs, e.options.AllowURLs)),
		"allowed_paths = " + sqltext.List(e.files.Paths()),
		"allowed_configs = " + sqltext.List(open),
		"enable_external_access = false",
		"lock_configuration = true",
	}
	return admin.Exec("SET " + strings.Join(settings, "; SET "))
}
