package datafile

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const spaces = " \u00a0\u202f\u2009"

// parseNumber reads a number whose decimal mark is a point or a comma. It
// refuses what is likelier a code: leading zeros, or a telephone number.
func parseNumber(cell string, mark byte) (v value, ok bool) {
	text, isTagged := strings.CutPrefix(cell, numberTag)
	if isTagged {
		mark = '.'
	}
	written, negative, plus := text, false, false
	if !isDigit(text[0]) || !isDigit(text[len(text)-1]) {
		text, v.currency, negative, plus = stripSigns(width.Fold.String(text))
		if text == "" {
			return v, false
		}
		if strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity") {
			v.text, v.floating = plainNumber(negative, "inf", ""), true
			return v, true
		}
	}
	exponent := ""
	if at := strings.IndexAny(text, "eE"); at > 0 {
		text, exponent = text[:at], text[at:]
	}
	grouped, fraction, hasMark := strings.Cut(text, string(rune(mark)))
	whole, ok := ungroup(grouped, mark)
	isCode := (len(whole) > 1 && whole[0] == '0') || (plus && !hasMark && len(whole) > 6) ||
		(exponent != "" && !hasMark && !isTagged && !strings.ContainsAny(exponent, "+-"))
	if !ok || isCode || !allDigits(fraction) || (hasMark && fraction == "") || whole+fraction == "" {
		return v, false
	}
	v.whole, v.scale, v.floating = len(whole), len(fraction), exponent != ""
	v.digits = v.whole + v.scale
	if whole == "0" || whole == "" {
		v.digits = len(strings.TrimLeft(fraction, "0"))
	}
	v.text = written
	if isPlain := whole == grouped && whole != "" && (mark == '.' || !hasMark) && strings.TrimPrefix(written, "-") == text+exponent; !isPlain {
		v.text, v.respelled = plainNumber(negative, whole, fraction)+exponent, true
	}
	if v.floating {
		number, err := strconv.ParseFloat(v.text, 64)
		return v, err == nil && !math.IsInf(number, 0) && (number != 0 || strings.Trim(whole+fraction, "0") == "")
	}
	if v.whole >= 19 {
		_, err := strconv.ParseInt(v.text, 10, 64)
		v.huge = err != nil
	}
	return v, true
}

func plainNumber(negative bool, whole, fraction string) string {
	whole = cmp.Or(whole, "0")
	if negative {
		whole = "-" + whole
	}
	if fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

// stripSigns takes off one sign, which may be an accountant's brackets, and one currency symbol.
func stripSigns(text string) (rest, currency string, negative, plus bool) {
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		text, negative = text[1:len(text)-1], true
	}
	take := func(r rune, leading bool) bool {
		switch signed := negative || plus; {
		case !signed && (r == '-' || r == '−' || (r == '–' && leading)):
			negative = true
		case !signed && r == '+' && leading:
			plus = true
		case currency == "" && unicode.Is(unicode.Sc, r):
			currency = string(r)
		default:
			return false
		}
		return true
	}
	for {
		if r, size := utf8.DecodeRuneInString(text); take(r, true) {
			text = text[size:]
		} else if r, size := utf8.DecodeLastRuneInString(text); take(r, false) {
			text = text[:len(text)-size]
		} else {
			return text, currency, negative, plus
		}
		if currency != "" {
			text = strings.Trim(text, spaces)
		}
	}
}

// ungroup takes the separators out of thousands, or of Indian lakhs.
func ungroup(grouped string, mark byte) (digits string, ok bool) {
	at := strings.IndexFunc(grouped, func(r rune) bool { return r < '0' || r > '9' })
	if at < 0 {
		return grouped, true
	}
	separator, _ := utf8.DecodeRuneInString(grouped[at:])
	if at == 0 || at > 3 || grouped[0] == '0' || separator == rune(mark) || !strings.ContainsRune(",.'’"+spaces, separator) {
		return "", false
	}
	groups := strings.Split(grouped, string(separator))
	for i, group := range groups[1:] {
		isLakh := separator == ',' && len(group) == 2 && at < 3 && i+2 < len(groups)
		if !allDigits(group) || (len(group) != 3 && !isLakh) {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return true
}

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
