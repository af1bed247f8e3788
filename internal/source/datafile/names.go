package datafile

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// partName is what Spark, Arrow and Dask call the parts of one table.
var partName = regexp.MustCompile(`^part[-.]\d`)

// tablesOf turns files, in the order of their paths, into named tables.
func tablesOf(root, rootName string, files []*file, logged lakes) []Table {
	allLakes := logged.withIceberg(root, files)
	tables := make([]Table, 0, len(files)+len(files)/8) // with room for stacks
	folders := map[string]int{}
	for _, f := range files {
		lake, refusal := allLakes.holding(root, f)
		folder := cmp.Or(lake, partsFolder(root, f))
		version := strconv.Itoa(f.version)
		if at, ok := folders[folder]; ok {
			t := &tables[at]
			t.Files, t.Bytes, t.Unfetched = append(t.Files, f.path), t.Bytes+f.state.Size, t.Unfetched || f.unfetched
			t.Versions[f.path] = f.state
			t.Signature = fmt.Sprint(len(t.Files), ":", crc32.ChecksumIEEE([]byte(t.Signature+" "+version)))
			continue
		}
		t := Table{Files: []string{f.path}, Bytes: f.state.Size, Signature: version, Problem: f.problem, Unfetched: f.unfetched, format: f.format, folder: folder}
		t.Source, t.Versions = cmp.Or(folder, f.path), Versions{f.path: f.state}
		t.Display = cmp.Or(displayPath(root, t.Source), rootName)
		t.relative = t.Display
		stem := t.Display
		if IsDataFile(stem) || folder == "" && IsDataSource(stem) {
			stem = strings.TrimSuffix(stem, extension(stem))
		}
		t.Name = cmp.Or(plainName(stem), "data")
		if folder != "" {
			folders[folder], t.Display, t.Source = len(tables), t.Display+"/", t.Source+"/"
		}
		if refusal != nil {
			t.Problem, t.Signature = refusal, version+" refused"
		}
		if len(f.sheets) == 0 {
			tables = append(tables, t)
		}
		for _, sheet := range f.sheets {
			one := t
			one.sheet, one.Signature = sheet, version+sheet.part
			if len(f.sheets) > 1 {
				one.Name += "_" + cmp.Or(plainName(sheet.name), "sheet")
				one.Display, one.Source = t.Display+", sheet "+sheet.name, t.Source+", sheet "+sheet.name
			}
			tables = append(tables, one)
		}
	}
	// All that share a name give it up, so that it never passes silently from one file to another.
	separate(tables, func(t Table) string { return plainName(extension(t.Files[0])) })
	separate(tables, func(t Table) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(t.Display))) })
	return withStacks(tables, rootName)
}

func displayPath(root, path string) string {
	return strings.TrimLeft(filepath.ToSlash(strings.TrimPrefix(path, root)), "/")
}

// plainName lowers a name and puts "_" for each run of anything but letters and digits.
func plainName(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	}), "_")
}

func separate(tables []Table, suffix func(Table) string) {
	uses := make(map[string]int, len(tables))
	for _, t := range tables {
		uses[t.Name]++
	}
	for i, t := range tables {
		if uses[t.Name] > 1 {
			tables[i].Name += "_" + suffix(t)
		}
	}
}

// columnNames tidies the white space in headings, and makes each a name of its own.
func columnNames(headings []string, report *Report) []string {
	names := make([]string, len(headings))
	given := map[string]bool{}
	for i, heading := range headings {
		names[i] = strings.Join(strings.FieldsFunc(norm.NFC.String(heading), func(r rune) bool {
			return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff' || r == '\u200b'
		}), " ")
		given[sqltext.Fold(names[i])] = true
	}
	uses := map[string]int{}
	var renamed []string
	for i, heading := range names {
		base := cmp.Or(heading, "column"+strconv.Itoa(i+1))
		key := sqltext.Fold(base)
		names[i] = base
		repeats := heading == "" && given[key] || uses[key] > 0
		uses[key] = max(uses[key], 1)
		if repeats {
			for given[sqltext.Fold(names[i])] {
				uses[key]++
				names[i] = base + "_" + strconv.Itoa(uses[key])
			}
			renamed = append(renamed, names[i])
		}
		given[sqltext.Fold(names[i])] = true
	}
	if len(renamed) > 0 {
		report.note("Columns that repeat a name were numbered: %s.", quote(strings.Join(renamed, ", ")))
	}
	return names
}
