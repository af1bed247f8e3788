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
	// wanted is the type that the options name.
	wanted string
	// isUnnamed says that it has no heading.
	isUnnamed bool
	// isOpen says that its values can be read in two ways. Proof, if it is not nil, settles that.
	isOpen bool
	proof  *proof
	*survey
	// shape is that of its lists and objects.
	shape *shape
	verdict
	// chosen is nil for text.
	chosen *trial
	remark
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
	// hasSemicolons says that the file is separated as it is where the comma marks decimals.
	hasSemicolons bool
	// points and commas say that something in the file shows that to be its decimal mark.
	points, commas bool
}

// decide gives each of a file's columns its verdict, and reports whether all are as they were.
func (h habits) decide(columns []*column) (held bool) {
	for _, c := range columns {
		point, comma := &c.trials[pointDecimals], &c.trials[commaDecimals]
		h.commas = h.commas || comma.fits > point.fits
		h.points = h.points || (point.fits == c.filled && point.scale > 0 && comma.misfits > 0)
	}
	h.commas = h.commas || (h.hasSemicolons && !h.points)
	held = true
	for _, c := range columns {
		before := c.verdict
		c.decide(h)
		// A margin, or a separator at the end of each line, is no column.
		if c.filled+c.missing == 0 && c.isUnnamed {
			c.sqlType = ""
		}
		held = held && c.verdict == before
	}
	return held
}

// decide picks the one reading that fits every value.
func (c *column) decide(h habits) {
	c.verdict, c.chosen, c.remark = verdict{sqlType: textType}, nil, remark{}
	best := 0
	for i := range c.trials {
		if c.trials[i].fits > c.trials[best].fits {
			best = i
		}
	}
	t := &c.trials[best]
	rival := c.rivalOf(best)
	c.isOpen = rival != nil && t.fits == c.filled && (t.family == dates || !h.points || h.commas)
	if c.isOpen && c.proof != nil && c.proof.at/2 == best/2 && (c.proof.at != pointDecimals || !h.commas) { // the file's own evidence counts more
		defer c.creditProof(rival.contested)
		t, rival = &c.trials[c.proof.at], nil
	}
	twin, hasTwin := t.twinSpelling()
	switch {
	case textTypeName.MatchString(c.wanted):
	case c.filled == 0, t.fits < c.filled:
		c.explainMisfit(t, rival, h.unit)
	case c.addresses == c.filled, t.family == numbers && t.whole+t.scale == 0: // the latter is only the word INF
	case t.family == numbers && h.quotedIsText && c.tagged == 0 && t.currency != '%' && c.wanted == "":
		c.note = "Text, as the file has these numbers in quotation marks."
	case t.currency == '%':
		c.keepText("its numbers have percent signs", t)
	case t.has(shortYear):
		c.keepText(fmt.Sprintf("%s has a two-digit year, so its century and order are unclear", c.first), t, rival)
	case rival != nil && t.family == dates:
		c.keepText(fmt.Sprintf("%s could have the day or the month first", rival.contested), t, rival)
	case rival != nil && !h.points && !h.commas && t.has(unmarked) && strings.Contains(rival.contested.cell, ",") && t.sqlType() != textType:
		c.choose(t)
		c.doubt = fmt.Sprintf("The comma was taken to mark thousands, so %s is %s. If it marks decimals, the values that had one are 1,000 times too large; decimal_mark, in reread or the config, settles it.",
			rival.contested, t.spell(rival.contested.cell))
	case rival != nil && (!h.points || h.commas):
		c.keepText(fmt.Sprintf("in %s the mark could be for decimals or thousands", rival.contested), t, rival)
	case t.has(zoned | unzoned):
		c.keepText("only some values have a time zone, and a cast reads the others in the session's", t)
	case t.family == nested:
		c.verdict, c.chosen = verdict{c.shape.columnType(), t.reading}, t
	case t.sqlType() == textType:
		c.note = "Kept as text, so that every digit of these long numbers survives."
	case hasTwin && t.whole == 4 && kindOf(fmt.Sprint(twin.units/10)) == yearCell:
		c.note = fmt.Sprintf("Kept as text, as %[1]s and %[1]s0 look like different periods.", twin.plainNumber())
	case hasTwin:
		c.choose(t)
		c.doubt = fmt.Sprintf("The file has both %[1]s and %[1]s0, which became one number. If they are labels, types, in reread or the config, can keep them as VARCHAR.", twin.plainNumber())
	case t.has(guessedCentury):
		c.choose(t)
		c.doubt = "Two-digit years were taken to lie from 1969 to 2068."
	default:
		c.choose(t)
	}
}

// creditProof says that another file settled how a value is read.
func (c *column) creditProof(contested example) {
	if c.chosen != nil {
		c.doubt = strings.TrimSpace(fmt.Sprintf("%s was read as %s, since %s is written that way. %s", contested, c.chosen.spell(contested.cell), c.proof.file, c.doubt))
	}
}

// rivalOf returns the trial after the best, if it reads as many values, and some of them otherwise.
func (c *column) rivalOf(best int) *trial {
	if best+1 < len(c.trials) && c.trials[best+1].fits == c.trials[best].fits && c.trials[best+1].contested.cell != "" {
		return &c.trials[best+1]
	}
	return nil
}

func (c *column) choose(t *trial) {
	c.verdict, c.chosen, c.note = verdict{t.sqlType(), t.reading}, t, c.howRead(t)
}

func (c *column) explainMisfit(t, rival *trial, unit string) {
	switch misfit, missingWord := t.misfit.cell, c.missingWord.cell; {
	case t.family == numbers && misfit != "" && misfit[0] == '0' && allDigits(misfit):
		c.note = fmt.Sprintf("Kept as text for leading zeros, as in %s.", t.misfit)
	case t.fits > 0 && t.fits >= t.misfits:
		if t.family == numbers {
			rival = nil // the advice shows how it reads a mark
		}
		c.keepText(fmt.Sprintf("most values are %s written alike, but not %s in %s %d", t.family, t.misfit, unit, t.misfit.line), t, rival)
	case c.missing > 0 && missingWord != dumpedNull:
		c.note = fmt.Sprintf("%s is text here. If it means no value, use nullif(%s, %s).", c.missingWord, sqltext.NameIfNeeded(c.name), sqltext.String(missingWord))
	}
}

// spell shows how the trial reads a cell that fits it.
func (t *trial) spell(cell string) string {
	var v value
	t.parse(cell, &v)
	if t.family == numbers {
		return v.plainNumber()
	}
	return v.plainTime(t.family == dates)
}

func (c *column) howRead(t *trial) string {
	var notes []string
	if t.respelled.cell != "" {
		notes = append(notes, fmt.Sprintf("Read %s as %s.", t.respelled, t.spell(t.respelled.cell)))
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
	sqlType, _ := t.stored()
	return sqlType
}

// stored is the type that holds all the values that fit, and how they become its bytes.
func (t *trial) stored() (sqlType string, as storage) {
	const moneyScale = 4
	switch {
	case t.family == booleans:
		return "BOOLEAN", asBoolean
	case t.family == times:
		return "TIME", asUnits
	case t.has(zoned):
		return "TIMESTAMPTZ", asUnits
	case t.has(timed):
		return "TIMESTAMP", asUnits
	case t.family == dates:
		return "DATE", asDays
	case t.has(floating) && t.whole <= 15, !t.has(floating) && t.scale > moneyScale && t.digits <= doubleDigits(t.scale):
		return "DOUBLE", asDouble
	case t.has(floating) || t.whole+t.scale > 38 || (t.scale == 0 && t.has(pastBigint)):
		return textType, asText
	case t.scale == 0:
		return "BIGINT", asUnits
	case t.whole+t.scale <= 18:
		return fmt.Sprintf("DECIMAL(18, %d)", t.scale), asDecimal
	}
	return fmt.Sprintf("DECIMAL(38, %d)", t.scale), asWideDecimal
}
