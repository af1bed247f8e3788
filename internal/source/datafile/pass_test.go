package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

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
