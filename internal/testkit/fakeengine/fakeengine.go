// Package fakeengine stands in for a database in tests of the layers above one.
package fakeengine

import (
	"context"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Func is an engine, and each of its sessions, that answers by calling itself.
type Func func(ctx context.Context, request *engine.Request) (*engine.Response, error)

// NewSession implements engine.Engine.
func (f Func) NewSession() engine.Session { return f }

// Run implements engine.Session.
func (f Func) Run(ctx context.Context, request *engine.Request) (*engine.Response, error) {
	return f(ctx, request)
}

// Close implements engine.Engine and engine.Session.
func (Func) Close() {}

// Rows is a response of one text column.
func Rows(texts ...string) *engine.Response {
	table := engine.Table{Columns: []engine.Column{{Name: "text", Type: "VARCHAR"}}}
	for _, text := range texts {
		table.AppendRow(jsontext.AppendString(nil, text))
	}
	return &engine.Response{Tables: []engine.Table{table}}
}
