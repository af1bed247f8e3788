// Package reply turns what a tool answers into text that fits the limits, and
// keeps the rest for cursors.
package reply

import (
	"strings"
	"time"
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
	return w.Cursors.Next(w.Owner, m.Cursor, w.Budget(m.Limit), w.Notice)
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

// Limits bound every reply.
type Limits struct{ MaxRows, MaxChars, PreviewChars int }

// Budget is the size of one reply.
type Budget struct {
	Rows  int
	Chars int
	// MaxRows bounds the rows of all results together. MaxChars is what a reply
	// may grow to when not even one row fits in Chars.
	MaxRows, MaxChars int
}

// Budget returns the size of a reply, for a limit that is zero if the call names none.
func (l Limits) Budget(limit int) Budget {
	budget := Budget{Rows: l.MaxRows, Chars: l.PreviewChars, MaxRows: l.MaxRows, MaxChars: l.MaxChars}
	if limit > 0 {
		budget.Rows, budget.Chars = min(limit, l.MaxRows), l.MaxChars
	}
	return budget
}

// How far a result is read ahead of its reply, for a cursor to page through.
const (
	aheadRows  = 10_000
	aheadBytes = 8 << 20
	aheadTime  = 50 * time.Millisecond
)

// Reading returns how much of a result that reply and its cursor can use.
func (l Limits) Reading(limit int) engine.Budget {
	// A cell that the engine cut is then too long for any reply, so it is
	// always shortened again, and marked.
	cellBytes := (l.MaxChars + 1) * utf8.UTFMax
	return engine.Budget{
		Rows: l.Budget(limit).Rows, AheadRows: aheadRows, AheadTime: aheadTime,
		Bytes: max(aheadBytes, cellBytes), CellBytes: cellBytes, Overflow: engine.NarrowRow,
	}
}
