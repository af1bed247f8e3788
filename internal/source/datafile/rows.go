package datafile

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	maxColumns  = 16_384
	maxRowBytes = 32 << 20
)

var errTooWide = fmt.Errorf("it has more than %d columns", maxColumns)

// A cell is text. One whose file gave it a type starts with a tag, which is a
// byte that UTF-8 never holds.
const (
	numberTag = "\xff"
	nestedTag = "\xfe"
	// emptyText is JSON's "", which differs from no value.
	emptyText = "\xfd"
)

func untagged(cell string) string {
	if cell != "" && cell[0] >= emptyText[0] {
		return cell[1:]
	}
	return cell
}

// row is the cells at one line of a file, row of a sheet or record of JSON.
type row struct {
	line  int
	cells []string
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// filled counts the cells that hold more than white space, and finds the first.
func (r row) filled() (count, first int) {
	for i, cell := range slices.Backward(r.cells) {
		if isFilled(cell) {
			count, first = count+1, i
		}
	}
	return count, first
}

func (r row) size() (bytes int) {
	for _, cell := range r.cells {
		bytes += len(cell) + 1
	}
	return bytes
}

// kept is a copy of the row that outlasts its visit.
func (r row) kept() row { return row{r.line, slices.Clone(r.cells)} }

// String shows the row in a message.
func (r row) String() string {
	var texts []string
	for _, cell := range r.cells {
		if text := strings.TrimSpace(untagged(cell)); text != "" {
			texts = append(texts, text)
		}
	}
	return quote(strings.Join(texts, ", "))
}

// quote shows a file's text in a message.
func quote(text string) string {
	const most = 80
	if start := fmt.Sprintf("%.*s", most, text); len(start) < len(text) {
		text = start + "…"
	}
	return strconv.Quote(text)
}

// rows visits every row in order, and can do so again.
type rows func(visit func(row) error) error

var errEnough = errors.New("enough rows")

// head returns the first rows, up to a count or about a megabyte.
func (all rows) head(count int) (head []row, err error) {
	size := 0
	err = all(func(r row) error {
		head = append(head, r)
		size += r.size()
		if len(head) == count || (size > 1<<20 && len(head) > 10) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return head, err
}

// kept gives rows that outlast their visit.
func (all rows) kept() rows {
	return func(visit func(row) error) error { return all(func(r row) error { return visit(r.kept()) }) }
}

func rowsOf(list []row) rows {
	return func(visit func(row) error) error {
		for _, r := range list {
			if err := visit(r); err != nil {
				return err
			}
		}
		return nil
	}
}

// meter passes on bytes until its context ends or too many have passed.
type meter struct {
	ctx     context.Context
	left    int64
	tooMany error
	io.Reader
	io.Writer
}

func (m *meter) count(n int, err error) (int, error) {
	m.left -= int64(n)
	if m.left < 0 {
		return n, m.tooMany
	}
	if err == nil {
		err = m.ctx.Err()
	}
	return n, err
}

func (m *meter) Read(p []byte) (int, error)  { return m.count(m.Reader.Read(p)) }
func (m *meter) Write(p []byte) (int, error) { return m.count(m.Writer.Write(p)) }

// rewriter changes text a line at a time.
type rewriter struct {
	source  *meter
	longest int64
	lines   *bufio.Reader
	rewrite func(string) string
	rest    string
}

func rewriteLines(ctx context.Context, r io.Reader, longest int64, tooLong error, rewrite func(string) string) io.Reader {
	source := &meter{ctx: ctx, Reader: r, tooMany: tooLong}
	return &rewriter{source: source, longest: longest, lines: bufio.NewReader(source), rewrite: rewrite}
}

func (r *rewriter) Read(p []byte) (int, error) {
	if r.rest == "" {
		r.source.left = r.longest
		line, err := r.lines.ReadString('\n')
		if line == "" || unlessEOF(err) != nil {
			return 0, err
		}
		r.rest = r.rewrite(line)
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (j *job) scratchMeter(ctx context.Context) *meter {
	return &meter{ctx: ctx, left: j.ScratchBytes, tooMany: fmt.Errorf("reading it needs more than the %s of --max-temp-size", humanize.Bytes(uint64(j.ScratchBytes)))}
}

// writeScratch fills a new working file.
func (j *job) writeScratch(ctx context.Context, fill func(*bufio.Writer) error) (path string, err error) {
	file, err := os.CreateTemp(j.Scratch, "")
	if err != nil {
		return "", err
	}
	metered := j.scratchMeter(ctx)
	metered.Writer = file
	out := bufio.NewWriterSize(metered, 64<<10)
	if err = fill(out); err == nil {
		err = out.Flush()
	}
	return file.Name(), errors.Join(err, file.Close())
}

// spool keeps rows that are slow to parse in a working file, and returns them with their greatest width.
func (j *job) spool(ctx context.Context, once rows) (again rows, width int, err error) {
	type spooled struct {
		Line  int
		Cells []string
	}
	path, err := j.writeScratch(ctx, func(out *bufio.Writer) error {
		encoder := gob.NewEncoder(out)
		if j.table.isSample {
			head, err := once.kept().head(PreviewRows)
			if err != nil {
				return err
			}
			once = rowsOf(head)
		}
		return once(func(r row) error {
			width = max(width, len(r.cells))
			return encoder.Encode(spooled{r.line, r.cells})
		})
	})
	return func(visit func(row) error) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it was only read
		decoder := gob.NewDecoder(bufio.NewReaderSize(file, 64<<10))
		for ctx.Err() == nil {
			var r spooled
			if err := decoder.Decode(&r); err != nil {
				return unlessEOF(err)
			}
			if err := visit(row{r.Line, r.Cells}); err != nil {
				return err
			}
		}
		return ctx.Err()
	}, width, err
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
