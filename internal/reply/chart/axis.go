package chart

import (
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/duckgate/duckgate/internal/engine"
)

// tick is a labelled place on an axis. detail is a second line.
type tick struct {
	at            float64
	label, detail string
}

// axis maps values to pixels in proportion.
type axis struct {
	low, high float64
	ticks     []tick
	// from and to are the pixels of low and high.
	from, to int
}

func (a *axis) pixel(value float64) int {
	return a.from + int(math.Round((value-a.low)/(a.high-a.low)*float64(a.to-a.from)))
}

func count(n int) string { return humanize.Comma(int64(n)) }

// roundStep returns the least 1, 2 or 5 times a power of ten that is no less than size.
func roundStep(size float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(size))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= size {
			return factor * power
		}
	}
	return 10 * power
}

// widen makes a range wide enough to be divided in floating point.
func widen(low, high float64) (float64, float64) {
	size := max(math.Abs(low), math.Abs(high))
	switch {
	case size < 1/maxValue:
		return min(low, 0), 1
	case high-low < size*1e-13:
		return low - size/100, high + size/100
	}
	return low, high
}

// numberAxis covers a range with round steps, and ends on one if roundEnds is set.
func numberAxis(low, high float64, whole, roundEnds bool) axis {
	low, high = widen(low, high)
	step := roundStep((high - low) / 8)
	if whole {
		step = max(step, 1)
	}
	first, last := math.Ceil(low/step), math.Floor(high/step)
	if roundEnds {
		first, last = math.Floor(low/step), math.Ceil(high/step)
		low, high = first*step, last*step
	}
	a := axis{low: low, high: high}
	for i := first; i <= last; i++ {
		a.ticks = append(a.ticks, tick{at: i * step, label: tickLabel(i*step, step, max(-low, high))})
	}
	return a
}

// tickLabel has just the digits that tell steps apart. Years get no comma.
func tickLabel(value, step, largest float64) string {
	exponent := func(v float64) int { return int(math.Floor(math.Log10(v) + 1e-9)) }
	switch {
	case value == 0:
		return "0"
	case largest >= 1e15 || largest < 1e-5:
		return strconv.FormatFloat(value, 'g', max(exponent(largest)-exponent(step), 0)+1, 64)
	case step >= 1e5 && largest >= 1e6:
		thousands := min(exponent(largest), exponent(step)+1, 12) / 3
		unit := math.Pow10(3 * thousands)
		return tickLabel(value/unit, step/unit, largest/unit) + []string{"M", "B", "T"}[thousands-2]
	case step >= 1 && largest >= 1e4:
		return humanize.Comma(int64(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'f', max(-exponent(step), 0), 64)
}

// valueLabel shows a single value, to six digits if it has a fraction.
func valueLabel(value float64) string {
	size := math.Abs(value)
	if size < 1e15 && (size >= 1e5 || value == math.Trunc(value)) {
		return humanize.Comma(int64(math.Round(value)))
	}
	text := strconv.FormatFloat(value, 'g', 6, 64)
	if rounded, _ := strconv.ParseFloat(text, 64); size >= 1e3 && size < 1e15 {
		return humanize.Commaf(rounded)
	}
	return text
}

func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

const (
	day = 86400.0
	// month is the mean length of one.
	month = 30.436875 * day
	// timeTicks is the most ticks that a time axis has.
	timeTicks = 9
)

// timeAxis puts ticks on round times of the clock or the calendar.
func timeAxis(low, high float64, kind engine.Kind, zone *time.Location) axis {
	if high == low {
		margin := 60.0
		if kind == engine.Date {
			margin = day
		}
		low, high = low-margin, high+margin
	}
	a := axis{low: low, high: high}
	least := (high - low) / timeTicks
	if kind == engine.Date {
		least = max(least, day)
	}
	start := time.Unix(int64(math.Floor(low)), 0).In(zone)
	at, label, detail := timeSteps(start, least)
	if kind == engine.TimeOfDay {
		detail = ""
	}
	lastDetail := ""
	for i := 0; seconds(at(i)) <= high; i++ {
		if t := at(i); seconds(t) >= low {
			one := tick{at: seconds(t), label: t.Format(label)}
			if t.Format(detail) != lastDetail {
				one.detail, lastDetail = t.Format(detail), t.Format(detail)
			}
			a.ticks = append(a.ticks, one)
		}
	}
	return a
}

// timeSteps returns round times from no later than start, at least some seconds apart, and their layouts.
func timeSteps(start time.Time, least float64) (at func(int) time.Time, label, detail string) {
	every := func(from time.Time, step float64) func(int) time.Time {
		return func(i int) time.Time { return from.Add(time.Duration(i) * time.Duration(math.Round(step*1e9))) }
	}
	if least <= 0.5 {
		step := roundStep(max(least, 1e-6))
		if step < 1e-3 {
			return every(start, step), "15:04:05.000000", time.DateOnly
		}
		return every(start, step), "15:04:05.000", time.DateOnly
	}
	midnight := time.Date(start.Year(), start.Month(), start.Day(), 0, 0, 0, 0, start.Location())
	for _, step := range []float64{1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 2 * 3600, 3 * 3600, 6 * 3600, 12 * 3600, day, 2 * day, 7 * day, 14 * day} {
		switch {
		case step < least:
		case step < 60:
			return every(start.Truncate(time.Minute), step), time.TimeOnly, time.DateOnly
		case step < day:
			return every(midnight, step), "15:04", time.DateOnly
		default:
			return every(midnight, step), "Jan 2", "2006"
		}
	}
	everyMonths := func(year, months int) func(int) time.Time {
		return func(i int) time.Time { return time.Date(year, time.Month(1+i*months), 1, 0, 0, 0, 0, start.Location()) }
	}
	// Month names are short, so they may stand closer.
	for _, months := range []int{1, 3, 6} {
		if float64(months)*month*1.5 >= least {
			return everyMonths(start.Year(), months), "Jan", "2006"
		}
	}
	years := int(roundStep(max(least/(12*month), 1)))
	return everyMonths(start.Year()/years*years, 12*years), "2006", ""
}

// xAxis covers the data's x with a margin on each side. It names no more than so many categories.
func (d *data) xAxis(margin float64, named int) axis {
	low, high := d.xRange()
	switch {
	case d.xKind == engine.Text:
		a := axis{low: low - 0.5, high: high + 0.5}
		for i := 0; i < len(d.categories); i += (len(d.categories) + named - 1) / named {
			a.ticks = append(a.ticks, tick{at: float64(i), label: d.categories[i]})
		}
		return a
	case d.xKind.IsTime():
		return timeAxis(low-margin, high+margin, d.xKind, d.zone)
	default:
		return numberAxis(low-margin, high+margin, d.xKind == engine.Integer, false)
	}
}

// xName labels the x axis.
func (d *data) xName() string {
	if d.xKind == engine.Instant {
		return d.X + time.Unix(0, 0).In(d.zone).Format(" (UTC-07:00)")
	}
	return d.X
}
