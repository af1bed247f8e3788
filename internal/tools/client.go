package tools

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/policy"
	"github.com/duckgate/duckgate/internal/reply"
)

// Client is one caller and the tools that it is served.
type Client struct {
	*Set
	caller  *gate.Caller
	catalog *catalog.Cache
}

// NewClient serves tools to a caller. Unless shared is nil, it can use what others have read of the catalog.
func NewClient(caller *gate.Caller, set *Set, shared *catalog.Shared) *Client {
	return &Client{Set: set, caller: caller, catalog: &catalog.Cache{Shared: shared}}
}

// As returns the same caller with the rights of one request's token.
func (c *Client) As(who *policy.Identity) *Client {
	return &Client{Set: c.For(who), caller: c.caller, catalog: c.catalog}
}

// Close ends the caller once its calls in flight have. No call may follow.
func (c *Client) Close() { c.caller.Close() }

// Refuse puts on record a call that may not run.
func (c *Client) Refuse(ctx context.Context, name string, arguments json.RawMessage, reason error) {
	c.caller.Do(ctx, gate.Job{Tool: name, Arguments: arguments, Refusal: reason}, nil)
}

// Call validates the arguments, a JSON object, and runs a tool through the gate.
func (c *Client) Call(ctx context.Context, name string, arguments json.RawMessage) gate.Outcome {
	job := gate.Job{Tool: name, Arguments: arguments}
	var args param.Args
	var notices []string
	tool, err := c.Find(name)
	if err == nil {
		job.Light = tool.Light
		args, notices, err = param.Reader{Params: tool.Params, Claimed: tool.claimed, Writes: tool.Writes}.Read(arguments)
	}
	if err == nil {
		job.Effect = tool.effectOf(args)
	}
	job.Refusal = err
	return c.caller.Do(ctx, job, func(call *gate.Call) (reply.Content, error) {
		for _, notice := range notices {
			call.Tell("%s", notice)
		}
		content, err := tool.Run(&Call{Call: call, Args: args, Cache: c.catalog, Claims: c.claims})
		if failure, ok := errors.AsType[*engine.Error](err); ok && failure.Hint == "" {
			failure.Hint = c.options.hint(failure.Reason, call.Dialect())
		}
		return content, err
	})
}

// hint words the way round a refusal, which depends on the caller's rights and on the backend.
func (o Options) hint(reason engine.Reason, dialect *engine.Dialect) string {
	const needsFlag = "Start the server with --read-write to allow changes."
	byEngine := reason == engine.ReadOnlyTransaction || reason == engine.ReadOnlyDatabase
	switch {
	case reason == engine.OutOfReach && dialect.Local:
		return "The server's operator can run it at start with --init-sql."
	case (reason == engine.ReadOnlyCall || reason == engine.ReadOnlyTransaction) && o.guest:
		return "The caller's token may not write: that takes read_write: true, or the scope duckgate:write."
	case reason == engine.ReadOnlyCall && (o.ReadWrite || o.WritableMemory):
		return "Use a tool that can make changes, such as execute_query."
	case reason == engine.ReadOnlyCall && dialect.Local:
		return "execute_query can make temp tables, and with --read-write other changes."
	case reason == engine.ReadOnlyCall:
		return "Changes need a server started with --read-write, and a tool that can make them."
	case (reason == engine.ReadOnlyServer || byEngine) && dialect.Local:
		return needsFlag + " CREATE TEMP TABLE works without it."
	case reason == engine.ReadOnlyServer:
		return needsFlag
	}
	return ""
}
