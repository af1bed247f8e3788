package reply_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

func TestNarrowingARowNeverChangesItsReply(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	limits := reply.Limits{MaxRows: 10, MaxChars: 4000, PreviewChars: 1000}
	for round := range 100 {
		texts := make([]string, 1+random.IntN(60))
		for i := range texts {
			texts[i] = strings.Repeat([]string{"x", "\x01", "😀", "é\""}[random.IntN(4)], random.IntN(1<<random.IntN(16)))
		}
		layout := reply.LayoutOf([]string{"json", "jsonl", "csv", "markdown"}[round%4])
		render := func(budget engine.Budget) string {
			var table engine.Table
			columns := make([]engine.Column, len(texts))
			for i := range columns {
				columns[i] = engine.Column{Name: "c", Type: "VARCHAR"}
				if round%5 == 0 {
					columns[i].Name = texts[i]
				}
			}
			table.SetColumns(budget, columns)
			table.AddRow(budget, func(out []byte, i, _ int) []byte { return jsontext.AppendString(out, texts[i]) })
			page, _ := reply.Page{Table: &table, Layout: layout, Budget: limits.Budget(0)}.Render() // a failure has no text
			return page.Text
		}
		if narrowed, whole := render(limits.Reading(0)), render(engine.Whole); narrowed != whole {
			t.Fatalf("round %d:\n%q\nwant\n%q", round, narrowed, whole)
		}
	}
}
