package datafile

import "github.com/tidwall/gjson"

// These read JSON that is known to be valid, without copying it.

func (c *cursor) skipSpace() {
	for *c != "" && (*c)[0] <= ' ' {
		*c = (*c)[1:]
	}
}

// nextItem moves from the start of a list or an object, or from the end of one of its items, to the next item or past its own end.
func (c *cursor) nextItem() bool {
	c.skipSpace()
	mark := (*c)[0]
	*c = (*c)[1:]
	if mark == ']' || mark == '}' {
		return false
	}
	c.skipSpace()
	return !c.skip(']') && !c.skip('}')
}

// key reads up to the value of an object's item.
func (c *cursor) key() string {
	key := c.string()
	c.skipSpace()
	c.skip(':')
	c.skipSpace()
	return key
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
	if escaped {
		return gjson.Parse(text[:end]).Str
	}
	return text[1 : end-1]
}

// value reads any value as it is written.
func (c *cursor) value() string {
	raw := c.peekValue()
	*c = (*c)[len(raw):]
	return raw
}

func (c *cursor) peekValue() string {
	text, end := string(*c), 0
	if first := text[0]; first != '"' && first != '[' && first != '{' {
		for end < len(text) && text[end] > ' ' && text[end] != ',' && text[end] != ']' && text[end] != '}' {
			end++
		}
		return text[:end]
	}
	for depth := 0; end == 0 || depth > 0; end++ {
		switch text[end] {
		case '"':
			end, _ = stringEnd(text, end)
			end--
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
	}
	return text[:end]
}
