package reply

import (
	"time"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/engine"
)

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
	return engine.Budget{Rows: l.Budget(limit).Rows, AheadRows: aheadRows, AheadTime: aheadTime, Bytes: max(aheadBytes, cellBytes), CellBytes: cellBytes}
}
