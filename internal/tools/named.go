package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/config"
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Named is a tool that the operator declared.
type Named config.Tool

// Check finds what is wrong with the declaration, and asks the engine about its SQL.
func (n *Named) Check(ctx context.Context, caller *gate.Caller, o Options) error {
	err := n.checkDeclaration()
	// A tool that writes cannot be checked, or run, until the server allows writes.
	if err == nil && (!n.Writes || o.ReadWrite) {
		query := n.query(o)
		for _, p := range n.Params {
			query.Params = append(query.Params, engine.Param{Name: p.Name})
		}
		outcome := caller.Do(ctx, gate.Job{}, func(call *gate.Call) (reply.Content, error) { return nil, call.Validate(query) })
		if failure := outcome.Failure; failure != nil {
			err = failure
			if failure.Reason == engine.ReadOnlyCall || failure.Reason == engine.ReadOnlyServer {
				err = fmt.Errorf("%s A tool writes only with writes: true, on a server started with --read-write", failure.Message)
			}
		}
	}
	if err != nil {
		return fmt.Errorf("%s: tool %q: %w", n.Origin, n.Name, err)
	}
	return nil
}

func (n *Named) checkDeclaration() error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	switch {
	case n.Name == "" || len(n.Name) > 64 || strings.Trim(n.Name, allowed) != "":
		return errors.New("a name is 1 to 64 letters, digits, _ or -")
	case strings.TrimSpace(n.Description) == "":
		return errors.New("it has no description")
	case n.Format != "" && !slices.Contains(config.Formats, n.Format):
		return fmt.Errorf("the format %q is not one of %v", n.Format, config.Formats)
	}
	for _, p := range n.Params {
		if err := p.CheckDeclaration(); err != nil {
			return fmt.Errorf("parameter %q: %w", p.Name, err)
		}
		if n.Claims[p.Name] != "" && p.Default != nil {
			return fmt.Errorf("parameter %q: a claim cannot have a default, since a missing claim is a refusal", p.Name)
		}
	}
	return nil
}

func (n *Named) query(o Options) engine.Query {
	if n.Writes && o.ReadWrite {
		return engine.Query{SQL: n.SQL, Access: engine.Write}
	}
	return engine.Query{SQL: n.SQL, Access: engine.Scratch}
}

// Tool returns the tool to serve. Its claim parameters are not shown to the model.
func (n *Named) Tool(o Options) Tool {
	var shown []param.Param
	var claimed []string
	for _, p := range n.Params {
		if n.Claims[p.Name] == "" {
			shown = append(shown, p)
		} else {
			claimed = append(claimed, p.Name)
		}
	}
	return Tool{
		Name: n.Name, Description: n.Description, Params: shown, Writes: n.Writes && o.ReadWrite, named: true, claimed: claimed,
		Effect: fixedEffect(effectOfSQL(n.SQL)),
		Run: func(call *Call) (reply.Content, error) {
			if n.Writes && !o.ReadWrite {
				return nil, engine.Errorf(engine.PermissionError, "This tool writes, and the server is read-only.").
					WithHint("Start the server with --read-write.")
			}
			query := n.query(o)
			for _, p := range n.Params {
				value, err := n.valueOf(p, call)
				if err != nil {
					return nil, err
				}
				query.Params = append(query.Params, p.Bind(value))
			}
			query.Budget = call.Limits().Reading(0)
			results, err := call.Query(query)
			return reply.Rows{Results: results, Layout: reply.LayoutOf(n.Format)}, err
		},
	}
}

func (n *Named) valueOf(p param.Param, call *Call) (json.RawMessage, error) {
	claim := n.Claims[p.Name]
	if claim == "" {
		return call.Args[p.Name], nil
	}
	value := call.Claims[claim]
	if value == nil || jsontext.IsNull(value) {
		return nil, engine.Errorf(engine.PermissionError, "This tool needs the claim %q, which the caller's token lacks.", claim)
	}
	if err := p.Check(value); err != nil {
		return nil, engine.Errorf(engine.PermissionError, "The claim %q in the caller's token %v.", claim, err)
	}
	return value, nil
}
