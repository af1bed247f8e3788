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

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

var digitRuns = regexp.MustCompile(`\d+`)

func digitsOf(text string) string {
	return strings.TrimLeft(strings.Join(digitRuns.FindAllString(width.Fold.String(text), -1), ""), "0")
}

// FuzzTypedValues wants each value of a column that got a type to be what its cell says.
func FuzzTypedValues(f *testing.F) {
	for _, seed := range [][2]string{
		{"1.234,50", "7"}, {"($1,234.50)", "12.5-"}, {"1 234,5 €", "NA"}, {"1,00,000", "-9223372036854775808"}, {"1.5e-7", "-inf"}, {"0.123456789012", "１２"},
		{"31.01.2026", "2026-02-01T10:00:00"}, {"1/31/2026 1:30 PM", "Jan 5th, 2026"}, {"2026-01-31 23:59:59.123+05:30", "3 März 2026 10:00Z"},
		{"12:00 AM", "13:30:00.5"}, {"true", "FALSE"}, {"1.5e-400", "1"}, {"0000-01-01", "2026-01-01"}, {"1969-12-31", "1900-02-28"},
		{"-12,345,678,901,234,567,890.12", "0.5"}, {"0.30000000000000004", "-2"}, {"100,000", "-9228372036854775308"},
	} {
		f.Add(seed[0], seed[1])
	}
	db := openDuckDB(f)
	f.Fuzz(func(t *testing.T, first, second string) {
		if !utf8.ValidString(first) || !utf8.ValidString(second) {
			return
		}
		cells := []string{first, second}
		j := &job{Destination: Destination{DB: plainDB{db}, Name: "t"}}
		g := grid{headings: []string{"c"}, rows: rowsOf([]row{{1, cells[:1]}, {2, cells[1:]}})}
		if err := j.load(t.Context(), g); err != nil {
			t.Fatal(err)
		}
		columns, _ := j.sample(g)
		stored, err := db.Query("FROM t")
		if err != nil {
			t.Fatal(err)
		}
		c := columns[0]
		for i, cell := range cells {
			switch text, got := strings.TrimSpace(cell), stored[i][0]; {
			case cell == "" || cell == dumpedNull || (c.chosen != nil && (text == "" || isMissing(text))):
				if got != "NULL" {
					t.Fatalf("%q became %q", cell, got)
				}
			case c.chosen == nil:
				if got != cell {
					t.Fatalf("%q became %q", cell, got)
				}
			default:
				var v value
				c.reading.parse(text, &v)
				plain := v.plainTime(c.reading.family == dates)
				switch c.reading.family {
				case numbers:
					plain = v.plainNumber()
				case booleans:
					plain = text
				default:
				}
				cast, err := db.Query("SELECT " + sqltext.String(plain) + "::" + c.sqlType)
				if err != nil || strings.TrimPrefix(cast[0][0], "-") != strings.TrimPrefix(got, "-") || !holds(c, text, plain, got) {
					t.Fatalf("%q, which is %q, became the %s %s (%v)", cell, plain, c.sqlType, got, err)
				}
			}
		}
	})
}

func holds(c *column, cell, text, stored string) bool {
	switch c.chosen.family {
	case numbers:
		isNegative := strings.ContainsAny(mantissa(width.Fold.String(cell)), "-−–(")
		if digitsOf(cell) != digitsOf(text) || (digitsOf(text) != "" && strings.HasPrefix(text, "-") != isNegative) {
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
		return c.chosen.has(zoned) || (err == nil && strings.Contains(cell, text[:4]) && strings.Contains(cell, strconv.Itoa(day.Day())))
	case times:
		return strings.Contains(cell, text[2:5])
	default:
		return strings.EqualFold(stored, cell)
	}
}

var exponent = regexp.MustCompile(`[eE][-+]?\d+`)

func mantissa(number string) string { return exponent.ReplaceAllString(number, "") }
