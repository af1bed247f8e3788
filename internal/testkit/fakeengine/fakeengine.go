// Package fakeengine stands in for a database in tests of the layers above one.
package fakeengine

import (
	"context"
	"errors"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Func is a session that answers queries by calling itself, and has no other operation.
type Func func(ctx context.Context, query engine.Query) (*engine.Results, error)

// Query implements engine.Session.
func (f Func) Query(ctx context.Context, query engine.Query) (*engine.Results, error) {
	return f(ctx, query)
}

// Describe implements engine.Session.
func (Func) Describe(context.Context, string) ([]engine.Column, error) {
	return nil, errors.ErrUnsupported
}

// Validate implements engine.Session.
func (Func) Validate(context.Context, engine.Query) error { return errors.ErrUnsupported }

// Export implements engine.Session.
func (Func) Export(context.Context, engine.Export) (engine.File, error) {
	return engine.File{}, errors.ErrUnsupported
}

// Catalog implements engine.Session.
func (Func) Catalog(context.Context, engine.CatalogRequest) (*engine.Catalog, error) {
	return nil, errors.ErrUnsupported
}

// Close implements engine.Session.
func (Func) Close() {}

// Rows is a result of one text column.
func Rows(texts ...string) *engine.Results {
	table := engine.Table{Columns: []engine.Column{{Name: "text", Type: "VARCHAR"}}}
	for _, text := range texts {
		AppendRow(&table, jsontext.AppendString(nil, text))
	}
	return &engine.Results{Tables: []engine.Table{table}}
}

// AppendRow adds a row of JSON values, one for each column.
func AppendRow(table *engine.Table, cells ...[]byte) {
	table.AddRow(engine.Whole, func(out []byte, i, _ int) []byte { return append(out, cells[i]...) })
}
