package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/testkit/fakeengine"
	"github.com/duckgate/duckgate/internal/testkit/property"
	"github.com/duckgate/duckgate/internal/tools"
)

// listing is a session that has tables, and fails every query of their data.
type listing struct {
	fakeengine.Func
	tables []*engine.Relation
}

func (l listing) Catalog(context.Context, engine.CatalogRequest) (*engine.Catalog, error) {
	return &engine.Catalog{Current: engine.Place{Database: "db", Schema: "main"}, Relations: slices.Clone(l.tables)}, nil
}

// padding makes names of uneven length, with characters that take several bytes or an escape.
var padding = rapid.StringOfN(rapid.RuneFrom([]rune("aé語\"\\\n")), 0, 20, -1)

// items follows a tool's cursors under some limits, and returns the items of one list.
func items(t *rapid.T, tables []*engine.Relation, tool string, arguments json.RawMessage, list string) (all []gjson.Result) {
	chars := rapid.IntRange(600, 3000).Draw(t, "chars")
	limits := reply.Limits{MaxRows: rapid.IntRange(1, 20).Draw(t, "rows"), PreviewChars: chars, MaxChars: chars}
	failing := func(context.Context, engine.Query) (*engine.Results, error) { return nil, errors.ErrUnsupported }
	dialect := &engine.Dialect{Commonest: func(engine.Column, int, int) string { return "NULL" }}
	client := newClient(tools.Options{Dialect: dialect}, limits, listing{failing, tables})
	for {
		outcome := client.Call(t.Context(), tool, arguments)
		page := gjson.Get(outcome.Text, list).Array()
		if !json.Valid([]byte(outcome.Text)) || len(page) == 0 || len(page) > limits.MaxRows || utf8.RuneCountInString(outcome.Text) > chars {
			t.Fatalf("under %+v, a page is %s", limits, outcome.Text)
		}
		all = append(all, page...)
		if !outcome.HasCursor {
			return all
		}
		tool, arguments = "fetch_more", reply.Encode(map[string]string{"cursor": gjson.Get(outcome.Text, "cursor").Str})
	}
}

func TestDescribesPagesHoldEachColumnOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var tables []*engine.Relation
		var names, want, got []string
		comment := strings.Repeat("c", rapid.IntRange(0, 2000).Draw(t, "comment"))
		for i, pads := range rapid.SliceOfN(rapid.SliceOfN(padding, 1, 80), 1, 3).Draw(t, "columns") {
			table := &engine.Relation{Place: engine.Place{Database: "db", Schema: "main"}, Name: fmt.Sprint("t", i), Comment: comment}
			for j, pad := range pads {
				table.Columns = append(table.Columns, engine.Column{Name: fmt.Sprint(j, pad), Type: "VARCHAR", Comment: comment})
				want = append(want, fmt.Sprint("db.main.", table.Name, " ", j, pad))
			}
			tables, names = append(tables, table), append(names, table.Name, table.Name)
		}
		previous := ""
		for _, entry := range items(t, tables, "describe", reply.Encode(map[string][]string{"tables": names}), "tables") {
			table := entry.Get("table").Str
			if entry.Get("continued").Bool() != (table == previous) {
				t.Fatalf("after %s came %s", previous, entry)
			}
			previous = table
			for _, name := range entry.Get("columns.#.name").Array() {
				got = append(got, table+" "+name.Str)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestTheOverviewsPagesHoldEachTableOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var tables []*engine.Relation
		var want, got []string
		sizes := map[string]int64{}
		for i, pads := range rapid.SliceOfN(rapid.SliceOfN(padding, 1, 80), 1, 4).Draw(t, "tables") {
			schema := fmt.Sprint("s", i)
			sizes[schema] = int64(len(pads))
			for j, pad := range pads {
				name := fmt.Sprintf("%02d%s", j, pad)
				tables = append(tables, &engine.Relation{Place: engine.Place{Database: "db", Schema: schema}, Name: name, Rows: int64(j)})
				want = append(want, schema+" "+name)
			}
		}
		slices.Reverse(tables)
		for _, entry := range items(t, tables, "search_catalog", nil, "schemas") {
			schema := entry.Get("schema").Str
			if count := entry.Get("tableCount"); count.Exists() && (count.Int() != sizes[schema] || got != nil) {
				t.Fatalf("%s is wrong, or comes after tables", entry)
			}
			for name := range entry.Get("tables").ForEach {
				got = append(got, schema+" "+name.Str)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
