package datafile

import "github.com/tidwall/gjson"

// These read JSON that is known to be valid, without copying it.

// nextItem moves from the start of a list or an object, or from the end of one of its items, to the next item or past its own end.
func (c *cursor) nextItem() bool {
	text := string(*c)
	at := afterSpace(text, 0)
	if !closes(text[at]) {
		at = afterSpace(text, at+1)
	}
	hasItem := !closes(text[at])
	if !hasItem {
		at++
	}
	*c = (*c)[at:]
	return hasItem
}

func closes(mark byte) bool { return mark == ']' || mark == '}' }

func afterSpace(text string, at int) int {
	for text[at] <= ' ' {
		at++
	}
	return at
}

// key reads up to the value of an object's item.
func (c *cursor) key() string {
	text := string(*c)
	end, escaped := stringEnd(text, 0)
	*c = (*c)[afterSpace(text, afterSpace(text, end)+1):]
	return unquoted(text[:end], escaped)
}

// stringEnd finds the end of the string that opens at start.
func stringEnd(text string, start int) (end int, escaped bool) {
	for end = start + 1; text[end] != '"'; end++ {
		if text[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	return end + 1, escaped
}

func (c *cursor) string() string {
	text := string(*c)
	end, escaped := stringEnd(text, 0)
	*c = (*c)[end:]
	return unquoted(text[:end], escaped)
}

func unquoted(text string, escaped bool) string {
	if escaped {
		return gjson.Parse(text).Str
	}
	return text[1 : len(text)-1]
}

// value reads any value as it is written.
func (c *cursor) value() string {
	raw := c.peekValue()
	*c = (*c)[len(raw):]
	return raw
}

func (c *cursor) peekValue() string {
	s := jsonScan{text: string(*c)}
	return s.text[:s.value(0)]
}
