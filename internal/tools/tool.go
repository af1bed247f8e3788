// Package tools holds what a model can call. A tool is a value: its
// declaration and its handler together.
package tools

import (
	"encoding/json"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
)

// Tool is one tool.
type Tool struct {
	Name        string
	Description string
	Params      []param.Param
	// Writes says that a call can change something that lasts.
	Writes bool
	// OpenWorld says that a call can reach beyond the sources given at start.
	OpenWorld bool
	// NoCursors says that no reply offers a cursor.
	NoCursors bool
	// Light says that a call is quick whatever the data.
	Light bool
	// Effect orders a call among its caller's. Without it, any but a light call is taken for a change.
	Effect func(param.Args) gate.Effect
	Run    func(*Call) (reply.Content, error)

	named bool
	// claimed names the parameters that come from the caller's token, which are not in Params.
	claimed []string
}

// Call is what a handler works with.
type Call struct {
	*gate.Call
	Args param.Args
	// Cache is the caller's picture of the catalog.
	Cache *catalog.Cache
	// Claims come from the caller's token, as JSON values.
	Claims map[string]json.RawMessage
}

// explain adds to a failure of some SQL the names that it may have meant.
func (c *Call) explain(sql string, err error) error { return c.Cache.Explain(c, sql, err) }
