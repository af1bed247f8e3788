package datafile

import "strings"

// jsonScan checks JSON in the same pass that finds where its values end. Each step returns
// the place after what it has read. Once invalid is set, that is the end of the text.
type jsonScan struct {
	text    string
	depth   int
	invalid bool
	// escaped says that the latest string had a backslash.
	escaped bool
}

func (s *jsonScan) fail() int {
	s.invalid = true
	return len(s.text)
}

// byteAt is zero past the end.
func (s *jsonScan) byteAt(at int) byte {
	if uint(at) < uint(len(s.text)) {
		return s.text[at]
	}
	return 0
}

func (s *jsonScan) space(at int) int {
	const spaces = 1<<' ' | 1<<'\t' | 1<<'\r' | 1<<'\n'
	for at < len(s.text) && s.text[at] <= ' ' && uint64(spaces)>>s.text[at]&1 != 0 {
		at++
	}
	return at
}

func (s *jsonScan) value(at int) int {
	switch s.byteAt(at) {
	case '"':
		return s.string(at)
	case '{':
		return s.items(at, '}', nil)
	case '[':
		return s.items(at, ']', nil)
	case 't':
		return s.word(at, "true")
	case 'f':
		return s.word(at, "false")
	case 'n':
		return s.word(at, "null")
	}
	return s.number(at)
}

// items reads a list or an object. Member, unless nil, gets each valid key and value.
func (s *jsonScan) items(at int, closing byte, member func(key, value string)) int {
	const maxDepth = 10_000 // that of encoding/json
	s.depth, at = s.depth+1, s.space(at+1)
	if s.depth > maxDepth {
		return s.fail()
	}
	for more := s.byteAt(at) != closing; more; {
		var key string
		if closing == '}' {
			end := s.string(at)
			colon := s.space(end)
			if s.byteAt(colon) != ':' {
				return s.fail()
			}
			if member != nil {
				key = unquoted(s.text[at:end], s.escaped)
			}
			at = s.space(colon + 1)
		}
		end := s.value(at)
		if member != nil && !s.invalid {
			member(key, s.text[at:end])
		}
		at = s.space(end)
		more = s.byteAt(at) == ','
		if more {
			at = s.space(at + 1)
		}
	}
	if s.byteAt(at) != closing {
		return s.fail()
	}
	s.depth--
	return at + 1
}

// endsPlainText marks the bytes that a string cannot hold as they are.
var endsPlainText = func() (ends [256]bool) {
	for b := range ends {
		ends[b] = b < ' ' || b == '"' || b == '\\'
	}
	return ends
}()

func (s *jsonScan) string(at int) int {
	if s.byteAt(at) != '"' {
		return s.fail()
	}
	s.escaped = false
	for text := s.text; ; {
		at++
		for uint(at) < uint(len(text)) && !endsPlainText[text[at]] {
			at++
		}
		switch b := s.byteAt(at); {
		case b == '"':
			return at + 1
		case b != '\\':
			return s.fail()
		case strings.IndexByte(`"\/bfnrt`, s.byteAt(at+1)) >= 0:
		case s.byteAt(at+1) != 'u' || at+6 > len(text) || strings.Trim(text[at+2:at+6], "0123456789abcdefABCDEF") != "":
			return s.fail()
		}
		s.escaped, at = true, at+1
	}
}

func (s *jsonScan) word(at int, word string) int {
	if !strings.HasPrefix(s.text[at:], word) {
		return s.fail()
	}
	return at + len(word)
}

func (s *jsonScan) number(at int) int {
	if s.byteAt(at) == '-' {
		at++
	}
	if s.byteAt(at) == '0' {
		at++
	} else {
		at = s.digits(at)
	}
	if s.byteAt(at) == '.' {
		at = s.digits(at + 1)
	}
	if s.byteAt(at)|0x20 != 'e' {
		return at
	}
	if sign := s.byteAt(at + 1); sign == '+' || sign == '-' {
		at++
	}
	return s.digits(at + 1)
}

func (s *jsonScan) digits(start int) int {
	at := start
	for isDigit(s.byteAt(at)) {
		at++
	}
	if at == start {
		return s.fail()
	}
	return at
}
