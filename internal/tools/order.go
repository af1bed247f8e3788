package tools

import (
	"slices"

	"github.com/duckgate/duckgate/internal/gate"
	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// NextPlace is gate.Caller's.
func (c *Client) NextPlace() *gate.Place { return c.caller.NextPlace() }

// effectOf tells how a call is ordered among its caller's.
func (t *Tool) effectOf(args param.Args) gate.Effect {
	switch {
	case t.Light:
		return gate.Reads
	case t.Effect == nil:
		return gate.Changes
	}
	return t.Effect(args)
}

func fixedEffect(effect gate.Effect) func(param.Args) gate.Effect {
	return func(param.Args) gate.Effect { return effect }
}

func effectOfSQL(texts ...string) gate.Effect {
	if slices.ContainsFunc(texts, func(sql string) bool { return !sqltext.OnlyReads(sql) }) {
		return gate.Changes
	}
	return gate.Reads
}

func effectOfExport(args param.Args) gate.Effect {
	if args.String("output") == "" {
		return gate.Reads
	}
	return gate.ChangesAside
}
