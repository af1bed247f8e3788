package remote

import (
	"context"
	"sync"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/plan"
	"github.com/duckgate/duckgate/internal/engine/local"
	"github.com/duckgate/duckgate/internal/source"
	"github.com/duckgate/duckgate/internal/sys/scratch"
)

// Helper is a confined local DuckDB with no data and no credentials. It writes
// a remote's exports and checks DuckDB SQL, and starts when first needed.
type Helper struct {
	// Options holds the limits, and whether the server may write.
	Options local.Options

	mu     sync.Mutex
	closed bool
	// dir holds the rows of the exports that are under way.
	dir    *scratch.Folder
	worker *local.Backend
}

func (h *Helper) start() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return engine.Stopping()
	}
	if h.worker != nil {
		return nil
	}
	var err error
	h.dir, err = scratch.New()
	if err != nil {
		return err
	}
	options := h.Options
	// An empty database would be writable, and so would let changes through the check.
	options.Engine.Sources = []source.Source{{Name: "memory", Fill: "SELECT 1"}}
	// DuckDB would cache an export's rows, and with more threads hold them back to keep their order.
	options.Engine.InitSQL, options.Engine.Threads = "SET enable_external_file_cache = false", 1
	options.Engine.AllowDirs = []string{h.dir.Path}
	h.worker, err = local.Start(options)
	return err
}

// Plan puts DuckDB SQL through the statement check.
func (h *Helper) Plan(ctx context.Context, request plan.Request) ([]plan.Step, error) {
	if err := h.start(); err != nil {
		return nil, err
	}
	return h.worker.Plan(ctx, request)
}

func (h *Helper) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	if h.worker != nil {
		h.worker.Close()
		_ = h.dir.Remove() // each export has removed its own rows
	}
}
