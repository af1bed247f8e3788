package reply

import (
	"cmp"
	"slices"
)

// separatorChars is the most that a layout adds between two results, and
// listChars the most that it adds around all of them and to explain omissions.
const (
	separatorChars = 2
	listChars      = 120
)

// fitWithEarlier shares the budget among a call's results. The last may take
// half before the earlier ones get any, and then whatever they leave.
func (p Page) fitWithEarlier() (attempt, bool) {
	if len(p.Earlier) == 0 {
		return p.fit()
	}
	if whole, ok := p.whole(); ok {
		return whole, true
	}
	half := p
	half.Budget.Chars /= 2
	half.Budget.Rows = min(p.Budget.Rows, (p.Budget.MaxRows+1)/2)
	last, ok := half.fit()
	if !ok {
		return last, false
	}
	chars, rows := p.Budget.Chars-last.chars-listChars, p.Budget.MaxRows-last.rows
	for {
		if p.rendered, ok = p.renderEarlier(chars, &rows); ok {
			break
		}
		drop := (len(p.Earlier) + 3) / 4
		p.Earlier, p.Omitted = p.Earlier[drop:], p.Omitted+drop
	}
	p.Budget.Rows = min(p.Budget.Rows, last.rows+rows)
	return p.fit()
}

// whole renders every result uncut, if they all fit together.
func (p Page) whole() (attempt, bool) {
	chars, rows := p.Budget.Chars, p.Budget.MaxRows
	render := func(page Page) attempt {
		wanted := min(page.Table.RowCount, p.Budget.Rows)
		if rows -= wanted; rows < 0 {
			return attempt{}
		}
		return page.attempt(cut{chars: chars, rows: wanted, columns: len(page.Table.Columns), cellChars: uncut})
	}
	for i := range p.Earlier {
		a := render(Page{Table: &p.Earlier[i], Layout: p.Layout})
		if !a.complete {
			return a, false
		}
		p.rendered, chars = append(p.rendered, string(a.text)), chars-a.chars
	}
	chars = p.Budget.Chars // the last one's text holds the others
	a := render(p)
	return a, a.complete
}

// renderEarlier gives each result an equal share, smallest first so that what
// one does not need goes to the rest. On success it takes its rows from rowsLeft.
func (p Page) renderEarlier(chars int, rowsLeft *int) ([]string, bool) {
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
		a, ok := one.fit()
		if !ok {
			return nil, false
		}
		texts[i], chars, rows = string(a.text), chars-a.chars-separatorChars, rows-a.rows
	}
	*rowsLeft = rows
	return texts, true
}
