package datafile

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// remark is what there is to say about a column.
type remark struct {
	// note tells how it was read, and doubt what could change an answer.
	note, doubt string
	// ways are the readings that a caller may want for a column that stayed text.
	ways []*trial
}

// keepText leaves a column as text for a reason. A way that is nil is none.
func (c *column) keepText(reason string, ways ...*trial) {
	c.doubt, c.ways = "Kept as text: "+reason+".", slices.DeleteFunc(ways, func(t *trial) bool { return t == nil })
}

// advise adds to each doubt the SQL that converts the column. It runs that SQL on
// all the rows, and offers it only if it converts as many values as the reading took.
func (j *job) advise(ctx context.Context, columns []*column) error {
	var conversions []string
	for _, c := range columns {
		for _, t := range c.ways {
			if sql := t.conversion(c); sql != "" {
				conversions = append(conversions, sql)
			}
		}
	}
	converted := map[string]int{}
	j.countValues(ctx, conversions, converted)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, c := range columns {
		var offers []string
		for _, t := range c.ways {
			sql := t.conversion(c)
			if count, ran := converted[sql]; ran && count == t.fits { // a format that DuckDB refuses is no advice
				offers = append(offers, sql+c.showReading(t))
			}
		}
		if len(offers) == 0 {
			continue
		}
		c.doubt += " Convert with " + strings.Join(offers, ", or with ") + "."
		if misfits := c.ways[0].misfits; misfits > 0 {
			c.doubt += fmt.Sprintf(" That gives NULL for the other values (%d).", misfits)
		}
	}
	return nil
}

// countValues counts the values that each expression gives, and leaves out one that
// fails. It runs many at once, since every statement costs more the wider the table is.
func (j *job) countValues(ctx context.Context, expressions []string, counts map[string]int) {
	const mostAtOnce = 256
	if len(expressions) == 0 || ctx.Err() != nil {
		return
	}
	if len(expressions) <= mostAtOnce {
		found, err := j.DB.Texts(ctx, "SELECT count("+strings.Join(expressions, "), count(")+") FROM "+j.Name)
		if err == nil {
			for i, expression := range expressions {
				counts[expression] = number(found[0][i])
			}
		}
		if err == nil || len(expressions) == 1 {
			return
		}
	}
	half := len(expressions) / 2
	j.countValues(ctx, expressions[:half], counts)
	j.countValues(ctx, expressions[half:], counts)
}

// showReading gives an example, where a number could be read in two ways.
func (c *column) showReading(t *trial) string {
	contested := c.trials[commaDecimals].contested
	if t.family != numbers || contested.cell == "" {
		return ""
	}
	if t.currency == '%' {
		return fmt.Sprintf(", which reads %s as %s percent", contested, t.spell(contested.cell))
	}
	return fmt.Sprintf(", which reads %s as %s", contested, t.spell(contested.cell))
}

// conversion is SQL that reads a column's text as the trial does, or "".
func (t *trial) conversion(c *column) string {
	name, sqlType := sqltext.NameIfNeeded(c.name), t.sqlType()
	switch {
	case sqlType == textType, t.family == nested, t.currency == '%' && t.has(bare):
		return ""
	case t.currency == '%':
		return fmt.Sprintf("TRY_CAST(%s AS %s) / 100", t.plainDigits(name), sqlType)
	case t.family == numbers:
		return fmt.Sprintf("TRY_CAST(%s AS %s)", t.plainDigits(name), sqlType)
	case t.respelled.cell == "":
		return fmt.Sprintf("TRY_CAST(%s AS %s)", name, sqlType)
	}
	sql := fmt.Sprintf("try_strptime(%s, %s)", name, sqltext.String(t.timeFormat(t.respelled.cell)))
	if sqlType == "DATE" || sqlType == "TIME" {
		sql += "::" + sqlType
	}
	return sql
}

// plainDigits is SQL that leaves a number with only its sign, its digits and a decimal point.
func (t *trial) plainDigits(name string) string {
	if t.respelled.cell == "" {
		return name
	}
	from, to := "(,", "-"
	if t.reading == readings[commaDecimals] {
		from, to = "(,.", "-."
	}
	from += ") "
	for _, separator := range "'’\u00a0\u202f" {
		if strings.ContainsRune(t.respelled.cell, separator) {
			from += string(separator)
		}
	}
	if t.currency != 0 {
		from += string(t.currency)
	}
	return fmt.Sprintf("translate(%s, %s, %s)", name, sqltext.String(from), sqltext.String(to))
}

var dateFields = regexp.MustCompile(`\d+|(?i)[a-z]{2,}`)

// timeFormat is the format for strptime of an example of a date or a time.
func (t *trial) timeFormat(example string) string {
	year, hour := "%Y", "%H"
	if t.has(shortYear) || t.has(guessedCentury) {
		year = "%y"
	}
	if lower := strings.ToLower(example); strings.HasSuffix(lower, "am") || strings.HasSuffix(lower, "pm") {
		hour = "%I"
	}
	var fields []string
	switch found := dateFields.FindAllString(example, -1); {
	case t.family == times:
	case !allDigits(found[0]) || !allDigits(found[1]):
		fields = []string{"%d", year}
	case len(found[0]) == 4, t.order == ymd:
		fields = []string{year, "%m", "%d"}
	case t.order == dmy:
		fields = []string{"%d", "%m", year}
	default:
		fields = []string{"%m", "%d", year}
	}
	fields = append(fields, hour, "%M", "%S", "%f")
	return dateFields.ReplaceAllStringFunc(example, func(found string) (field string) {
		switch {
		case allDigits(found) && len(fields) > 0:
			field, fields = fields[0], fields[1:]
			return field
		case len(found) == 2:
			return "%p"
		case len(found) == 3:
			return "%b"
		}
		return "%B"
	})
}
