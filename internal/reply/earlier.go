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
