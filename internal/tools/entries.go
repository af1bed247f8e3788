package tools

import (
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
)

// entries builds a listing of JSON objects that each hold a list. A long list
// goes on in further objects, so that any one fits a page.
type entries struct {
	table *engine.Table
	room  int
}

func newEntries(call *Call) *entries {
	return &entries{table: &engine.Table{Columns: make([]engine.Column, 1)}, room: entryChars(call)}
}

// entryChars is the size of an entry that leaves room on a page for the notes.
func entryChars(call *Call) int { return (call.Budget(0).Chars - 300) * 9 / 10 }

// add appends an object that starts with the members in head, or in later
// objects those in headAgain, each followed by a comma.
func (e *entries) add(head, headAgain, open string, items []string, end string) {
	for first := true; first || len(items) > 0; first, head = false, headAgain {
		count, size := 0, len(head)+len(open)
		// A first object with a long head may hold no item; a later one holds at least one.
		for count < len(items) && (size+len(items[count]) < e.room || (count == 0 && !first)) {
			size += len(items[count]) + 1
			count++
		}
		e.table.AppendRow([]byte("{" + head + open + strings.Join(items[:count], ",") + end + "}"))
		items = items[count:]
	}
}
