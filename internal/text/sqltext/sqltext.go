// Package sqltext writes names and strings so that they stay text in SQL.
package sqltext

import (
	"iter"
	"strings"
	"unicode"
)

// String quotes text as a string literal.
func String(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// List writes a list of string literals.
func List(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = String(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Name quotes the parts of a qualified name.
func Name(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ".")
}

// reserved lists DuckDB's keywords that cannot be a bare name, between spaces.
const reserved = " all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case" +
	" cast check collate collation column columns concurrently constraint create cross default deferrable desc describe" +
	" distinct do else end except false fetch for foreign freeze from full generated glob group having ilike in initially" +
	" inner intersect into is isnull join lambda lateral leading left like limit map natural not notnull null offset on" +
	" only or order outer overlaps pivot pivot_longer pivot_wider placing positional primary qualify references returning" +
	" right select semi show similar some struct summarize symmetric table tablesample then to trailing true try_cast" +
	" tuple union unique unpack unpivot using variadic verbose when where window with "

// NameIfNeeded quotes a name only where SQL requires it, for showing to a reader.
func NameIfNeeded(name string) string {
	folded := Fold(name)
	plain := name != "" && (name[0] < '0' || name[0] > '9') && strings.Trim(folded, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
	if plain && !strings.Contains(reserved, " "+folded+" ") {
		return name
	}
	return Name(name)
}

// Unquote returns the content of a name or a plain string literal, and any
// other text unchanged.
func Unquote(text string) string {
	if len(text) < 2 || (text[0] != '"' && text[0] != '\'') || text[len(text)-1] != text[0] {
		return text
	}
	quote := text[:1]
	return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
}

// Fold lowers ASCII letters only, which is how DuckDB compares names.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

// SameName reports whether two names are one to DuckDB.
func SameName(a, b string) bool { return len(a) == len(b) && Fold(a) == Fold(b) }

// SplitName splits a dotted name into unquoted names. It returns at least one.
func SplitName(text string) []string {
	parts := Split(text, '.')
	for i, part := range parts {
		parts[i] = Unquote(strings.TrimSpace(part))
	}
	return parts
}

// Split splits text at a character that is in no quotes or brackets.
func Split(text string, separator byte) []string {
	var parts []string
	var quote byte
	start, depth := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || (c == '\'' && depth > 0): // outside brackets, an apostrophe is part of a name
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

// Words yields the runs of letters, digits and underscores in a text, in lower case.
func Words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !inWord(r) })
}

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || (r > unicode.MaxASCII && unicode.IsMark(r))
}
