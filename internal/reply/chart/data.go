package chart

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/reply"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// labelChars bounds a label in a reply.
const labelChars = 60

// point is a value at a place. x is a number, seconds since 1970 or the index
// of a category. y is NaN at a gap.
type point struct{ x, y float64 }

func (p point) isGap() bool { return math.IsNaN(p.y) }

// series holds its points in the order of x.
type series struct {
	name   string
	points []point
}

// data is a result that is ready to draw.
type data struct {
	Summary
	series []series
	// xKind is Text if x counts categories.
	xKind      engine.Kind
	categories []string
	// zone is the offset in which times are labelled.
	zone *time.Location
	// wholeValues says that no value has a fraction.
	wholeValues bool
}

// distinct numbers cells in the order in which they first appear.
type distinct struct {
	index  map[string]int
	labels []string
}

func (d *distinct) of(cell []byte) int {
	at, known := d.index[string(cell)]
	if !known {
		if d.index == nil {
			d.index = map[string]int{}
		}
		at, d.index[string(cell)] = len(d.labels), len(d.labels)
		label := string(jsontext.Text(cell))
		if jsontext.IsNull(cell) {
			label = "(NULL)"
		}
		d.labels = append(d.labels, cmp.Or(label, "(empty)"))
	}
	return at
}

// number returns NaN for NULL and for what has no place on an axis.
func number(cell []byte) float64 {
	value, err := strconv.ParseFloat(string(jsontext.Text(cell)), 64)
	if err != nil || math.Abs(value) > maxValue {
		return math.NaN()
	}
	return value
}

func different(xs []float64) int { return len(slices.Compact(slices.Sorted(slices.Values(xs)))) }

func load(table *engine.Table, r roles) (*data, error) {
	x := table.Columns[r.x]
	d := &data{Summary: Summary{Type: r.chartType, X: x.Name, RowsRead: table.RowCount}, xKind: x.Type.Kind(), wholeValues: true}
	d.Labels = map[string]string{}
	for _, at := range r.y {
		d.Y = append(d.Y, table.Columns[at].Name)
	}
	xs := d.places(table, r)
	groups, names, err := d.split(table, r, xs)
	if err != nil {
		return nil, err
	}
	if d.xKind == engine.Text && len(names) > 1 {
		d.mergeOrders(xs, groups, len(names))
	}
	if err := d.collect(table, r.y, xs, groups, names); err != nil {
		return nil, err
	}
	return d, d.settleType(xs)
}

// places returns each row's x, or NaN.
func (d *data) places(table *engine.Table, r roles) []float64 {
	xs := make([]float64, 0, table.RowCount)
	if d.Type != Pie && (d.xKind.IsNumber() || d.xKind.IsTime()) {
		for row := range table.Rows(0) {
			xs = append(xs, d.place(row[r.x]))
		}
		// Numbers under bars are names, such as ids, unless there is a long run of them.
		if d.Type != Bar || d.xKind.IsTime() || (slices.IsSorted(xs) && different(xs) > maxCategories) {
			return xs
		}
	}
	var categories distinct
	xs = xs[:0]
	for row := range table.Rows(0) {
		xs = append(xs, float64(categories.of(row[r.x])))
	}
	d.xKind, d.categories = engine.Text, categories.labels
	return xs
}

func (d *data) place(cell []byte) float64 {
	if d.xKind.IsNumber() {
		return number(cell)
	}
	t, ok := d.xKind.ParseTime(string(jsontext.Text(cell)))
	if !ok {
		return math.NaN()
	}
	if d.zone == nil {
		d.zone = t.Location()
	}
	return seconds(t)
}

// split returns each row's group and the groups' names. A spare column makes
// groups where x repeats, or where it holds a few names.
func (d *data) split(table *engine.Table, r roles, xs []float64) (groups []int, names []string, err error) {
	ungrouped := func() ([]int, []string, error) { return make([]int, len(xs)), []string{""}, nil }
	if r.split < 0 {
		return ungrouped()
	}
	column := table.Columns[r.split]
	repeats := different(xs) < len(xs)
	mayScatter := d.Type == Scatter || (d.Type == "" && d.xKind.IsNumber())
	// Series need not share any x: two sensors report at different times.
	namesSeries := (d.xKind != engine.Text && column.Type.Kind() == engine.Text) || (mayScatter && !column.Type.Kind().IsNumber())
	if !repeats && !namesSeries {
		return ungrouped()
	}
	var values distinct
	for row := range table.Rows(0) {
		groups = append(groups, values.of(row[r.split]))
	}
	made := len(values.labels) * len(r.y)
	switch {
	case !repeats && len(values.labels) == len(xs):
		return ungrouped()
	case made > len(palette) && (mayScatter || !repeats):
		d.note("A further column has too many values to make series of, so its rows are drawn together.")
		return ungrouped()
	case made > len(palette):
		return nil, nil, refuse("The column %q makes %d series; at most %d can be told apart.", column.Name, made, len(palette)).
			WithHint("Keep the largest with WHERE, put the rest together with CASE, or leave the column out and aggregate.")
	}
	d.SeriesBy = column.Name
	return groups, values.labels, nil
}

// mergeOrders sorts the categories if each group has them sorted. Otherwise a
// month that the first group lacks would come after all the others.
func (d *data) mergeOrders(xs []float64, groups []int, groupCount int) {
	last := make([]string, groupCount)
	for row, x := range xs {
		label := d.categories[int(x)]
		if label < last[groups[row]] {
			return
		}
		last[groups[row]] = label
	}
	sorted := slices.Sorted(slices.Values(d.categories))
	for row, x := range xs {
		at, _ := slices.BinarySearch(sorted, d.categories[int(x)])
		xs[row] = float64(at)
	}
	d.categories = sorted
}

// collect makes a series of each group and y column.
func (d *data) collect(table *engine.Table, ys []int, xs []float64, groups []int, names []string) error {
	for _, group := range names {
		for _, name := range d.Y {
			switch {
			case group != "" && len(ys) > 1:
				name = group + ": " + name
			case group != "":
				name = group
			}
			d.series = append(d.series, series{name: name})
			if group != "" {
				d.Series = append(d.Series, reply.Shorten(name, labelChars))
			}
		}
	}
	d.Min, d.Max = math.Inf(1), math.Inf(-1)
	at, unplaced, gaps := -1, 0, 0
	for row := range table.Rows(0) {
		at++
		if math.IsNaN(xs[at]) {
			unplaced++
			continue
		}
		for i, column := range ys {
			p := point{xs[at], number(row[column])}
			s := &d.series[groups[at]*len(ys)+i]
			s.points = append(s.points, p)
			if p.isGap() {
				gaps++
				continue
			}
			d.Min, d.Max = min(d.Min, p.y), max(d.Max, p.y)
			d.wholeValues = d.wholeValues && p.y == math.Trunc(p.y)
		}
	}
	if d.Min > d.Max {
		return refuse("No row has both an x and a value that can be drawn: they are NULL, NaN or out of range.").WithHint("%s", columns(table.Columns))
	}
	if unplaced > 0 {
		d.note("Rows left out because x is NULL, NaN or out of range: %s.", count(unplaced))
	}
	if gaps > 0 {
		d.note("Values not drawn because they are NULL, NaN or out of range: %s.", count(gaps))
	}
	for _, s := range d.series {
		slices.SortStableFunc(s.points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	}
	return nil
}

// settleType picks a type if none was asked for, and refuses data that the type would misstate.
func (d *data) settleType(xs []float64) error {
	repeats := slices.ContainsFunc(d.series, func(s series) bool {
		for i := 1; i < len(s.points); i++ {
			if s.points[i].x == s.points[i-1].x {
				return true
			}
		}
		return false
	})
	switch {
	case d.Type != "":
	case d.xKind == engine.Text:
		d.Type = Bar
	case repeats || (d.xKind.IsNumber() && !slices.IsSorted(xs) && different(xs) > len(xs)/2):
		d.Type = Scatter
	default:
		d.Type = Line
	}
	switch {
	case repeats && d.Type != Scatter && d.Type != Histogram:
		return refuse("Several rows have the same %q, and a %s chart shows one value for each.", d.X, d.Type).
			WithHint("Aggregate with GROUP BY, or use type scatter. For several series, select just x, a series name and a value, and name x and y.")
	case d.Type == Pie && (d.Min < 0 || d.Max == 0):
		return refuse("A pie cannot show negative values, or only zeros.").WithHint("Use type bar.")
	case d.xKind == engine.Text && (d.Type == Line || d.Type == Scatter):
		d.note("x is text, so it is spaced evenly; cast it to a date or a number for a true scale.")
	}
	return nil
}

// xRange returns the least and the greatest x.
func (d *data) xRange() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, s := range d.series {
		if len(s.points) > 0 {
			low, high = min(low, s.points[0].x), max(high, s.points[len(s.points)-1].x)
		}
	}
	return low, high
}
