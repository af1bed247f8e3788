package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/duckgate/duckgate/internal/engine/feed"
)

// twoThreads is a database whose two threads each read all they get, one after the other.
type twoThreads struct{ mostRows *int }

func (twoThreads) Texts(context.Context, string) ([][]string, error) {
	return nil, errors.ErrUnsupported
}

func (db twoThreads) Feed(source feed.Source, _ func(string) error) error {
	for range 2 {
		for read := source.NewReader(); ; {
			chunk, err := read()
			if err != nil {
				return err
			}
			if chunk.Rows == 0 {
				break
			}
			*db.mostRows = max(*db.mostRows, chunk.Rows)
		}
	}
	return nil
}

// loadShared samples the first row. In each pass, the first thread gets the rows before the next cut. It returns the most rows in a chunk.
func loadShared(t *testing.T, cells [][]string, cuts ...int) (mostRows int) {
	t.Helper()
	var all []row
	for i := range cells {
		all = append(all, row{i + 1, cells[i]})
	}
	share := func(use func(parts) error) error {
		shares := [][]row{all[:cuts[0]], all[cuts[0]:]}
		cuts = cuts[1:]
		return use(func(previous part, visit func(row) error) (part, error) {
			if previous.number != 0 {
				return part{}, io.EOF
			}
			own := shares[0]
			shares = shares[1:]
			return part{number: 2 - len(shares), step: func() error {
				if len(own) == 0 {
					return io.EOF
				}
				r := own[0]
				own = own[1:]
				return visit(r)
			}}, nil
		})
	}
	j := &job{Destination: Destination{DB: twoThreads{&mostRows}}}
	if err := j.load(t.Context(), grid{headings: slices.Repeat([]string{"a"}, len(cells[0])), rows: rowsOf(all[:1]), inBlocks: share}); err != nil {
		t.Fatal(err)
	}
	return mostRows
}

func TestAnUnchangedFileLoadsHoweverTheThreadsShareIt(t *testing.T) {
	t.Run("only one sharing sees a decimal comma", func(t *testing.T) {
		cells := [][]string{{"12.500", "1.5", ""}}
		cells = append(cells, slices.Repeat([][]string{{"12.500", "1.55", "word"}}, 30)...)
		cells = append(cells, slices.Repeat([][]string{{"12.500", "1.5", "7"}}, 40)...)
		loadShared(t, append(cells, []string{"12.500", "1.5", "1,5"}), 31, 72)
	})
	t.Run("only one thread gives up on a shape", func(t *testing.T) {
		var cells [][]string
		for _, value := range []string{`{"a":null}`, `{"a":"x"}`, `{"a":[12345678901234567890]}`, `{"b":1}`} {
			cells = append(cells, []string{nestedTag + value})
		}
		loadShared(t, cells, 2, 2)
	})
}

// typesWhenShared makes a part of each list of rows, of which the first thread gets so many.
func typesWhenShared(t *testing.T, firstThreadGets int, all ...[][]string) (types []string) {
	t.Helper()
	share := func(use func(parts) error) error {
		given, line := 0, 0
		return use(func(previous part, visit func(row) error) (part, error) {
			if given == len(all) || previous.number == firstThreadGets {
				return part{}, io.EOF
			}
			own := all[given]
			given++
			return part{number: given, step: func() error {
				if len(own) == 0 {
					return io.EOF
				}
				r := row{line + 1, own[0]}
				own, line = own[1:], r.line
				return visit(r)
			}}, nil
		})
	}
	j := &job{Destination: Destination{DB: twoThreads{new(int)}}}
	g := grid{headings: slices.Repeat([]string{"a"}, len(all[0][0])), rows: rowsOf([]row{{1, all[0][0]}}), inBlocks: share}
	columns, err := j.sample(g)
	if err = errors.Join(err, j.fill(t.Context(), &g, columns)); err != nil {
		t.Fatal(err)
	}
	for _, c := range columns {
		types = append(types, c.sqlType)
	}
	return types
}

func TestTypesDoNotDependOnHowThreadsShareTheParts(t *testing.T) {
	times := func(count int, cells ...string) [][]string { return slices.Repeat([][]string{cells}, count) }
	var years [][]string
	for i := range maxTenths {
		years = append(years, []string{fmt.Sprintf("%d.5", 3000+i)})
	}
	for name, all := range map[string][2][][]string{
		"a decimal comma among words": {append(times(1, "12.500", "1.5", ""), times(30, "12.500", "1.5", "word")...), times(40, "12.500", "1.5", "1,5")},
		"periods among many numbers":  {years, {{"2020.1"}, {"2020.10"}}},
		"a long number in a mixed place": {
			{{nestedTag + `{"a":null}`}, {nestedTag + `{"a":"x"}`}}, {{nestedTag + `{"a":[12345678901234567890]}`}},
		},
	} {
		alone, shared := typesWhenShared(t, 2, all[:]...), typesWhenShared(t, 1, all[:]...)
		if !slices.Equal(alone, shared) {
			t.Errorf("%s: one thread gives %q, and two give %q", name, alone, shared)
		}
	}
}

func TestEachMonthStartsWhereTheCalendarSays(t *testing.T) {
	for year := range 10_000 {
		for month := 1; month <= 13; month++ {
			want := time.Date(year, time.Month(month), 1, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60)
			if got := monthStart(year, month); int64(got) != want {
				t.Fatalf("month %d of %d starts on day %d, want %d", month, year, got, want)
			}
		}
	}
}

func TestAChunkOfSparseStructsEndsEarly(t *testing.T) {
	var keys []string
	for i := range 300 {
		keys = append(keys, fmt.Sprintf(`"k%d":1`, i))
	}
	cells := [][]string{{nestedTag + "[{" + strings.Join(keys, ",") + "}]"}}
	cells = append(cells, slices.Repeat([][]string{{nestedTag + "[{}" + strings.Repeat(",{}", 99) + "]"}}, 200)...)
	if rows := loadShared(t, cells, len(cells)); rows*100*len(keys) > 2*chunkCells {
		t.Errorf("a chunk has %d rows of 30,000 fields", rows)
	}
}
