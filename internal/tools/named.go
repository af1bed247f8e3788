package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Named is a tool that the operator declared: fixed SQL with bound parameters.
type Named struct {
	Name, Description, SQL string
	Params                 []Param
	// Claims maps the parameters that come from the caller's token to their claims.
	Claims map[string]string
	Format string
	Writes bool
	// Origin says where it was declared, for error messages.
	Origin string
}

// Check finds what is wrong with the declaration, and asks the engine about its SQL.
func (n *Named) Check(ctx context.Context, caller *gate.Caller, o Options) error {
	err := n.checkDeclaration()
	// A tool that writes cannot be checked, or run, until the server allows writes.
	if err == nil && (!n.Writes || o.ReadWrite) {
		request := n.request(o)
		request.Mode = engine.Validate
		for _, p := range n.Params {
			request.Params = append(request.Params, engine.Param{Name: p.Name})
		}
		outcome := caller.Do(ctx, gate.Job{}, func(call *gate.Call) (reply.Reply, error) {
			_, err := call.Run(request)
			return reply.Reply{}, err
		})
		if failure := outcome.Failure; failure != nil {
			err = failure
			if failure.Type == engine.PermissionError && strings.Contains(failure.Message, "read-only") {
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
	case n.Format != "" && !slices.Contains(reply.Formats, n.Format):
		return fmt.Errorf("the format %q is not one of %v", n.Format, reply.Formats)
	}
	for _, p := range n.Params {
		if err := p.checkDeclaration(); err != nil {
			return fmt.Errorf("parameter %q: %w", p.Name, err)
		}
		if n.Claims[p.Name] != "" && p.Default != nil {
			return fmt.Errorf("parameter %q: a claim cannot have a default, since a missing claim is a refusal", p.Name)
		}
	}
	return nil
}

var sqlTypes = map[Type]string{String: "VARCHAR", Integer: "INTEGER", Number: "DOUBLE", Boolean: "BOOLEAN", Date: "DATE", Timestamp: "TIMESTAMP"}

// ScalarTypes names the types of a parameter that is not an array, and of an array's elements.
func ScalarTypes() (names []string) {
	for _, t := range slices.Sorted(maps.Keys(sqlTypes)) {
		names = append(names, string(t))
	}
	return names
}

func (p *Param) checkDeclaration() error {
	if (p.Type == Array) != (p.Items != "") {
		return errors.New("items goes with the type array, and only with it")
	}
	if sqlTypes[p.scalar()] == "" {
		return fmt.Errorf("the type %q is not string, integer, number, boolean, date, timestamp, or array of one of those", p.scalar())
	}
	least, hasLeast := parseNumber(p.Minimum)
	most, hasMost := parseNumber(p.Maximum)
	isNumeric := p.scalar() == Integer || p.scalar() == Number
	switch {
	case (p.Minimum != nil && (!hasLeast || !isNumeric)) || (p.Maximum != nil && (!hasMost || !isNumeric)):
		return errors.New("minimum and maximum are numbers, for the types integer and number")
	case hasLeast && hasMost && least.Cmp(most) > 0:
		return errors.New("its minimum is above its maximum")
	}
	for _, choice := range p.Enum {
		if err := p.checkScalar(choice); err != nil {
			return fmt.Errorf("the enum value %s %w", choice, err)
		}
	}
	if p.Default != nil {
		if err := p.check(p.Default); err != nil {
			return fmt.Errorf("the default %s %w", p.Default, err)
		}
	}
	return nil
}

func (n *Named) request(o Options) engine.Request {
	if n.Writes && o.ReadWrite {
		return engine.Request{SQL: n.SQL, Access: engine.Write}
	}
	return engine.Request{SQL: n.SQL, Access: engine.Scratch}
}

// Tool returns the tool to serve. Its claim parameters are not shown to the model.
func (n *Named) Tool(o Options) Tool {
	shown := slices.DeleteFunc(slices.Clone(n.Params), func(p Param) bool { return n.Claims[p.Name] != "" })
	return Tool{
		Name: n.Name, Description: n.Description, Params: shown, Writes: n.Writes && o.ReadWrite, named: true,
		Run: func(call *Call) (reply.Reply, error) {
			if n.Writes && !o.ReadWrite {
				return reply.Reply{}, engine.Errorf(engine.PermissionError, "This tool writes, and the server is read-only.").
					WithHint("Start the server with --read-write.")
			}
			request := n.request(o)
			for _, p := range n.Params {
				value, err := n.valueOf(p, call)
				if err != nil {
					return reply.Reply{}, err
				}
				request.Params = append(request.Params, p.bind(value))
			}
			response, err := call.Read(request, 0)
			if err != nil {
				return reply.Reply{}, err
			}
			return call.Show(response, reply.LayoutOf(n.Format), 0)
		},
	}
}

func (n *Named) valueOf(p Param, call *Call) (json.RawMessage, error) {
	claim := n.Claims[p.Name]
	if claim == "" {
		return call.Args[p.Name], nil
	}
	value := call.Claims[claim]
	if value == nil || jsontext.IsNull(value) {
		return nil, engine.Errorf(engine.PermissionError, "This tool needs the claim %q, which the caller's token lacks.", claim)
	}
	if err := p.check(value); err != nil {
		return nil, engine.Errorf(engine.PermissionError, "The claim %q in the caller's token %v.", claim, err)
	}
	return value, nil
}
