package datafile

import (
	"fmt"
	"strings"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const textType = "VARCHAR"

// column is what is known of a column's values, and the verdict on them.
type column struct {
	name string
	*survey
	// shape is that of its lists and objects.
	shape *shape
	verdict
	// chosen is nil for text.
	chosen *trial
	note   string
}

// verdict is how a column is read. One with no type is left out.
type verdict struct {
	sqlType string
	reading *reading
}

func newColumn(name string) *column {
	return &column{name: name, survey: newSurvey(nil), shape: new(shape)}
}

func (c *column) isKept() bool { return c.sqlType != "" }

// habits is what a file's format and all its columns say about each.
type habits struct {
	// unit is what a row's position is called.
	unit string
	// quotedIsText says that the format tells numbers from text by itself.
	quotedIsText bool
	// points says that some columns show the point to be the decimal mark, and none the comma.
	points bool
}

func usePoints(columns []*column) bool {
	shown := false
	for _, c := range columns {
		point, comma := &c.trials[pointDecimals], &c.trials[commaDecimals]
		if comma.fits > point.fits {
			return false
		}
		shown = shown || (point.fits == c.filled && point.scale > 0 && comma.misfits > 0)
	}
	return shown
}

// decide picks the one reading that fits every value.
func (c *column) decide(h habits) {
	c.verdict, c.chosen, c.note = verdict{sqlType: textType}, nil, ""
	best := 0
	for i := range c.trials {
		if c.trials[i].fits > c.trials[best].fits {
			best = i
		}
	}
	t, name := &c.trials[best], sqltext.NameIfNeeded(c.name)
	switch {
	case c.filled == 0, t.fits < c.filled:
		c.note = c.whyText(t, name, h.unit)
	case c.addresses == c.filled, t.family == numbers && t.whole+t.scale == 0: // the latter is only the word INF
	case t.family == numbers && h.quotedIsText && c.tagged == 0:
		c.note = "Text, as the file has these numbers in quotation marks."
	case t.has(shortYear):
		c.note = fmt.Sprintf("Kept as text: %s has a two-digit year, so its century and order are unclear. Convert with strptime(%s, format), where %%y is the year.", c.first, name)
	case best+1 < len(c.trials) && c.trials[best+1].fits == c.filled && c.trials[best+1].contested.cell != "" && (!h.points || t.family != numbers):
		c.note = ambiguity(&c.trials[best+1], name)
	case t.has(zoned | unzoned):
		c.note = fmt.Sprintf("Kept as text: only some values have a time zone. %s::TIMESTAMPTZ reads the others in the session's.", name)
	case t.family == nested:
		c.verdict, c.chosen = verdict{c.shape.columnType(), t.reading}, t
	case t.sqlType() == textType:
		c.note = "Kept as text, so that every digit of these long numbers survives."
	default:
		c.verdict, c.chosen, c.note = verdict{t.sqlType(), t.reading}, t, c.howRead(t)
	}
}

func (c *column) whyText(t *trial, name, unit string) string {
	switch misfit, first, missingWord := t.misfit.cell, c.first.cell, c.missingWord.cell; {
	case t.family == numbers && misfit != "" && misfit[0] == '0' && allDigits(misfit):
		return fmt.Sprintf("Kept as text for leading zeros, as in %s.", t.misfit)
	case t.fits > 0 && t.fits >= t.misfits:
		return fmt.Sprintf("Kept as text: most values are %s written alike, but not %s in %s %d. TRY_CAST gives NULL for what it cannot convert.",
			t.family, t.misfit, unit, t.misfit.line)
	case strings.HasSuffix(first, "%") && kindOf(strings.TrimSuffix(first, "%")) > textCell:
		return fmt.Sprintf("Kept as text for the percent sign. Convert with replace(rtrim(%s, ' %%'), ',', '.')::DOUBLE / 100.", name)
	case c.missing > 0 && missingWord != dumpedNull:
		return fmt.Sprintf("%s is text here. If it means no value, use nullif(%s, %s).", c.missingWord, name, sqltext.String(missingWord))
	}
	return ""
}

func ambiguity(t *trial, name string) string {
	example := t.contested.cell
	if t.family == dates {
		separator, clock := string(strings.TrimLeft(example, "0123456789")[0]), ""
		if t.has(timed) {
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
	var v value
	if t.respelled.cell != "" && t.parse(t.respelled.cell, &v) {
		read := v.plainTime(t.family == dates)
		if t.family == numbers {
			read = v.plainNumber()
		}
		notes = append(notes, fmt.Sprintf("Read %s as %s.", t.respelled, read))
	}
	if t.currency != 0 {
		notes = append(notes, fmt.Sprintf("Amounts are in %c.", t.currency))
	}
	if t.has(pastMicros) {
		notes = append(notes, "Times are kept to the microsecond.")
	}
	if c.missing > 0 {
		notes = append(notes, fmt.Sprintf("Words for no value, such as %s, became NULL (%d).", c.missingWord, c.missing))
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
	case t.family == times:
		return "TIME"
	case t.has(zoned):
		return "TIMESTAMPTZ"
	case t.has(timed):
		return "TIMESTAMP"
	case t.family == dates:
		return "DATE"
	case t.has(floating) && t.whole <= 15, !t.has(floating) && t.scale > moneyScale && t.digits <= doubleDigits(t.scale):
		return "DOUBLE"
	case t.has(floating) || t.whole+t.scale > 38 || (t.scale == 0 && t.has(pastBigint)):
		return textType
	case t.scale == 0:
		return "BIGINT"
	case t.whole+t.scale <= 18:
		return fmt.Sprintf("DECIMAL(18, %d)", t.scale)
	}
	return fmt.Sprintf("DECIMAL(38, %d)", t.scale)
}
