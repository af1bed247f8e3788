package sqltext

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file judges SQL without a parser, in one pass. No permission may rest on it.

// Depth is how deeply brackets of any kind nest, outside strings, quoted names and comments.
func Depth(sql string) (deepest int) {
	depth := 0
	for token := range tokens(sql) {
		switch token {
		case "(", "[", "{":
			depth++
			deepest = max(deepest, depth)
		case ")", "]", "}":
			depth = max(depth-1, 0)
		}
	}
	return deepest
}

var (
	queryStarts = []string{
		"(", "select", "from", "with", "values", "table", "describe", "desc", "show", "summarize",
		"pivot", "pivot_wider", "unpivot", "pivot_longer", "execute",
	}
	// changeWords can make a change from inside a statement that starts as a query.
	changeWords = []string{
		"insert", "update", "delete", "merge", "truncate", "copy",
		"nextval", `"nextval"`, "setval", `"setval"`, "setseed", `"setseed"`,
	}
)

// OnlyReads reports whether SQL plainly leaves nothing behind. In doubt it says no.
func OnlyReads(sql string) bool {
	started := false
	for token := range tokens(sql) {
		is := func(word string) bool { return len(word) == len(token) && strings.EqualFold(word, token) }
		switch {
		case token == ";":
			started = false
		case !started && !slices.ContainsFunc(queryStarts, is):
			return false
		case !started:
			started = true
		case slices.ContainsFunc(changeWords, is):
			return false
		}
	}
	return true
}

// tokens yields words, strings, quoted names and single marks, as DuckDB reads them.
func tokens(sql string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for sql != "" {
			length, counts := nextToken(sql)
			if counts && !yield(sql[:length]) {
				return
			}
			sql = sql[length:]
		}
	}
}

// nextToken measures what text starts with. Spaces and comments do not count.
func nextToken(text string) (length int, counts bool) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsSpace(first):
		return size, false
	case strings.HasPrefix(text, "--"):
		return lengthUntil(text, func(r rune) bool { return r == '\n' || r == '\r' }), false
	case strings.HasPrefix(text, "/*"):
		return commentLength(text), false
	case first == '\'' || first == '"':
		return quotedLength(text, false), true
	case strings.HasPrefix(text, "e'") || strings.HasPrefix(text, "E'"):
		return 1 + quotedLength(text[1:], true), true
	case first == '$':
		return dollarLength(text), true
	case inWord(first):
		return lengthUntil(text, func(r rune) bool { return r != '$' && !inWord(r) }), true
	}
	return size, true
}

func lengthUntil(text string, ends func(rune) bool) int {
	if at := strings.IndexFunc(text, ends); at >= 0 {
		return at
	}
	return len(text)
}

func commentLength(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(text)
}

func quotedLength(text string, backslashEscapes bool) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashEscapes, text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

// dollarLength measures a string such as $tag$…$tag$, or else the $ of a parameter.
func dollarLength(text string) int {
	end := 1 + lengthUntil(text[1:], func(r rune) bool { return r < utf8.RuneSelf && !inWord(r) })
	if end == len(text) || text[end] != '$' || ('0' <= text[1] && text[1] <= '9') {
		return 1
	}
	tag := text[:end+1]
	_, rest, _ := strings.Cut(text[len(tag):], tag)
	return len(text) - len(rest)
}
