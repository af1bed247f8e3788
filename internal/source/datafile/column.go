package datafile

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const textType = "VARCHAR"

type family string

const (
	numbers  family = "numbers"
	dates    family = "dates"
	times    family = "times"
	booleans family = "true or false"
	nested   family = "lists or objects"
)

// reading is one way to understand a column's text. Two of a family are rivals, and adjacent.
type reading struct {
	family family
	// parse takes a cell that is trimmed and not empty.
	parse func(cell string) (value, bool)
}

var readings = [...]reading{
	{numbers, func(cell string) (value, bool) { return parseNumber(cell, '.') }},
	{numbers, func(cell string) (value, bool) { return parseNumber(cell, ',') }},
	{dates, func(cell string) (value, bool) { return parseDate(cell, true) }},
	{dates, func(cell string) (value, bool) { return parseDate(cell, false) }},
	{times, parseTime},
	{booleans, func(cell string) (value, bool) {
		return value{text: cell}, strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
	}},
	{nested, func(cell string) (value, bool) { return value{text: cell[1:]}, cell[0] == nestedTag[0] }},
}

// value is a cell as one reading understands it.
type value struct {
	// text is a spelling that DuckDB reads exactly; respelled says that a reader may want to know.
	text      string
	respelled bool
	currency  string
	extent
}

// extent is what a type must have room for.
type extent struct {
	// whole and scale count digits before and after the point, and digits the significant ones.
	whole, scale, digits int
	// huge is past BIGINT.
	floating, huge                   bool
	timed, zoned, unzoned, shortYear bool
}

func (e *extent) widen(by extent) {
	e.whole, e.scale, e.digits = max(e.whole, by.whole), max(e.scale, by.scale), max(e.digits, by.digits)
	e.floating, e.huge, e.shortYear = e.floating || by.floating, e.huge || by.huge, e.shortYear || by.shortYear
	e.timed, e.zoned, e.unzoned = e.timed || by.timed, e.zoned || by.zoned, e.unzoned || by.unzoned
}

// missingWords stand for no value in a column that is otherwise not text.
var missingWords = []string{
	"na", "n/a", "n.a.", "nan", "null", "none", "nil", `\n`, "-", "--", "–", "—", "(null)", "<na>", "nat",
	"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!",
}

// dumpedNull is how databases write NULL. Unlike the other words, it is never meant as text.
const dumpedNull = `\N`

func isMissing(text string) bool {
	return len(text) <= 7 && !isDigit(text[len(text)-1]) && slices.ContainsFunc(missingWords, func(word string) bool { return strings.EqualFold(word, text) })
}

// trial is how one reading has fared on a column.
type trial struct {
	*reading
	extent
	fits, misfits int
	// misfit is the first value that failed, at misfitLine.
	misfit     string
	misfitLine int
	// example is the first value that was respelled, and exampleRead what it became.
	example, exampleRead string
	currency             string
	// contested is the first value that the rival before this one reads otherwise.
	contested string
}

// hopeless readings are not worth even a note.
func (t *trial) hopeless() bool { return t.misfits > 20 && t.misfits > t.fits }

// column gathers what a column's values allow, and then holds the verdict.
type column struct {
	name  string
	index int

	trials [len(readings)]trial
	// filled counts values, tagged those that the file called numbers, and missing the words for none.
	filled, tagged, missing int
	first, missingWord      string
	// addresses counts the opening values that are IP addresses, which can pass for millions.
	addresses int

	sqlType string
	// chosen is nil for text.
	chosen *trial
	note   string
	// plain says that DuckDB's own casts would do, and that more plain values cannot change the verdict.
	plain bool
}

func newColumn(name string, index int) *column {
	c := &column{name: name, index: index}
	for i := range readings {
		c.trials[i].reading = &readings[i]
	}
	return c
}

func (c *column) observe(cell string, line int) {
	cell = strings.TrimSpace(cell)
	if cell == "" || cell == emptyText {
		return
	}
	if isMissing(cell) {
		c.missing, c.missingWord = c.missing+1, cmp.Or(c.missingWord, cell)
		return
	}
	c.filled, c.first = c.filled+1, cmp.Or(c.first, cell)
	if cell[0] == numberTag[0] {
		c.tagged++
	}
	if c.addresses == c.filled-1 {
		if _, err := netip.ParseAddr(cell); err == nil {
			c.addresses++
		}
	}
	rival := ""
	for i := range c.trials {
		t := &c.trials[i]
		if t.hopeless() {
			rival = ""
			continue
		}
		v, ok := t.parse(cell)
		if !ok || (v.currency != "" && t.currency != "" && v.currency != t.currency) {
			t.misfits++
			if t.misfits == 1 {
				t.misfit, t.misfitLine = untagged(cell), line
			}
			rival = ""
			continue
		}
		t.fits++
		t.widen(v.extent)
		t.currency = cmp.Or(t.currency, v.currency)
		if v.respelled && t.example == "" {
			t.example, t.exampleRead = cell, v.text
		}
		if rival != "" && rival != v.text && t.contested == "" {
			t.contested = cell
		}
		rival = v.text
	}
}

// usePoints reports whether some columns show that the point is their file's decimal mark, and none that the comma is.
func usePoints(columns []*column) bool {
	shown := false
	for _, c := range columns {
		point, comma := &c.trials[0], &c.trials[1]
		if comma.fits > point.fits {
			return false
		}
		shown = shown || (point.fits == c.filled && point.scale > 0 && comma.misfits > 0)
	}
	return shown
}

// decide picks the one reading that fits every value. With quotedIsText, as in JSON, only the file makes a number.
// With points, the file's other columns have settled the decimal mark.
func (c *column) decide(unit string, quotedIsText, points bool) {
	c.sqlType = textType
	best := 0
	for i := range c.trials {
		if c.trials[i].fits > c.trials[best].fits {
			best = i
		}
	}
	t, name := &c.trials[best], sqltext.NameIfNeeded(c.name)
	switch {
	case c.filled == 0, t.fits < c.filled:
		c.plain, c.note = true, c.whyText(t, name, unit)
	case c.addresses == c.filled, t.family == numbers && t.whole+t.scale == 0: // the latter is only the word INF
		c.plain = true
	case t.family == numbers && quotedIsText && c.tagged == 0:
		c.note = "Text, as the file has these numbers in quotation marks."
	case t.shortYear:
		c.note = fmt.Sprintf("Kept as text: %s has a two-digit year, so its century and order are unclear. Convert with strptime(%s, format), where %%y is the year.", quote(c.first), name)
	case best+1 < len(c.trials) && c.trials[best+1].fits == c.filled && c.trials[best+1].contested != "" && (!points || t.family != numbers):
		c.note = ambiguity(&c.trials[best+1], name)
	case t.zoned && t.unzoned:
		c.note = fmt.Sprintf("Kept as text: only some values have a time zone. %s::TIMESTAMPTZ reads the others in the session's.", name)
	default:
		c.sqlType = t.sqlType()
		if c.sqlType == textType {
			c.plain, c.note = true, "Kept as text, so that every digit of these long numbers survives."
			return
		}
		c.chosen, c.plain, c.note = t, t.example == "" && c.missing == 0, c.howRead(t)
	}
}

func (c *column) whyText(t *trial, name, unit string) string {
	switch misfit := t.misfit; {
	case t.family == numbers && misfit != "" && misfit[0] == '0' && allDigits(misfit):
		return fmt.Sprintf("Kept as text for leading zeros, as in %s.", quote(misfit))
	case t.fits > 0 && t.fits >= t.misfits:
		return fmt.Sprintf("Kept as text: most values are %s written alike, but not %s in %s %d. TRY_CAST gives NULL for what it cannot convert.",
			t.family, quote(misfit), unit, t.misfitLine)
	case strings.HasSuffix(c.first, "%") && kindOf(strings.TrimSuffix(c.first, "%")) > textCell:
		return fmt.Sprintf("Kept as text for the percent sign. Convert with replace(rtrim(%s, ' %%'), ',', '.')::DOUBLE / 100.", name)
	case c.missing > 0 && c.missingWord != dumpedNull:
		return fmt.Sprintf("%s is text here. If it means no value, use nullif(%s, %s).", quote(c.missingWord), name, sqltext.String(c.missingWord))
	}
	return ""
}

func ambiguity(t *trial, name string) string {
	example := t.contested
	if t.family == dates {
		separator, clock := string(strings.TrimLeft(example, "0123456789")[0]), ""
		if t.timed {
			clock = ", adding the time's format"
		}
		return fmt.Sprintf("Kept as text: %s could have the day or the month first. Convert with strptime(%s, '%%d%[3]s%%m%[3]s%%Y') or strptime(%[2]s, '%%m%[3]s%%d%[3]s%%Y')%[4]s.",
			quote(example), name, separator, clock)
	}
	mark, decimal := ".", name
	if strings.Contains(example, ",") {
		mark, decimal = ",", "replace("+name+", ',', '.')"
	}
	return fmt.Sprintf("Kept as text: in %s the %q could mark decimals or thousands. Convert with %s::DECIMAL(18, 3) or replace(%s, '%s', '')::BIGINT.",
		quote(example), mark, decimal, name, mark)
}

func (c *column) howRead(t *trial) string {
	var notes []string
	if t.example != "" {
		notes = append(notes, fmt.Sprintf("Read %s as %s.", quote(t.example), t.exampleRead))
	}
	if t.currency != "" {
		notes = append(notes, "Amounts are in "+t.currency+".")
	}
	if t.timed && t.scale > 6 {
		notes = append(notes, "Times are kept to the microsecond.")
	}
	if c.missing > 0 {
		notes = append(notes, fmt.Sprintf("Words for no value, such as %s, became NULL (%d).", quote(c.missingWord), c.missing))
	}
	return strings.Join(notes, " ")
}

// doubleDigits is how many digits a DOUBLE may take: those that it always
// keeps, or those that programs print for one if the scale says that it was one.
func doubleDigits(scale int) int {
	if scale > 9 {
		return 17
	}
	return 15
}

func (t *trial) sqlType() string {
	const moneyScale = 4
	switch {
	case t.family == booleans:
		return "BOOLEAN"
	case t.family == nested:
		return "JSON"
	case t.family == times:
		return "TIME"
	case t.zoned:
		return "TIMESTAMPTZ"
	case t.timed:
		return "TIMESTAMP"
	case t.family == dates:
		return "DATE"
	case t.floating && t.whole <= 15, !t.floating && t.scale > moneyScale && t.digits <= doubleDigits(t.scale):
		return "DOUBLE"
	case t.floating || t.whole+t.scale > 38 || (t.scale == 0 && t.huge):
		return textType
	case t.scale == 0:
		return "BIGINT"
	case t.whole+t.scale <= 18:
		return fmt.Sprintf("DECIMAL(18, %d)", t.scale)
	}
	return fmt.Sprintf("DECIMAL(38, %d)", t.scale)
}

// plainText spells a cell for DuckDB.
func (c *column) plainText(cell string) (text string, isNull bool, err error) {
	if c.chosen == nil {
		return untagged(cell), cell == "" || cell == dumpedNull, nil
	}
	cell = strings.TrimSpace(cell)
	if cell == "" || cell == emptyText || isMissing(cell) {
		return "", true, nil
	}
	v, ok := c.chosen.parse(cell)
	if !ok || v.scale > c.chosen.scale {
		return "", false, ErrChanged
	}
	return v.text, false, nil
}
