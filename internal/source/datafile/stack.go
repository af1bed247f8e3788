package datafile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unique"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// ErrNoStack says that files whose names make a series hold different tables.
var ErrNoStack = errors.New("no two of the files have the same columns; each has a table of its own")

// member is one of a stack's files on its way into the stack's table.
type member struct {
	table Table
	// heading is the same for files with the same columns. It is empty if they could not be told.
	heading string
	problem error
	isEmpty bool
	habits  habits
	// columns hold what is known of the file's own values, and planned how they are converted for the stack.
	columns []*column
	planned map[string]column
	report  Report
}

// headingOf is the same for tables whose columns have the same names, in any order and letter case.
func headingOf(headings []string) string {
	var names []string
	for i, name := range columnNames(headings, new(Report)) {
		if strings.TrimSpace(headings[i]) != "" {
			names = append(names, sqltext.Fold(name))
		}
	}
	slices.Sort(names)
	return cmp.Or(strings.Join(names, "\x00"), fmt.Sprint(len(headings)))
}

// forFile returns a job that reads another file of the stack, and gives its grid to take.
func (j *job) forFile(t Table, take func(*job, grid) error) *job {
	t.isSample = j.table.isSample
	return &job{Destination: j.Destination, Scanner: j.Scanner, table: t, options: optionsFor(j.Rules, t), take: take}
}

// importStack is job.load for many files: their samples suggest the types, and
// one pass over them all both converts and surveys. If need be, it is made again.
func (j *job) importStack(ctx context.Context) error {
	if j.table.format == parquetFormat {
		return j.importParquetStack(ctx)
	}
	shapes := map[string]*shape{}
	members, err := j.chooseMembers(ctx, func(m *member) error {
		return j.forFile(m.table, func(file *job, g grid) (err error) {
			if len(g.headings) == 0 {
				return errEmpty
			}
			m.heading, m.habits = headingOf(g.headings), g.habits()
			file.shapeOf = func(name string) *shape {
				key := m.heading + "\x00" + sqltext.Fold(name)
				shapes[key] = cmp.Or(shapes[key], new(shape))
				return shapes[key]
			}
			m.columns, err = file.sample(g)
			m.isEmpty = !slices.ContainsFunc(m.columns, func(c *column) bool { return c.filled > 0 })
			return err
		}).read(ctx)
	})
	if err != nil {
		return err
	}
	s := stacking{job: j, members: members}
	s.unite()
	held, err := s.fill(ctx, true)
	if err == nil && (!s.unite() || !held) {
		if held, err = s.fill(ctx, false); err == nil && !held {
			err = ErrChanged
		}
	}
	if err != nil {
		return err
	}
	j.gatherReports(members)
	for _, m := range members {
		maps.Copy(j.options.Types, optionsFor(j.Rules, m.table).Types)
	}
	return j.finish(ctx, s.columns)
}

// chooseMembers looks at each file, keeps those that have the commonest columns, and says which it left out.
func (j *job) chooseMembers(ctx context.Context, look func(*member) error) (members []*member, err error) {
	const sampledFiles = 8
	stack, uses, votes, commonest := j.table.Stack, map[string]int{}, map[string]int{}, ""
	var all []*member
	for i, t := range stack.files {
		if j.table.isSample && i%max(len(stack.files)/sampledFiles, 1) != 0 {
			continue
		}
		m := &member{table: t, problem: t.Problem, planned: map[string]column{}}
		if m.problem == nil {
			m.problem = look(m)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		all = append(all, m)
		uses[m.heading]++
		if !m.isEmpty { // a file that says "No data" has no say
			votes[m.heading]++
		}
		ahead := cmp.Or(min(uses[m.heading], 2)-min(uses[commonest], 2), votes[m.heading]-votes[commonest])
		if m.heading != "" && (commonest == "" || ahead >= 0) { // in a tie, the latest columns
			commonest = m.heading
		}
	}
	if commonest == "" {
		return nil, fmt.Errorf("%s: %w", all[0].table.Display, all[0].problem)
	}
	if uses[commonest] < 2 {
		return nil, ErrNoStack
	}
	var leftOut []string
	for _, m := range all {
		switch {
		case m.heading == commonest && m.problem != nil: // an answer without its rows would be wrong
			return nil, fmt.Errorf("%s: %w", m.table.Display, m.problem)
		case m.heading == commonest:
			members, j.report.Members = append(members, m), append(j.report.Members, m.table.Name)
		case m.heading == "":
			leftOut = append(leftOut, fmt.Sprintf("%s (%v)", m.table.Display, m.problem))
		default:
			leftOut = append(leftOut, m.table.Display+" (other columns)")
		}
	}
	j.report.warn("It holds %d files, %s to %s.", len(members), members[0].table.Display, members[len(members)-1].table.Display)
	leftOut = append(leftOut, stack.lookAlikes...)
	if len(leftOut) > 0 {
		j.report.warn("Left out: %s.", someOf(leftOut, 8))
	}
	if stack.overlap != "" {
		j.report.warn("The periods of %s overlap, so some rows may be in it twice.", stack.overlap)
	}
	return members, nil
}

// someOf joins the first of a list, and counts the rest.
func someOf(list []string, most int) string {
	if len(list) > most {
		list = append(list[:most:most], fmt.Sprintf("and %d more", len(list)-most))
	}
	return strings.Join(list, ", ")
}

// gatherReports repeats what the members' own tables would say, each kind of thing once.
func (j *job) gatherReports(members []*member) {
	gather := func(of func(*Report) []string) (texts []string) {
		var kinds []string
		files := map[string][]string{}
		for _, m := range members {
			for _, text := range of(&m.report) {
				kind := cmp.Or(m.report.kinds[text], text)
				if files[kind] == nil {
					kinds, texts = append(kinds, kind), append(texts, "In "+m.table.Display+": "+text)
				}
				files[kind] = append(files[kind], m.table.Display)
			}
		}
		for i, kind := range kinds {
			if others := slices.Compact(files[kind])[1:]; len(others) > 0 {
				texts[i] += " Likewise in " + someOf(others, 2) + "."
			}
		}
		return texts
	}
	j.report.Notes = append(j.report.Notes, gather(func(r *Report) []string { return r.Notes })...)
	j.report.Warnings = append(j.report.Warnings, gather(func(r *Report) []string { return r.Warnings })...)
}

// sourceColumn names the column that tells which file a row is from.
func sourceColumn(others []string) string {
	return columnNames(append(others, "source_file"), new(Report))[len(others)]
}

// stacking is the making of a stack's table from text.
type stacking struct {
	*job
	members []*member
	// columns are the table's, less the one that names the files.
	columns []*column
}

// fill makes the table, and reports whether every value fitted. With surveys set, it keeps what it saw.
func (s *stacking) fill(ctx context.Context, surveys bool) (held bool, err error) {
	var names, declared []string
	for _, c := range s.columns {
		names = append(names, c.name)
		if c.isKept() {
			declared = append(declared, sqltext.Name(c.name)+" "+c.sqlType)
		}
	}
	source := sqltext.Name(sourceColumn(names))
	_, err = s.DB.Texts(ctx, fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", s.Name, strings.Join(append(declared, source+" "+textType), ", ")))
	held, s.report.Rows = true, 0
	for i := 0; i < len(s.members) && err == nil; i++ {
		m, fitted := s.members[i], false
		value := sqltext.String(m.table.Display)
		own := fmt.Sprintf("FROM %s WHERE %s = %s", s.Name, source, value)
		if columnNamed(s.columns, "rowid", 0) == nil { // this spares a look at the earlier files' rows
			own += fmt.Sprint(" AND rowid >= ", s.report.Rows)
		}
		file := s.forFile(m.table, func(file *job, g grid) (err error) {
			fitted, err = s.insert(ctx, m, file, &g, surveys, "INSERT INTO "+s.Name+" BY NAME SELECT *, "+value+" AS "+source+" FROM ")
			if err != nil { // the file may be read again in another way
				_, failure := s.DB.Texts(ctx, "DELETE "+own)
				return cmp.Or(failure, err)
			}
			file.explain(ctx, g, m.columns, "("+own+")")
			return nil
		})
		if err = file.read(ctx); err != nil {
			return false, fmt.Errorf("%s: %w", m.table.Display, err)
		}
		if len(file.report.Others) > 0 {
			file.report.warn("It holds other tables too, which are left out.")
		}
		held, m.report, s.report.Rows = held && fitted, file.report, s.report.Rows+file.report.Rows
	}
	return held, err
}

// insert adds one file's rows.
func (s *stacking) insert(ctx context.Context, m *member, file *job, g *grid, surveys bool, statement string) (fitted bool, err error) {
	own, converted := make([]*column, len(g.headings)), make([]*column, len(g.headings))
	for i, name := range columnNames(g.headings, &file.report) {
		own[i] = columnNamed(m.columns, name, i)
		if own[i] == nil { // a key that came after the sample
			own[i] = file.newColumn(name)
		}
		planned, known := m.planned[name]
		if !known {
			planned = *own[i]
		}
		planned.survey, converted[i] = own[i].survey, &planned
	}
	p, err := file.convert(ctx, g, converted, statement)
	if err != nil {
		return false, err
	}
	if surveys {
		united := make([]*column, len(own))
		for i, c := range own {
			united[i] = cmp.Or(columnNamed(s.columns, c.name, i), c)
			converted[i].shape = united[i].shape
		}
		p.sum()
		for i, c := range own {
			c.survey, united[i].shape = converted[i].survey, converted[i].shape
		}
		m.columns = own
	}
	return !p.inVain.Load(), nil
}

// columnNamed looks first at the place where the column is if the files keep their order.
func columnNamed(columns []*column, name string, likely int) *column {
	is := func(c *column) bool { return sqltext.SameName(c.name, name) }
	if likely >= len(columns) || !is(columns[likely]) {
		likely = slices.IndexFunc(columns, is)
	}
	if likely < 0 {
		return nil
	}
	return columns[likely]
}

// importParquetStack makes a view, as for one Parquet file.
func (j *job) importParquetStack(ctx context.Context) error {
	headings := map[unique.Handle[string]]string{}
	members, err := j.chooseMembers(ctx, func(m *member) error {
		found, err := j.footerOf(m.table.Files[0], nil)
		if err == nil && headings[found.schema] == "" {
			var names [][]string
			names, err = j.DB.Texts(ctx, "SELECT column_name FROM (DESCRIBE FROM read_parquet("+sqltext.List(m.table.Files)+", hive_partitioning = false))")
			if err == nil {
				headings[found.schema] = headingOf(slices.Concat(names...))
			}
		}
		m.heading = headings[found.schema]
		return err
	})
	if err != nil {
		return err
	}
	j.table.Files = nil
	for _, m := range members {
		j.table.Files = append(j.table.Files, m.table.Files[0])
	}
	return j.createParquet(ctx, func() (string, error) {
		all, err := j.surveyParts(ctx, nil)
		folder := strings.TrimSuffix(members[0].table.relative, filepath.Base(j.table.Files[0]))
		return fmt.Sprintf("SELECT * EXCLUDE (%[1]s), %[2]s || system.main.parse_filename(%[1]s, 'system') AS %[3]s %[4]s",
			sqltext.Name(pathColumn), sqltext.String(folder), sqltext.Name(sourceColumn(strings.Split(members[0].heading, "\x00"))), j.readParts(all, j.table.Files, withPaths)), err
	})
}
