package chart

import (
	"math"
	"slices"

	"github.com/go-analyze/charts"
)

const (
	// slots is into how many slices of x a long series is cut: about one a pixel.
	slots = 900
	// markedPoints is the most points of a line that each get a dot.
	markedPoints = 60
	// namedCategories is the most categories that get a label under points.
	namedCategories = 12
	// maxDots is the most points that a scatter plot draws one by one.
	maxDots = 5000
	// cellSize is the side, in pixels, of the squares that stand for more.
	cellSize = 4
)

// valueName labels the axis of values, unless the legend does.
func (d *data) valueName() string {
	if len(d.Y) > 1 {
		return ""
	}
	return d.Y[0]
}

// extremes keeps, of each slot of x, the first, least, greatest and last point
// and one gap. A line through them covers the same heights as the whole.
func extremes(points []point, low, high float64) (kept []point) {
	slot := func(p point) int { return int((p.x - low) / (high - low) * slots) }
	for len(points) > 0 {
		end, least, greatest, gap := 0, 0, 0, 0
		for ; end < len(points) && slot(points[end]) == slot(points[0]); end++ {
			p := points[end]
			if p.isGap() {
				gap = end
				continue
			}
			if points[least].isGap() || p.y < points[least].y {
				least = end
			}
			if points[greatest].isGap() || p.y > points[greatest].y {
				greatest = end
			}
		}
		picks := []int{0, least, greatest, gap, end - 1}
		slices.Sort(picks)
		for _, at := range slices.Compact(picks) {
			kept = append(kept, points[at])
		}
		points = points[end:]
	}
	return kept
}

// thin reduces the series that have more points than the picture can show.
func (d *data) thin() {
	low, high := d.xRange()
	before, after := 0, 0
	for i, s := range d.series {
		if len(s.points) > 2*slots {
			d.series[i].points = extremes(s.points, low, high)
		}
		before, after = before+len(s.points), after+len(d.series[i].points)
	}
	if after < before {
		d.note("%s points are reduced to %s, keeping the lowest and the highest in each pixel's width.", count(before), count(after))
	}
}

// plot starts a picture whose axes cover the points.
func (d *data) plot(title string) (c *canvas, x, y axis) {
	low, high := d.xRange()
	x, y = d.xAxis((high-low)/100, namedCategories), numberAxis(d.Min, d.Max, d.wholeValues, true)
	c = newCanvas(d, title, defaultHeight)
	c.axes(&x, &y, d.xName(), d.valueName())
	return c, x, y
}

func drawLine(d *data, title string) *canvas {
	d.thin()
	c, x, y := d.plot(title)
	for i, s := range d.series {
		var run []charts.Point
		for _, p := range append(s.points, point{y: math.NaN()}) {
			if !p.isGap() {
				run = append(run, charts.Point{X: x.pixel(p.x), Y: y.pixel(p.y)})
				continue
			}
			// One stroke for each segment, as the joins of a path overshoot its peaks.
			for j := 1; j < len(run); j++ {
				c.LineStroke(run[j-1:j+1], palette[i], 2)
			}
			run = slices.Compact(run)
			if len(s.points) <= markedPoints {
				c.Dots(run, palette[i], charts.ColorTransparent, 0, 3)
			} else if len(run) == 1 {
				c.Dots(run, palette[i], charts.ColorTransparent, 0, 2)
			}
			run = run[:0]
		}
	}
	return c
}

func drawScatter(d *data, title string) *canvas {
	total := 0
	for i, s := range d.series {
		d.series[i].points = slices.DeleteFunc(s.points, point.isGap)
		total += len(d.series[i].points)
	}
	if total > maxDots {
		d.note("%s points are gathered into small squares, darker where there are more.", count(total))
	}
	c, x, y := d.plot(title)
	for i, s := range d.series {
		if total > maxDots {
			c.density(s.points, &x, &y, palette[i])
			continue
		}
		for _, p := range s.points {
			c.Circle(3.5, x.pixel(p.x), y.pixel(p.y), palette[i].WithAlpha(170), charts.ColorTransparent, 0)
		}
	}
	return c
}

// density shades squares by how many points they hold. A single point stays visible.
func (c *canvas) density(points []point, x, y *axis, color charts.Color) {
	const across = width/cellSize + 1
	counts := make([]int, across*(c.Height()/cellSize+1))
	for _, p := range points {
		counts[y.pixel(p.y)/cellSize*across+x.pixel(p.x)/cellSize]++
	}
	most := math.Log(float64(slices.Max(counts) + 1))
	for at, n := range counts {
		if n > 0 {
			x, y := at%across*cellSize, at/across*cellSize
			c.rectangle(x, y, x+cellSize, y+cellSize, color.WithAlpha(uint8(80+175*math.Log(float64(n))/most)))
		}
	}
}
