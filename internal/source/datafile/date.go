package datafile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// datePatterns are compiled on first use, to keep them out of the start-up.
var datePatterns = sync.OnceValue(func() (p struct{ digits, dayFirst, monthFirst, clock *regexp.Regexp }) {
	const weekday, nth, rest = `^(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?`, `(?:st|nd|rd|th)?`, `(?:(?:T|,? +)(.+))?$`
	p.digits = regexp.MustCompile(`^(\d{4}|\d\d?)([-/.])(\d\d?)([-/.])(\d{4}|\d\d?)` + rest)
	p.dayFirst = regexp.MustCompile(weekday + `(\d\d?)` + nth + `\.?[ /-]?([a-zäéû]{3,10})\.?,?[ /-]?(\d{4}|\d\d)` + rest)
	p.monthFirst = regexp.MustCompile(weekday + `([a-z]{3,9})\.?[ -](\d\d?)` + nth + `,?[ -](\d{4}|\d\d)` + rest)
	p.clock = regexp.MustCompile(`^(?i)(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?[ \x{202f}]?([AP]M)? ?(Z|UTC|GMT|[-+](?:0\d|1[0-4])(?::?[0-5]\d)?)?$`)
	return p
})

// monthNames are English, German, French and Spanish.
var monthNames = [12]string{
	"january januar janvier enero", "february februar février febrero", "march märz mrz mars marzo", "april avril abril",
	"may mai mayo", "june juni juin junio", "july juli juillet julio", "august août agosto", "september septembre septiembre",
	"october oktober octobre octubre", "november novembre noviembre", "december dezember décembre diciembre",
}

// monthNumber returns "" unless exactly one month starts with the name.
func monthNumber(name string) string {
	starts := func(names string) bool { return strings.Contains(" "+names, " "+strings.ToLower(name)) }
	at := slices.IndexFunc(monthNames[:], starts)
	if at < 0 || slices.ContainsFunc(monthNames[at+1:], starts) {
		return ""
	}
	return strconv.Itoa(at + 1)
}

// parseDate reads a date, with or without a time. The order matters only to one that is all digits and ends in its year.
func parseDate(text string, dayFirst bool) (v value, ok bool) {
	if len(text) < 6 || len(text) > 60 {
		return v, false
	}
	if v, ok := parseISO(text); ok {
		return v, true
	}
	var year, month, day, clock string
	patterns := datePatterns()
	if m := patterns.digits.FindStringSubmatch(text); m != nil && m[2] == m[4] {
		clock = m[6]
		switch {
		case len(m[1]) == 4:
			year, month, day = m[1], m[3], m[5]
		case m[2] == "." && len(m[5]) < 4 && len(m[1]+m[3]) < 4:
			return v, false // a version
		case dayFirst:
			day, month, year = m[1], m[3], m[5]
		case m[2] == "." && number(m[3]) <= 12:
			return v, false // with points, the day comes first everywhere
		default:
			month, day, year = m[1], m[3], m[5]
		}
	} else if m := patterns.dayFirst.FindStringSubmatch(text); m != nil {
		day, month, year, clock = m[1], monthNumber(m[2]), m[3], m[4]
	} else if m := patterns.monthFirst.FindStringSubmatch(text); m != nil {
		month, day, year, clock = monthNumber(m[1]), m[2], m[3], m[4]
	}
	if len(year) < 2 {
		return v, false
	}
	date := fmt.Sprintf("%04d-%02d-%02d", number(year), number(month), number(day))
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		return v, false
	}
	if clock != "" {
		v, ok = parseClock(clock)
		if !ok {
			return v, false
		}
		date += " " + v.text
	}
	v.text, v.shortYear, v.unzoned = date, len(year) == 2, !v.zoned
	v.respelled = !strings.HasPrefix(text, date[:10]) || v.respelled
	return v, true
}

// parseISO is a short cut for the commonest spellings.
func parseISO(text string) (v value, ok bool) {
	var layout string
	switch {
	case text[4] != '-':
		return v, false
	case len(text) == len(time.DateOnly):
		layout, v.unzoned = time.DateOnly, true
	case len(text) == len(time.DateTime) && text[13] == ':':
		layout, v.unzoned, v.timed = time.DateOnly+text[10:11]+time.TimeOnly, true, true
	case len(text) == len(time.DateTime)+1 && text[13] == ':':
		layout, v.zoned, v.timed = time.RFC3339, true, true
	default:
		return v, false
	}
	if v.timed && text[10] != ' ' && text[10] != 'T' {
		return v, false
	}
	v.text = text
	_, err := time.Parse(layout, text)
	return v, err == nil
}

func parseClock(text string) (v value, ok bool) {
	if len(text) < 4 || !isDigit(text[0]) {
		return v, false
	}
	m := datePatterns().clock.FindStringSubmatch(text)
	if m == nil {
		return v, false
	}
	hour, fraction, half, zone := number(m[1]), m[4], strings.ToUpper(m[5]), m[6]
	if hour > 23 || (half != "" && hour > 12) {
		return v, false
	}
	if half != "" {
		hour %= 12
	}
	if half == "PM" {
		hour += 12
	}
	v.text = fmt.Sprintf("%02d:%s:%s", hour, m[2], cmp.Or(m[3], "00"))
	if fraction != "" {
		v.text += "." + fraction
	}
	if zone != "" && zone[0] > '9' {
		zone = "Z"
	}
	v.text += zone
	v.timed, v.zoned, v.scale, v.respelled = true, zone != "", len(strings.TrimRight(fraction, "0")), half != ""
	return v, true
}

// parseTime wants seconds or AM or PM, since 12:30 may as well be minutes or a score.
func parseTime(text string) (value, bool) {
	v, ok := parseClock(text)
	return v, ok && !v.zoned && len(text) > len("12:30")
}

// number reads digits that a pattern matched; nothing is zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
