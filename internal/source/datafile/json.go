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

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// maxValueBytes bounds what is held at once: a record, or a document that wraps its records in an object.
const maxValueBytes = 128 << 20

var errLongValue = fmt.Errorf("one JSON value is larger than %d MB; save the records as an array or as JSON Lines", maxValueBytes>>20)

// records turns JSON values into rows, with a column for each key.
type records struct {
	headings []string
	columns  map[string]int
	count    int
	visit    func(row) error
}

func (j *job) importJSON(ctx context.Context) error {
	content, err := j.text(ctx)
	if err != nil {
		return err
	}
	var r records
	var syntax *json.SyntaxError
	read := func(prepare func(io.Reader) io.Reader) (rows, int, error) {
		return j.spool(ctx, func(visit func(row) error) error {
			r = records{columns: map[string]int{}, visit: visit}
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
			record := gjson.ParseBytes(raw)
			if !isArray && r.count == 0 && j.table.format == jsonFormat && !decoder.More() {
				return j.readDocument(record, r)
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
		return r.add(document)
	}
	j.report.note("The rows are the array %s.", quote(listKey))
	if len(others) > 0 {
		j.report.warn("Left out beside the array %s: %s.", quote(listKey), quote(strings.Join(others, ", ")))
	}
	lists[0].ForEach(func(_, record gjson.Result) bool {
		err = r.add(record)
		return err == nil
	})
	return err
}

// frameOf reads an object of columns that each map the same row numbers to values. It gives no rows for any other.
func frameOf(document gjson.Result) (headings []string, all []row) {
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
				all[at].cells = append(all[at].cells, jsonCell(cell))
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

func (r *records) add(record gjson.Result) (err error) {
	r.count++
	cells := make([]string, len(r.headings))
	set := func(key string, member gjson.Result) bool {
		at, known := r.columns[key]
		if !known {
			key, at = strings.Clone(key), len(r.headings)
			r.columns[key], r.headings, cells = at, append(r.headings, key), append(cells, "")
		}
		switch {
		case at >= maxColumns:
			err = errTooWide
		case cells[at] != "":
			err = fmt.Errorf("record %d has the key %s twice", r.count, quote(key))
		}
		cells[at] = jsonCell(member)
		return err == nil
	}
	if record.IsObject() {
		record.ForEach(func(key, member gjson.Result) bool { return set(key.Str, member) })
	} else if record.Type != gjson.Null {
		set("value", record)
	}
	if err != nil {
		return err
	}
	return r.visit(row{r.count, cells})
}

func jsonCell(member gjson.Result) string {
	switch member.Type {
	case gjson.Null:
		return ""
	case gjson.Number:
		return numberTag + member.Raw
	case gjson.JSON:
		return nestedTag + member.Get("@ugly").Raw
	case gjson.String:
		if member.Str == "" {
			return emptyText
		}
		return member.Str
	default:
		return member.Raw
	}
}

// unpacked is SQL that turns a JSON column into lists and structs, if DuckDB finds one modest
// shape that loses nothing. Otherwise the column stays JSON, which is always exact.
func (j *job) unpacked(ctx context.Context, input, from string) string {
	const longNumber, maxShape = `[:,\[]-?(\d{16}|[\d.]{21})`, 4000
	// json_group_structure keeps all that it sees in memory, so it sees one value of each shape.
	found, err := j.DB.Texts(ctx, fmt.Sprintf(`SELECT json_group_structure(example), bool_or(has_long) FROM (
		SELECT min(%[1]s::VARCHAR)::JSON AS example, bool_or(regexp_matches(%[1]s::VARCHAR, '%[2]s')) AS has_long FROM %[3]s GROUP BY json_structure(%[1]s)
		ORDER BY length(example) DESC, example::VARCHAR)`, input, longNumber, from))
	if err != nil || found[0][1] != "false" || len(found[0][0]) > maxShape {
		return input
	}
	shape := sqltext.String(strings.NewReplacer(
		`:"UBIGINT"`, `:"BIGINT"`, `["UBIGINT"]`, `["BIGINT"]`, `:"HUGEINT"`, `:"BIGINT"`, `["HUGEINT"]`, `["BIGINT"]`,
		`:"NULL"`, `:"VARCHAR"`, `["NULL"]`, `["VARCHAR"]`).Replace(found[0][0]))
	if _, err := j.DB.Texts(ctx, "SELECT from_json('null', "+shape+")"); err != nil { // as for keys that differ only in case
		return input
	}
	return "from_json(" + input + ", " + shape + ")"
}
