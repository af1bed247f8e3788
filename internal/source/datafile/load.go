package datafile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// PreviewRows is the most that a table's Sample has.
const PreviewRows = 1000

// sampleRows is how many rows give the columns their first types. Tests make it small.
var sampleRows = 5_000

var errEmpty = errors.New("it is empty")

// grid is a table as text.
type grid struct {
	headings []string
	rows     rows
	// inBlocks, if it is not nil, gives the same rows to several threads, or fails with errIrregular.
	inBlocks partition
	// onlySample says that rows has only the first of them, so nothing can stand in for inBlocks.
	onlySample bool
	// unit is what a row's position is called.
	unit string
	// quotedIsText says that the format tells numbers from text by itself.
	quotedIsText bool
	// hasSemicolons says that the file is separated as it is where the comma marks decimals.
	hasSemicolons bool
	// explain reports what the last pass over the rows found. It is nil for JSON, whose records are all data.
	explain func(*Report)
}

// load creates the table from a grid. A sample suggests the types, and one pass then both converts
// every value and surveys it. If the whole calls for other types, the pass is made again with those.
func (j *job) load(ctx context.Context, g grid) error {
	if j.table.isSample {
		head, err := g.rows.head(PreviewRows)
		if err != nil {
			return err
		}
		g.rows, g.inBlocks, g.onlySample, g.explain = rowsOf(head), nil, false, nil
	}
	if j.take != nil {
		return j.take(j, g)
	}
	columns, err := j.sample(g)
	if err != nil {
		return err
	}
	if err := j.fill(ctx, &g, columns); err != nil {
		return err
	}
	if err := j.finish(ctx, columns); err != nil {
		return err
	}
	j.explain(ctx, g, columns, j.Name)
	return nil
}

// finish applies the options' types, and says what there is to say of each column.
func (j *job) finish(ctx context.Context, columns []*column) error {
	if err := j.castColumns(ctx, columns); err != nil {
		return err
	}
	if err := j.advise(ctx, columns); err != nil {
		return err
	}
	j.report.Columns, j.report.Doubts = map[string]string{}, map[string]string{}
	for _, c := range columns {
		if c.note+c.doubt != "" {
			j.report.Columns[c.name] = strings.TrimSpace(c.doubt + " " + c.note)
		}
		if c.doubt != "" {
			j.report.Doubts[c.name] = c.doubt
		}
	}
	return nil
}

// explain says what there is to say of the rows, which the SQL in from now gives.
func (j *job) explain(ctx context.Context, g grid, columns []*column, from string) {
	j.report.Heading = headingOf(g.headings)
	if g.explain == nil {
		return
	}
	g.explain(&j.report)
	j.flagClosingSum(ctx, columns, from)
}

// fill makes the table in one pass or two.
func (j *job) fill(ctx context.Context, g *grid, columns []*column) error {
	create := "CREATE OR REPLACE TABLE " + j.Name + " AS FROM "
	p, err := j.convert(ctx, g, columns, create)
	if err != nil {
		return err
	}
	p.sum()
	held := g.habits().decide(columns)
	if !slices.ContainsFunc(columns, (*column).isKept) {
		return errEmpty
	}
	j.consult(ctx, g, columns)
	if g.habits().decide(columns) && held && !p.inVain.Load() {
		return nil
	}
	if p, err = j.convert(ctx, g, columns, create); err == nil && p.inVain.Load() {
		return ErrChanged
	}
	return err
}

func (j *job) newColumn(name string) *column {
	c := newColumn(name)
	c.wanted = j.options.Types[sqltext.Fold(name)]
	j.options.narrow(c.survey)
	if j.shapeOf != nil {
		c.shape = j.shapeOf(name)
	}
	return c
}

func (j *job) sample(g grid) ([]*column, error) {
	columns := make([]*column, len(g.headings))
	for i, name := range columnNames(g.headings, &j.report) {
		columns[i] = j.newColumn(name)
		columns[i].isUnnamed = strings.TrimSpace(g.headings[i]) == ""
	}
	head, err := g.rows.head(sampleRows)
	for _, r := range head {
		for i, cell := range r.cells[:min(len(r.cells), len(columns))] {
			if columns[i].observe(cell, r.line) && cell[0] == nestedTag[0] {
				columns[i].shape.admit(cell[1:])
			}
		}
	}
	g.habits().decide(columns)
	return columns, err
}

func (g *grid) habits() habits {
	return habits{unit: g.unit, quotedIsText: g.quotedIsText, hasSemicolons: g.hasSemicolons}
}

// convert gives a grid's rows, by the columns' verdicts, to a statement that ends in FROM.
func (j *job) convert(ctx context.Context, g *grid, columns []*column, statement string) (p *pass, err error) {
	run := func(all partition, threads int) error {
		p = &pass{ctx: ctx, columns: columns}
		return all(func(next parts) error {
			return j.DB.Feed(p.source(next, threads), func(from string) error { return j.create(ctx, statement+from) })
		})
	}
	if g.inBlocks != nil {
		err = run(g.inBlocks, maxThreads)
		if errors.Is(err, errIrregular) && !g.onlySample {
			g.inBlocks = nil
		}
	}
	if g.inBlocks == nil {
		err = run(g.rows.inOrder, 1)
	}
	return p, err
}

// flagClosingSum finds a total that has no label, or one in words that are not known.
func (j *job) flagClosingSum(ctx context.Context, columns []*column, from string) {
	const fewestRows, mostColumns = 4, 32
	var sums, cases []string
	for i, c := range columns {
		if c.chosen != nil && c.chosen.family == numbers && c.wanted == "" && len(sums) < mostColumns {
			value := "TRY_CAST(own." + sqltext.Name(c.name) + " AS DOUBLE)" // a stack may hold it as text
			sums = append(sums, fmt.Sprintf("sum(%[1]s) AS s%[2]d, count_if(%[1]s <> 0) AS n%[2]d", value, i))
			cases = append(cases, fmt.Sprintf("WHEN whole.n%[2]d >= %[3]d AND abs(%[1]s) >= 10 AND abs(whole.s%[2]d - 2 * %[1]s) < 0.005 THEN %[4]s",
				value, i, fewestRows, sqltext.String(c.name)))
		}
	}
	if len(sums) == 0 || j.report.Rows < fewestRows {
		return
	}
	found, err := j.DB.Texts(ctx, fmt.Sprintf("SELECT CASE %s END FROM (SELECT %s FROM %s AS own) AS whole, (FROM %[3]s LIMIT 1 OFFSET %d) AS own",
		strings.Join(cases, " "), strings.Join(sums, ", "), from, j.report.Rows-1))
	if err != nil {
		j.report.warn("The last row could not be checked for being a total: %v", err)
	} else if name := found[0][0]; name != "" {
		j.report.warn("The last row looks like a total, and is in the table: its %s is the sum of all above it. Filter it out before summing.", quote(name))
	}
}
