package datafile

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"
)

type family int

const (
	numbers family = iota
	dates
	times
	booleans
	nested
)

func (f family) String() string {
	return [...]string{"numbers", "dates", "times", "true or false", "lists or objects"}[f]
}

// reading is one way to understand a column's text. Two of a family are rivals, and adjacent.
type reading struct {
	family family
	// parse takes a cell that is trimmed and not empty.
	parse func(cell string, into *value) bool
	// order is that of a date's numbers.
	order order
}

// The places of the rivals among the readings.
const pointDecimals, commaDecimals, dayFirst, monthFirst = 0, 1, 2, 3

var readings = [...]*reading{
	pointDecimals: {family: numbers, parse: func(cell string, v *value) bool { return parseNumber(cell, '.', v) }},
	commaDecimals: {family: numbers, parse: func(cell string, v *value) bool { return parseNumber(cell, ',', v) }},
	dayFirst:      dateReading(dmy, false),
	monthFirst:    dateReading(mdy, false),
	{family: times, parse: parseTime},
	{family: booleans, parse: func(cell string, v *value) bool {
		*v = value{units: int64(len("false") - len(cell))}
		return strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
	}},
	{family: nested, parse: func(cell string, _ *value) bool { return cell[0] == nestedTag[0] }},
}

// fits reports whether the reading takes a cell that is trimmed and not empty.
func (r *reading) fits(cell string) bool { return r.parse(cell, new(value)) }

// value is a cell as one reading understands it.
type value struct {
	// units counts a number's last decimal place, or a time's microseconds. True is 1.
	units int64
	// long spells a number that has an exponent or many digits.
	long     string
	currency rune
	// respelled says that a reader may want to know how it was read, and alike that the rival reading gives the same.
	respelled, alike bool
	extent
}

// extent is what a type must have room for.
type extent struct {
	// whole and scale count digits before and after the point, and digits the significant ones.
	whole, scale, digits int
	traits
}

func (e *extent) widen(by *extent) {
	e.whole, e.scale, e.digits, e.traits = max(e.whole, by.whole), max(e.scale, by.scale), max(e.digits, by.digits), e.traits|by.traits
}

// traits is a set of things that are so of a value, or of some value of a column.
type traits uint16

const (
	floating traits = 1 << iota
	pastBigint
	// unmarked numbers have no point or comma, and bare ones no sign of a currency or a percentage.
	unmarked
	bare
	timed
	pastMicros
	zoned
	unzoned
	// shortYear has two digits, and so has guessedCentury, which is read all the same.
	shortYear
	guessedCentury
)

func (t traits) has(all traits) bool { return t&all == all }

func (t *traits) set(trait traits, when bool) {
	if when {
		*t |= trait
	}
}

// missingWords stand for no value in a column that is otherwise not text.
var missingWords = []string{
	"na", "n/a", "n.a.", "nan", "null", "none", "nil", `\n`, "-", "--", "–", "—", ".", "..", "...", "…", "(null)", "<na>", "nat",
	"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!",
}

const longestMissing = len("#value!")

// dumpedNull is how databases write NULL. Unlike the other words, it is never meant as text.
const dumpedNull = `\N`

func isMissing(text string) bool {
	return mayBeMissing(text) && slices.ContainsFunc(missingWords, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) })
}

// mayBeMissing spares most cells the list, in which a word that starts with a letter is short.
func mayBeMissing(text string) bool {
	return len(text) <= longestMissing && !isDigit(text[len(text)-1]) && (text[0]|0x20-'a' >= 26 || (text[0]|0x20 == 'n' && len(text) <= len("null")))
}

// example is the first cell of some kind.
type example struct {
	cell string
	line int
}

func (e *example) offer(cell string, line int) {
	if e.cell == "" || line < e.line {
		*e = example{strings.Clone(cell), line} // the cell may be part of a large block
	}
}

func (e *example) merge(other example) {
	if other.cell != "" {
		e.offer(other.cell, other.line)
	}
}

func (e example) String() string { return quote(untagged(e.cell)) }

// trial is how one reading has fared on a column.
type trial struct {
	*reading
	// rival is the trial before this one, if that is of the same family.
	rival *trial
	extent
	fits, misfits int
	currency      rune
	// contested is a value that the rival before this one reads otherwise.
	misfit, respelled, contested, priced example

	// tenths holds, for some numbers of one decimal place, whether they were written with one place, two or both.
	tenths map[int64]uint8

	// last is the latest cell, if it fits and the rival has not read it for both.
	last     value
	lastFits bool
}

// hopeless readings are not worth even a note.
func (t *trial) hopeless() bool { return t.misfits > 20 && t.misfits > t.fits }

// value is the latest cell, if it fits.
func (t *trial) value() *value {
	if t.rival != nil && t.rival.lastFits && t.rival.last.alike {
		return &t.rival.last
	}
	return &t.last
}

// try reads a cell, after the rival has. One that has become hopeless has lastFits unset for good.
func (t *trial) try(cell string, line int) {
	v := t.value()
	t.lastFits = v != &t.last || t.parse(cell, v)
	if t.lastFits && v.currency != 0 {
		t.priced.offer(cell, line)
		t.currency = cmp.Or(t.currency, v.currency)
		t.lastFits = v.currency == t.currency
	}
	if !t.lastFits {
		t.misfits++
		t.misfit.offer(cell, line)
		return
	}
	t.fits++
	t.widen(&v.extent)
	if t.family == numbers && (v.scale == 1 || v.scale == 2) && len(t.tenths) < maxTenths {
		t.noteTenths(v)
	}
	if v.respelled {
		t.respelled.offer(cell, line)
	}
	if t.rival != nil && t.rival.lastFits && (t.rival.last.units != v.units || t.rival.last.scale != v.scale) {
		t.contested.offer(cell, line)
	}
}

// maxTenths is more than any column of labels has.
const maxTenths = 2000

func (t *trial) noteTenths(v *value) {
	if t.tenths == nil {
		t.tenths = map[int64]uint8{}
	}
	if v.scale == 1 {
		t.tenths[v.units] |= 1
	} else if v.units%10 == 0 {
		t.tenths[v.units/10] |= 2
	}
}

// twinSpelling finds the least number that was written both as 1.1 and as 1.10 are.
func (t *trial) twinSpelling() (v value, found bool) {
	for tenths, places := range t.tenths {
		if places == 1|2 && tenths%10 != 0 && (!found || tenths < v.units) {
			v, found = value{units: tenths, extent: extent{scale: 1}}, true
		}
	}
	return v, found
}

func (t *trial) merge(other *trial) {
	if t.tenths == nil && other.tenths != nil {
		t.tenths = map[int64]uint8{}
	}
	hasRoom := len(t.tenths) < maxTenths
	for tenths, places := range other.tenths {
		if hasRoom || t.tenths[tenths] != 0 {
			t.tenths[tenths] |= places
		}
	}
	if t.currency != 0 && other.currency != 0 && t.currency != other.currency {
		t.fits, t.misfits = t.fits-1, t.misfits+1
		t.misfit.merge(slices.MaxFunc([]example{t.priced, other.priced}, func(a, b example) int { return a.line - b.line }))
	}
	t.fits, t.misfits, t.currency = t.fits+other.fits, t.misfits+other.misfits, cmp.Or(t.currency, other.currency)
	t.widen(&other.extent)
	t.misfit.merge(other.misfit)
	t.respelled.merge(other.respelled)
	t.contested.merge(other.contested)
	t.priced.merge(other.priced)
}

// survey gathers what a column's values allow.
type survey struct {
	trials [len(readings)]trial
	// live holds the trials that are not hopeless.
	live []*trial
	// filled counts values, tagged those that the file called numbers, and missing the words for none.
	filled, tagged, missing int
	first, missingWord      example
	// addresses counts the opening values that are IP addresses, which can pass for millions.
	addresses int
}

// newSurvey starts from nothing, but does not try again what an earlier survey, if any, found hopeless.
func newSurvey(earlier *survey) *survey {
	s := new(survey)
	for i := range readings {
		s.trials[i].reading = readings[i]
		if earlier != nil {
			s.trials[i].reading = earlier.trials[i].reading
		}
		if earlier == nil || !earlier.trials[i].hopeless() {
			s.live = append(s.live, &s.trials[i])
		}
	}
	s.trials[commaDecimals].rival, s.trials[monthFirst].rival = &s.trials[pointDecimals], &s.trials[dayFirst]
	return s
}

// isVisible reports whether a byte is ASCII and no space. Such tests spare most cells a call.
func isVisible(b byte) bool { return b > ' ' && b < utf8.RuneSelf }

// learnsNothing reports whether a cell is just one more value of a column that can only be text.
func (s *survey) learnsNothing(cell string) bool {
	return len(s.live) == 0 && s.addresses < s.filled && cell != "" && isVisible(cell[0]) && !mayBeMissing(cell)
}

// observe reports whether the cell holds a value, which the live trials have then read.
func (s *survey) observe(cell string, line int) bool {
	if cell == "" {
		return false
	}
	if (!isVisible(cell[0]) && cell[0] < nestedTag[0]) || !isVisible(cell[len(cell)-1]) {
		cell = strings.TrimSpace(cell)
		if cell == "" || cell == emptyText {
			return false
		}
	}
	if mayBeMissing(cell) && isMissing(cell) {
		s.missing++
		s.missingWord.offer(cell, line)
		return false
	}
	if s.addresses == s.filled { // as is so for the first value
		s.first.offer(cell, line)
		if _, err := netip.ParseAddr(cell); err == nil {
			s.addresses++
		}
	}
	s.filled++
	if cell[0] == numberTag[0] {
		s.tagged++
	}
	someFailed := false
	for _, t := range s.live {
		t.try(cell, line)
		someFailed = someFailed || !t.lastFits
	}
	if someFailed {
		s.live = slices.DeleteFunc(s.live, (*trial).hopeless)
	}
	return true
}

// mergeSurveys sums some surveys that were made after an earlier one.
func mergeSurveys(earlier *survey, parts []*survey) *survey {
	s := newSurvey(earlier)
	for i := range s.trials {
		if earlier.trials[i].hopeless() {
			s.trials[i] = earlier.trials[i]
		}
	}
	for _, part := range parts {
		s.merge(part)
	}
	return s
}

func (s *survey) merge(part *survey) {
	s.filled, s.tagged, s.missing, s.addresses = s.filled+part.filled, s.tagged+part.tagged, s.missing+part.missing, s.addresses+part.addresses
	s.first.merge(part.first)
	s.missingWord.merge(part.missingWord)
	for i := range s.trials {
		s.trials[i].merge(&part.trials[i])
	}
}
