package datafile

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/duckgate/duckgate/internal/testkit/duckfile"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

func openDuckDB(f *testing.F) *duckfile.DB {
	f.Helper()
	db, err := duckfile.Open(":memory:")
	if err == nil {
		f.Cleanup(db.Close)
		_, err = db.Query("SET TimeZone = 'UTC'; SET threads = 1")
	}
	if err != nil {
		f.Fatal(err)
	}
	return db
}

var digitRuns = regexp.MustCompile(`\d+`)

func digitsOf(text string) string {
	return strings.TrimLeft(strings.Join(digitRuns.FindAllString(width.Fold.String(text), -1), ""), "0")
}

// FuzzTypedValues wants DuckDB to take every value of a column that got a type, and to hold what the cell says.
func FuzzTypedValues(f *testing.F) {
	for _, seed := range [][2]string{
		{"1.234,50", "7"}, {"($1,234.50)", "12.5-"}, {"1 234,5 €", "NA"}, {"1,00,000", "-9223372036854775808"}, {"1.5e-7", "-inf"}, {"0.123456789012", "１２"},
		{"31.01.2026", "2026-02-01T10:00:00"}, {"1/31/2026 1:30 PM", "Jan 5th, 2026"}, {"2026-01-31 23:59:59.123+05:30", "3 März 2026 10:00Z"},
		{"12:00 AM", "13:30:00.5"}, {"true", "FALSE"}, {"1.5e-400", "1"}, {"0000-01-01", "2026-01-01"},
	} {
		f.Add(seed[0], seed[1])
	}
	db := openDuckDB(f)
	f.Fuzz(func(t *testing.T, first, second string) {
		if !utf8.ValidString(first) || !utf8.ValidString(second) {
			return
		}
		c := newColumn("c", 0)
		c.observe(first, 1)
		c.observe(second, 2)
		c.decide("line", false, false)
		for _, cell := range []string{first, second} {
			text, isNull, err := c.plainText(cell)
			if err != nil || (c.chosen == nil && text != cell) {
				t.Fatalf("%q became %q (%v)", cell, text, err)
			}
			if c.chosen == nil || isNull {
				continue
			}
			stored, err := db.Query("SELECT " + sqltext.String(text) + "::" + c.sqlType)
			if err != nil {
				t.Fatalf("%q as %s: %v", cell, c.sqlType, err)
			}
			if !holds(c, cell, text, stored[0][0]) {
				t.Fatalf("%q, by way of %q, became the %s %s", cell, text, c.sqlType, stored[0][0])
			}
		}
	})
}

func holds(c *column, cell, text, stored string) bool {
	switch c.chosen.family {
	case numbers:
		if digitsOf(cell) != digitsOf(text) || strings.HasPrefix(text, "-") != strings.ContainsAny(mantissa(width.Fold.String(cell)), "-−–(") {
			return false
		}
		if c.sqlType == "DOUBLE" {
			want, _ := strconv.ParseFloat(text, 64)
			got, err := strconv.ParseFloat(stored, 64)
			return err == nil && got == want && (got != 0 || digitsOf(mantissa(text)) == "")
		}
		want, _ := new(big.Rat).SetString(text)
		got, _ := new(big.Rat).SetString(stored)
		return got.Cmp(want) == 0
	case dates:
		day, err := time.Parse(time.DateOnly, text[:10])
		return err == nil && strings.Contains(cell, text[:4]) && strings.Contains(cell, strconv.Itoa(day.Day())) &&
			(c.chosen.zoned || day.Year() == 0 || strings.HasPrefix(stored, text[:10])) // the year 0 shows as 1 BC
	case times:
		return stored[:8] == text[:8] && strings.Contains(cell, text[2:5])
	default:
		return strings.EqualFold(stored, strings.TrimSpace(cell))
	}
}

var exponent = regexp.MustCompile(`[eE][-+]?\d+`)

func mantissa(number string) string { return exponent.ReplaceAllString(number, "") }
