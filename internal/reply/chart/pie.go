package chart

import (
	"fmt"
	"slices"

	"github.com/go-analyze/charts"
)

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
