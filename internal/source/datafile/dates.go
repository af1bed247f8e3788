package datafile

import (
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

const microsPerDay = 86_400_000_000

// monthNames are English, German, French and Spanish.
var monthNames = [12]string{
	"january januar janvier enero", "february februar février febrero", "march märz mrz mars marzo", "april avril abril",
	"may mai mayo", "june juni juin junio", "july juli juillet julio", "august août agosto", "september septembre septiembre",
	"october oktober octobre octubre", "november novembre noviembre", "december dezember décembre diciembre",
}

// foldedWord is a word with one bit of each byte set. That is the same for both cases of the letters in months' names.
type foldedWord [12]byte

func fold(word string) (folded foldedWord) {
	for i := range min(len(word), len(folded)) {
		folded[i] = word[i] | 0x20
	}
	return folded
}

// monthNumbers maps each start of a name, from three letters on, to its month. One that two months share maps to 0.
var monthNumbers = sync.OnceValue(func() map[foldedWord]int {
	months := map[foldedWord]int{}
	for i, names := range monthNames {
		for name := range strings.FieldsSeq(names) {
			for end := len(name); utf8.RuneCountInString(name[:end]) >= 3; end-- {
				start := fold(name[:end])
				if month, taken := months[start]; taken && month != i+1 {
					months[start] = 0
				} else {
					months[start] = i + 1
				}
			}
		}
	}
	return months
})

// field reads a run of digits.
func (c *cursor) field() (n, count int) {
	long, count := c.digits(0)
	return int(long), count
}

// skipOneOf passes over the next byte if it is in a set, and returns it.
func (c *cursor) skipOneOf(set string) byte {
	for i := range len(set) {
		if c.skip(set[i]) {
			return set[i]
		}
	}
	return 0
}

// skipWord passes over one of some words, in either case.
func (c *cursor) skipWord(words ...string) bool {
	for _, word := range words {
		if len(*c) >= len(word) && (*c)[0]|0x20 == word[0]|0x20 && strings.EqualFold(string(*c)[:len(word)], word) {
			*c = (*c)[len(word):]
			return true
		}
	}
	return false
}

// letters reads a word.
func (c *cursor) letters() string {
	text, end := string(*c), 0
	for end < len(text) && (text[end] >= utf8.RuneSelf || ('a' <= text[end]|0x20 && text[end]|0x20 <= 'z')) {
		end++
	}
	*c = (*c)[end:]
	return text[:end]
}

// date is a date's fields as they were written.
type date struct{ year, month, day, yearDigits int }

// order is that of the numbers in a date that has no name of a month, and does not start with a year in full.
type order string

const dmy, mdy, ymd order = "dmy", "mdy", "ymd"

// dateReading reads dates in an order that is only tried, or one that is known.
func dateReading(o order, isKnown bool) *reading {
	return &reading{family: dates, order: o, parse: func(cell string, v *value) bool { return parseDate(cell, o, isKnown, v) }}
}

// parseDate reads a date, with or without a time.
func parseDate(text string, o order, isKnown bool, v *value) bool {
	*v = value{}
	if len(text) < 6 || len(text) > 60 {
		return false
	}
	c := cursor(text)
	d, ok := c.dateInDigits(o, isKnown, v)
	if !ok {
		c, v.alike, v.respelled = cursor(text), true, true
		d, ok = c.dateWithName()
	}
	if !ok || (d.yearDigits != 2 && d.yearDigits != 4) || d.month < 1 || d.month > 12 || d.day < 1 {
		return false
	}
	if d.yearDigits == 2 && isKnown {
		d.year, d.yearDigits, v.traits = 1969+(d.year+31)%100, 4, guessedCentury // as POSIX has it
	}
	day := monthStart(d.year, d.month) + d.day - 1
	if day >= monthStart(d.year, d.month+1) {
		return false
	}
	if c != "" && (!c.skipToClock() || !c.clock(v)) {
		return false
	}
	v.units += int64(day) * microsPerDay
	v.set(shortYear, d.yearDigits == 2)
	v.set(unzoned, !v.has(zoned))
	return true
}

// monthStart counts the days from 1970 to the first of a month, which may be the 13th. It is several times as quick as time.Date.
func monthStart(year, month int) int {
	// Counted from March of the year -400, a leap day ends its year and nothing is negative.
	const daysTo1970 = 865_565
	months := uint(year+400)*12 + uint(month) - 3
	years := months / 12
	return int(years*365+years/4-years/100+years/400+(months%12*153+2)/5) - daysTo1970
}

func (c *cursor) dateInDigits(o order, isKnown bool, v *value) (d date, ok bool) {
	first, firstDigits := c.field()
	separator := c.skipOneOf("-/.")
	second, secondDigits := c.field()
	if separator == 0 || !c.skip(separator) || secondDigits < 1 || secondDigits > 2 {
		return d, false
	}
	third, thirdDigits := c.field()
	if firstDigits == 4 {
		v.alike, v.respelled = true, separator != '-' || secondDigits+thirdDigits != 4
		return date{first, second, third, 4}, thirdDigits <= 2
	}
	isVersion := separator == '.' && thirdDigits < 4 && firstDigits+secondDigits < 4
	v.respelled, ok = true, firstDigits <= 2 && !isVersion
	switch o {
	case dmy:
		return date{third, second, first, thirdDigits}, ok
	case ymd:
		return date{first, second, third, firstDigits}, ok && thirdDigits <= 2
	case mdy:
	}
	return date{third, first, second, thirdDigits}, ok && (isKnown || separator != '.' || second > 12) // with points, the day comes first everywhere
}

// dateWithName reads such dates as "Mon, 5th Jan 2026" and "January 5, 2026".
func (c *cursor) dateWithName() (d date, ok bool) {
	if c.skipWord("mon", "tue", "wed", "thu", "fri", "sat", "sun") {
		c.letters()
		c.skip(',')
		if !c.skip(' ') {
			return d, false
		}
	}
	name := c.letters()
	if name != "" {
		c.skip('.')
		if c.skipOneOf(" -") == 0 {
			return d, false
		}
	}
	day, dayDigits := c.field()
	c.skipWord("st", "nd", "rd", "th")
	if name != "" {
		c.skip(',')
		ok = c.skipOneOf(" -") != 0
	} else {
		c.skip('.')
		c.skipOneOf(" /-")
		name = c.letters()
		c.skip('.')
		c.skip(',')
		c.skipOneOf(" /-")
		ok = name != ""
	}
	if !ok || dayDigits > 2 {
		return d, false
	}
	d.day, d.month = day, monthNumbers()[fold(name)]
	d.year, d.yearDigits = c.field()
	return d, true
}

func (c *cursor) skipToClock() bool {
	if c.skipOneOf("Tt") != 0 {
		return true
	}
	c.skip(',')
	before := len(*c)
	*c = cursor(strings.TrimLeft(string(*c), " "))
	return len(*c) < before
}

// sixtieths reads minutes or seconds.
func (c *cursor) sixtieths() (int, bool) {
	n, count := c.field()
	return n, count == 2 && n < 60
}

// clock reads the rest of the text as a time of day, which it gives in UTC if it has a zone.
func (c *cursor) clock(v *value) bool {
	hour, hourDigits := c.field()
	if hourDigits < 1 || hourDigits > 2 || hour > 23 || !c.skip(':') {
		return false
	}
	minute, ok := c.sixtieths()
	second, nanos := 0, 0
	if ok && c.skip(':') {
		second, ok = c.sixtieths()
		if ok && c.skipOneOf(".,") != 0 {
			var count int
			nanos, count = c.field()
			ok = count > 0 && count <= 9
			for range 9 - count {
				nanos *= 10
			}
		}
	}
	if !ok {
		return false
	}
	if *c != "" {
		_ = c.skip(' ') || c.skipWord("\u202f")
		if isPM := c.skipWord("pm"); isPM || c.skipWord("am") {
			if hour > 12 {
				return false
			}
			hour, v.respelled = hour%12, true
			if isPM {
				hour += 12
			}
		}
		c.skip(' ')
		v.set(zoned, *c != "")
		offset, ok := c.zone()
		if !ok {
			return false
		}
		minute -= offset
	}
	v.units, v.traits = int64((hour*60+minute)*60+second)*1e6+int64(nanos/1000), v.traits|timed
	v.set(pastMicros, nanos%1000 != 0)
	return true
}

// zone reads the rest of the text, if there is any, as minutes ahead of UTC.
func (c *cursor) zone() (minutes int, ok bool) {
	sign := c.skipOneOf("+-")
	if sign == 0 {
		c.skipWord("z", "utc", "gmt")
		return 0, *c == ""
	}
	hours, count := c.field()
	switch {
	case count == 4:
		hours, minutes = hours/100, hours%100
		ok = minutes < 60
	case count == 2 && c.skip(':'):
		minutes, ok = c.sixtieths()
	default:
		ok = count == 2
	}
	minutes += 60 * hours
	if sign == '-' {
		minutes = -minutes
	}
	return minutes, ok && hours <= 14 && *c == ""
}

// parseTime wants seconds or AM or PM, since 12:30 may as well be minutes or a score.
func parseTime(text string, v *value) bool {
	*v = value{}
	c := cursor(text)
	return len(text) > len("12:30") && c.clock(v) && !v.has(zoned)
}

// plainTime spells a date, a time of day or both as SQL does.
func (v *value) plainTime(hasDate bool) string {
	var parts []string
	moment := time.UnixMicro(v.units).UTC()
	if hasDate {
		parts = append(parts, moment.Format(time.DateOnly))
	}
	if v.has(timed) {
		parts = append(parts, moment.Format("15:04:05.999999"))
	}
	if v.has(zoned) {
		parts = append(parts, "UTC")
	}
	return strings.Join(parts, " ")
}
