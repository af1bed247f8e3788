package tools

import (
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// newListing returns an empty table whose rows will show as objects with these keys.
func newListing(keys ...string) *engine.Table {
	table := &engine.Table{}
	for _, key := range keys {
		table.Columns = append(table.Columns, engine.Column{Name: key})
	}
	return table
}

func textCell(text string) []byte { return jsontext.AppendString(nil, text) }

// optionalCell is null for empty text.
func optionalCell(text string) []byte {
	if text == "" {
		return []byte("null")
	}
	return textCell(text)
}

func listCell(texts []string) []byte { return jsontext.AppendStrings(nil, texts) }
