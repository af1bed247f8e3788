package xlsx

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/duckgate/duckgate/internal/engine"
)

const (
	// excelDigits is how many significant digits Excel keeps of a number.
	excelDigits = 15
	// excelDecimals is the most decimals that a number format can show.
	excelDecimals = 30
	textFormat    = "@"
)

// cell is a value of one of the types that excelize takes, and its number format.
type cell struct {
	value  any
	format string
	// rounded says that a float lost digits.
	rounded bool
}

// typedCell turns the text of a value that is not of kind Text into a cell of
// Excel's matching type, if that can hold it.
func typedCell(kind engine.Kind, text string) (cell, bool) {
	switch kind {
	case engine.Boolean:
		return cell{value: text == "true"}, true
	case engine.Integer, engine.Decimal:
		return exactCell(text)
	case engine.Float:
		return floatCell(text)
	default:
		return timeCell(kind, text)
	}
}

func exactCell(text string) (cell, bool) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	digits := strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "0")
	number, err := strconv.ParseFloat(text, 64)
	format := "0"
	if fraction != "" {
		format = "0." + strings.Repeat("0", min(len(fraction), excelDecimals))
	}
	return cell{value: number, format: format}, err == nil && len(digits) <= excelDigits
}

func floatCell(text string) (cell, bool) {
	number, err := strconv.ParseFloat(text, 64)
	size := math.Abs(number)
	kept := toExcelDigits(number)
	return cell{value: kept, rounded: kept != number}, err == nil && (size == 0 || (size >= 2.2251e-308 && size < 9.99999999999999e307))
}

// toExcelDigits rounds, since excelize would otherwise cut 2.9999999999999996 to 2.99999999999999.
func toExcelDigits(number float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', excelDigits-1, 64), 64)
	return rounded
}

func timeCell(kind engine.Kind, text string) (cell, bool) {
	t, ok := kind.ParseTime(text)
	// A cell counts days in a double, which tells microseconds apart until 2079.
	resolution := time.Microsecond
	if t.Year() >= 2079 {
		resolution = time.Millisecond
	}
	if !ok || t.Nanosecond()%int(resolution) != 0 {
		return cell{}, false
	}
	clock := "hh:mm:ss"
	if t.Nanosecond() != 0 {
		clock += ".000"
	}
	format := "yyyy-mm-dd " + clock
	switch kind {
	case engine.TimeOfDay:
		return cell{value: toExcelDigits(t.Sub(t.Truncate(24*time.Hour)).Hours() / 24), format: clock}, true
	case engine.Date:
		format = "yyyy-mm-dd"
	case engine.Instant: // Excel has no zones: the cell holds the local time and shows the offset.
		format += `"` + text[strings.LastIndexAny(text, "+-"):] + `"`
	}
	// Excel counts a 29 February 1900, so programs disagree about the days before it.
	return cell{value: t, format: format}, text >= "1900-03-01"
}

// chainedEscapes matches two look-alikes of escaped characters that share an
// underscore. excelize protects only the first.
var chainedEscapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:_x[0-9a-fA-F]{4}){2}_`) })

var errLongText = errors.New("has more than 32,767 characters, the most that an Excel cell holds")

// textCell refuses what excelize would silently cut or replace.
func textCell(text string) (cell, error) {
	units := 0
	for _, r := range text {
		if (r < ' ' && r != '\t' && r != '\n' && r != '\r') || r == 0xFFFE || r == 0xFFFF {
			return cell{}, fmt.Errorf("has the control character %U, which cannot be written to a workbook", r)
		}
		units += utf16.RuneLen(r)
	}
	if units > excelize.TotalCellChars {
		return cell{}, errLongText
	}
	if !strings.Contains(text, "_x") || !chainedEscapes().MatchString(text) {
		return cell{value: text, format: textFormat}, nil
	}
	// An escape cannot span runs.
	var runs []excelize.RichTextRun
	for part := range strings.SplitAfterSeq(text, "_") {
		runs = append(runs, excelize.RichTextRun{Text: part})
	}
	return cell{value: runs, format: textFormat}, nil
}
