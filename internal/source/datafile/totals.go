package datafile

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const totalWords = `(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|zwischensumme|totale|totaal|somme|suma|summa|合計|合计|итого`

var (
	totalLabel = regexp.MustCompile(`(?i)^(?:` + totalWords + `) ?:?$`)
	// totalPhrase also finds "Total 2026" and "East total", but "Total Recall" too.
	totalPhrase = regexp.MustCompile(`(?i)^(?:` + totalWords + `)(?:[ :(]|$)| (?:` + totalWords + `):?$`)
	// totalName finds the phrases that may be a name, as of a firm or a film.
	totalName = regexp.MustCompile(`^(?i:total|totale?s|sum|summa|suma|somme) \p{Lu}[^:]*$`)
)

// maxGroup is the most rows that are kept to check a total against.
const maxGroup = 1000

// mayBeTotal spares most rows the patterns.
func mayBeTotal(label string) bool {
	if len(label) > 60 || label[0] <= '9' && !strings.Contains(label, " ") {
		return false
	}
	if !mayHoldTotalWord(label) {
		return false
	}
	lower := strings.ToLower(label)
	return slices.ContainsFunc([]string{"tota", "sum", "gesamt", "somme", "合", "итого"}, func(part string) bool { return strings.Contains(lower, part) })
}

// mayHoldTotalWord copies nothing. Each of the words that are in ASCII has "ot", "um", "am" or "om".
func mayHoldTotalWord(label string) bool {
	for i := 1; i < len(label); i++ {
		before, b := label[i-1]|0x20, label[i]|0x20
		if b >= utf8.RuneSelf || (b == 't' && before == 'o') || (b == 'm' && (before == 'u' || before == 'a' || before == 'o')) {
			return true
		}
	}
	return false
}

// label is the first text of a row that has any.
func (r row) label() string {
	return strings.TrimSpace(r.cells[slices.IndexFunc(r.cells, isFilled)])
}

func hasTotalLabel(r row) bool {
	label := r.label()
	return mayBeTotal(label) && totalPhrase.MatchString(label)
}

// isTotal wants a total's label and then only numbers. Where a number belongs, a looser label will do.
func (l layout) isTotal(r row, first int, label string) bool {
	if !mayBeTotal(label) || len(l.headings) == 1 || (!totalLabel.MatchString(label) && (!l.typed[first] || !totalPhrase.MatchString(label))) {
		return false
	}
	return !slices.ContainsFunc(r.cells[first+1:], func(cell string) bool { return kindOf(cell) == textCell })
}

// watchTotals notes a row of the table that looks like a total. A label that may be a name needs the row's values to bear it out.
func (b *body) watchTotals(r row) {
	if !hasTotalLabel(r) || !slices.Contains(b.typed, true) {
		if len(b.group) < maxGroup {
			b.group = append(b.group, r)
		}
		return
	}
	if !totalName.MatchString(r.label()) || b.totals.count > 0 || lacksDetails(r, b.sample) || addsUp(r, b.group) || topsAll(r, b.group) {
		b.totals.add(r)
	}
	b.group = b.group[:0]
}

// lacksDetails reports whether a row has only a label and numbers, where the others all have more.
func lacksDetails(r row, others []row) bool {
	details := func(r row) (count int) {
		for _, cell := range r.cells {
			kind := kindOf(cell)
			if kind == textCell || kind == dateCell {
				count++
			}
		}
		return count
	}
	return details(r) == 1 && !slices.ContainsFunc(others, func(other row) bool { return !hasTotalLabel(other) && details(other) < 2 })
}

// addsUp reports whether half of a row's numbers are the sums of a group's, give or take their rounding.
func addsUp(total row, group []row) bool {
	numbers, sums := 0, 0
	for column, cell := range total.cells {
		if amount(cell, '.') == 0 && amount(cell, ',') == 0 {
			continue
		}
		numbers++
		for _, mark := range []byte(".,") {
			sum, want := 0.0, amount(cell, mark)
			for _, r := range group {
				sum += amount(r.cell(column), mark)
			}
			if math.Abs(sum-want) < math.Abs(want)/1000 {
				sums++
				break
			}
		}
	}
	return sums > 0 && sums*2 >= numbers
}

// topsAll reports whether a row has the greatest number in each of many columns, as a total over subtotals does.
func topsAll(total row, group []row) bool {
	const fewest = 4
	numbers := 0
	for column, cell := range total.cells {
		top := amount(cell, '.')
		if top <= 0 {
			continue
		}
		if slices.ContainsFunc(group, func(r row) bool { return amount(r.cell(column), '.') >= top }) {
			return false
		}
		numbers++
	}
	return numbers >= fewest && len(group) >= fewest
}

// amount is zero for anything but a number.
func amount(cell string, mark byte) float64 {
	cell = strings.TrimSpace(cell)
	if untagged(cell) == "" {
		return 0
	}
	var v value
	if !parseNumber(cell, mark, &v) {
		return 0
	}
	return v.float()
}
