// Package tools holds what a model can call. A tool is a value: its
// declaration and its handler together.
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/reply"
)

// Tool is one tool.
type Tool struct {
	Name        string
	Description string
	Params      []Param
	// Writes says that a call can change something that lasts.
	Writes bool
	// OpenWorld says that a call can reach beyond the sources given at start.
	OpenWorld bool
	// NoCursors says that no reply offers a cursor.
	NoCursors bool
	// Light says that a call is quick whatever the data.
	Light bool
	Run   func(*Call) (reply.Reply, error)

	named bool
}

// Names lists the names of tools. It is never nil.
func Names(tools []Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}

// Call is what a handler works with.
type Call struct {
	*gate.Call
	Args    Args
	Catalog *catalog.Cache
	// Claims come from the caller's token, as JSON values.
	Claims map[string]json.RawMessage
}

// Client is one caller and the tools that it is served.
type Client struct {
	Tools   []Tool
	caller  *gate.Caller
	catalog *catalog.Cache
	claims  map[string]json.RawMessage
}

// NewClient serves tools to a caller.
func NewClient(caller *gate.Caller, tools []Tool) *Client {
	return &Client{Tools: tools, caller: caller, catalog: new(catalog.Cache)}
}

// ShareCatalog lets the caller use what others have read of the catalog.
func (c *Client) ShareCatalog(shared *catalog.Shared) { c.catalog.Shared = shared }

// With returns the same caller with the tools and claims of one request's token.
func (c *Client) With(tools []Tool, claims map[string]json.RawMessage) *Client {
	return &Client{Tools: tools, caller: c.caller, catalog: c.catalog, claims: claims}
}

// Close ends the caller once its calls in flight have. No call may follow.
func (c *Client) Close() { c.caller.Close() }

// Find returns a served tool.
func (c *Client) Find(name string) (*Tool, error) {
	at := slices.IndexFunc(c.Tools, func(t Tool) bool { return t.Name == name })
	if at < 0 {
		return nil, engine.Errorf(engine.ValueError, "No tool named %q is served.", name).WithHint("The tools are: %s.", cmp.Or(strings.Join(Names(c.Tools), ", "), "none"))
	}
	return &c.Tools[at], nil
}

// Refuse puts on record a call that may not run.
func (c *Client) Refuse(ctx context.Context, name string, arguments json.RawMessage, reason error) {
	c.caller.Do(ctx, gate.Job{Tool: name, Arguments: arguments, Refusal: reason}, nil)
}

// Call validates the arguments, a JSON object, and runs a tool through the gate.
func (c *Client) Call(ctx context.Context, name string, arguments json.RawMessage) gate.Outcome {
	job := gate.Job{Tool: name, Arguments: arguments}
	var args Args
	tool, err := c.Find(name)
	if err == nil {
		job.Light = tool.Light
		args, err = validate(tool.Params, arguments)
	}
	job.Refusal = err
	return c.caller.Do(ctx, job, func(call *gate.Call) (reply.Reply, error) {
		return tool.Run(&Call{Call: call, Args: args, Catalog: c.catalog, Claims: c.claims})
	})
}
