package datafile

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// headRows is how many rows decide where a table starts.
const headRows = 100

// maxTitles is the most rows that can stand above a header.
const maxTitles = 40

// layout is where the table lies among a file's rows.
type layout struct {
	headings []string
	// header is the row that gave the headings, if one did.
	header row
	// bodyLine is the first line that can be data.
	bodyLine int
	// typed marks the columns whose first values are mostly numbers or dates.
	typed []bool
	// sample is the first rows of data that hold several values.
	sample                           []row
	isSheet, hasTabs, hasLooseQuotes bool
}

// unit is what messages call a position in the file.
func (l layout) unit() string {
	if l.isSheet {
		return "row"
	}
	return "line"
}

type cellKind int

const (
	blankCell cellKind = iota
	textCell
	numberCell
	// yearCell and dateCell can head a column of numbers.
	yearCell
	dateCell
)

func kindOf(cell string) cellKind {
	cell = strings.TrimSpace(cell)
	text := untagged(cell)
	if text == "" || isMissing(text) {
		return blankCell
	}
	if allDigits(text) {
		if len(text) == 4 && text >= "1800" && text < "2200" {
			return yearCell
		}
		return numberCell
	}
	for _, r := range readings {
		if ok := r.fits(cell); ok && r.family == dates {
			return dateCell
		} else if ok {
			return numberCell
		}
	}
	return textCell
}

// opening is the first rows that hold anything.
type opening []openingRow

type openingRow struct {
	row
	count    int
	afterGap bool
	kinds    []cellKind
}

func newOpening(head []row) (o opening) {
	gap := false
	for _, r := range head {
		count, first := r.filled()
		if count == 0 || isRule(r, first) {
			gap = true
			continue
		}
		o, gap = append(o, openingRow{row: r, count: count, afterGap: gap}), false
	}
	return o
}

func (o opening) describe(unit string) string {
	var all tally
	for _, r := range o {
		all.add(r.row)
	}
	return all.describe(unit)
}

func (o opening) kind(at, column int) cellKind {
	r := &o[at]
	if r.kinds == nil {
		for _, cell := range r.cells {
			r.kinds = append(r.kinds, kindOf(cell))
		}
	}
	if column >= len(r.kinds) {
		return blankCell
	}
	return r.kinds[column]
}

// kindBelow is the commonest kind of value in the next rows of a column.
func (o opening) kindBelow(at, column int) cellKind {
	var counts [dateCell + 1]int
	for below := at + 1; below < min(len(o), at+11); below++ {
		counts[o.kind(below, column)]++
	}
	counts[blankCell] = 0
	if counts[numberCell] > 0 {
		counts[numberCell], counts[yearCell] = counts[numberCell]+counts[yearCell], 0
	}
	commonest := blankCell
	for kind := textCell; kind <= dateCell; kind++ {
		if counts[kind] > 0 && counts[kind] >= counts[commonest] {
			commonest = kind
		}
	}
	return commonest
}

// evidence counts a row's cells that read as headings of the values below, and those that read as more of them.
func (o opening) evidence(at int) (headings, values int) {
	for column := range o[at].cells {
		switch kind, below := o.kind(at, column), o.kindBelow(at, column); {
		case kind == textCell && below > textCell, kind >= yearCell && below == numberCell:
			headings++
		case kind > textCell:
			values++
		}
	}
	return headings, values
}

func (o opening) canBeHeader(at int) bool {
	headings, values := o.evidence(at)
	return values == 0 || headings >= values || countsColumns(o[at].cells)
}

// heads reports whether a row names the numbers or dates below it, and holds none itself.
func (o opening) heads(at int) bool {
	headings, values := o.evidence(at)
	return headings > 0 && values == 0
}

// recurs reports whether half of a row's texts are also in other rows, as values are and headings are not.
func (o opening) recurs(at int) bool {
	elsewhere := map[string]bool{}
	for _, r := range o {
		if !slices.Equal(r.cells, o[at].cells) {
			for _, cell := range r.cells {
				elsewhere[cell] = true
			}
		}
	}
	count := 0
	for column, cell := range o[at].cells {
		if elsewhere[cell] && o.kind(at, column) == textCell {
			count++
		}
	}
	return count*2 >= o[at].count
}

// countsColumns finds the header of a pandas frame whose columns have no names: nothing, 0, 1 and so on.
func countsColumns(cells []string) bool {
	for i, cell := range cells[1:] {
		if untagged(cell) != strconv.Itoa(i) {
			return false
		}
	}
	return cells[0] == ""
}

// comments counts the opening "# " lines, which may hold the separator. The last is the header if values follow it.
func (o opening) comments() int {
	count := slices.IndexFunc(o, func(r openingRow) bool {
		return !strings.HasPrefix(r.cells[0], "# ") && !strings.HasPrefix(r.cells[0], "##")
	})
	if count > 0 && len(o[count-1].cells) == len(o[count].cells) && !o.canBeHeader(count) {
		return count - 1
	}
	return max(count, 0)
}

// keys counts the opening rows up to a gap, if they are labels with a colon and a longer table follows.
func (o opening) keys() int {
	isKey := func(r openingRow) bool { return strings.HasSuffix(r.label(), ":") }
	first := slices.IndexFunc(o, func(r openingRow) bool { return r.count > 1 })
	if first < 0 {
		return 0
	}
	end := first + slices.IndexFunc(o[first:], func(r openingRow) bool { return !isKey(r) })
	if end < first+2 || !o[end].afterGap || len(o)-end <= end-first || !o.canBeHeader(end) {
		return 0
	}
	return end
}

// start finds the table's first row, below any titles and lines about the export.
func (o opening) start() int {
	counts := make([]int, len(o))
	for i, r := range o {
		counts[i] = r.count
	}
	slices.Sort(counts)
	usual := counts[len(counts)/2]
	start := slices.IndexFunc(o, func(r openingRow) bool { return r.count*2 > usual })
	widest := o[start].count
	for at := start + 1; at < min(len(o), maxTitles); at++ {
		r := o[at]
		if at == len(o)-1 { // only the header of a table with no rows can be last
			if r.count > max(widest, 2) && (r.afterGap || widest == 1) && o.canBeHeader(at) {
				return at
			}
			break
		}
		// A line about the export may have more values than the table, but then the rows below do not match it.
		fitsBetter := len(r.cells) == r.count && len(r.cells) == len(o[at+1].cells) && len(r.cells) < len(o[start].cells)
		if at == start+1 && r.count > 1 && fitsBetter && o.heads(at) && (r.afterGap || o.isEvenFrom(at)) {
			start, widest = at, r.count
		}
		if r.count < widest || (r.count == widest && !r.afterGap) || at == start {
			continue
		}
		headings, values := o.evidence(at)
		above, _ := o.evidence(start)
		switch {
		case values > 0:
			return start
		case o[at+1].count == 1 && widest == 1:
			continue // a remark beside a list
		case r.count == widest && headings > 0 && (above == 0 || !o.canBeHeader(start)),
			r.count > widest && (r.afterGap || widest == 1 || (headings > 0 && (at > start+1 || len(r.cells) > len(o[start].cells)))):
			start = at
		}
		widest = r.count
	}
	return start
}

// isEvenFrom reports whether several rows follow one, all with as many cells as it has.
func (o opening) isEvenFrom(at int) bool {
	return len(o) > at+3 && !slices.ContainsFunc(o[at:], func(r openingRow) bool { return len(r.cells) != len(o[at].cells) })
}

// findLayout finds the header. A sheet gives its width; a CSV file's is its header's.
func findLayout(head []row, sheetWidth int, report *Report) (layout, error) {
	o := newOpening(head)
	if len(o) == 0 {
		return layout{}, errors.New("it is empty")
	}
	l := layout{isSheet: sheetWidth > 0}
	if count := o.comments(); count > 0 && !l.isSheet {
		say := report.note
		if len(o[count].cells) == 1 || slices.ContainsFunc(o[:count], func(r openingRow) bool { return r.count > 1 }) {
			say = report.warn // these could be rows
		}
		say("Left out as comments: %s.", o[:count].describe(l.unit()))
		o = o[count:]
	}
	at := o.keys()
	at += o[at:].start()
	hasHeader := o.canBeHeader(at)
	if !hasHeader && at > 0 && !o[at].afterGap && (l.isSheet || len(o[at-1].cells) == len(o[at].cells) || (at == 1 && o[0].count > 1)) {
		at, hasHeader = at-1, true // a header with few names
	}
	l.headings, l.bodyLine = make([]string, max(sheetWidth, len(o[at].cells))), o[at].line
	top, firstData := at, at
	if hasHeader {
		top, at = l.takeHeader(o, at, report)
		firstData = at + 1
	} else {
		report.warn("It seems to have no header, so %s %d (%s) is data and the columns are numbered.", l.unit(), l.bodyLine, o[at].row)
	}
	l.learn(o, at, firstData)
	l.noteTitles(o[:top], report)
	l.noteUnnamed(report)
	return l, nil
}

// learn notes what the rows below one are like, and keeps those from the first of the data on.
func (l *layout) learn(o opening, above, firstData int) {
	for column := range l.headings {
		l.typed = append(l.typed, o.kindBelow(above, column) > textCell)
	}
	for _, r := range o[firstData:] {
		if r.count > 1 {
			l.sample = append(l.sample, r.row)
		}
	}
}

// noteUnnamed doubts a header that leaves several columns of values without a name. One is usual, for the rows' labels.
func (l *layout) noteUnnamed(report *Report) {
	unnamed := l.usedColumns()
	for _, heading := range l.headings {
		if heading != "" {
			unnamed--
		}
	}
	if l.header.cells != nil && unnamed > 1 {
		report.warn("%d columns have values but no heading, so %s %d (%s) may not be the whole header.", unnamed, l.unit(), l.header.line, l.header)
	}
}

func (l *layout) noteTitles(titles opening, report *Report) {
	if len(titles) == 0 {
		return
	}
	say := report.note
	if len(titles) > 4 || l.header.cells == nil || slices.ContainsFunc(titles, func(r openingRow) bool { return r.count > 2 }) {
		say = report.warn // these look less like a title than like data, or like a header
	}
	say("Left out above the table: %s.", titles.describe(l.unit()))
}
