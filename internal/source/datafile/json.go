package datafile

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// maxValueBytes bounds what is held at once: a record, or a document that wraps its records in an object.
const maxValueBytes = 128 << 20

var errLongValue = fmt.Errorf("one JSON value is larger than %d MB; save the records as an array or as JSON Lines", maxValueBytes>>20)

func (j *job) importJSON(ctx context.Context, content text) error {
	if j.isLarge() {
		if err := j.importLines(ctx, content); !errors.Is(err, errIrregular) {
			return err
		}
		j.report = Report{}
	}
	var r records
	var syntax *json.SyntaxError
	read := func(prepare func(io.Reader) io.Reader) (rows, int, error) {
		return j.spool(ctx, func(visit func(row) error) error {
			r = records{visit: visit}
			return content(func(in io.Reader) error { return j.readJSON(ctx, prepare(in), &r) })
		})
	}
	all, _, err := read(func(in io.Reader) io.Reader { return in })
	if errors.As(err, &syntax) {
		all, _, err = read(func(in io.Reader) io.Reader { return rewriteLines(ctx, in, maxValueBytes, err, withoutNaN) })
		j.report.note("A bare NaN was read as NULL.")
	}
	switch {
	case errors.As(err, &syntax):
		return fmt.Errorf("it is not valid JSON after %d records: %w", r.count, err)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("the JSON is cut short after %d records", r.count)
	case err != nil:
		return err
	}
	r.explain(&j.report)
	return j.load(ctx, grid{headings: r.headings, rows: all, unit: "record", quotedIsText: true})
}

var stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// withoutNaN makes JSON of the words that Python writes for numbers that are not finite.
func withoutNaN(line string) string {
	if !strings.Contains(line, "NaN") && !strings.Contains(line, "Infinity") {
		return line
	}
	return stringOrNaN.ReplaceAllStringFunc(line, func(found string) string {
		switch {
		case found[0] == '"':
			return found
		case found == "NaN":
			return "null"
		}
		return `"` + found + `"`
	})
}

// readJSON takes arrays of records, records one after another, or one object that wraps an array.
func (j *job) readJSON(ctx context.Context, in io.Reader, r *records) error {
	source := &meter{ctx: ctx, Reader: in, left: maxValueBytes, tooMany: errLongValue}
	buffered := bufio.NewReader(source)
	start, _ := buffered.Peek(buffered.Size()) // the decoder meets any error again
	inner, isArray := strings.CutPrefix(strings.TrimSpace(string(start)), "[")
	holdsObjects := strings.HasPrefix(strings.TrimSpace(inner), "{")
	isArray = isArray && (holdsObjects || j.table.format == jsonFormat) // in JSON Lines, any other array is one record
	decoder := json.NewDecoder(buffered)
	var raw json.RawMessage
	readValues := func() error {
		for decoder.More() {
			source.left = maxValueBytes
			if err := decoder.Decode(&raw); err != nil {
				return err
			}
			record := string(raw)
			if !isArray && r.count == 0 && j.table.format == jsonFormat && !decoder.More() {
				return j.readDocument(gjson.Parse(record), r)
			}
			if err := r.add(record); err != nil {
				return err
			}
		}
		return nil
	}
	if !isArray {
		if err := readValues(); err != nil {
			return err
		}
	}
	for first := true; ; first = false {
		token, err := decoder.Token()
		if err != nil {
			return unlessEOF(err)
		}
		if token != json.Delim('[') || (!first && !holdsObjects) {
			return fmt.Errorf("more follows the array of %d records; if each line is a record, name the file .jsonl", r.count)
		}
		if err := readValues(); err != nil {
			return err
		}
		if _, err := decoder.Token(); err != nil {
			return err
		}
	}
}

// readDocument takes the records from an object's only array of objects, or else the object as one record.
func (j *job) readDocument(document gjson.Result, r *records) (err error) {
	if headings, all := frameOf(document); all != nil {
		j.report.note("Each member is a column, as pandas writes them; index holds their keys.")
		r.headings = headings
		return rowsOf(all)(r.visit)
	}
	var lists []gjson.Result
	var listKey string
	var others []string
	document.ForEach(func(key, member gjson.Result) bool {
		if member.IsArray() && member.Get("0").IsObject() {
			lists, listKey = append(lists, member), key.Str
		} else {
			others = append(others, key.Str)
		}
		return true
	})
	if !document.IsObject() || len(lists) != 1 {
		return r.add(document.Raw)
	}
	j.report.note("The rows are the array %s.", quote(listKey))
	if len(others) > 0 {
		j.report.warn("Left out beside the array %s: %s.", quote(listKey), quote(strings.Join(others, ", ")))
	}
	lists[0].ForEach(func(_, record gjson.Result) bool {
		err = r.add(record.Raw)
		return err == nil
	})
	return err
}

// frameOf reads an object of columns that each map the same row numbers to values. It gives no rows for any other.
func frameOf(document gjson.Result) (headings []string, all []row) {
	var slab slab
	headings, fits := []string{"index"}, document.IsObject()
	document.ForEach(func(name, member gjson.Result) bool {
		headings, fits = append(headings, name.Str), fits && member.IsObject() && len(headings) < maxColumns
		at := 0
		member.ForEach(func(key, cell gjson.Result) bool {
			if len(headings) == 2 && key.Str != "" && allDigits(key.Str) {
				all = append(all, row{at + 1, []string{numberTag + key.Str}})
			}
			fits = fits && at < len(all) && all[at].cells[0] == numberTag+key.Str
			if fits {
				all[at].cells = append(all[at].cells, slab.cell(cell.Raw, true))
			}
			at++
			return fits
		})
		fits = fits && at == len(all)
		return fits
	})
	if !fits {
		return nil, nil
	}
	return headings, all
}
