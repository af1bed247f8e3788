// Package formula knows which text in a CSV file a spreadsheet would run, and how to keep it text.
package formula

import (
	"regexp"
	"sync"
)

// The patterns are RE2, which both Go and DuckDB use.
const (
	// Pattern matches the start of text that could be run.
	Pattern = `^(?:[\t\r]|\s*[-=+@])`
	// Starts lists the codes of the characters that such text can start with.
	Starts = "9, 10, 12, 13, 32, 43, 45, 61, 64"
	// NumberPattern matches signed numbers, which start like a formula but are not run.
	NumberPattern = `^[-+][0-9]+(?:[.,][0-9]+)?$`
	// TextMark, put in front, keeps a cell text.
	TextMark = "'"
)

var patterns = sync.OnceValues(func() (formula, number *regexp.Regexp) {
	return regexp.MustCompile(Pattern), regexp.MustCompile(NumberPattern)
})

// Is reports whether a spreadsheet would run the text.
func Is(text string) bool {
	formula, number := patterns()
	return formula.MatchString(text) && !number.MatchString(text)
}
