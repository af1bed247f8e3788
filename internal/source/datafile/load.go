package datafile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// grid is a table as text.
type grid struct {
	headings []string
	rows     rows
	// unit is what a row's position is called.
	unit string
	// quotedIsText says that the format tells numbers from text by itself.
	quotedIsText bool
	// explain reports what the last pass over the rows found. It is nil for JSON, whose records are all data.
	explain func(*Report)
}

// profile decides each column's type from all its values.
func (j *job) profile(g grid) ([]*column, error) {
	columns := make([]*column, len(g.headings))
	for i, name := range columnNames(g.headings, &j.report) {
		columns[i] = newColumn(name, i)
	}
	err := g.rows(func(r row) error {
		for i, cell := range r.cells[:min(len(r.cells), len(columns))] {
			columns[i].observe(cell, r.line)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// A margin, or a separator at the end of each line, is no column.
	columns = slices.DeleteFunc(columns, func(c *column) bool {
		return c.filled+c.missing == 0 && strings.TrimSpace(g.headings[c.index]) == ""
	})
	if len(columns) == 0 {
		return nil, errors.New("it is empty")
	}
	j.report.Columns = map[string]string{}
	points := usePoints(columns)
	for _, c := range columns {
		c.decide(g.unit, g.quotedIsText, points)
		if c.note != "" {
			j.report.Columns[c.name] = c.note
		}
	}
	return columns, nil
}

// load creates the table from a grid, by way of a CSV file that leaves DuckDB nothing to guess.
func (j *job) load(ctx context.Context, g grid) error {
	columns, err := j.profile(g)
	if err != nil {
		return err
	}
	var file plainFile
	path, err := j.writeScratch(ctx, func(out *bufio.Writer) error {
		return g.rows(func(r row) error { return file.write(out, columns, r) })
	})
	if err != nil {
		return err
	}
	from := file.reader(path, columns)
	outputs := make([]string, len(columns))
	for i, c := range columns {
		outputs[i] = fmt.Sprintf("file.c%d", i)
		if c.sqlType == "JSON" {
			outputs[i] = j.unpacked(ctx, outputs[i], from)
		}
		outputs[i] += " AS " + sqltext.Name(c.name)
	}
	if err := j.create(ctx, fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM %s", j.Name, strings.Join(outputs, ", "), from)); err != nil {
		return err
	}
	if j.report.Rows != file.rows {
		return fmt.Errorf("only %d of its %d rows could be loaded", j.report.Rows, file.rows)
	}
	if g.explain != nil {
		g.explain(&j.report)
		j.flagClosingSum(ctx, columns)
	}
	return nil
}

// flagClosingSum finds a total that has no label, or one in words that are not known.
func (j *job) flagClosingSum(ctx context.Context, columns []*column) {
	const fewestRows, mostColumns = 4, 32
	var sums, cases []string
	for i, c := range columns {
		if c.chosen != nil && c.chosen.family == numbers && len(sums) < mostColumns {
			value := sqltext.Name(c.name) + "::DOUBLE"
			sums = append(sums, fmt.Sprintf("sum(%[1]s) AS s%[2]d, count_if(%[1]s <> 0) AS n%[2]d", value, i))
			cases = append(cases, fmt.Sprintf("WHEN whole.n%[2]d >= %[3]d AND abs(closing.%[1]s) >= 10 AND abs(whole.s%[2]d - 2 * closing.%[1]s) < 0.005 THEN %[4]s",
				value, i, fewestRows, sqltext.String(c.name)))
		}
	}
	if len(sums) == 0 || j.report.Rows < fewestRows {
		return
	}
	found, err := j.DB.Texts(ctx, fmt.Sprintf("SELECT CASE %s END FROM (SELECT %s FROM %s) AS whole, (FROM %[3]s LIMIT 1 OFFSET %d) AS closing",
		strings.Join(cases, " "), strings.Join(sums, ", "), j.Name, j.report.Rows-1))
	if err != nil {
		j.report.warn("The last row could not be checked for being a total: %v", err)
	} else if name := found[0][0]; name != "" {
		j.report.warn("The last row looks like a total, and is in the table: its %s is the sum of all above it. Filter it out before summing.", quote(name))
	}
}

// plainFile writes rows with every value quoted, and nothing for NULL.
type plainFile struct {
	rows, bytes int64
	longest     int
	multiline   bool
	line        []byte
}

func (f *plainFile) write(out *bufio.Writer, columns []*column, r row) error {
	line := f.line[:0]
	for _, c := range columns {
		text, isNull, err := c.plainText(r.cell(c.index))
		if err != nil {
			return err
		}
		if !isNull {
			f.multiline = f.multiline || strings.IndexByte(text, '\n') >= 0 || strings.IndexByte(text, '\r') >= 0
			line = append(append(append(line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
		}
		line = append(line, ',')
	}
	// A spare last column keeps a row of one NULL from being an empty line.
	line = append(line, '0', '\n')
	f.line = line
	f.rows, f.bytes, f.longest = f.rows+1, f.bytes+int64(len(f.line)), max(f.longest, len(f.line))
	_, err := out.Write(f.line)
	return err
}

func (f *plainFile) reader(path string, columns []*column) string {
	var types strings.Builder
	for i, c := range columns {
		fmt.Fprintf(&types, "c%d: '%s', ", i, c.sqlType)
	}
	// DuckDB's default buffer takes longer to allocate than a small file to read.
	lineSize := int64(f.longest) + 1024
	bufferSize := max(4*lineSize, min(f.bytes+1024, 8<<20))
	return fmt.Sprintf(`read_csv(%s, columns = {%sspare: 'VARCHAR'}, delim = ',', quote = '"', escape = '"', new_line = '\n', header = false,
		auto_detect = false, allow_quoted_nulls = false, hive_partitioning = false, max_line_size = %d, buffer_size = %d, parallel = %t) AS file`,
		sqltext.String(path), types.String(), lineSize, bufferSize, !f.multiline)
}
