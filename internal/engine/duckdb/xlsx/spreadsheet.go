// Package xlsx writes xlsx workbooks, and knows which text in a CSV file
// a spreadsheet would run as a formula, and how to keep it text.
package xlsx

import (
	"regexp"
	"strings"
	"sync"
)

// The patterns are RE2, which both Go and DuckDB use.
const (
	// FormulaPattern matches the start of text that could be run.
	FormulaPattern = `^(?:[\t\r]|\s*[-=+@])`
	// FormulaStarts lists the codes of the characters that such text can start with.
	FormulaStarts = "9, 10, 12, 13, 32, 43, 45, 61, 64"
	// NumberPattern matches signed numbers, which start like a formula but are not run.
	NumberPattern = `^[-+][0-9]+(?:[.,][0-9]+)?$`
	// TextMark, put in front, keeps a cell text.
	TextMark = "'"
)

var patterns = sync.OnceValues(func() (formula, number *regexp.Regexp) {
	return regexp.MustCompile(FormulaPattern), regexp.MustCompile(NumberPattern)
})

// IsFormula reports whether a spreadsheet would run the text.
func IsFormula(text string) bool {
	formula, number := patterns()
	return formula.MatchString(text) && !number.MatchString(text)
}

// HoldsText reports whether a SQL type's values can start with any character.
func HoldsText(sqlType string) bool {
	name, _, _ := strings.Cut(sqlType, "(")
	name, _, _ = strings.Cut(name, " ")
	switch name {
	case "VARCHAR", "JSON", "ENUM", "BLOB", "VARIANT", "UNION":
		return !strings.HasSuffix(sqlType, "]")
	}
	return false
}
