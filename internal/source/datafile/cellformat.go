package datafile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// cellFormat is what a cell's style says its number means.
type cellFormat struct {
	date, clock, elapsed bool
	// padTo is the width of a code shown with leading zeros.
	padTo int
}

// cellFormats lists the formats by style number.
func (w *workbook) cellFormats() ([]cellFormat, error) {
	if w.parts[w.stylesPart] == nil {
		return nil, nil
	}
	type numberFormat struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []numberFormat `xml:"numFmts>numFmt"`
		Cells  []numberFormat `xml:"cellXfs>xf"`
	}
	if err := w.decode(w.stylesPart, &styles); err != nil {
		return nil, err
	}
	custom := map[int]cellFormat{}
	for _, f := range styles.Custom {
		custom[f.ID] = customFormat(f.Code)
	}
	formats := make([]cellFormat, len(styles.Cells))
	for i, style := range styles.Cells {
		if f, ok := custom[style.ID]; ok {
			formats[i] = f
		} else {
			formats[i] = builtInFormat(style.ID)
		}
	}
	return formats, nil
}

func builtInFormat(id int) cellFormat {
	in := func(first, last int) bool { return first <= id && id <= last }
	return cellFormat{
		date:    in(14, 17) || id == 22 || in(27, 31) || in(34, 36) || in(50, 58),
		clock:   in(18, 21) || in(32, 33) || id == 45 || id == 47,
		elapsed: id == 46,
	}
}

var (
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|standard`)
	codeFormat     = regexp.MustCompile(`^0([-\\" ]*0)+$`)
	elapsedUnit    = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

func customFormat(code string) cellFormat {
	if codeFormat.MatchString(code) {
		return cellFormat{padTo: min(strings.Count(code, "0"), 64)}
	}
	code = strings.ToLower(code)
	symbols := formatLiterals.ReplaceAllString(code, "")
	f := cellFormat{elapsed: elapsedUnit.MatchString(code), clock: strings.ContainsAny(symbols, "hs")}
	f.date = strings.ContainsAny(symbols, "yd") || (strings.Contains(symbols, "m") && !f.clock)
	f.date = f.date && !strings.Contains(symbols, "#")
	return f
}

// cell turns a stored number into a cell.
func (f cellFormat) cell(stored string, from1904 bool) (string, error) {
	n, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return "", fmt.Errorf("%s is not a number", quote(stored))
	}
	const lastDay = 2_958_465 // the end of the year 9999
	const longestSpan = 3650  // more days than this are a date whose format shows only the time
	switch isTime := n >= 0 && n <= lastDay; {
	case isTime && (f.elapsed || (f.clock && !f.date && n <= longestSpan)):
		milliseconds := int64(math.Round(n * 86_400_000))
		return fmt.Sprintf("%02d:", milliseconds/3_600_000) + time.UnixMilli(milliseconds).UTC().Format("04:05.999"), nil
	case isTime && (f.date || f.clock):
		return serialDate(n, from1904), nil
	case allDigits(stored) && len(stored) < f.padTo:
		return strings.Repeat("0", f.padTo-len(stored)) + stored, nil
	case allDigits(strings.TrimPrefix(stored, "-")):
		return numberTag + stored, nil
	}
	// A spreadsheet shows 15 digits; the rest is the noise of binary arithmetic.
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'e', 14, 64), 64)
	if size := math.Abs(n); size >= 1e21 || (size < 1e-9 && size > 0) {
		return numberTag + strconv.FormatFloat(n, 'e', -1, 64), nil
	}
	return numberTag + strconv.FormatFloat(n, 'f', -1, 64), nil
}

func serialDate(days float64, from1904 bool) string {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case from1904:
		days += 1462
	case days < 60: // Excel counts a 29 February 1900
		days++
	}
	moment := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*86_400_000))).UTC()
	return strings.TrimSuffix(moment.Format("2006-01-02 15:04:05.999"), " 00:00:00")
}
