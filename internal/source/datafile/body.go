package datafile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const totalWords = `(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|zwischensumme|totale|totaal|somme|suma|summa|合計|合计|итого`

var (
	totalLabel = regexp.MustCompile(`(?i)^(?:` + totalWords + `) ?:?$`)
	// totalPhrase also finds "Total 2026" and "East total", but "Total Recall" too.
	totalPhrase = regexp.MustCompile(`(?i)^(?:` + totalWords + `)(?:[ :(]|$)| (?:` + totalWords + `):?$`)
)

// mayBeTotal spares most rows the patterns.
func mayBeTotal(label string) bool {
	if len(label) > 60 || label[0] <= '9' && !strings.Contains(label, " ") {
		return false
	}
	lower := strings.ToLower(label)
	return slices.ContainsFunc([]string{"tota", "sum", "gesamt", "somme", "合", "итого"}, func(part string) bool { return strings.Contains(lower, part) })
}

// isRule reports whether a row only draws a line.
func isRule(r row, first int) bool {
	drawn := func(cell string) bool { return strings.Trim(cell, "-=_ ") == "" }
	isLong := func(cell string) bool { return len(cell) > 2 }
	return drawn(r.cells[first]) && slices.ContainsFunc(r.cells, isLong) && !slices.ContainsFunc(r.cells, func(cell string) bool { return !drawn(cell) })
}

// tally counts rows of one kind, and keeps the first few to show.
type tally struct {
	count int
	first []row
}

func (t *tally) add(r row) {
	t.count++
	if t.count <= 3 {
		t.first = append(t.first, r.kept())
	}
}

func (t *tally) describe(unit string) string {
	var parts []string
	for _, r := range t.first {
		parts = append(parts, fmt.Sprintf("%s %d (%s)", unit, r.line, r))
	}
	if more := t.count - len(t.first); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}

// maxClosing is the most totals and footnotes that can close a table.
const maxClosing = 20

// body is one pass over the rows below a header.
type body struct {
	layout
	visit    func(row) error
	afterGap bool
	// held rows are totals or footnotes if no data follows them.
	held []row

	closing, totals, comments, headers, restarts, short, swallowing, rules tally
}

// grid gives the rows that are data.
func (l layout) grid(all rows) grid {
	var last *body
	return grid{
		headings: l.headings, unit: l.unit(),
		rows: func(visit func(row) error) error {
			last = &body{layout: l, visit: visit}
			return all(last.take)
		},
		explain: func(report *Report) { last.explain(report) },
	}
}

func (b *body) take(r row) error {
	if r.line < b.bodyLine {
		return nil
	}
	count, first := r.filled()
	afterGap := b.afterGap
	if len(b.headings) == 1 && len(r.cells) == 1 && r.cells[0] == "" {
		return b.visit(r) // "" is how a file of one column tells NULL from a blank line
	}
	b.afterGap = count == 0 || isRule(r, first)
	if b.afterGap {
		if count > 0 {
			b.rules.add(r)
		}
		return nil
	}
	label, width := strings.TrimSpace(r.cells[first]), len(b.headings)
	switch {
	case width > 1 && slices.Equal(r.cells, b.header.cells) && slices.Contains(b.typed, true):
		b.headers.add(r)
		return nil
	case !b.isSheet && width > 1 && len(r.cells) == 1 && label[0] == '#':
		b.comments.add(r)
		return nil
	case len(r.cells) > width && strings.TrimSpace(strings.Join(r.cells[width:], "")) != "":
		return fmt.Errorf("line %d has %d values, but the table has %d columns (%s); a value that holds the separator needs quotation marks", r.line, len(r.cells), width, r)
	}
	if afterGap && count > 1 && b.readsAsHeader(r) {
		b.restarts.add(r)
	}
	isFootnote := count == 1 && width > 1 && (afterGap || len(b.held) > 0 || b.typed[first]) && kindOf(label) == textCell
	if len(b.held) < maxClosing && (isFootnote || b.isTotal(r, first, label)) {
		b.held = append(b.held, r.kept())
		return nil
	}
	for _, earlier := range b.held {
		if err := b.keep(earlier); err != nil {
			return err
		}
	}
	b.held = nil
	return b.keep(r)
}

// readsAsHeader reports whether a row has only text, also where numbers or dates belong.
func (b *body) readsAsHeader(r row) bool {
	misplaced := false
	for i, typed := range b.typed {
		kind := kindOf(r.cell(i))
		if kind > textCell {
			return false
		}
		misplaced = misplaced || (typed && kind == textCell)
	}
	return misplaced
}

// isTotal wants a total's label and then only numbers. Where a number belongs, a looser label will do.
func (b *body) isTotal(r row, first int, label string) bool {
	if !mayBeTotal(label) || len(b.headings) == 1 || (!totalLabel.MatchString(label) && (!b.typed[first] || !totalPhrase.MatchString(label))) {
		return false
	}
	return !slices.ContainsFunc(r.cells[first+1:], func(cell string) bool { return kindOf(cell) == textCell })
}

func (b *body) keep(r row) error {
	first := slices.IndexFunc(r.cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
	if label := strings.TrimSpace(r.cells[first]); mayBeTotal(label) && totalPhrase.MatchString(label) && slices.Contains(b.typed, true) {
		b.totals.add(r)
	}
	if !b.isSheet && len(r.cells) < len(b.headings) && strings.Join(b.headings[len(r.cells):], "") != "" {
		b.short.add(r)
	}
	if b.hasTabs && slices.ContainsFunc(r.cells, func(cell string) bool { return strings.Contains(cell, "\t") && strings.Contains(cell, "\n") }) {
		b.swallowing.add(r)
	}
	return b.visit(r)
}

func (b *body) explain(report *Report) {
	for _, r := range b.held {
		b.closing.add(r)
	}
	for _, finding := range []struct {
		rows tally
		say  func(string, ...any)
		text string
	}{
		{b.closing, report.warn, "Left out as closing totals or footnotes: %s."},
		{b.totals, report.warn, "Some rows look like totals, and are in the table; filter them out before summing: %s."},
		{b.restarts, report.warn, "Another table seems to start below the first, and its rows are mixed in: %s."},
		{b.short, report.warn, "Some rows have too few values, and got NULL for the last columns: %s."},
		{b.swallowing, report.warn, "Some quoted values hold tabs and line breaks, and may be several rows between two stray quotation marks: %s."},
		{b.rules, report.note, "Left out as ruled lines: %s."},
		{b.comments, report.warn, "Left out as comments: %s."},
		{b.headers, report.note, "Left out as repeats of the header: %s."},
	} {
		if finding.rows.count > 0 {
			finding.say(finding.text, finding.rows.describe(b.unit()))
		}
	}
}
