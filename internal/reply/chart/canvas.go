package chart

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-analyze/charts"
	"github.com/go-analyze/charts/chartdraw/drawing"
	"golang.org/x/text/unicode/norm"

	"github.com/duckgate/duckgate/internal/reply"
)

// The library's own line, bar and scatter charts space x evenly whatever its
// values, so only its painter and its pie are used.

// Sizes, in pixels and for fonts in points.
const (
	width, defaultHeight = 1000, 600
	edge, lineHeight     = 20, 20
	textSize, titleSize  = 11, 15
)

// font has Latin, Greek and Cyrillic letters; the library's default lacks Cyrillic.
const font = charts.FontFamilyNotoSans

// lacksGlyph asks the fonts in which the painter looks for a letter.
func lacksGlyph(r rune) bool {
	has := func(name string) bool { return charts.GetFont(name).Index(r) != 0 }
	return !has(font) && !slices.ContainsFunc(drawing.FallbackFonts, has)
}

func rgb(code uint32) charts.Color {
	return charts.Color{R: uint8(code >> 16), G: uint8(code >> 8), B: uint8(code), A: 255}
}

var (
	ink, faintInk, gridInk = rgb(0x222222), rgb(0x666666), rgb(0xe4e4e4)
	// palette has a colour for each series that a chart may have.
	palette = []charts.Color{
		rgb(0x2b6cb0), rgb(0xe8801a), rgb(0x2f9e5b), rgb(0xd23c3c), rgb(0x8659c4), rgb(0x7d5236),
		rgb(0xe87cbb), rgb(0x22b8c9), rgb(0xb5b520), rgb(0x17304f), rgb(0x9fc5f0), rgb(0x999999),
	}
)

// align is the share of a text's width that lies left of its anchor.
type align float64

const left, centre, right align = 0, 0.5, 1

// canvas is a picture with a title, a legend and notes. top and bottom bound what they leave free.
type canvas struct {
	*charts.Painter
	data        *data
	top, bottom int
	standIns    map[string]string
}

// newCanvas draws the title and the notes, so all notes must be known.
func newCanvas(d *data, title string, height int) *canvas {
	height += len(d.Notes) * lineHeight
	c := &canvas{
		Painter: charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputPNG, Width: width, Height: height, Font: charts.GetFont(font)}),
		data:    d, top: edge + 2*lineHeight, bottom: height - edge/2 - len(d.Notes)*lineHeight, standIns: map[string]string{},
	}
	c.rectangle(0, 0, width, height, charts.ColorWhite)
	title = cmp.Or(title, strings.Join(d.Y, ", ")+" by "+d.X)
	c.Text(c.fit(title, width-2*edge, titleSize), edge, edge+titleSize, 0, charts.FontStyle{FontSize: titleSize, FontColor: ink})
	for i, note := range d.Notes {
		c.write(note, edge, c.bottom+i*lineHeight+lineHeight/2, left, faintInk)
	}
	return c
}

func (c *canvas) rectangle(x1, y1, x2, y2 int, color charts.Color) {
	c.FilledRect(x1, y1, x2, y2, color, charts.ColorTransparent, 0)
}

func (c *canvas) measure(text string, size float64) int {
	return c.MeasureText(text, 0, charts.FontStyle{FontSize: size, FontColor: ink}).Width()
}

// write draws drawable text, centred on y.
func (c *canvas) write(text string, x, y int, anchor align, color charts.Color) {
	x -= int(float64(anchor) * float64(c.measure(text, textSize)))
	c.Text(text, x, y+textSize/2, 0, charts.FontStyle{FontSize: textSize, FontColor: color})
}

// fit makes a caller's text drawable in some width. It drops the middle of a
// long one, since names often differ only at the end.
func (c *canvas) fit(text string, room int, size float64) string {
	const longest = 200
	letters := []rune(norm.NFC.String(strings.Join(strings.Fields(ends(text)), " ")))
	if slices.ContainsFunc(letters, lacksGlyph) {
		return c.standIn(text)
	}
	for keep := min(len(letters), longest); ; keep-- {
		shown := string(letters[:keep])
		if keep < len(letters) {
			shown = string(letters[:keep-keep/3]) + "…" + string(letters[len(letters)-keep/3:])
		}
		if keep <= 1 || c.measure(shown, size) <= room {
			return shown
		}
	}
}

// ends leaves out the middle of a text that is far too long to draw.
func ends(text string) string {
	const kept = 2048
	if len(text) <= 2*kept {
		return text
	}
	return strings.ToValidUTF8(text[:kept]+"…"+text[len(text)-kept:], "")
}

func (c *canvas) standIn(text string) string {
	if c.standIns[text] == "" {
		c.standIns[text] = "[" + strconv.Itoa(len(c.standIns)+1) + "]"
		c.data.Labels[c.standIns[text]] = reply.Shorten(text, labelChars)
	}
	return c.standIns[text]
}

// key draws a colour and what it stands for.
func (c *canvas) key(label string, x, y int, color charts.Color) {
	c.rectangle(x, y-6, x+12, y+6, color)
	c.write(label, x+18, y, left, ink)
}

// legend names the series, unless the y axis says it all.
func (c *canvas) legend() {
	if len(c.data.series) == 1 && c.data.SeriesBy == "" {
		return
	}
	x := edge
	for i, s := range c.data.series {
		label := c.fit(s.name, 280, textSize)
		size := c.measure(label, textSize) + 40
		if x+size > width {
			x, c.top = edge, c.top+lineHeight
		}
		c.key(label, x, c.top, palette[i])
		x += size
	}
	c.top += lineHeight * 3 / 2
}

// axes draws the legend, and two axes fitted into the space that is left.
func (c *canvas) axes(x, y *axis, xName, yName string) {
	const yLabelRoom = 300
	c.legend()
	c.write(c.fit(yName, width/2, textSize), edge, c.top, left, faintInk)
	labelWidth := 0
	for i := range y.ticks {
		y.ticks[i].label = c.fit(y.ticks[i].label, yLabelRoom, textSize)
		labelWidth = max(labelWidth, c.measure(y.ticks[i].label, textSize))
	}
	x.from, x.to = edge+max(labelWidth, edge)+10, width-3*edge
	y.from, y.to = c.bottom-3*lineHeight-5, c.top+lineHeight
	for _, t := range y.ticks {
		if y.low < y.high { // an axis of categories runs downwards, and needs no grid
			c.rectangle(x.from, y.pixel(t.at), x.to, y.pixel(t.at)+1, gridInk)
		}
		c.write(t.label, x.from-10, y.pixel(t.at), right, ink)
	}
	c.rectangle(x.from, y.from, x.to, y.from+1, faintInk)
	c.xTicks(x, y.from)
	c.write(c.fit(xName, width/2, textSize), (x.from+x.to)/2, c.bottom-lineHeight/2, centre, faintInk)
}

// xTicks labels as many evenly spaced ticks as have room.
func (c *canvas) xTicks(x *axis, base int) {
	const labelRoom, space = 160, 10
	stride := 1
	if len(x.ticks) > 1 {
		widest := 0
		for _, t := range x.ticks {
			widest = max(widest, c.labelWidth(t.label, labelRoom))
		}
		stride += (widest + space - 1) / max(x.pixel(x.ticks[1].at)-x.pixel(x.ticks[0].at), 1)
	}
	detail := ""
	for i, t := range x.ticks {
		at := x.pixel(t.at)
		c.rectangle(at, base, at+1, base+5, faintInk)
		detail = cmp.Or(t.detail, detail)
		if i%stride == 0 {
			c.write(c.fit(t.label, min(labelRoom, 2*at, 2*(width-at)), textSize), at, base+16, centre, ink)
			c.write(detail, at, base+32, centre, faintInk)
			detail = ""
		}
	}
}

// labelWidth is about what a text takes once it is fitted into some room.
func (c *canvas) labelWidth(text string, room int) int {
	return min(c.measure(text[:min(len(text), room)], textSize), room)
}
