package e2e

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"path/filepath"
	"strings"
	"testing"
)

// chart returns the text and the picture of a chart that must succeed.
func (c client) chart(t *testing.T, arguments object) (reply, image.Image) {
	t.Helper()
	content := fromJSON[struct {
		Content []struct {
			Type, Text, MIMEType string
			Data                 []byte
		}
	}](t, c.exchange(t, "tools/call", callParams("chart", arguments)).result(t)).Content
	if len(content) != 2 || content[1].Type != "image" || content[1].MIMEType != "image/png" {
		t.Fatalf("want text and a PNG, got %.500s", toJSON(t, content))
	}
	picture, err := png.Decode(bytes.NewReader(content[1].Data))
	must(t, err)
	return parseReply(t, content[0].Text, false), picture
}

// marks returns, from left to right, the bounds of the first series' marks that empty columns separate.
func marks(picture image.Image) (found []image.Rectangle) {
	firstSeries := color.RGBA{R: 0x2b, G: 0x6c, B: 0xb0, A: 0xff}
	var mark image.Rectangle
	for x := range picture.Bounds().Dx() {
		var column image.Rectangle
		for y := range picture.Bounds().Dy() {
			if color.RGBAModel.Convert(picture.At(x, y)) == firstSeries {
				column = column.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		if mark = mark.Union(column); column.Empty() && !mark.Empty() {
			found, mark = append(found, mark), image.Rectangle{}
		}
	}
	return found
}

func wantRatio(t *testing.T, what string, a, b int, want float64) {
	t.Helper()
	if got := float64(a) / float64(b); math.Abs(got/want-1) > 0.05 {
		t.Errorf("%s: %d to %d, want a ratio of %v", what, a, b, want)
	}
}

func TestChartIsTrueToScale(t *testing.T) {
	t.Parallel()
	s := start(t)
	_, picture := s.chart(t, object{"type": "bar", "sql": "FROM (VALUES (DATE '2024-01-11', 40), (DATE '2024-01-01', 10), (DATE '2024-01-03', 20)) t(day, n)"})
	bars := marks(picture)
	if len(bars) != 3 {
		t.Fatalf("bars: %v", bars)
	}
	wantRatio(t, "distances", bars[2].Min.X-bars[1].Min.X, bars[1].Min.X-bars[0].Min.X, 4)
	wantRatio(t, "heights", bars[2].Dy(), bars[0].Dy(), 4)

	_, picture = s.chart(t, object{"sql": "SELECT DATE '2024-01-01' + i::INT, CASE WHEN i <> 3 THEN 5 END FROM range(11) t(i)"})
	pieces := marks(picture)
	if len(pieces) != 2 {
		t.Fatalf("want a NULL to break the line in two, got %v", pieces)
	}
	wantRatio(t, "pieces", pieces[1].Dx(), pieces[0].Dx(), 3)
}

func TestChartReadsPastTheReplyLimitAndKeepsASpike(t *testing.T) {
	t.Parallel()
	r, picture := start(t, "--max-rows", "10").chart(t, object{"sql": "SELECT i, CASE WHEN i = 77777 THEN 100 ELSE 0 END FROM range(100000) t(i)"})
	r.wantField("rowsRead", "100000").wantField("max", "100")
	wantContains(t, r.field("notes"), "100,000 points are reduced")
	if line := marks(picture); len(line) != 1 || line[0].Dy() < 400 {
		t.Fatalf("the spike is missing: %v", line)
	}
}

func TestChartSaysWhatItDrew(t *testing.T) {
	t.Parallel()
	s := start(t)
	const long = "SELECT 2020 + i // 2 AS year, ['n', 's'][i % 2 + 1] AS region, i AS total FROM range(8) t(i)"
	const many = "SELECT 'k' || i AS k, i AS n FROM range(100) t(i)"
	for _, c := range []struct {
		arguments object
		want      string
	}{
		{object{"sql": "SELECT 3 AS n, 'a' AS k"}, `"type":"bar","x":"k","y":["n"],"rowsRead":1,"min":3,"max":3}`},
		{object{"sql": "SELECT 1.5 AS a, now() AS t, 2::HUGEINT AS b"}, `"type":"line","x":"t","y":["a","b"]`},
		{object{"sql": "SELECT 'k' AS k, 1 AS a, 2 AS b, 3 AS c", "y": "C, a"}, `"y":["c","a"]`},
		{object{"sql": "SELECT 'k' AS k, round(1.25, 1), 2", "y": "round(1.25, 1)"}, `"y":["round(1.25, 1)"]`},
		{object{"sql": long}, `"type":"line","x":"year","y":["total"],"seriesBy":"region","series":["n","s"]`},
		{object{"sql": long, "x": "region", "y": "total"}, `"type":"bar","x":"region","y":["total"],"seriesBy":"year"`},
		{object{"sql": "SELECT i % 7 AS a, i AS b FROM range(6000) t(i)"}, "6,000 points are gathered"},
		{object{"sql": "FROM range(100)"}, "100 values are counted in bins of width 10, starting at 0."},
		{object{"sql": many}, "Only the 40 of 100 categories"},
		{object{"sql": many, "type": "pie"}, "The 89 smallest of 100 categories"},
		{object{"sql": "FROM (VALUES (DATE '2024-01-01', 1), (NULL, 2), ('infinity', 3))"}, "x is NULL, NaN or out of range: 2."},
		{object{"sql": "FROM (VALUES ('東京', 1), ('Київ', 2), ('Zürich', 3))"}, `"labels":{"[1]":"東京"}`},
	} {
		r, _ := s.chart(t, c.arguments)
		wantContains(t, r.text, c.want)
	}
}

func TestChartRefusalsCarryTheFix(t *testing.T) {
	t.Parallel()
	s := start(t, "--read-write", newShop(t))
	for _, c := range []struct {
		arguments      object
		errorType, fix string
	}{
		{object{"sql": "FROM range(1000001)"}, "ValueError", "1,000,000 rows"},
		{object{"sql": "SELECT repeat('x', 70000000), 1"}, "ValueError", "64 MiB"},
		{object{"sql": "SELECT 1, 2 WHERE false"}, "ValueError", "no rows"},
		{object{"sql": "SELECT 'a' AS k, 1 AS n", "y": "m"}, "ValueError", "k (VARCHAR), n (INTEGER)"},
		{object{"sql": "SELECT 'a' AS k, '1' AS n"}, "ValueError", "count(*)"},
		{object{"sql": "SELECT 'a', NULL::DOUBLE"}, "ValueError", "NULL"},
		{object{"sql": "SELECT 'a', i FROM range(2) t(i)"}, "ValueError", "GROUP BY"},
		{object{"sql": "SELECT 'a', 's' || i, i FROM range(13) t(i)"}, "ValueError", "13 series"},
		{object{"sql": "SELECT 'a', -1", "type": "pie"}, "ValueError", "type bar"},
		{object{"sql": "SELECT 1, 2", "type": "histogram"}, "ValueError", "Name it in x"},
		{object{"sql": "FROM ordrs"}, "CatalogException", "orders"},
		{object{"sql": "DELETE FROM orders RETURNING id"}, "PermissionError", "read"},
	} {
		s.call(t, "chart", c.arguments).wantError(c.errorType, c.fix)
	}
}

func TestCallSavesTheChart(t *testing.T) {
	t.Parallel()
	chosen := filepath.Join(tempDir(t), "out.png")
	run(t, "call", "--image", chosen, "chart", "sql=FROM range(9)").reply(t).wantSuccess()
	unnamed := run(t, "call", "chart", "sql=FROM range(9)")
	unnamed.reply(t).wantSuccess()
	_, temporary, _ := strings.Cut(strings.TrimSpace(unnamed.stderr), "The picture is in ")
	for _, path := range []string{chosen, temporary} {
		_, err := png.Decode(strings.NewReader(readFile(t, path)))
		must(t, err)
	}
}
