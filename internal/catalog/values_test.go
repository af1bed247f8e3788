package catalog_test

import (
	"context"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/catalog"
	"github.com/duckgate/duckgate/internal/engine"
)

// glancer fails its first look at the data.
type glancer struct {
	querier
	looks int
}

func (*glancer) Dialect() *engine.Dialect {
	return &engine.Dialect{Commonest: func(engine.Column, int, int) string { return "NULL" }}
}

func (g *glancer) Glance(time.Duration, string) (*engine.Table, error) {
	g.looks++
	if g.looks == 1 {
		return nil, context.Canceled
	}
	return &engine.Table{Data: []byte("2\tnull\tnull\tnull\t[\"a\"]\n"), RowCount: 1}, nil
}

func TestOnlyAFinishedLookAtValuesIsRemembered(t *testing.T) {
	orders := table("shop.main.orders", "kind:VARCHAR")
	call := &glancer{querier: querier{answer: engine.Catalog{Relations: []*catalog.Table{orders}}}}
	snapshot, err := new(catalog.Cache).Get(call, catalog.Need{Columns: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"", `["a"]`, `["a"]`} {
		if got := string(snapshot.ValuesOf(call, orders, 0).List); got != want || call.looks > 2 {
			t.Fatalf("got %q after %d looks, want %q", got, call.looks, want)
		}
	}
}
