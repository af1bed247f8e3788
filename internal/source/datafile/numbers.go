package datafile

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// shortDigits is how many digits both an int64 and a float64 always hold.
const shortDigits = 15

// isGap reports whether a rune is a space that can stand inside a number.
func isGap(r rune) bool { return r == ' ' || r == '\u00a0' || r == '\u202f' || r == '\u2009' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return true
}

// number reads digits that a pattern matched; nothing is zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// cursor is the text that is still to be read.
type cursor string

// digits reads a run of digits onto the end of a number.
func (c *cursor) digits(n int64) (longer int64, count int) {
	text := *c
	for ; count < len(text) && isDigit(text[count]); count++ {
		n = n*10 + int64(text[count]-'0')
	}
	*c = text[count:]
	return n, count
}

// skip passes over the next byte if it is the given one.
func (c *cursor) skip(b byte) bool {
	if *c == "" || (*c)[0] != b {
		return false
	}
	*c = (*c)[1:]
	return true
}

// parseNumber reads a number whose decimal mark is a point or a comma. It
// refuses what is likelier a code: leading zeros, or a telephone number.
func parseNumber(cell string, mark byte, v *value) bool {
	if cell[0] == numberTag[0] {
		return readNumber(cell[1:], '.', true, v)
	}
	return readNumber(cell, mark, false, v)
}

// readNumber is parseNumber once any tag is off.
func readNumber(text string, mark byte, isTagged bool, v *value) bool {
	*v = value{}
	written, negative, plus := text, false, false
	switch endsInDigit := isDigit(text[len(text)-1]); {
	case endsInDigit && isDigit(text[0]):
	case endsInDigit && text[0] == '-' && isDigit(text[1]):
		text, negative = text[1:], true
	default:
		if strings.Contains(text, "\xef") { // the first byte of every full-width digit and sign
			text = width.Fold.String(text)
		}
		text, v.currency, negative, plus = stripSigns(text)
		v.respelled = true
		if text == "" {
			v.whole, v.alike = 1, true
			return v.currency != 0 && v.currency != '%' && negative // "$ -" is an accountant's zero
		}
		if strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity") {
			v.long, v.traits, v.respelled, v.alike = signed(negative, "inf"), floating, false, true
			return true
		}
	}
	rest := cursor(text)
	v.units, v.whole = rest.digits(0)
	isGrouped := rest != "" && rest[0] != mark && rest[0]|0x20 != 'e'
	if (text[0] == '0' && (v.whole > 1 || isGrouped)) || (isGrouped && !rest.groups(v, mark)) {
		return false
	}
	hasMark := rest.skip(mark)
	if hasMark {
		v.units, v.scale = rest.digits(v.units)
	}
	exponent := string(rest)
	isCode := (plus && !hasMark && v.whole > 6) || (exponent != "" && !hasMark && !isTagged && !strings.ContainsAny(exponent, "+-"))
	if isCode || (hasMark && v.scale == 0) || v.whole+v.scale == 0 || (exponent != "" && exponent[0]|0x20 != 'e') {
		return false
	}
	mantissa := text[:len(text)-len(exponent)]
	fraction := mantissa[len(mantissa)-v.scale:]
	v.digits, v.alike = v.whole+v.scale, isTagged || (!hasMark && !isGrouped)
	v.set(floating, exponent != "")
	v.set(unmarked, !hasMark && !isGrouped)
	v.set(bare, v.currency == 0)
	if v.whole == 0 || text[0] == '0' {
		v.digits = len(strings.TrimLeft(fraction, "0"))
	}
	v.respelled = v.respelled || isGrouped || (hasMark && mark != '.')
	if negative {
		v.units = -v.units
	}
	if !v.has(floating) && v.whole+v.scale <= shortDigits {
		return true
	}
	v.long = written
	if v.respelled {
		digits := strings.Map(onlyDigit, mantissa)
		v.long = signed(negative, withPoint(cmp.Or(digits[:v.whole], "0"), fraction)) + exponent
	}
	if v.has(floating) {
		n, err := strconv.ParseFloat(v.long, 64)
		return err == nil && allDigits(strings.TrimLeft(exponent[1:], "+-")) && (n != 0 || strings.Trim(mantissa, "0.,") == "")
	}
	if v.whole >= 19 {
		_, err := strconv.ParseInt(v.long, 10, 64)
		v.set(pastBigint, err != nil)
	}
	return true
}

func onlyDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func signed(negative bool, digits string) string {
	if negative {
		return "-" + digits
	}
	return digits
}

func withPoint(whole, fraction string) string {
	if fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

// stripSigns takes off one sign, which may be an accountant's brackets, and one currency symbol or percent sign.
func stripSigns(text string) (rest string, currency rune, negative, plus bool) {
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		text, negative = text[1:len(text)-1], true
	}
	take := func(r rune, leading bool) bool {
		switch signed := negative || plus; {
		case !signed && (r == '-' || r == '−' || (r == '–' && leading)):
			negative = true
		case !signed && r == '+' && leading:
			plus = true
		case currency == 0 && (r == '$' || (r == '%' && !leading) || (r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r))):
			currency = r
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
		if currency != 0 {
			text = strings.TrimFunc(text, isGap)
		}
	}
}

// groups reads on through thousands, or Indian lakhs, after a number's first digits.
func (c *cursor) groups(v *value, mark byte) bool {
	r, size := utf8.DecodeRuneInString(string(*c))
	if v.whole == 0 || v.whole > 3 || r == rune(mark) || (r != ',' && r != '.' && r != '\'' && r != '’' && !isGap(r)) {
		return false
	}
	separator, mayBeLakhs, count := string(*c)[:size], r == ',' && v.whole < 3, 0
	for strings.HasPrefix(string(*c), separator) {
		*c = (*c)[size:]
		v.units, count = c.digits(v.units)
		v.whole += count
		if count != 3 && (count != 2 || !mayBeLakhs) {
			return false
		}
	}
	return count == 3
}

// plainNumber spells a number as SQL does.
func (v *value) plainNumber() string {
	if v.long != "" {
		return v.long
	}
	digits := strconv.FormatInt(max(v.units, -v.units), 10)
	digits = strings.Repeat("0", max(0, v.scale+1-len(digits))) + digits
	point := len(digits) - v.scale
	return signed(v.units < 0, withPoint(digits[:point], digits[point:]))
}

// float is the nearest DOUBLE. A short number and its power of ten are exact, so their quotient is rounded once.
func (v *value) float() float64 {
	if v.long == "" {
		return float64(v.units) / math.Pow10(v.scale)
	}
	n, _ := strconv.ParseFloat(v.long, 64) // parseNumber has checked it
	return n
}

// scaled is the number times ten to a power, for a result that an int64 holds.
func (v *value) scaled(scale int) int64 {
	n := v.units
	for range scale - v.scale {
		n *= 10
	}
	return n
}

// scaledWide is scaled for up to 38 digits, as the halves of a two's complement number.
func (v *value) scaledWide(scale int) (low, high uint64) {
	n, _ := new(big.Int).SetString(strings.Replace(v.plainNumber(), ".", "", 1)+strings.Repeat("0", scale-v.scale), 10)
	half := new(big.Int).SetUint64(math.MaxUint64)
	return new(big.Int).And(n, half).Uint64(), n.And(n.Rsh(n, 64), half).Uint64()
}
