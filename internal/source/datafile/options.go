package datafile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Options settle what a file leaves open. One that is empty is left to be worked out.
type Options struct {
	Encoding, Separator, DateOrder, DecimalMark string
	// HeaderRow is the line or row of the header, or NoHeader.
	HeaderRow int
	// Types maps columns to SQL types.
	Types map[string]string
}

// NoHeader is the HeaderRow of a file whose first row is data.
const NoHeader = -1

// DateOrders and DecimalMarks list what those options may be.
var (
	DateOrders   = []string{string(dmy), string(mdy), string(ymd)}
	DecimalMarks = []string{".", ","}
)

// Rule gives options to the files whose path inside their source matches a pattern.
type Rule struct {
	Match string
	Options
}

var typeName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9 ]*(\(\d+(, ?\d+)?\))?$`)

// textTypeName matches the names that DuckDB has for VARCHAR.
var textTypeName = regexp.MustCompile(`(?i)^(N?VARCHAR|(BP|N)?CHAR|CHARACTER|TEXT|STRING)\b`)

// Check tells what is wrong with a rule.
func (r Rule) Check() error {
	if _, err := path.Match(r.Match, ""); err != nil || r.Match == "" || strings.Contains(r.Match, "**") {
		return fmt.Errorf("match: %q is not a pattern such as bank/*.csv, in which each * stands for part of one name", r.Match)
	}
	return r.Options.Check()
}

// Check tells what is wrong with the options.
func (o Options) Check() error {
	if _, _, err := encodingNamed(o.Encoding); err != nil && o.Encoding != "" {
		return err
	}
	switch {
	case len(o.Separator) > 1 || strings.ContainsAny(o.Separator, "\"\r\n\x00"):
		return fmt.Errorf(`separator: %q is not one ASCII character that can separate values; a tab is "\t"`, o.Separator)
	case o.DateOrder != "" && !slices.Contains(DateOrders, o.DateOrder):
		return fmt.Errorf("date_order: %q is not dmy, mdy or ymd", o.DateOrder)
	case o.DecimalMark != "" && !slices.Contains(DecimalMarks, o.DecimalMark):
		return fmt.Errorf(`decimal_mark: %q is not "." or ","`, o.DecimalMark)
	}
	for _, sqlType := range o.Types {
		if !typeName.MatchString(sqlType) {
			return fmt.Errorf("types: %q is not the name of a simple type", sqlType)
		}
	}
	return nil
}

// matches ignores letter case.
func (r Rule) matches(relative string) bool {
	matches, _ := path.Match(strings.ToLower(r.Match), strings.ToLower(relative)) // Check has seen the pattern
	return matches
}

// IsServed reports whether the file at a path inside a folder is served, going by its name.
// A .txt or the like is served only by a rule that spells that ending, so "*" leaves a README.txt alone.
func IsServed(rules []Rule, relative string) bool {
	name := path.Base(relative)
	if !isPlainText(name) {
		return IsDataSource(name)
	}
	ending, _, _ := strings.Cut(strings.ToLower(extension(name))[1:], ".")
	return IsDataSource(name) && slices.ContainsFunc(rules, func(r Rule) bool {
		return strings.Contains(strings.ToLower(path.Base(r.Match)), "."+ending) && r.matches(relative)
	})
}

// optionsFor joins the rules that match a table's path, in any letter case, and then the caller's own options.
func optionsFor(rules []Rule, t Table) (o Options) {
	for _, r := range rules {
		if r.matches(t.relative) {
			o = o.With(r.Options)
		}
	}
	return o.With(t.chosen)
}

// With returns the options, less those that later ones replace.
func (o Options) With(later Options) Options {
	types := map[string]string{}
	maps.Copy(types, o.Types)
	for name, sqlType := range later.Types {
		types[sqltext.Fold(name)] = sqlType
	}
	return Options{
		Encoding: cmp.Or(later.Encoding, o.Encoding), Separator: cmp.Or(later.Separator, o.Separator), HeaderRow: cmp.Or(later.HeaderRow, o.HeaderRow),
		DateOrder: cmp.Or(later.DateOrder, o.DateOrder), DecimalMark: cmp.Or(later.DecimalMark, o.DecimalMark), Types: types,
	}
}

// String shows the options that are set, by their keys in the config.
func (o Options) String() string {
	var set []string
	add := func(key, value string) {
		if value != "" {
			set = append(set, key+" "+quote(value))
		}
	}
	add("encoding", o.Encoding)
	add("separator", o.Separator)
	add("date_order", o.DateOrder)
	add("decimal_mark", o.DecimalMark)
	if o.HeaderRow != 0 {
		set = append(set, fmt.Sprint("header_row ", max(o.HeaderRow, 0)))
	}
	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		set = append(set, strconv.Quote(name)+" as "+o.Types[name])
	}
	return strings.Join(set, ", ")
}

// Chosen holds the options that one caller gave, by the names of a source's tables.
type Chosen map[string]Options

// With returns the table as a caller reads it, and that caller's options in words. Those
// of a stack hold for each of its files, and those of a file also inside its stack.
func (t Table) With(chosen Chosen) (Table, string) {
	if len(chosen) == 0 || !t.TakesOptions() {
		return t, ""
	}
	var texts []string
	if t.IsStack() {
		stack := *t.Stack
		stack.files, t.Stack = slices.Clone(stack.files), &stack
		for i, file := range stack.files {
			file.Stack = &stack
			stack.files[i], _ = file.With(chosen)
			if own := chosen[file.Name].String(); own != "" {
				texts = append(texts, own+" for "+file.Display)
			}
		}
	}
	if t.Stack != nil {
		t.chosen = chosen[t.Stack.Name].With(t.chosen)
	}
	t.chosen = t.chosen.With(chosen[t.whole]).With(chosen[t.Name])
	text := strings.Trim(t.chosen.String()+"; "+strings.Join(texts, "; "), "; ")
	t.Signature += text
	return t, text
}

// narrow leaves a survey only the readings that the options allow.
func (o Options) narrow(s *survey) {
	refuse := func(at int) {
		s.trials[at].reading = &reading{family: readings[at].family, parse: func(string, *value) bool { return false }}
	}
	switch o.DecimalMark {
	case ".":
		refuse(commaDecimals)
	case ",":
		refuse(pointDecimals)
	}
	if o.DateOrder != "" {
		s.trials[dayFirst].reading = dateReading(order(o.DateOrder), true)
		refuse(monthFirst)
	}
}

// layOut finds the rows and the layout of the job's table among those of its file or sheet.
func (j *job) layOut(all rows, sheetWidth int, prepare func(head []row)) (rows, layout, error) {
	if j.options.HeaderRow == 0 {
		own, head, err := j.ownRows(all, sheetWidth > 0)
		if err != nil {
			return nil, layout{}, err
		}
		prepare(head)
		l, err := findLayout(head, sheetWidth, &j.report)
		return own, l, err
	}
	const lastLine = 1<<31 - 1
	section := j.table.section
	j.opensFile, all = section.First == 0, all.between(max(j.options.HeaderRow, section.First), cmp.Or(section.Last, lastLine))
	head, err := all.head(headRows)
	if err != nil {
		return nil, layout{}, err
	}
	o, l := newOpening(head), layout{isSheet: sheetWidth > 0}
	if len(o) == 0 || (j.options.HeaderRow > 0 && o[0].line != j.options.HeaderRow) {
		return nil, l, fmt.Errorf("header_row names %s %d, which is empty", l.unit(), max(j.options.HeaderRow, 1))
	}
	l.headings, l.bodyLine = make([]string, max(sheetWidth, len(o[0].cells))), o[0].line
	if j.options.HeaderRow == NoHeader {
		l.learn(o, -1, 0)
		return all, l, nil
	}
	l.header, l.bodyLine = o[0].row, o[0].line+1
	copy(l.headings, joinNames([]row{l.header}))
	l.learn(o, 0, 1)
	return all, l, nil
}

// castColumns gives columns the types that the options name, unless a value would be lost or rounded.
func (j *job) castColumns(ctx context.Context, columns []*column) error {
	unused := maps.Clone(j.options.Types)
	for _, c := range columns {
		delete(unused, sqltext.Fold(c.name))
		if c.wanted == "" || !c.isKept() || strings.EqualFold(c.wanted, c.sqlType) {
			continue
		}
		if len(c.ways) > 1 || (len(c.ways) == 1 && c.ways[0].has(shortYear)) { // a cast would pick a way, and say nothing
			return fmt.Errorf("the column %s cannot be %s, as types asks, until decimal_mark or date_order says how to read it. %s", quote(c.name), c.wanted, c.doubt)
		}
		name := sqltext.Name(c.name)
		cast := fmt.Sprintf("TRY_CAST(%s AS %s)", name, c.wanted)
		measure := "DOUBLE"
		if c.sqlType == "TIMESTAMP" || c.sqlType == "TIMESTAMPTZ" {
			measure = c.sqlType
		}
		misfits, err := j.DB.Texts(ctx, fmt.Sprintf("SELECT %[1]s::VARCHAR FROM %[3]s WHERE %[1]s IS NOT NULL AND (%[2]s IS NULL OR TRY_CAST(%[2]s AS %[4]s) <> TRY_CAST(%[1]s AS %[4]s)) LIMIT 1", name, cast, j.Name, measure))
		if err == nil && len(misfits) > 0 {
			err = errors.New("it would lose the value " + quote(misfits[0][0]))
		}
		if err == nil {
			_, err = j.DB.Texts(ctx, fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s", j.Name, name, c.wanted))
		}
		if err != nil {
			return fmt.Errorf("the column %s cannot be %s, as types asks: %w", quote(c.name), c.wanted, err)
		}
		if c.chosen == nil {
			c.remark = remark{}
		}
	}
	if len(unused) > 0 {
		j.report.note("It lacks columns that types names: %s.", quote(strings.Join(slices.Sorted(maps.Keys(unused)), ", ")))
	}
	return nil
}
