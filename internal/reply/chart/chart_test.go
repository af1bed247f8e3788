package chart

import (
	"bytes"
	"image/png"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/testkit/fakeengine"
	"github.com/duckgate/duckgate/internal/testkit/property"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

func TestAnyNumbersAreDrawnOrRefused(t *testing.T) {
	t.Parallel()
	numbers := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, -1e-310, 1e300, -1e300, 1e15 - 1, 1 + 1e-15, math.NaN()}))
	property.Check(t, func(t *rapid.T) {
		table := engine.Table{Columns: []engine.Column{{Name: "x", Type: "DOUBLE"}, {Name: "y", Type: "DOUBLE"}}}
		for range rapid.IntRange(1, 4).Draw(t, "rows") {
			fakeengine.AppendRow(&table, jsontext.AppendFloat(nil, numbers.Draw(t, "x"), 64), jsontext.AppendFloat(nil, numbers.Draw(t, "y"), 64))
		}
		picture, _, err := Draw(&table, Spec{Type: rapid.SampledFrom([]string{Line, Bar, Scatter, Pie, Histogram}).Draw(t, "type"), Y: "y"})
		if err == nil {
			_, err = png.DecodeConfig(bytes.NewReader(picture))
		}
		if err != nil && engine.AsError(err).Type != engine.ValueError {
			t.Fatal(err)
		}
	})
}

func TestExtremesKeepEverySlotsRange(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		const slotWidth = 16
		var points []point
		for i, y := range rapid.SliceOfN(rapid.OneOf(rapid.Float64Range(-9, 9), rapid.Just(math.NaN())), 40, 200).Draw(t, "ys") {
			points = append(points, point{float64(i) + 0.5, y})
		}
		type cover struct {
			low, high float64
			gap       bool
		}
		covers := func(points []point) []cover {
			all := slices.Repeat([]cover{{low: math.Inf(1), high: math.Inf(-1)}}, slots)
			for _, p := range points {
				if c := &all[int(p.x)/slotWidth]; p.isGap() {
					c.gap = true
				} else {
					c.low, c.high = min(c.low, p.y), max(c.high, p.y)
				}
			}
			return all
		}
		if kept := extremes(points, 0, slots*slotWidth); len(kept) >= len(points) || !slices.Equal(covers(kept), covers(points)) {
			t.Fatalf("kept %v", kept)
		}
	})
}

func TestTicksAreFewAndReadAsWhereTheyStand(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		axis axis
		want []string
	}{
		{numberAxis(0, 0.3, false, true), []string{"0", "0.05", "0.10", "0.15", "0.20", "0.25", "0.30"}},
		{numberAxis(2019, 2021, true, false), []string{"2019", "2020", "2021"}},
		{numberAxis(0, 2.4e6, true, true), []string{"0", "0.5M", "1.0M", "1.5M", "2.0M", "2.5M"}},
		{numberAxis(1e9, 1e9+2, true, true), []string{"1,000,000,000", "1,000,000,001", "1,000,000,002"}},
		{timeAxis(0, 2*day, engine.Date, time.UTC), []string{"Jan 1", "Jan 2", "Jan 3"}},
		{timeAxis(0, 3600, engine.Instant, time.FixedZone("", 7200)), []string{"02:00", "02:15", "02:30", "02:45", "03:00"}},
	} {
		var labels []string
		for _, one := range c.axis.ticks {
			labels = append(labels, one.label)
		}
		if !slices.Equal(labels, c.want) {
			t.Errorf("got %q, want %q", labels, c.want)
		}
	}
	property.Check(t, func(t *rapid.T) {
		low, span := rapid.Float64Range(-3e9, 3e9).Draw(t, "low"), math.Pow(10, rapid.Float64Range(-3, 11).Draw(t, "power"))
		if ticks := timeAxis(low, low+span, engine.Timestamp, time.UTC).ticks; len(ticks) < 2 || len(ticks) > 15 {
			t.Fatalf("ticks: %v", ticks)
		}
	})
}

func TestBinsIncludeTheirStart(t *testing.T) {
	t.Parallel()
	first, size, counts := bins([]point{{y: 0}, {y: 0.3}, {y: 0.39}, {y: 0.7}, {y: 1}}, 0, 1, false)
	if first != 0 || size != 0.1 || !slices.Equal(counts, []int{1, 0, 0, 2, 0, 0, 0, 1, 0, 0, 1}) {
		t.Fatalf("bins of %v from %v: %v", size, first, counts)
	}
}

func TestCategoryMissingFromTheFirstSeriesKeepsItsPlace(t *testing.T) {
	t.Parallel()
	table := engine.Table{
		Columns: []engine.Column{{Name: "month", Type: "VARCHAR"}, {Name: "shop", Type: "VARCHAR"}, {Name: "n", Type: "BIGINT"}},
		Data:    []byte("\"01\"\t\"a\"\t1\n\"03\"\t\"a\"\t3\n\"01\"\t\"b\"\t1\n\"02\"\t\"b\"\t2\n"), RowCount: 4,
	}
	d, err := load(&table, roles{chartType: Line, y: []int{2}, split: 1})
	if err != nil || !slices.Equal(d.categories, []string{"01", "02", "03"}) || !slices.Equal(d.series[0].points, []point{{0, 1}, {2, 3}}) {
		t.Fatalf("%+v, %v", d, err)
	}
}
