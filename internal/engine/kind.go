package engine

import (
	"strings"
	"time"
)

// Kind is what a column's values are, whichever engine named its type.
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

// Kind classifies the column's type.
func (c Column) Kind() Kind {
	sqlType := strings.ToUpper(c.Type)
	if strings.HasSuffix(sqlType, "]") {
		return Text
	}
	zoned := strings.HasSuffix(sqlType, "WITH TIME ZONE")
	switch sqlType[:strings.IndexAny(sqlType+" ", "( _")] {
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
