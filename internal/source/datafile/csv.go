package datafile

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// noSeparator is for a file of one column.
const noSeparator = '\x1f'

// separators are in the order that wins a tie: a comma is the likeliest to be part of a value.
var separators = []rune{'\t', ';', '|', ','}

var separatorNames = map[rune]string{'\t': "tabs", ';': "semicolons", '|': "pipes", ',': "commas", ' ': "spaces"}

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`^"?sep=([\t;|,])`)

// spacedNames finds a header with spaces between quoted names, as R's write.table makes it. Other spaces are part of a value.
var spacedNames = regexp.MustCompile(`^[^\t;|,]*" "[^\t;|,]*$`)

type dialect struct {
	separator rune
	// announced says that the first line only names the separator.
	announced bool
	// padded says that spaces follow each separator.
	padded bool
	// returnsOnly says that lines end in a carriage return alone.
	returnsOnly bool
	// quotesLabels says that the first two lines start with a quotation mark.
	quotesLabels bool
	// maySplitAtSpaces says that a file of one column would also be a table if spaces were separators.
	maySplitAtSpaces bool
	quoting          quoting
}

// quoting is how a value holds a quotation mark.
type quoting int

const (
	doubledQuotes quoting = iota
	// spacedQuotes are doubled too, and have white space between them and the separator.
	spacedQuotes
	// backslashQuotes are what Spark and MySQL write.
	backslashQuotes
	// looseQuotes enclose some values and are part of others, as in 5" pipe.
	looseQuotes
	// plainQuotes enclose nothing, as in a database's dump with tabs.
	plainQuotes
	// singleQuotes enclose values, and may be apostrophes too.
	singleQuotes
)

// hiddenQuote stands for a quotation mark that is text, on its way through encoding/csv.
const hiddenQuote = "\xfb"

var backslashHider = strings.NewReplacer(`\\`, `\\`, `\"`, hiddenQuote)

// quoteSwapper lets encoding/csv, which knows only double quotation marks, read single ones.
var quoteSwapper = strings.NewReplacer(`'`, `"`, `"`, `'`)

// quotings are the ways to read quotation marks, from the strictest to one that takes nearly anything.
func (d dialect) quotings() []quoting {
	if d.quoting == singleQuotes {
		return []quoting{singleQuotes}
	}
	if d.separator == '\t' {
		return []quoting{doubledQuotes, spacedQuotes, backslashQuotes, plainQuotes}
	}
	return []quoting{doubledQuotes, spacedQuotes, backslashQuotes, looseQuotes}
}

func (j *job) importCSV(ctx context.Context, content text) error {
	d, err := sniff(ctx, content, j.options.Separator)
	if err != nil {
		return err
	}
	j.noteDialect(d)
	before := j.report
	for _, d.quoting = range d.quotings() {
		j.report = before
		if err = j.loadCSV(ctx, content, d); !errors.Is(err, csv.ErrBareQuote) && !errors.Is(err, csv.ErrQuote) {
			break
		}
	}
	switch d.quoting {
	case backslashQuotes:
		j.report.note(`\" was read as a quotation mark.`)
	case looseQuotes, plainQuotes:
		j.report.note("Quotation marks that enclose no value were kept as text.")
	case singleQuotes:
		j.report.warn("Single quotation marks around values were taken to enclose them, and dropped.")
	}
	return err
}

func (j *job) noteDialect(d dialect) {
	if name := separatorNames[d.separator]; name != "" && d.separator != ',' {
		j.report.note("Values are separated by %s.", name)
	}
	if d.maySplitAtSpaces {
		j.report.warn(`It was read as one column. If spaces separate its values, give " " as its separator under files in the config.`)
	}
}

func (j *job) loadCSV(ctx context.Context, content text, d dialect) error {
	source := &csvRows{whole: d.rows(ctx, content)}
	all, l, err := j.layOut(source.each, 0, func(head []row) {
		if d.hasRowNames(head) {
			head[0].cells = slices.Insert(head[0].cells, 0, "")
			j.report.warn("The header is one name short, so the first column was taken for row names, as R writes them.")
		}
	})
	if err != nil {
		return err
	}
	l.hasTabs, l.hasLooseQuotes = d.separator == '\t', d.quoting == looseQuotes
	g := l.grid(all)
	g.hasSemicolons = d.separator == ';'
	if j.isLarge() && j.opensFile && d.quoting == doubledQuotes && !d.returnsOnly {
		g.inBlocks = d.inBlocks(ctx, l, content, source, g.rows)
	}
	return j.load(ctx, g)
}

// hasRowNames reports whether each row has one value more than the header, the first of which is unique.
func (d dialect) hasRowNames(head []row) bool {
	names, lastIsUsed := map[string]bool{}, false
	for _, r := range head[min(1, len(head)):] {
		if len(r.cells) == 0 {
			continue
		}
		if len(head[0].cells) < 2 || len(r.cells) != len(head[0].cells)+1 || names[r.cells[0]] {
			return false
		}
		names[r.cells[0]], lastIsUsed = true, lastIsUsed || strings.TrimSpace(r.cells[len(r.cells)-1]) != ""
	}
	// Without R's quotation marks, a comma too many is likelier part of a value such as 1,200.
	return lastIsUsed && (d.separator == '\t' || d.quotesLabels || (d.separator != ',' && len(names) > 1))
}

// sniff picks the separator that splits the most lines alike, unless one is given.
func sniff(ctx context.Context, content text, given string) (dialect, error) {
	var start string
	err := content(func(r io.Reader) error {
		bytes, err := io.ReadAll(io.LimitReader(r, 256<<10))
		start = string(bytes)
		return err
	})
	if err != nil {
		return dialect{}, err
	}
	firstLine, rest, _ := strings.Cut(start, "\n")
	if strings.ContainsRune(firstLine, 0) {
		return dialect{}, errors.New("it is not text, or is UTF-16 with no byte order mark; save it as UTF-8")
	}
	best := dialect{separator: noSeparator, returnsOnly: strings.Count(start, "\r") > 2*strings.Count(start, "\n")}
	best.quotesLabels = strings.HasPrefix(firstLine, `"`) && strings.HasPrefix(rest, `"`)
	if match := separatorLine.FindStringSubmatch(start); match != nil {
		best.separator, best.announced = rune(cmp.Or(given, match[1])[0]), true
		return best, nil
	}
	sample := func(read func(io.Reader) error) error { return read(strings.NewReader(start)) }
	bestScore, candidates := 0, separators
	if spacedNames.MatchString(firstLine) {
		candidates = append(slices.Clone(separators), ' ')
	}
	for _, separator := range candidates {
		if given != "" {
			best.separator = rune(given[0])
			break
		}
		if !strings.ContainsRune(start, separator) {
			continue
		}
		score := dialect{separator: separator, returnsOnly: best.returnsOnly}.score(ctx, sample)
		if score > bestScore {
			bestScore, best.separator = score, separator
		}
	}
	best.maySplitAtSpaces = best.separator == noSeparator && splitsAtSpaces(ctx, sample)
	loose := best
	loose.quoting = looseQuotes
	head, _ := loose.rows(ctx, sample).head(headRows) // the full read reports an error
	if !strings.Contains("\n"+start, "\n\"") && !strings.Contains(start, string(best.separator)+`"`) && hasSingleQuotes(head) {
		best.quoting = singleQuotes
	}
	width, _ := commonestWidth(head)
	best.padded = width > 0 && !unicode.IsSpace(best.separator) && isPadded(head[slices.IndexFunc(head, func(r row) bool { return len(r.cells) == width })])
	return best, nil
}

// splitsAtSpaces reports whether the first line's words head numbers or dates in the second, which is not one value itself.
func splitsAtSpaces(ctx context.Context, sample text) bool {
	head, _ := dialect{separator: ' ', quoting: looseQuotes}.rows(ctx, sample).head(2) // the full read reports an error
	for i := range head {
		head[i].cells = slices.DeleteFunc(head[i].cells, func(cell string) bool { return cell == "" })
	}
	o := newOpening(head)
	if len(o) < 2 || o[0].count < 2 || o[0].count != o[1].count || kindOf(strings.Join(o[1].cells, " ")) != textCell {
		return false
	}
	headings, _ := o.evidence(0)
	return headings > 1
}

// hasSingleQuotes reports whether most rows open a value with a single quotation mark, and close it.
// Spreadsheets write one that is never closed, to mark digits as text.
func hasSingleQuotes(head []row) bool {
	opens := func(cell string) bool { return strings.HasPrefix(strings.TrimSpace(cell), "'") }
	closes := func(cell string) bool { return len(cell) > 1 && strings.HasSuffix(cell, "'") }
	quoted := 0
	for _, r := range head {
		at := slices.IndexFunc(r.cells, opens)
		if at >= 0 && slices.ContainsFunc(r.cells[at:], closes) {
			quoted++
		}
	}
	return quoted > 1 && quoted*2 > len(head)
}

// score grows with the rows that the separator splits alike, and then with their width.
func (d dialect) score(ctx context.Context, sample text) (best int) {
	for _, d.quoting = range d.quotings() {
		// An error only ends the sample here; the full read reports it.
		head, err := d.rows(ctx, sample).head(headRows)
		width, count := commonestWidth(head)
		score := count*maxColumns + min(width, maxColumns-1)
		switch {
		case len(head) == 0 && err != nil && d.quoting == looseQuotes:
			score = 1 // as one column, a header with an open quotation mark would pass
		case width == 0 || d.isOneColumn(newOpening(head), width):
			score = 0
		case err == nil && d.quoting < looseQuotes:
			score += score / 2 // with the right separator, quotation marks are in their places
		}
		best = max(best, score)
		if err == nil {
			break
		}
	}
	return best
}

// commonestWidth leaves out the rows of one cell.
func commonestWidth(head []row) (width, count int) {
	widths := map[int]int{}
	for _, r := range head {
		if n := len(r.cells); n > 1 {
			widths[n]++
			if widths[n] > widths[width] || (widths[n] == widths[width] && n > width) {
				width = n
			}
		}
	}
	return width, widths[width]
}

func isPadded(r row) bool {
	return !slices.ContainsFunc(r.cells[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") })
}

// isOneColumn tells a heading over values that hold the separator from a title over a table of the given width.
func (d dialect) isOneColumn(o opening, width int) bool {
	at := slices.IndexFunc(o, func(r openingRow) bool { return len(r.cells) == width })
	if at < 1 || len(o[0].cells) > 1 {
		return false
	}
	split, alike, onlyCommas := 0, 0, d.separator == ',' && !o[1].afterGap
	for _, r := range o {
		if len(r.cells) > 1 {
			split++
			// Such as 1,5 or "Smith, Jo".
			onlyCommas = onlyCommas && len(r.cells) == 2 && (isPadded(r.row) || kindOf(strings.Join(r.cells, ",")) == numberCell)
		}
		if len(r.cells) == width {
			alike++
		}
	}
	if onlyCommas || (split*2 <= len(o) && len(o[len(o)-1].cells) == 1) {
		return true
	}
	if o.heads(at) || slices.ContainsFunc(o[1:at+1], func(r openingRow) bool { return r.afterGap }) {
		return false
	}
	isHeading := len(strings.Fields(o[0].cells[0])) <= 2
	if split == 1 { // the header of a table with no rows, or the last value
		return isPadded(o[at].row) || !o.canBeHeader(at) || at > 4 || (isHeading && (width == 2 || at > 1 || d.separator != ','))
	}
	below := len(o) - slices.IndexFunc(o, func(r openingRow) bool { return len(r.cells) > 1 })
	return isHeading && (alike*4 < below*3 || o.recurs(at))
}

// rows gives one empty row for each run of empty lines.
func (d dialect) rows(ctx context.Context, content text) rows {
	return func(visit func(row) error) error {
		return content(func(r io.Reader) error {
			if d.returnsOnly {
				r = transform.NewReader(r, runes.Map(returnToFeed))
			}
			r = rewriteLines(ctx, r, maxRowBytes, errLongRow, d.tidier())
			return d.parse(&meter{ctx: ctx, Reader: r, tooMany: errLongRow}, visit)
		})
	}
}

// tidier returns a function that respells each line in turn as encoding/csv wants it.
func (d dialect) tidier() func(line string) string {
	inQuotes := false
	blanksAfterQuote := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([^"]")[` + d.blanks() + `]+(` + regexp.QuoteMeta(string(d.separator)) + `|\r?\n|$)`)
	})
	return func(line string) string {
		if strings.HasSuffix(line, "\r\r\n") { // a CRLF that was written in text mode on Windows
			line = strings.TrimRight(line, "\r\n") + "\n"
		}
		switch d.quoting {
		case spacedQuotes:
			line, inQuotes = d.trimAroundQuotes(line, inQuotes)
		case backslashQuotes:
			line = backslashHider.Replace(line)
		case looseQuotes:
			if strings.Contains(line, `" `) || strings.Contains(line, "\"\t") { // spares most lines the pattern
				line = blanksAfterQuote().ReplaceAllString(line, "$1$2")
			}
		case plainQuotes:
			line = strings.ReplaceAll(line, `"`, hiddenQuote)
		case singleQuotes:
			line = quoteSwapper.Replace(line)
		}
		return line
	}
}

// blanks are the white space that can pad a value.
func (d dialect) blanks() string { return strings.ReplaceAll(" \t", string(d.separator), "") }

// trimAroundQuotes drops the white space outside quoted values, and tells whether the line ends inside one.
func (d dialect) trimAroundQuotes(line string, inQuotes bool) (string, bool) {
	blanks, parts := d.blanks(), strings.Split(line, `"`)
	for i, part := range parts {
		closes, opens := i > 0, i < len(parts)-1
		inQuotes = inQuotes != closes
		// Between two quoted texts, dropping all would make a doubled quotation mark.
		if inQuotes || (closes && opens && strings.Trim(part, blanks) == "") {
			continue
		}
		if closes {
			parts[i] = strings.TrimLeft(parts[i], blanks)
		}
		if opens {
			parts[i] = strings.TrimRight(parts[i], blanks)
		}
	}
	return strings.Join(parts, `"`), inQuotes
}

func returnToFeed(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

var errLongRow = fmt.Errorf("a row is longer than %d MB, or a quotation mark is never closed", maxRowBytes>>20)

func (d dialect) parse(source *meter, visit func(row) error) error {
	reader := csv.NewReader(source)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = d.separator, -1, d.padded
	reader.LazyQuotes = d.quoting == looseQuotes || d.quoting == singleQuotes
	for next := 1; ; {
		source.left = maxRowBytes
		cells, err := reader.Read()
		if source.left < 0 || errors.Is(err, errLongRow) {
			return fmt.Errorf("line %d: %w", next, errLongRow)
		}
		if err != nil {
			return unlessEOF(err)
		}
		if len(cells) > maxColumns {
			return errTooWide
		}
		line, _ := reader.FieldPos(0)
		if line > next {
			if err := visit(row{line: next}); err != nil {
				return err
			}
		}
		last, _ := reader.FieldPos(len(cells) - 1)
		next = last + strings.Count(cells[len(cells)-1], "\n") + 1
		// With loose quotes, a value of several lines may be rows that an open quote swallowed.
		if reader.LazyQuotes && next > line+1 && slices.ContainsFunc(cells, d.swallowsRows) {
			return fmt.Errorf("line %d opens a quotation mark that is not closed properly", line)
		}
		if line == 1 && d.announced {
			continue
		}
		if d.quoting != doubledQuotes {
			for i, cell := range cells {
				cells[i] = d.untidied(cell)
			}
		}
		if err := visit(row{line, cells}); err != nil {
			return err
		}
	}
}

// untidied puts back the quotation marks that the tidier respelled.
func (d dialect) untidied(cell string) string {
	if d.quoting == singleQuotes {
		return quoteSwapper.Replace(cell)
	}
	return strings.ReplaceAll(cell, hiddenQuote, `"`)
}

func (d dialect) swallowsRows(cell string) bool {
	looksLikeRows := strings.Contains(cell, `"`) || (d.quoting == looseQuotes && strings.ContainsRune(cell, d.separator))
	return strings.HasSuffix(cell, "\n") || (strings.Contains(cell, "\n") && looksLikeRows)
}
