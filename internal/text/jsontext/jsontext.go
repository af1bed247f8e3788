// Package jsontext writes and reads single JSON values without reflection, for
// the paths that handle every cell of a result.
package jsontext

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"unicode/utf8"
)

// MaxSafeInteger is the largest integer that every JSON parser keeps exact.
const MaxSafeInteger = 1<<53 - 1

const hexDigits = "0123456789abcdef"

// AppendString appends text as a JSON string, escaping only what JSON requires.
func AppendString[T string | []byte](out []byte, text T) []byte {
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out = append(out, text[start:i]...)
		start = i + 1
		switch c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\n':
			out = append(out, '\\', 'n')
		case '\r':
			out = append(out, '\\', 'r')
		case '\t':
			out = append(out, '\\', 't')
		default:
			out = append(out, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(append(out, text[start:]...), '"')
}

// AppendBlob appends bytes as a string, spelled as DuckDB's cast to VARCHAR does.
func AppendBlob(out, blob []byte) []byte {
	const upperDigits = "0123456789ABCDEF"
	out = append(out, '"')
	for _, c := range blob {
		if c >= ' ' && c <= '~' && c != '\\' && c != '\'' && c != '"' {
			out = append(out, c)
		} else {
			out = append(out, '\\', '\\', 'x', upperDigits[c>>4], upperDigits[c&15])
		}
	}
	return append(out, '"')
}

// AppendStrings appends an array of strings.
func AppendStrings(out []byte, texts []string) []byte {
	array, _ := Marshal(append([]string{}, texts...)) // strings cannot fail
	return append(out, array...)
}

// AppendInt appends a number, or a string of digits past MaxSafeInteger.
func AppendInt(out []byte, n int64) []byte {
	if -MaxSafeInteger <= n && n <= MaxSafeInteger {
		return strconv.AppendInt(out, n, 10)
	}
	return append(strconv.AppendInt(append(out, '"'), n, 10), '"')
}

// AppendDigits is AppendInt for an integer of any size, given in decimal.
func AppendDigits(out, digits []byte) []byte {
	if len(digits) <= len("-9007199254740991") {
		if n, err := strconv.ParseInt(string(digits), 10, 64); err == nil {
			return AppendInt(out, n)
		}
	}
	return AppendString(out, digits)
}

// AppendFloat appends the shortest number that reads back equal at the given
// width, or a string for the values that JSON has no number for.
func AppendFloat(out []byte, f float64, bits int) []byte {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(out, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(out, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(out, `"-Infinity"`...)
	case size != 0 && (size < 1e-6 || size > MaxSafeInteger):
		// Written out, a large float would read as an integer with invented zeros.
		return strconv.AppendFloat(out, f, 'e', -1, bits)
	default:
		return strconv.AppendFloat(out, f, 'f', -1, bits)
	}
}

// IsNull reports whether a JSON value is null.
func IsNull(value []byte) bool { return string(value) == "null" }

// IsString reports whether a JSON value is a string.
func IsString(value []byte) bool { return len(value) >= 2 && value[0] == '"' }

// Text returns the content of a JSON string, and any other value as written.
// The result may share memory with the value.
func Text(value []byte) []byte {
	if !IsString(value) {
		return value
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	var text string
	if err := json.Unmarshal(value, &text); err != nil {
		return value
	}
	return []byte(text)
}

// Prefix returns the shortest start of text that has at least size bytes and
// ends with a whole character.
func Prefix(text []byte, size int) []byte {
	for size = max(size, 0); size < len(text); size++ {
		if utf8.RuneStart(text[size]) {
			return text[:size]
		}
	}
	return text
}

// MostEscaped is the most bytes of JSON that one byte of text takes.
const MostEscaped = len(`\u0000`)

// TextPrefix is the Prefix of a value's Text, in time that depends only on size.
func TextPrefix(value []byte, size int) []byte {
	if IsString(value) && size < len(value) {
		end := 1
		// The excess keeps a character that is split here out of the prefix.
		for read := 0; end < len(value)-1 && read < size+2*utf8.UTFMax; read++ {
			switch {
			case value[end] != '\\':
				end++
			case value[end+1] == 'u':
				end += MostEscaped
			default:
				end += 2
			}
		}
		if end < len(value)-1 {
			value = append(value[:end:end], '"')
		}
	}
	return Prefix(Text(value), size)
}

// TextOrEmpty is Text as a string, with null as empty.
func TextOrEmpty(value []byte) string {
	if IsNull(value) {
		return ""
	}
	return string(Text(value))
}

// Strings returns the content of an array of strings, and nil for any other value.
func Strings(value []byte) (texts []string) {
	_ = json.Unmarshal(value, &texts)
	return texts
}

// Marshal is json.Marshal without the escapes for HTML, which would cost a model tokens.
func Marshal[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
