package datafile

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
)

// lines is a reading of a file with one object on each line, by several threads.
type lines struct {
	// known are the keys of the table's columns.
	known []string

	mu sync.Mutex
	// late holds where each other key first came.
	late map[string][2]int
}

// importLines fails with errIrregular for any file that is not plain JSON Lines.
func (j *job) importLines(ctx context.Context, content text) error {
	l := &lines{}
	sample, err := l.sample(content)
	for err == nil {
		before := j.report
		l.late = map[string][2]int{}
		blocks := content.inBlocks(func(text string) int { return strings.LastIndexByte(text, '\n') + 1 }, l.open)
		err = j.load(ctx, grid{headings: l.known, rows: rowsOf(sample), onlySample: true, inBlocks: l.watching(blocks), unit: "line", quotedIsText: true})
		if !errors.Is(err, errLateKeys) {
			break
		}
		l.known = append(l.known, slices.SortedFunc(maps.Keys(l.late), func(a, b string) int {
			first, second := l.late[a], l.late[b]
			return slices.Compare(first[:], second[:])
		})...)
		j.report, err = before, nil
	}
	return err
}

var errLateKeys = errors.New("some keys come only after the first records")

// watching makes a pass fail at its end if it met keys that have no column.
func (l *lines) watching(blocks partition) partition {
	return func(use func(parts) error) error {
		if err := blocks(use); err != nil || len(l.late) == 0 {
			return err
		}
		return errLateKeys
	}
}

func (l *lines) sample(content text) (sample []row, err error) {
	var start []byte
	err = content(func(r io.Reader) error {
		start, err = io.ReadAll(io.LimitReader(r, 1<<20))
		return err
	})
	r := records{visit: func(r row) error {
		sample = append(sample, r.kept())
		return nil
	}}
	for line := range strings.Lines(string(start)) {
		if err != nil || !strings.HasSuffix(line, "\n") || len(sample) == sampleRows || len(sample)*len(r.headings) > chunkCells {
			break
		}
		err = r.addLine(line)
	}
	if err == nil && (len(sample) < 2 || len(r.headings) == 0) { // one object may be a document that wraps its records
		err = errIrregular
	}
	l.known = r.headings
	return sample, err
}

func (r *records) addLine(line string) error {
	s := jsonScan{text: line}
	record := line[s.space(0):]
	if record == "" {
		r.count++
		return nil
	}
	if record[0] != '{' {
		return errIrregular
	}
	if err := r.add(record); err != nil || r.repeated.cell == "" {
		return err
	}
	return errIrregular
}

func (l *lines) open(b block, visit func(row) error) func() error {
	r := records{count: b.line - 1, visit: visit, slab: slab{inPlace: true}}
	for _, key := range l.known {
		r.column(key)
	}
	return func() error {
		if b.text == "" {
			return io.EOF
		}
		var line string
		line, b.text, _ = strings.Cut(b.text, "\n")
		before := len(r.headings)
		if err := r.addLine(line); err != nil || len(r.headings) == before {
			return err
		}
		return l.noteLate(r.headings[before:], r.count)
	}
}

func (l *lines) noteLate(keys []string, line int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, key := range keys {
		if first, seen := l.late[key]; !seen || line < first[0] {
			l.late[key] = [2]int{line, i}
		}
	}
	if len(l.known)+len(l.late) > maxColumns {
		return errTooWide
	}
	return nil
}
