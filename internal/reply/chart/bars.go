package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-analyze/charts"

	"github.com/duckgate/duckgate/internal/engine"
)

const (
	// maxCategories and maxBars bound a bar chart of categories.
	maxCategories, maxBars = 40, 100
	// barShare is how much of the space between neighbours their bars fill.
	barShare = 0.8
	maxBins  = 50
)

// keepLargest reduces the categories to those with the largest values, in
// their order, and returns the sum of the other values.
func (d *data) keepLargest(keep int) (rest float64) {
	sizes, order := make([]float64, len(d.categories)), make([]int, len(d.categories))
	for _, s := range d.series {
		for _, p := range s.points {
			if !p.isGap() {
				sizes[int(p.x)] += math.Abs(p.y)
			}
		}
	}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	kept := slices.Sorted(slices.Values(order[:keep]))
	for i, s := range d.series {
		d.series[i].points = nil
		for _, p := range s.points {
			if at, found := slices.BinarySearch(kept, int(p.x)); found {
				d.series[i].points = append(d.series[i].points, point{float64(at), p.y})
			} else if !p.isGap() {
				rest += p.y
			}
		}
	}
	for i, at := range kept {
		d.categories[i] = d.categories[at]
	}
	d.categories = d.categories[:keep]
	return rest
}

// leastGap returns the least distance between two different x, or 1 if there is only one.
func (d *data) leastGap() float64 {
	var xs []float64
	for _, s := range d.series {
		for _, p := range s.points {
			xs = append(xs, p.x)
		}
	}
	slices.Sort(xs)
	xs = slices.Compact(xs)
	if len(xs) == 1 {
		if d.xKind == engine.Date {
			return day
		}
		return 1
	}
	gap := math.Inf(1)
	for i := 1; i < len(xs); i++ {
		gap = min(gap, xs[i]-xs[i-1])
	}
	return gap
}

func drawBars(d *data, title string) *canvas {
	if all, keep := len(d.categories), min(maxCategories, maxBars/len(d.series)); all > keep {
		d.keepLargest(keep)
		d.note("Only the %d of %s categories with the largest values, positive or negative, are drawn.", keep, count(all))
	}
	gap := d.leastGap()
	d.thin()
	places, values := d.xAxis(gap/2, maxCategories), numberAxis(min(d.Min, 0), max(d.Max, 0), d.wholeValues, true)
	thickness := gap * barShare / float64(len(d.series))
	if len(d.series) > 1 && thickness < (places.high-places.low)/slots {
		d.note("The bars are thinner than a pixel, so later series hide earlier ones; a line chart shows all.")
	}
	c := newCanvas(d, title, defaultHeight)
	// Labels that do not fit under their bars go beside bars that lie on their side.
	sideways := slices.ContainsFunc(d.categories, func(label string) bool {
		return c.labelWidth(label, width) > min((width-10*edge)/len(d.categories)-10, 110)
	})
	if sideways {
		c = newCanvas(d, title, max(defaultHeight/2, 220+len(d.categories)*max(lineHeight, 10*len(d.series))))
		places.low, places.high = places.high, places.low
		c.axes(&values, &places, d.valueName(), d.xName())
	} else {
		c.axes(&places, &values, d.xName(), d.valueName())
	}
	labelled := len(d.series) == 1 && (sideways || len(d.series[0].points) <= 12 && d.xKind == engine.Text)
	for i, s := range d.series {
		for _, p := range s.points {
			if p.isGap() {
				continue
			}
			start := p.x - gap*barShare/2 + float64(i)*thickness
			from := places.pixel(start)
			to := max(places.pixel(start+thickness), from+1)
			base, tip := values.pixel(0), values.pixel(p.y)
			if sideways {
				c.rectangle(base, from, tip, to, palette[i])
			} else {
				c.rectangle(from, base, to, tip, palette[i])
			}
			if labelled {
				c.barLabel(valueLabel(p.y), (from+to)/2, base, tip, sideways, to-from)
			}
		}
	}
	return c
}

// barLabel writes a value above or to the right of its bar, if there is room.
func (c *canvas) barLabel(label string, middle, base, tip int, sideways bool, thickness int) {
	size := c.measure(label, textSize)
	switch end := max(base, tip) + 5; {
	case sideways && end+size < width:
		c.write(label, end, middle, left, faintInk)
	case sideways:
		c.write(label, end-10, middle, right, rgb(0xffffff))
	case float64(size) < float64(thickness)/barShare:
		c.write(label, middle, min(base, tip)-10, centre, faintInk)
	}
}

// bins counts values into ranges of one round size, each including its start.
func bins(points []point, low, high float64, whole bool) (first, size float64, counts []int) {
	low, high = widen(low, high)
	wanted := min(max(2*math.Cbrt(float64(len(points))), 10), maxBins)
	size = roundStep((high - low) / wanted / 1.5)
	if whole {
		size = max(size, 1)
	}
	// 0.3 / 0.1 is a hair under 3, but 0.3 belongs to the bin that starts there.
	bin := func(value float64) float64 {
		quotient := value / size
		return math.Floor(quotient + math.Abs(quotient)*1e-15)
	}
	counts = make([]int, int(bin(high)-bin(low))+1)
	for _, p := range points {
		counts[int(bin(p.y)-bin(low))]++
	}
	return bin(low) * size, size, counts
}

func drawHistogram(d *data, title string) *canvas {
	points := d.series[0].points
	first, size, counts := bins(points, d.Min, d.Max, d.wholeValues)
	d.Y = nil
	d.note("%s values are counted in bins of width %s, starting at %s.", count(len(points)), valueLabel(size), tickLabel(first, size, math.Abs(first)))
	if d.wholeValues && size == 1 {
		first -= 0.5 // each bar stands over its number
	}
	x := numberAxis(first, first+size*float64(len(counts)), d.wholeValues, false)
	y := numberAxis(0, float64(slices.Max(counts)), true, true)
	c := newCanvas(d, cmp.Or(title, "Distribution of "+d.X), defaultHeight)
	c.axes(&x, &y, d.X, "rows")
	for i, n := range counts {
		if start := first + float64(i)*size; n > 0 {
			c.rectangle(x.pixel(start)+1, y.from, x.pixel(start+size), min(y.pixel(float64(n)), y.from-2), palette[0])
		}
	}
	return c
}

func drawPie(d *data, title string) (*canvas, error) {
	if all, keep := len(d.categories), len(palette)-1; all > len(palette) {
		rest := d.keepLargest(keep)
		d.series[0].points = append(d.series[0].points, point{float64(keep), rest})
		d.categories = append(d.categories, fmt.Sprintf("other (%s)", count(all-keep)))
		d.note(`The %s smallest of %s categories are added up as "other".`, count(all-keep), count(all))
	}
	c := newCanvas(d, title, defaultHeight)
	points := slices.DeleteFunc(d.series[0].points, point.isGap)
	values, total := make([]float64, len(points)), 0.0
	for i, p := range points {
		values[i], total = p.y, total+p.y
	}
	// Labels stand in a list, where those of thin slices cannot overlap.
	const listX, rowHeight = 520, 30
	for i, p := range points {
		y := (c.top+c.bottom)/2 + (2*i+1-len(points))*rowHeight/2
		c.key(c.fit(d.categories[int(p.x)], 240, textSize), listX, y, palette[i])
		c.write(valueLabel(p.y), width-edge-70, y, right, ink)
		c.write(fmt.Sprintf("%.1f%%", 100*p.y/total), width-edge, y, right, faintInk)
	}
	pie := charts.NewPieChartOptionWithData(values)
	pie.Theme = charts.GetTheme(charts.ThemeLight).WithSeriesColors(palette)
	pie.Radius, pie.Padding = "48%", charts.NewBoxEqual(0)
	for i := range pie.SeriesList {
		pie.SeriesList[i].Label.Show = new(false)
	}
	return c, c.Child(charts.PainterBoxOption(charts.NewBox(edge, c.top, listX-edge, c.bottom))).PieChart(pie)
}
