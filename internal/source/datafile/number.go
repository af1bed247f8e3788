package datafile

import (
	"cmp"
	"math"
	"strconv"
	"strings"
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
