// Package chart draws a query's result as a PNG. It works from column types and
// JSON cells alone, so it serves any engine.
package chart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
)

// The types of chart.
const (
	Line      = "line"
	Bar       = "bar"
	Scatter   = "scatter"
	Pie       = "pie"
	Histogram = "histogram"
)

const (
	maxRows  = 1_000_000
	maxBytes = 64 << 20
	// maxValue leaves room to add and subtract values without overflow.
	maxValue = 1e300
)

// Budget is the most of a result that is drawn.
var Budget = engine.Budget{Rows: maxRows, Bytes: maxBytes, CellBytes: maxBytes, Overflow: engine.DropRows}

// Spec is what the caller asked for. Every field may be empty.
type Spec struct{ Type, X, Y, Title string }

// Summary says what was drawn.
type Summary struct {
	Type string   `json:"type"`
	X    string   `json:"x"`
	Y    []string `json:"y,omitempty"`
	// SeriesBy is the column whose values name the Series.
	SeriesBy string   `json:"seriesBy,omitempty"`
	Series   []string `json:"series,omitempty"`
	RowsRead int      `json:"rowsRead"`
	// Min and Max are over all the values, drawn or not.
	Min float64 `json:"min"`
	Max float64 `json:"max"`
	// Notes tell what was reduced or left out. The picture carries them too.
	Notes []string `json:"notes,omitempty"`
	// Labels holds the text that the font cannot draw, by the number that stands for it.
	Labels map[string]string `json:"labels,omitempty"`
}

func (s *Summary) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Draw charts a result that was read with Budget.
func Draw(table *engine.Table, spec Spec) (png []byte, summary *Summary, err error) {
	if table.More || len(table.Data) >= maxBytes {
		return nil, nil, refuse("The result is too large to chart: the limit is 1,000,000 rows and 64 MiB. Nothing was drawn.").
			WithHint("Select only the columns to draw, and aggregate with GROUP BY or take a sample.")
	}
	if table.RowCount == 0 {
		return nil, nil, refuse("The query returned no rows, so there is nothing to draw.").WithHint("Check its filters.")
	}
	roles, err := assignRoles(table, spec)
	if err != nil {
		return nil, nil, err
	}
	d, err := load(table, roles)
	if err != nil {
		return nil, nil, err
	}
	var c *canvas
	switch d.Type {
	case Line:
		c = drawLine(d, spec.Title)
	case Bar:
		c = drawBars(d, spec.Title)
	case Scatter:
		c = drawScatter(d, spec.Title)
	case Histogram:
		c = drawHistogram(d, spec.Title)
	case Pie:
		if c, err = drawPie(d, spec.Title); err != nil {
			return nil, nil, err
		}
	}
	if len(d.Labels) > 0 {
		d.note("The font cannot draw some text, so the picture has numbers in its place; see labels.")
	}
	png, err = c.Bytes()
	return png, &d.Summary, err
}

func refuse(format string, args ...any) *engine.Error {
	return engine.Errorf(engine.ValueError, format, args...)
}

// roles says which column, by its position, does what.
type roles struct {
	// chartType is empty if it depends on the rows.
	chartType string
	x         int
	y         []int
	// split is the column that may name series, or -1.
	split int
}

// columns are a result's columns, with ways to pick among their positions.
type columns []engine.Column

func (c columns) where(holds func(at int, kind engine.Kind) bool) (found []int) {
	for at, column := range c {
		if holds(at, column.Type.Kind()) {
			found = append(found, at)
		}
	}
	return found
}

func (c columns) String() string {
	names := make([]string, min(len(c), 30))
	for i := range names {
		names[i] = fmt.Sprintf("%s (%s)", c[i].Name, c[i].Type)
	}
	if len(c) > len(names) {
		names = append(names, "…")
	}
	return "The columns are " + strings.Join(names, ", ") + "."
}

func (c columns) index(name string) int {
	if at := slices.IndexFunc(c, func(column engine.Column) bool { return column.Name == name }); at >= 0 {
		return at
	}
	name = strings.Trim(name, ` "[]`)
	return slices.IndexFunc(c, func(column engine.Column) bool { return strings.EqualFold(column.Name, name) })
}

// named finds the column of a name, or else those of a list of names.
func (c columns) named(list string) (found []int, err error) {
	if list == "" {
		return nil, nil
	}
	if at := c.index(list); at >= 0 {
		return []int{at}, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		at := c.index(name)
		if at < 0 {
			return nil, refuse("The result has no column %q.", strings.TrimSpace(name)).WithHint("%s", c)
		}
		if !slices.Contains(found, at) {
			found = append(found, at)
		}
	}
	return found, nil
}

func assignRoles(table *engine.Table, spec Spec) (roles, error) {
	c := columns(table.Columns)
	xs, err := c.named(spec.X)
	if err != nil {
		return roles{}, err
	}
	ys, err := c.named(spec.Y)
	if err != nil {
		return roles{}, err
	}
	if len(xs) > 1 {
		return roles{}, refuse("x takes one column.").WithHint("For several series, name several columns in y, or select x, a series name and a value.")
	}
	if spec.Type == Histogram || (spec.Type == "" && len(c) == 1) {
		return c.histogramRoles(append(xs, ys...))
	}
	r := roles{chartType: spec.Type, y: ys, split: -1}
	if xs == nil {
		xs = c.candidatesForX(ys, spec.Type)
	}
	if xs == nil {
		return r, refuse("No column is left for x.").WithHint("Select one beside the values, or ask for a histogram. %s", c)
	}
	r.x = xs[0]
	if r.y == nil {
		r.y = c.where(func(at int, kind engine.Kind) bool { return at != r.x && kind.IsNumber() })
	}
	switch {
	case r.y == nil:
		return r, refuse("The result has no numbers for y.").WithHint("Add some, such as count(*) with GROUP BY, or cast a column to DOUBLE. %s", c)
	case r.chartType == Pie && len(r.y) > 1:
		return r, refuse("A pie shows one column of numbers.").WithHint("Name it in y. %s", c)
	case len(r.y) > len(palette):
		return r, refuse("%d columns are too many series to tell apart.", len(r.y)).WithHint("Name up to %d in y. %s", len(palette), c)
	}
	rest := c.where(func(at int, _ engine.Kind) bool { return at != r.x && !slices.Contains(r.y, at) })
	if len(rest) > 1 {
		rest = slices.DeleteFunc(rest, func(at int) bool { return c[at].Type.Kind().IsNumber() })
	}
	if len(rest) == 1 && r.chartType != Pie {
		r.split = rest[0]
	}
	return r, c.requireNumbers(r.y)
}

// candidatesForX lists the columns that could be x, the likeliest first.
func (c columns) candidatesForX(ys []int, chartType string) []int {
	free := func(holds func(engine.Kind) bool) []int {
		return c.where(func(at int, kind engine.Kind) bool { return holds(kind) && !slices.Contains(ys, at) })
	}
	times, numbers := free(engine.Kind.IsTime), free(engine.Kind.IsNumber)
	texts := free(func(kind engine.Kind) bool { return !kind.IsTime() && !kind.IsNumber() })
	if ys == nil && len(numbers) == 1 {
		numbers = nil // it is needed for y
	}
	// A number comes first in "year, region, total", but not in "total, mean, region".
	numberLeads := numbers != nil && numbers[0] == 0 && (texts == nil || texts[0] < len(c)-1)
	if chartType == Scatter || (numberLeads && chartType != Pie) {
		return slices.Concat(times, numbers, texts)
	}
	return slices.Concat(times, texts, numbers)
}

func (c columns) histogramRoles(named []int) (roles, error) {
	if named == nil {
		named = c.where(func(_ int, kind engine.Kind) bool { return kind.IsNumber() })
	}
	if len(slices.Compact(named)) != 1 {
		return roles{}, refuse("A histogram counts the values of one column of numbers.").
			WithHint("Name it in x; or count with GROUP BY and draw a bar chart. %s", c)
	}
	return roles{chartType: Histogram, x: named[0], y: named[:1], split: -1}, c.requireNumbers(named[:1])
}

func (c columns) requireNumbers(positions []int) error {
	for _, at := range positions {
		if !c[at].Type.Kind().IsNumber() {
			return refuse("The column %q is %s, and only numbers can be drawn as values.", c[at].Name, c[at].Type).
				WithHint("Cast it to DOUBLE, or count it with GROUP BY. %s", c)
		}
	}
	return nil
}
