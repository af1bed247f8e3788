package datafile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// isRule reports whether a row only draws a line.
func isRule(r row, first int) bool {
	if r.cells[first][0] > '-' && r.cells[first][0] != '=' && r.cells[first][0] != '_' { // spares most rows the rest
		return false
	}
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
		t.first = append(t.first, r)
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
	// group is the rows that a total would add up.
	group []row
	// usualCells is how many cells a line may have without doubt.
	usualCells int

	closing, totals, comments, headers, restarts, short, long, lone, notes, swallowing, cutQuotes, rules tally
}

// grid gives the rows that are data.
func (l layout) grid(all rows) grid {
	// Where every line has more separators than the header, they only end the lines.
	fewest := 0
	for _, r := range l.sample {
		if len(r.cells) >= len(l.headings) && !hasTotalLabel(r) && (fewest == 0 || len(r.cells) < fewest) {
			fewest = len(r.cells)
		}
	}
	var last *body
	return grid{
		headings: l.headings, unit: l.unit(),
		rows: func(visit func(row) error) error {
			last = &body{layout: l, visit: visit, usualCells: max(fewest, len(l.headings))}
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
	case len(r.cells) > width && totalLabel.MatchString(strings.TrimSpace(strings.Join(r.cells[width:], ""))) && strings.TrimSpace(r.cells[0]) == "":
		b.closing.add(r) // Google Analytics puts the label past the last column
		return nil
	case len(r.cells) > width && strings.TrimSpace(strings.Join(r.cells[width:], "")) != "", len(r.cells) > b.usualCells && b.isShifted(r):
		return fmt.Errorf("line %d has %d values, but the table has %d columns (%s); a value that holds the separator needs double quotation marks", r.line, len(r.cells), width, r)
	case len(r.cells) > b.usualCells && count > 1:
		b.long.add(r)
	}
	if afterGap && count > 1 && b.readsAsHeader(r) {
		b.restarts.add(r)
	}
	if afterGap {
		b.group = nil
	}
	isApart := count == 1 && width > 1 && (afterGap || len(b.held) > 0 || b.typed[first]) && kindOf(label) == textCell
	isFootnote := isApart && (len(b.held) > 0 || b.typed[first] || b.readsAsNote(r, first))
	if isApart && !isFootnote {
		b.lone.add(r)
	} else if count > 1 {
		b.lone = tally{} // only those that close the table are in doubt
	}
	if len(b.held) < maxClosing && (isFootnote || b.isTotal(r, first, label)) {
		b.held = append(b.held, r)
		return nil
	}
	for _, earlier := range b.held {
		if !hasTotalLabel(earlier) {
			b.notes.add(earlier)
		}
		if err := b.keep(earlier); err != nil {
			return err
		}
	}
	b.held = nil
	return b.keep(r)
}

// isPlain reports whether a body would take a row as data and have nothing to say of it, if all before it were plain too.
func (l *layout) isPlain(r row) bool {
	if len(r.cells) != len(l.headings) {
		return false
	}
	first := slices.IndexFunc(r.cells, isFilled)
	if first < 0 || isRule(r, first) || slices.Equal(r.cells, l.header.cells) {
		return false
	}
	label := strings.TrimSpace(r.cells[first])
	if mayBeTotal(label) && totalPhrase.MatchString(label) {
		return false
	}
	if l.typed[first] && !slices.ContainsFunc(r.cells[first+1:], isFilled) && kindOf(label) == textCell {
		return false
	}
	return !l.hasTabs || !slices.ContainsFunc(r.cells, maySwallow)
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

// maySwallow reports whether a quoted value may be several rows of a file with tabs.
func maySwallow(cell string) bool {
	return strings.Contains(cell, "\t") && strings.Contains(cell, "\n")
}

// isShifted reports whether a separator inside a value may have pushed an empty last value off a line that is too long.
func (l layout) isShifted(r row) bool {
	last := len(l.headings) - 1
	for last > 0 && l.header.cells != nil && strings.TrimSpace(l.headings[last]) == "" {
		last--
	}
	if strings.TrimSpace(strings.Join(r.cells[last+1:], "")) != "" {
		return true
	}
	if r.cells[last] != "" && slices.ContainsFunc(l.sample, func(other row) bool { return len(other.cells) < len(r.cells) && other.cell(last) == "" }) {
		return true
	}
	count, _ := r.filled()
	for i, typed := range l.typed {
		kind := kindOf(r.cells[i])
		if count > 1 && i > 0 && kind != blankCell && typed != (kind > textCell) {
			return true
		}
	}
	return false
}

// noteMarks finds a colon, a sentence's end, an address, or a sign or a word that starts a footnote.
var noteMarks = regexp.MustCompile(`(?i)[:：©]|\pL{4}[.!。]$|www\.|^[*†‡#(\[¹²³※]|^\d[.)]? |^(?:notes?|sources?|end of|generated|exported|printed|page \d)\b`)

// readsAsNote tells a footnote from the only value of a row.
func (l layout) readsAsNote(r row, column int) bool {
	text, longest, isMarked := strings.TrimSpace(r.cells[column]), 0, false
	for _, other := range l.sample {
		longest, isMarked = max(longest, len(other.cell(column))), isMarked || noteMarks.MatchString(other.cell(column))
	}
	words := len(strings.Fields(text))
	lacksSeparators := !l.isSheet && len(r.cells) == 1
	return longest == 0 || len(text) > 2*longest+10 || (len(text) > longest && words > 3) || (lacksSeparators && words > 1) ||
		(noteMarks.MatchString(text) && (!isMarked || words > 3))
}

// readsAsHeader reports whether a row has only text, also where numbers or dates belong.
func (l layout) readsAsHeader(r row) bool {
	misplaced := false
	for i, typed := range l.typed {
		kind := kindOf(r.cell(i))
		if kind > textCell {
			return false
		}
		misplaced = misplaced || (typed && kind == textCell)
	}
	return misplaced
}

func (b *body) keep(r row) error {
	b.watchTotals(r)
	if !b.isSheet && len(r.cells) < len(b.headings) && strings.Join(b.headings[len(r.cells):], "") != "" {
		b.short.add(r)
	}
	if b.hasTabs && slices.ContainsFunc(r.cells, maySwallow) {
		b.swallowing.add(r)
	}
	if b.hasLooseQuotes && cutQuote.MatchString(strings.Join(r.cells, "\x00")) {
		b.cutQuotes.add(r)
	}
	return b.visit(r)
}

// cutQuote finds, among cells joined by NUL, a quotation mark that opens in one and closes a later one.
var cutQuote = regexp.MustCompile(`(?:^|\x00)[^"\x00]*"\pL[^"]*\x00(?:[^"]|"")*"(?:\x00|$)`)

func (b *body) explain(report *Report) {
	for _, r := range b.held {
		b.closing.add(r)
	}
	if b.header.cells != nil && b.usualCells > len(b.headings) {
		report.warn("The rows have more separators than the header, which were taken to end them. If the header lacks a name instead, the names after the gap are on the wrong columns.")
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
		{b.long, report.warn, "Some rows end in more separators than the others, which were ignored: %s."},
		{b.lone, report.warn, "Kept as data, though they stand apart at the end with one value, as footnotes do: %s."},
		{b.notes, report.warn, "Kept as data, with the rows below them, though they read as titles or footnotes: %s."},
		{b.swallowing, report.warn, "Some quoted values hold tabs and line breaks, and may be several rows between two stray quotation marks: %s."},
		{b.cutQuotes, report.warn, "Some quoted texts start in the middle of a value and were split, so values may be in the wrong columns: %s."},
		{b.rules, report.note, "Left out as ruled lines: %s."},
		{b.comments, report.warn, "Left out as comments: %s."},
		{b.headers, report.note, "Left out as repeats of the header: %s."},
	} {
		if finding.rows.count > 0 {
			finding.say(finding.text, finding.rows.describe(b.unit()))
		}
	}
}
