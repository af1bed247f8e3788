package datafile

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

const (
	// directBytes is the size from which a CSV file is worth a try at DuckDB's parallel reader.
	directBytes = 4 << 20
	sampleRows  = 20_000
)

var errIrregular = errors.New("the file needs the careful reader")

// importDirectly has DuckDB read a plainly written file in one pass. The types
// come from its first rows, and the first later value or row that departs from
// them fails the import, to be left to the careful reader.
func (j *job) importDirectly(ctx context.Context) error {
	content := j.textIn(ctx, encoding.Nop)
	d, err := sniff(ctx, content)
	if err != nil {
		return err
	}
	j.noteDialect(d)
	sample, err := d.rows(ctx, content).head(sampleRows)
	if err != nil {
		return err
	}
	l, err := findLayout(sample[:min(len(sample), headRows)], 0, &j.report)
	if err != nil {
		return err
	}
	path := j.table.Files[0]
	if l.header.line != 1 || l.bodyLine != 2 || d.padded || d.separator == noSeparator || len(l.headings) < 2 || hasWildcard(path) {
		return errIrregular
	}
	g := l.grid(rowsOf(sample))
	columns, err := j.profile(g)
	if err != nil {
		return err
	}
	if len(columns) != len(l.headings) {
		return errIrregular
	}
	inputs, outputs, texts := make([]string, len(columns)), make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		inputs[i] = fmt.Sprint("c", i)
		texts[i] = inputs[i] + ": 'VARCHAR'"
		if outputs[i], err = c.checkedCast("file." + inputs[i]); err != nil {
			return err
		}
		outputs[i] += " AS " + sqltext.Name(c.name)
	}
	compression := "none"
	if isGzip(path) {
		compression = "gzip"
	}
	// Rows that the careful reader would leave out or flag.
	rest := "coalesce(file." + strings.Join(inputs[1:], ", file.") + ")"
	label := "coalesce(file.c0, " + rest + ")"
	irregular := fmt.Sprintf("%s IS NULL OR file.c0 = %s OR regexp_matches(%s, %s)",
		rest, sqltext.String(l.headings[0]), label, sqltext.String(`(?i)^[-=_\s]*$|`+totalWords))
	if columns[0].sqlType != textType {
		irregular = fmt.Sprintf("CASE WHEN file.c0 IS NULL THEN %s END", irregular)
	}
	for i, c := range columns {
		if d.separator == '\t' && c.sqlType == textType {
			irregular += " OR contains(file." + inputs[i] + ", chr(9))"
		}
	}
	err = j.create(ctx, fmt.Sprintf(`CREATE TABLE %s AS SELECT %s
		FROM read_csv(%s, columns = {%s}, delim = %s, quote = '"', escape = '"', header = true, compression = '%s',
			auto_detect = false, strict_mode = true, hive_partitioning = false) AS file
		WHERE CASE WHEN %s THEN error('irregular') ELSE true END`,
		j.Name, strings.Join(outputs, ", "), sqltext.String(path), strings.Join(texts, ", "), sqltext.String(string(d.separator)), compression, irregular))
	if err == nil {
		j.flagClosingSum(ctx, columns)
	}
	return err
}

// checkedCast is SQL that converts a plainly written value, and fails on any other.
func (c *column) checkedCast(input string) (string, error) {
	if !c.plain {
		return "", errIrregular
	}
	const whole, day, clock = `-?(0|[1-9]\d{0,%d})`, `\d{4}-\d\d-\d\d`, `([01]\d|2[0-3]):\d\d(:\d\d(\.\d{1,6})?)?`
	matches := func(pattern string) string {
		return fmt.Sprintf("regexp_full_match(%s, '%s')", input, pattern)
	}
	var fits string
	switch {
	case c.filled == 0:
		fits = "false"
	case c.sqlType == textType:
		return "nullif(" + input + ", '" + dumpedNull + "')", nil
	case c.sqlType == "BIGINT":
		fits = matches(fmt.Sprintf(whole, 18))
	case strings.HasPrefix(c.sqlType, "DECIMAL"):
		fits = matches(fmt.Sprintf(whole+`(\.\d{1,%d})?`, 37, c.chosen.scale))
	case c.sqlType == "DOUBLE":
		fits = matches(fmt.Sprintf(whole+`(\.\d+)?([eE][-+]\d\d?)?`, 14)) +
			fmt.Sprintf(" AND (strlen(%[1]s) <= 16 OR %[1]s ILIKE '%%e%%' OR strlen(ltrim(replace(%[1]s, '.', ''), '-0')) <= %d)", input, doubleDigits(c.chosen.scale))
	default:
		fits = matches(map[string]string{
			"BOOLEAN": "(?i)true|false", "DATE": day, "TIME": clock,
			"TIMESTAMP": day + "([ T]" + clock + ")?", "TIMESTAMPTZ": day + "[ T]" + clock + `(Z|[-+]\d\d(:?\d\d)?)`,
		}[c.sqlType])
	}
	return fmt.Sprintf("CASE WHEN %[1]s IS NULL OR %[2]s THEN %[1]s ELSE error('irregular') END::%[3]s", input, fits, c.sqlType), nil
}
