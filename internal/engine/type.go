package engine

import (
	"slices"
	"strings"
	"time"
)

// Type is a SQL type, as its engine spells it.
type Type string

// Kind is what a type's values are, whichever engine named it.
type Kind int

// The kinds. Text also stands for every type that has no other kind.
const (
	Text Kind = iota
	Boolean
	Integer
	Decimal
	Float
	Date
	TimeOfDay
	Timestamp
	// Instant is a timestamp with a time zone.
	Instant
)

// base is the type's first word, such as DECIMAL or TIMESTAMP, or LIST for any list.
func (t Type) base() string {
	name := string(t)
	if strings.HasSuffix(name, "]") {
		return "LIST"
	}
	return strings.ToUpper(name[:strings.IndexAny(name+" ", "( _")])
}

func (t Type) is(bases ...string) bool { return slices.Contains(bases, t.base()) }

// IsString reports whether the values are strings.
func (t Type) IsString() bool { return t.is("VARCHAR", "CHAR", "JSON", "ENUM") }

// HoldsText reports whether a value's text can start with any character.
func (t Type) HoldsText() bool { return t.IsString() || t.is("BLOB", "VARBINARY", "VARIANT", "UNION") }

// HasRange reports whether the least and the greatest value say something about the rest.
func (t Type) HasRange() bool {
	return t.Kind().IsNumber() || t.is("DATE", "TIME", "TIMESTAMP", "INTERVAL")
}

// Kind classifies the type.
func (t Type) Kind() Kind {
	zoned := strings.HasSuffix(strings.ToUpper(string(t)), "WITH TIME ZONE")
	switch t.base() {
	case "BOOLEAN":
		return Boolean
	case "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT", "BIGNUM":
		return Integer
	case "DECIMAL":
		return Decimal
	case "FLOAT", "REAL", "DOUBLE":
		return Float
	case "DATE":
		return Date
	case "TIME":
		if !zoned {
			return TimeOfDay
		}
	case "TIMESTAMP":
		if zoned {
			return Instant
		}
		return Timestamp
	}
	return Text
}

// IsNumber reports whether the values are numbers, though a cell may hold one as a string.
func (k Kind) IsNumber() bool { return k == Integer || k == Decimal || k == Float }

// IsTime reports whether ParseTime applies.
func (k Kind) IsTime() bool { return timeLayouts[k] != nil }

var timeLayouts = [...][]string{
	Date:      {time.DateOnly},
	TimeOfDay: {time.TimeOnly},
	Timestamp: {time.DateTime},
	Instant:   {time.DateTime + "-07", time.DateTime + "-07:00", time.DateTime + "-07:00:00"},
}

// ParseTime reads a cell's text. It fails on infinity and outside the years 1
// to 9999. A time of day falls on the first day of year 0.
func (k Kind) ParseTime(text string) (time.Time, bool) {
	for _, layout := range timeLayouts[k] {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
