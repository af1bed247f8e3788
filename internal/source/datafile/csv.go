package datafile

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// noSeparator is for a file of one column.
const noSeparator = '\x1f'

// separators are in the order that wins a tie: a comma is the likeliest to be part of a value.
var separators = []rune{'\t', ';', '|', ','}

var separatorNames = map[rune]string{'\t': "tabs", ';': "semicolons", '|': "pipes", ',': "commas"}

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`^"?sep=([\t;|,])`)

type dialect struct {
	separator rune
	// announced says that the first line only names the separator.
	announced bool
	// padded says that spaces follow each separator.
	padded bool
	// returnsOnly says that lines end in a carriage return alone.
	returnsOnly bool
	quoting     quoting
}

// quoting is how a value holds a quotation mark.
type quoting int

const (
	doubledQuotes quoting = iota
	// backslashQuotes are what Spark and MySQL write.
	backslashQuotes
	// looseQuotes enclose some values and are part of others, as in 5" pipe.
	looseQuotes
	// plainQuotes enclose nothing, as in a database's dump with tabs.
	plainQuotes
)

// hiddenQuote stands for a quotation mark that is text, on its way through encoding/csv.
const hiddenQuote = "\xfb"

var quoteHiders = map[quoting]*strings.Replacer{
	backslashQuotes: strings.NewReplacer(`\\`, `\\`, `\"`, hiddenQuote),
	plainQuotes:     strings.NewReplacer(`"`, hiddenQuote),
}

func (j *job) importCSV(ctx context.Context, content text) error {
	d, err := sniff(ctx, content)
	if err != nil {
		return err
	}
	j.noteDialect(d)
	before, lastResort := j.report, looseQuotes
	if d.separator == '\t' {
		lastResort = plainQuotes
	}
	for _, d.quoting = range []quoting{doubledQuotes, backslashQuotes, lastResort} {
		j.report = before
		if err = j.loadCSV(ctx, content, d); !errors.Is(err, csv.ErrBareQuote) && !errors.Is(err, csv.ErrQuote) {
			break
		}
	}
	switch d.quoting {
	case backslashQuotes:
		j.report.note(`\" was read as a quotation mark.`)
	case lastResort:
		j.report.note("Quotation marks that enclose no value were kept as text.")
	}
	return err
}

func (j *job) noteDialect(d dialect) {
	if name := separatorNames[d.separator]; name != "" && d.separator != ',' {
		j.report.note("Values are separated by %s.", name)
	}
}

func (j *job) loadCSV(ctx context.Context, content text, d dialect) error {
	all := d.rows(ctx, content)
	head, err := all.head(headRows)
	if err != nil {
		return err
	}
	if d.separator == '\t' && hasRowNames(head) {
		head[0].cells = slices.Insert(head[0].cells, 0, "")
		j.report.warn("The header is one name short, so the first column was taken for row names, as R writes them.")
	}
	l, err := findLayout(head, 0, &j.report)
	if err != nil {
		return err
	}
	l.hasTabs = d.separator == '\t'
	g := l.grid(all)
	g.hasSemicolons = d.separator == ';'
	if j.isLarge() {
		d.inBlocks(&g, l, content)
	}
	return j.load(ctx, g)
}

// hasRowNames reports whether each row has one value more than the header, the first of which is unique.
func hasRowNames(head []row) bool {
	names, lastIsUsed := map[string]bool{}, false
	for _, r := range head[min(1, len(head)):] {
		if len(head[0].cells) < 2 || len(r.cells) != len(head[0].cells)+1 || names[r.cells[0]] {
			return false
		}
		names[r.cells[0]], lastIsUsed = true, lastIsUsed || r.cells[len(r.cells)-1] != ""
	}
	return lastIsUsed
}

// sniff picks the separator that splits the most lines alike.
func sniff(ctx context.Context, content text) (dialect, error) {
	var start string
	err := content(func(r io.Reader) error {
		bytes, err := io.ReadAll(io.LimitReader(r, 256<<10))
		start = string(bytes)
		return err
	})
	if err != nil {
		return dialect{}, err
	}
	if firstLine, _, _ := strings.Cut(start, "\n"); strings.ContainsRune(firstLine, 0) {
		return dialect{}, errors.New("it is not text, or is UTF-16 with no byte order mark; save it as UTF-8")
	}
	best := dialect{separator: noSeparator, returnsOnly: strings.Count(start, "\r") > 2*strings.Count(start, "\n")}
	if match := separatorLine.FindStringSubmatch(start); match != nil {
		best.separator, best.announced = rune(match[1][0]), true
		return best, nil
	}
	bestScore := 0
	for _, separator := range separators {
		if !strings.ContainsRune(start, separator) {
			continue
		}
		for _, quotes := range []quoting{doubledQuotes, backslashQuotes, plainQuotes, looseQuotes} {
			if quotes == plainQuotes && separator != '\t' {
				continue
			}
			d := dialect{separator: separator, returnsOnly: best.returnsOnly, quoting: quotes}
			// An error only ends the sample here; the full read reports it.
			head, err := d.rows(ctx, func(read func(io.Reader) error) error { return read(strings.NewReader(start)) }).head(headRows)
			if separator == ',' && isOneColumn(head) {
				break
			}
			score, padded := splitScore(head)
			if err == nil && quotes < looseQuotes {
				score += score / 2 // with the right separator, quotation marks are in their places
			}
			if score > bestScore {
				bestScore, best.separator, best.padded = score, separator, padded && separator != '\t'
			}
			if err == nil {
				break
			}
		}
	}
	return best, nil
}

// isOneColumn reports whether, right below a lone heading, commas only split values such as 1,5 or "Smith, Jo".
func isOneColumn(head []row) bool {
	return len(head) > 1 && len(head[0].cells) == 1 && len(head[1].cells) > 0 && !slices.ContainsFunc(head[1:], func(r row) bool {
		return len(r.cells) > 2 || (len(r.cells) == 2 && !strings.HasPrefix(r.cells[1], " ") && kindOf(strings.Join(r.cells, ",")) != numberCell)
	})
}

// splitScore grows with the rows that have the commonest width above one, and then with that width.
func splitScore(head []row) (score int, padded bool) {
	head = slices.DeleteFunc(head, func(r row) bool { return len(r.cells) == 0 })
	widths, width, split := map[int]int{}, 0, 0
	for _, r := range head {
		if n := len(r.cells); n > 1 {
			widths[n]++
			split++
			if widths[n] > widths[width] || (widths[n] == widths[width] && n > width) {
				width = n
			}
		}
	}
	// A few split lines under one that is not are values with a comma in them, unless they close the sample below a title.
	if width == 0 || (len(head[0].cells) == 1 && split*2 <= len(head) && (split < 2 || len(head[len(head)-1].cells) == 1)) {
		return 0, false
	}
	first := head[slices.IndexFunc(head, func(r row) bool { return len(r.cells) == width })]
	padded = !slices.ContainsFunc(first.cells[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") })
	return widths[width]*maxColumns + min(width, maxColumns-1), padded
}

// rows gives one empty row for each run of empty lines.
func (d dialect) rows(ctx context.Context, content text) rows {
	return func(visit func(row) error) error {
		return content(func(r io.Reader) error {
			if d.returnsOnly {
				r = transform.NewReader(r, runes.Map(returnToFeed))
			}
			if hider := quoteHiders[d.quoting]; hider != nil {
				r = rewriteLines(ctx, r, maxRowBytes, errLongRow, hider.Replace)
			}
			return d.parse(&meter{ctx: ctx, Reader: r, tooMany: errLongRow}, visit)
		})
	}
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
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = d.separator, -1, d.quoting == looseQuotes, d.padded
	for next := 1; ; {
		source.left = maxRowBytes
		cells, err := reader.Read()
		if source.left < 0 {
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
		if d.quoting == looseQuotes && next > line+1 && slices.ContainsFunc(cells, d.swallowsRows) {
			return fmt.Errorf("line %d opens a quotation mark that is not closed properly", line)
		}
		if line == 1 && d.announced {
			continue
		}
		if d.quoting != doubledQuotes {
			for i, cell := range cells {
				cells[i] = strings.ReplaceAll(cell, hiddenQuote, `"`)
			}
		}
		if err := visit(row{line, cells}); err != nil {
			return err
		}
	}
}

func (d dialect) swallowsRows(cell string) bool {
	return strings.HasSuffix(cell, "\n") || (strings.Contains(cell, "\n") && strings.ContainsAny(cell, `"`+string(d.separator)))
}
