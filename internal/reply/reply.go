// Package reply turns what a tool answers into text that fits the limits, and
// keeps the rest for cursors.
package reply

import (
	"strings"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/engine"
)

// Content is a tool's answer: Rows, a Listing, an Object, or More of an earlier one.
type Content interface {
	Render(Writer) (Reply, error)
}

// Writer is what one call's reply is written with.
type Writer struct {
	Limits
	Cursors *Cursors
	Owner   Owner
	// Notice is passed on to the reader.
	Notice string
}

// Reply is rendered Content.
type Reply struct {
	Text string
	Rows int
	// HasCursor says that Text offers a cursor.
	HasCursor bool
	// PNG is a picture that goes with the text, if there is one.
	PNG []byte
}

// Rows is the first page of a query's results.
type Rows struct {
	*engine.Results
	Layout Layout
	// Limit is the rows that the call asked for, or zero.
	Limit int
}

// Render implements Content.
func (r Rows) Render(w Writer) (Reply, error) {
	return w.Cursors.First(w.Owner, Page{
		Table: r.Last(), Layout: r.Layout, Budget: w.Budget(r.Limit), Notice: w.Notice, Earlier: r.Tables[:len(r.Tables)-1], Omitted: r.Omitted,
	})
}

// More is the page that a cursor points to.
type More struct {
	Cursor string
	Limit  int
}

// Render implements Content.
func (m More) Render(w Writer) (Reply, error) {
	return w.Cursors.Next(w.Owner, m.Cursor, w.Budget(m.Limit))
}

// Object is a small struct, which is never cut.
type Object[T any] struct {
	Value T
	// Rows is how many the call read or wrote, for the audit log.
	Rows int
	PNG  []byte
}

// Render implements Content.
func (o Object[T]) Render(w Writer) (Reply, error) {
	text := appendMembers([]byte(strings.TrimSuffix(success, ",")), o.Value)
	text = append(appendMembers(text, notes{Notice: w.Notice}), '}')
	if o.PNG != nil && utf8.RuneCount(text) > w.MaxChars {
		return Reply{}, engine.Errorf(engine.ValueError, "The chart's text does not fit in %d characters (--max-chars).", w.MaxChars).
			WithHint("Use shorter column names or fewer labels.")
	}
	return Reply{Text: string(text), Rows: o.Rows, PNG: o.PNG}, nil
}

// Failure renders an error in no more characters than a preview has.
func (w Writer) Failure(failure *engine.Error) Reply {
	for keep := w.PreviewChars; ; keep = keep * 3 / 4 {
		text := Encode(struct {
			Success bool   `json:"success"`
			Error   string `json:"error"`
			Type    string `json:"errorType"`
			Hint    string `json:"hint,omitempty"`
			Notice  string `json:"notice,omitempty"`
		}{false, Shorten(failure.Message, keep), failure.Type, Shorten(failure.Hint, keep), Shorten(w.Notice, keep)})
		if utf8.RuneCount(text) <= w.PreviewChars || keep == 0 {
			return Reply{Text: string(text)}
		}
	}
}
