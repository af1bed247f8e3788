package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxSections = 200
	// lookahead is the rows that show whether a table starts: its titles, its header and its first values.
	lookahead = 16
	// maxSummary is the most rows of a table that only introduces a wider one.
	maxSummary = 5
)

// Section is one of several tables that follow each other in a file or a sheet.
type Section struct {
	// Suffix tells its name from the others'.
	Suffix string
	// First and Last are its lines, with its titles.
	First, Last int

	title string
	// rows counts its first rows of data, once another section follows it.
	rows, width int
}

// ownRows narrows a file's rows to those of the job's table, and returns the first of them too.
// If that table has the file's own name, a whole pass over its rows reports the others.
func (j *job) ownRows(all rows, isSheet bool) (own rows, head []row, err error) {
	own = all.between(j.table.section.First, j.table.section.Last)
	if j.table.section.First == 0 {
		main, err := mainSection(all, isSheet)
		if err != nil {
			return nil, nil, err
		}
		j.opensFile = main == 0
		own = func(visit func(row) error) error {
			sections, err := split(all, isSheet, main, visit)
			if err == nil && main < len(sections) {
				j.report.Others = slices.Delete(sections, main, main+1)
			}
			return err
		}
	}
	head, err = own.head(headRows)
	return own, head, err
}

// mainSection is the place of the first table that is no summary, such as the balances above a bank's transactions.
func mainSection(all rows, isSheet bool) (main int, err error) {
	head, err := all.head(headRows)
	if err != nil {
		return 0, err
	}
	sections, err := split(rowsOf(head), isSheet, -1, nil)
	for main+1 < len(sections) && sections[main].rows <= maxSummary && sections[main].width < sections[main+1].width {
		main++
	}
	return main, err
}

var errPastSection = errors.New("the section has ended")

func (all rows) between(first, last int) rows {
	return func(visit func(row) error) error {
		err := all(func(r row) error {
			switch {
			case r.line > last:
				return errPastSection
			case r.line < first:
				return nil
			}
			return visit(r)
		})
		if errors.Is(err, errPastSection) {
			return nil
		}
		return err
	}
}

// splitter is one pass that finds where each table starts.
type splitter struct {
	isSheet  bool
	sections []Section
	// ahead is the rows that are read and not yet placed.
	ahead []row
	// head is the first rows of the last section, and table their layout once it is needed.
	head  []row
	table *layout
	// cells is how many the last row with several had.
	cells    int
	afterGap bool
	// headerLine is where the last section's header is. No other can start before it.
	headerLine int
}

// split finds the sections, and visits the rows of the wanted one.
func split(all rows, isSheet bool, wanted int, visit func(row) error) ([]Section, error) {
	s := splitter{isSheet: isSheet, sections: []Section{{First: 1}}}
	next := func() error {
		r := s.place()
		if len(s.sections) > maxSections {
			return fmt.Errorf("it holds more than %d tables, one below the other; save them as files of their own", maxSections)
		}
		if len(s.sections)-1 != wanted {
			return nil
		}
		return visit(r)
	}
	err := all(func(r row) error {
		s.ahead = append(s.ahead, r)
		if len(s.ahead) < lookahead {
			return nil
		}
		return next()
	})
	for err == nil && len(s.ahead) > 0 {
		err = next()
	}
	nameSections(s.sections)
	return s.sections, err
}

// place takes the next row, and starts a section with it if it opens a table.
func (s *splitter) place() row {
	r := s.ahead[0]
	isBlank := !slices.ContainsFunc(r.cells, isFilled)
	changesWidth := !s.isSheet && len(r.cells) != s.cells && len(s.ahead) > 1 && (len(s.ahead[1].cells) == len(r.cells) || isComment(r))
	if !isBlank && r.line > s.headerLine && (len(s.head) == 0 || s.afterGap || changesWidth) {
		s.consider(newOpening(s.ahead))
	}
	s.ahead, s.afterGap = slices.Delete(s.ahead, 0, 1), isBlank
	if len(r.cells) > 1 {
		s.cells = len(r.cells)
	}
	if !isBlank {
		s.sections[len(s.sections)-1].Last = r.line
	}
	if len(s.head) < headRows && (!isBlank || len(s.head) > 0) {
		s.head, s.table = append(s.head, r), nil
	}
	return r
}

func isComment(r row) bool { return len(r.cells) > 0 && strings.HasPrefix(r.cells[0], "# ") }

// consider starts a section if the rows ahead are any titles and then a header, and those behind are a table.
func (s *splitter) consider(o opening) {
	at := slices.IndexFunc(o, func(r openingRow) bool { return r.count > 1 && !isComment(r.row) })
	// Of several blocks of single texts, only the last is a title. The others are footnotes.
	if at < 0 || (at > 1 && slices.ContainsFunc(o[1:at], func(r openingRow) bool { return r.afterGap })) {
		return
	}
	next := Section{First: s.ahead[0].line, width: o[at].count}
	for _, r := range o[:at] {
		if kindOf(r.label()) == numberCell {
			return
		}
		next.title = cmp.Or(next.title, strings.Trim(untagged(r.label()), "#-=* "))
	}
	last := &s.sections[len(s.sections)-1]
	if len(s.head) == 0 {
		last.title = next.title
		return
	}
	for column := range o[at].cells {
		if o.kind(at, column) == numberCell {
			return
		}
	}
	if s.table == nil {
		s.table = new(layout)
		*s.table, _ = findLayout(s.head, s.sheetWidth(), &Report{}) // it fails only where there are no rows, and so no table
	}
	if (len(s.sections) == 1 && !s.table.isTable()) || !s.startsTable(o, at, next.title) {
		return
	}
	last.rows = len(s.table.sample)
	last.width = s.table.usedColumns()
	s.sections, s.head, s.headerLine = append(s.sections, next), nil, o[at].line
}

func (s *splitter) sheetWidth() (width int) {
	for _, r := range s.head {
		if s.isSheet {
			width = max(width, len(r.cells))
		}
	}
	return width
}

// isTable tells a table from the keys and values that describe an export.
func (l layout) isTable() bool {
	count, _ := l.header.filled()
	switch {
	case len(l.sample) >= maxTitles:
		return true
	case count < 2 || len(l.sample) == 0 || strings.HasSuffix(l.header.label(), ":"):
		return false
	case count > 2:
		return true
	}
	for column, typed := range l.typed {
		if typed && !slices.ContainsFunc(l.sample, func(r row) bool { return kindOf(r.cell(column)) == textCell }) {
			return true
		}
	}
	return false
}

// usedColumns counts the columns that have a heading, or a value in the first rows.
func (l layout) usedColumns() (count int) {
	for column, heading := range l.headings {
		if heading != "" || slices.ContainsFunc(l.sample, func(r row) bool { return r.cell(column) != "" }) {
			count++
		}
	}
	return count
}

var pageTitle = regexp.MustCompile(`(?i)\b(?:page|seite|página|continued)\b`)

// startsTable reports whether a row ahead is the header of another table than the last.
func (s *splitter) startsTable(o opening, at int, title string) bool {
	l, header := s.table, o[at]
	if header.line <= l.bodyLine || hasTotalLabel(header.row) {
		return false
	}
	if slices.Equal(header.cells, l.header.cells) {
		return s.afterGap && title != "" && title != s.sections[len(s.sections)-1].title && !pageTitle.MatchString(title)
	}
	end := at + 1
	for end < len(o) && !o[end].afterGap {
		end++
	}
	o = o[:end]
	_, values := o.evidence(at)
	// One row alone that is wider may only have a remark beside it.
	isWider := header.count > l.usedColumns() && (at > 0 || (end > at+1 && o[at+1].count > l.usedColumns()))
	switch {
	case values > 0:
		return false
	case end == at+1: // a table with no rows
		return at > 0 && (isComment(o[0].row) || (s.afterGap && isWider))
	case !s.afterGap && at == 0:
		return len(header.cells) != len(l.headings) && o.labels(at) > 1
	}
	isOtherWidth := !s.isSheet && len(header.cells) == header.count && len(header.cells) == len(o[at+1].cells) && len(header.cells) != s.cells
	if isWider || (isOtherWidth && (at > 0 || o.heads(at))) {
		return true
	}
	// A row of data may have a word where a number belongs, but it shares its other texts with the rows around it.
	around := slices.Concat(o[at:], newOpening(l.sample))
	if o.labels(at) > 0 {
		return o.labels(at) > 1 || (header.count*2 > o[at+1].count && !around.recurs(0))
	}
	headings, _ := o.evidence(at)
	namesYears := headings > 1 && o.kind(at, len(header.cells)-1) >= yearCell
	return header.count >= o[at+1].count && l.readsAsHeader(header.row) && l.readsAsHeader(o[at+1].row) || (namesYears && at > 0)
}

// nameSections gives each section a suffix of its own: from its title, or else its place.
func nameSections(sections []Section) {
	const mostWords = 6
	uses := map[string]int{}
	for i, section := range sections {
		words := strings.Split(plainName(section.title), "_")
		sections[i].Suffix = strings.Join(words[:min(len(words), mostWords)], "_")
		uses[sections[i].Suffix]++
	}
	for i, section := range sections {
		if section.Suffix == "" || uses[section.Suffix] > 1 || strings.HasPrefix(section.Suffix, "table_") {
			sections[i].Suffix = "table_" + strconv.Itoa(i+1)
		}
	}
}

// MayHold reports whether a name could be that of a section of the table's file, which only an import can tell.
func (t Table) MayHold(name string) bool {
	return (t.format == csvFormat || t.format == workbookFormat) && t.section.First == 0 && !t.IsStack() && strings.HasPrefix(name, t.Name+"_")
}

// Of returns the table of a section that this table's import reported.
func (t Table) Of(section Section) Table {
	span := ", " + t.Span(section)
	t.whole = t.Name
	t.section, t.Name, t.Display, t.Source = section, t.Name+"_"+section.Suffix, t.Display+span, t.Source+span
	t.Signature += span
	return t
}

// Span says where a section lies.
func (t Table) Span(section Section) string {
	return fmt.Sprintf("%ss %d to %d", layout{isSheet: t.format == workbookFormat}.unit(), section.First, section.Last)
}
