package reply

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

const (
	// MinCellChars is the least that a long value is shortened to.
	MinCellChars = 200
	// CutMark ends a shortened value.
	CutMark = "…[cut]"

	uncut = math.MaxInt
)

// Page is a request for one reply's worth of a table.
type Page struct {
	Table  *engine.Table
	Layout Layout
	From   int
	Budget Budget
	// Cursor returns the cursor for the rows from an index on. It may be nil.
	Cursor func(next int) string
	// Notice is passed on to the reader.
	Notice string
	// Earlier holds the results of preceding statements, and Omitted counts
	// those before them that were not kept.
	Earlier []engine.Table
	Omitted int

	rendered []string // Earlier, as text
}

// Render fits as much of the page as it can into the budget.
func (p Page) Render() (Reply, error) {
	fitted := p.fitWithEarlier()
	if !fitted.fits {
		return Reply{}, engine.Errorf(engine.ValueError, "The result does not fit in %d characters (--max-chars).", p.Budget.MaxChars)
	}
	return Reply{Text: string(fitted.text), Rows: fitted.rows, HasCursor: fitted.hasCursor}, nil
}

// cut says how far to go in making a page fit.
type cut struct{ chars, rows, columns, cellChars int }

// attempt is a page rendered under one cut.
type attempt struct {
	text      []byte
	chars     int
	rows      int
	hasCursor bool
	// fits says that the text is within budget and has a row, if there is one.
	fits bool
	// complete says that it has all the rows that the cut asked for.
	complete bool
	// longCells says that there was a value that could be shortened.
	longCells bool
}

// fit gives up, in order: the ends of long values, rows, the preview's size, columns.
func (p Page) fit() attempt {
	c := cut{chars: p.Budget.Chars, rows: min(p.Budget.Rows, p.Table.RowCount-p.From), columns: len(p.Table.Columns)}
	if a := p.fitCells(c); a.fits {
		return a
	}
	c.chars, c.rows = p.Budget.MaxChars, min(c.rows, 1)
	if a := p.fitCells(c); a.fits {
		return a
	}
	if c.columns == 1 {
		return attempt{}
	}
	c.cellChars = MinCellChars
	c.columns = sort.Search(c.columns, func(n int) bool {
		return !p.attempt(cut{c.chars, c.rows, n + 1, c.cellChars}).fits
	})
	if c.columns == 0 {
		return attempt{}
	}
	return p.attempt(c)
}

func (p Page) fitCells(c cut) attempt {
	c.cellChars = uncut
	whole := p.attempt(c)
	if listing, _ := p.Layout.(listLayout); whole.complete || !whole.longCells || listing.whole {
		return whole
	}
	c.cellChars = MinCellChars
	shortest := p.attempt(c)
	if !shortest.complete {
		if whole.fits && whole.rows >= shortest.rows {
			return whole
		}
		return shortest
	}
	// Every row fits, so the room that is left goes to the long values.
	c.cellChars += sort.Search(c.chars, func(extra int) bool {
		return !p.attempt(cut{c.chars, c.rows, c.columns, MinCellChars + extra + 1}).complete
	})
	if longer := p.attempt(c); longer.complete {
		return longer
	}
	return shortest
}

func (p Page) attempt(c cut) attempt {
	cells := shortener{maxChars: c.cellChars}
	columns := make([]engine.Column, c.columns)
	for i := range columns {
		columns[i] = engine.Column{Name: cells.text(p.Table.Columns[i].Name), Type: engine.Type(cells.text(string(p.Table.Columns[i].Type)))}
	}
	text := make([]byte, 0, min(c.chars, len(p.Table.Data))+512)
	if _, nests := p.Layout.(JSON); !nests {
		for _, earlier := range p.rendered {
			text = append(text, earlier+"\n"...)
		}
	}
	text, appendRow := p.Layout.start(text, columns)

	// A stop is a place where the rows could end.
	type stop struct {
		bytes, chars int
		shortened    bool
	}
	stops := make([]stop, 1, 1+min(c.rows, c.chars/4))
	stops[0] = stop{len(text), utf8.RuneCount(text), cells.shortened}
	for row := range p.Table.Rows(p.From) {
		last := stops[len(stops)-1]
		if len(stops) > c.rows || last.chars > c.chars {
			break
		}
		if !cells.row(row[:c.columns], c.chars) {
			break
		}
		text = appendRow(text, len(stops)-1, row[:c.columns])
		stops = append(stops, stop{len(text), last.chars + utf8.RuneCount(text[last.bytes:]), cells.shortened})
	}
	for rows := len(stops) - 1; rows >= min(c.rows, 1); rows-- {
		at := stops[rows]
		if at.chars > c.chars {
			continue
		}
		notes := p.notes(rows, c.columns, at.shortened)
		end := p.Layout.finish(nil, notes)
		if chars := at.chars + utf8.RuneCount(end); chars <= c.chars {
			return attempt{
				text: append(text[:at.bytes], end...), chars: chars, rows: rows, hasCursor: notes.Cursor != "",
				fits: true, complete: rows == c.rows, longCells: cells.sawLong,
			}
		}
	}
	return attempt{longCells: cells.sawLong}
}

// notes is what a reply says besides its rows.
type notes struct {
	Truncated bool   `json:"truncated,omitempty"`
	Warning   string `json:"warning,omitempty"`
	Cursor    string `json:"cursor,omitempty"`
	// TotalRows is zero when unknown or not worth saying.
	TotalRows int    `json:"totalRows,omitempty"`
	Notice    string `json:"notice,omitempty"`

	rows    int
	earlier []string
}

func (p Page) notes(rows, columns int, shortened bool) notes {
	n := notes{rows: rows, Notice: p.Notice, earlier: p.rendered}
	var warnings []string
	next := p.From + rows
	switch {
	case next < p.Table.RowCount && p.Cursor != nil:
		n.Cursor = p.Cursor(next)
		warnings = append(warnings, "More rows follow: pass cursor to fetch_more.")
	case p.Cursor == nil && (next < p.Table.RowCount || p.Table.More):
		warnings = append(warnings, "More rows follow: run this query alone to page through them.")
	case p.Table.More:
		warnings = append(warnings, fmt.Sprintf("The result was read only to row %d; more rows were not fetched. Filter or aggregate it.", next))
	}
	if listing, _ := p.Layout.(listLayout); !listing.whole && !p.Table.More && rows < p.Table.RowCount {
		n.TotalRows = p.Table.RowCount
	}
	if shortened {
		warnings = append(warnings, "Long values end in "+CutMark+": ask for fewer rows with limit, or read parts with substr().")
	}
	if columns < len(p.Table.Columns) {
		warnings = append(warnings, fmt.Sprintf("Only the first %d of %d columns fit: select fewer.", columns, len(p.Table.Columns)))
	}
	if p.Omitted > 0 {
		warnings = append(warnings, fmt.Sprintf("The first %d statements ran, but their results are left out.", p.Omitted))
	}
	n.Truncated, n.Warning = warnings != nil, strings.Join(warnings, " ")
	return n
}

// shortener cuts values to a length, and remembers what it met.
type shortener struct {
	maxChars           int
	sawLong, shortened bool
}

func (s *shortener) text(text string) string {
	if len(text) <= MinCellChars {
		return text
	}
	s.sawLong = true
	short := Shorten(text, s.maxChars)
	s.shortened = s.shortened || len(short) != len(text)
	return short
}

// row shortens a row's values. It gives up once they are sure to take more than chars in any layout.
func (s *shortener) row(values [][]byte, chars int) bool {
	const mostBytesAChar = 2 * jsontext.MostEscaped
	size := 0
	for i := range values {
		values[i] = s.value(values[i])
		size += len(values[i])
		if size/mostBytesAChar > chars {
			return false
		}
	}
	return true
}

// value returns a JSON value, or a string of the start of its text.
func (s *shortener) value(value []byte) []byte {
	if len(value) <= MinCellChars {
		return value
	}
	s.sawLong = true
	if len(value) <= s.maxChars {
		return value
	}
	text := string(jsontext.TextPrefix(value, s.maxChars*utf8.UTFMax+len(CutMark)+1))
	if short := s.text(text); len(short) != len(text) {
		return jsontext.AppendString(nil, short)
	}
	return value
}

// Shorten keeps the first maxChars characters of text and adds CutMark, unless
// that would save nothing.
func Shorten(text string, maxChars int) string {
	if len(text) <= maxChars {
		return text
	}
	chars := 0
	for at := range text {
		if chars == maxChars {
			if len(text)-at > len(CutMark) {
				return text[:at] + CutMark
			}
			break
		}
		chars++
	}
	return text
}

// separatorChars is the most that a layout adds between two results, and
// listChars the most that it adds around all of them and to explain omissions.
const (
	separatorChars = 2
	listChars      = 120
)

// fitWithEarlier shares the budget among a call's results. The last may take
// half before the earlier ones get any, and then whatever they leave.
func (p Page) fitWithEarlier() attempt {
	if len(p.Earlier) == 0 {
		return p.fit()
	}
	if whole := p.whole(); whole.complete {
		return whole
	}
	half := p
	half.Budget.Chars /= 2
	half.Budget.Rows = min(p.Budget.Rows, (p.Budget.MaxRows+1)/2)
	last := half.fit()
	if !last.fits {
		return last
	}
	chars, rows := p.Budget.Chars-last.chars-listChars, p.Budget.MaxRows-last.rows
	for !p.renderEarlier(chars, &rows) {
		drop := (len(p.Earlier) + 3) / 4
		p.Earlier, p.Omitted = p.Earlier[drop:], p.Omitted+drop
	}
	p.Budget.Rows = min(p.Budget.Rows, last.rows+rows)
	return p.fit()
}

// whole renders every result uncut. It is complete if they all fit together.
func (p Page) whole() attempt {
	chars, rows := p.Budget.Chars, p.Budget.MaxRows
	render := func(page Page) attempt {
		wanted := min(page.Table.RowCount, p.Budget.Rows)
		rows -= wanted
		if rows < 0 {
			return attempt{}
		}
		return page.attempt(cut{chars: chars, rows: wanted, columns: len(page.Table.Columns), cellChars: uncut})
	}
	for i := range p.Earlier {
		a := render(Page{Table: &p.Earlier[i], Layout: p.Layout})
		if !a.complete {
			return a
		}
		p.rendered, chars = append(p.rendered, string(a.text)), chars-a.chars
	}
	chars = p.Budget.Chars // the last one's text holds the others
	return render(p)
}

// renderEarlier gives each result an equal share, smallest first so that what
// one does not need goes to the rest. On success it takes its rows from rowsLeft.
func (p *Page) renderEarlier(chars int, rowsLeft *int) bool {
	order := make([]int, len(p.Earlier))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(p.Earlier[a].Data), len(p.Earlier[b].Data)) })
	texts := make([]string, len(order))
	rows := *rowsLeft
	for done, i := range order {
		left := len(order) - done
		share := max(chars/left-separatorChars, 0)
		one := Page{Table: &p.Earlier[i], Layout: p.Layout, Budget: Budget{Rows: min(p.Budget.Rows, rows/left), Chars: share, MaxChars: share}}
		a := one.fit()
		if !a.fits {
			return false
		}
		texts[i], chars, rows = string(a.text), chars-a.chars-separatorChars, rows-a.rows
	}
	p.rendered, *rowsLeft = texts, rows
	return true
}
