package trino

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/duckgate/duckgate/internal/engine/remote"
	"github.com/duckgate/duckgate/internal/text/jsontext"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// scalars says how to encode the types that are more than text, and which DuckDB type holds them.
var scalars = map[string]remote.Type{
	"BOOLEAN":                  {Local: "BOOLEAN", Encode: remote.Boolean},
	"TINYINT":                  {Local: "TINYINT", Encode: remote.Integer},
	"SMALLINT":                 {Local: "SMALLINT", Encode: remote.Integer},
	"INTEGER":                  {Local: "INTEGER", Encode: remote.Integer},
	"BIGINT":                   {Local: "BIGINT", Encode: remote.Integer},
	"REAL":                     {Local: "FLOAT", Encode: remote.Float(32)},
	"DOUBLE":                   {Local: "DOUBLE", Encode: remote.Float(64)},
	"DATE":                     {Local: "DATE", Encode: remote.Text},
	"UUID":                     {Local: "UUID", Encode: remote.Text},
	"JSON":                     {Local: "JSON", Encode: remote.Text},
	"VARBINARY":                {Local: "BLOB", Encode: appendBinary},
	"TIME":                     {Local: "TIME", Encode: appendClock},
	"TIMESTAMP":                {Local: "TIMESTAMP", Encode: appendClock},
	"TIME WITH TIME ZONE":      {Local: "TIMETZ", Encode: appendZonedTime},
	"TIMESTAMP WITH TIME ZONE": {Local: "TIMESTAMPTZ", Encode: appendInstant},
	"INTERVAL YEAR TO MONTH":   {Local: "INTERVAL", Encode: appendMonths},
	"INTERVAL DAY TO SECOND":   {Local: "INTERVAL", Encode: appendDays},
}

var shapes = map[string]remote.Shape{"ARRAY": remote.List, "MAP": remote.Map, "ROW": remote.Struct}

// unbounded is the length of a VARCHAR that has none.
const unbounded = "2147483647"

// typeOf reads a type's signature.
func typeOf(signature gjson.Result) *remote.Type {
	base := strings.ToUpper(signature.Get("rawType").Str)
	t, known := scalars[base]
	if !known {
		t = remote.Type{Shape: shapes[base], Local: "VARCHAR", Encode: remote.Text}
	}
	var arguments []string
	for _, argument := range signature.Get("arguments").Array() {
		switch value := argument.Get("value"); {
		case value.Type == gjson.Number && value.Raw != unbounded:
			arguments = append(arguments, value.Raw)
		case value.IsObject():
			arguments = append(arguments, addField(&t, value))
		}
	}
	t.Name = base
	if len(arguments) > 0 {
		first, rest, _ := strings.Cut(base, " ")
		separator := ","
		if t.Shape != remote.Scalar {
			separator = ", "
		}
		t.Name = strings.TrimSpace(first + "(" + strings.Join(arguments, separator) + ") " + rest)
	}
	switch digits := signature.Get("arguments.0.value").Int(); {
	case base == "DECIMAL":
		t.Local = t.Name
	case base == "TIMESTAMP" && digits > 6 && digits <= 9:
		t.Local = "TIMESTAMP_NS"
	case strings.HasPrefix(base, "TIME") && digits > 6: // DuckDB's types would drop some
		t.Local = "VARCHAR"
	}
	return &t
}

// addField adds a part to a nested type, and returns its text in the type's name.
func addField(t *remote.Type, value gjson.Result) string {
	name := value.Get("fieldName.name").Str
	if inner := value.Get("typeSignature"); inner.Exists() {
		value = inner
	}
	if t.Shape == remote.Struct && (name == "" || slices.ContainsFunc(t.Fields, func(f remote.Field) bool { return strings.EqualFold(f.Name, name) })) {
		t.Shape = remote.Tuple
	}
	field := remote.Field{Name: name, Type: typeOf(value)}
	t.Fields = append(t.Fields, field)
	if name == "" {
		return field.Type.Name
	}
	return sqltext.NameIfNeeded(name) + " " + field.Type.Name
}

// The rest spells Trino's values as DuckDB does.

func appendBinary(out []byte, text string) []byte {
	blob, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return remote.Text(out, text)
	}
	return jsontext.AppendBlob(out, blob)
}

func trimFraction(clock string) string {
	if !strings.Contains(clock, ".") {
		return clock
	}
	return strings.TrimSuffix(strings.TrimRight(clock, "0"), ".")
}

func appendClock(out []byte, text string) []byte { return remote.Text(out, trimFraction(text)) }

func appendZonedTime(out []byte, text string) []byte {
	at := max(strings.LastIndexAny(text, "+-"), 0)
	return remote.Text(out, trimFraction(text[:at])+strings.TrimSuffix(text[at:], ":00"))
}

func appendInstant(out []byte, text string) []byte {
	at := strings.LastIndexByte(text, ' ')
	if at < 0 {
		return remote.Text(out, text)
	}
	clock, zone := trimFraction(text[:at]), text[at+1:]
	if !strings.HasPrefix(zone, "+") && !strings.HasPrefix(zone, "-") {
		zone = offsetAt(clock, zone)
	}
	return remote.Text(out, clock+shortOffset(zone))
}

func shortOffset(offset string) string {
	return strings.TrimSuffix(strings.TrimSuffix(offset, ":00"), ":00")
}

// zones caches *time.Location by name, since loading one reads a file.
var zones sync.Map

// offsetAt returns a named zone's offset at a time on its clocks. In the hour
// that they show twice Trino's text does not say which is meant, so it gives both.
func offsetAt(clock, name string) string {
	cached, ok := zones.Load(name)
	if !ok {
		cached, _ = time.LoadLocation(name) // nil if this machine does not know it
		zones.Store(name, cached)
	}
	zone, _ := cached.(*time.Location)
	wall, err := time.Parse(time.DateTime, clock)
	if zone == nil || err != nil {
		return " " + name
	}
	var offsets []string
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, seconds := wall.Add(near).In(zone).Zone()
		instant := wall.Add(-time.Duration(seconds) * time.Second).In(zone)
		if _, actual := instant.Zone(); actual == seconds {
			offsets = append(offsets, shortOffset(instant.Format("-07:00:00")))
		}
	}
	switch offsets := slices.Compact(offsets); len(offsets) {
	case 0:
		return " " + name
	case 1:
		return offsets[0]
	default:
		return " (" + strings.Join(offsets, " or ") + ")"
	}
}

// appendMonths reads years-months.
func appendMonths(out []byte, text string) []byte {
	sign, text := cutSign(text)
	years, months, _ := strings.Cut(text, "-")
	return appendInterval(out, count(sign, years, "year")+count(sign, months, "month"))
}

// appendDays reads days and a time.
func appendDays(out []byte, text string) []byte {
	sign, text := cutSign(text)
	days, clock, _ := strings.Cut(text, " ")
	spelled := count(sign, days, "day")
	if clock := trimFraction(clock); clock != zeroTime {
		spelled += sign + clock
	}
	return appendInterval(out, spelled)
}

const zeroTime = "00:00:00"

func appendInterval(out []byte, spelled string) []byte {
	return remote.Text(out, cmp.Or(strings.TrimSpace(spelled), zeroTime))
}

func cutSign(text string) (sign, rest string) {
	rest = strings.TrimPrefix(text, "-")
	return text[:len(text)-len(rest)], rest
}

func count(sign, digits, unit string) string {
	switch n, _ := strconv.Atoi(digits); n {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%s1 %s ", sign, unit)
	default:
		return fmt.Sprintf("%s%d %ss ", sign, n, unit)
	}
}
