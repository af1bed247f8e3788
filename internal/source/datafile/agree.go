package datafile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// What one file of a stack leaves open, such as whether 05/12 is in May, the others may show.

// proof is a file that shows which of two rival readings is a column's.
type proof struct {
	// at is the reading's place.
	at   int
	file string
}

// proves returns the place of the reading that a column's values show to be right, if they rule out its rival.
func (c *column) proves() (at int, proven bool) {
	if c.chosen == nil || c.isOpen {
		return 0, false
	}
	point, comma, day, month := &c.trials[pointDecimals], &c.trials[commaDecimals], &c.trials[dayFirst], &c.trials[monthFirst]
	switch {
	case c.chosen == point:
		return pointDecimals, comma.fits < point.fits
	case c.chosen == comma:
		return commaDecimals, true
	case c.chosen.order == dmy:
		return dayFirst, month.fits < day.fits
	}
	return monthFirst, c.chosen.order == mdy
}

// proofs holds, by a column's name in lower case, what files show of it. It is nil where they disagree.
type proofs map[string]*proof

func (all proofs) learn(file string, columns []*column) {
	for _, c := range columns {
		at, proven := c.proves()
		key := sqltext.Fold(c.name)
		switch earlier, known := all[key]; {
		case !proven:
		case !known:
			all[key] = &proof{at, file}
		case earlier != nil && earlier.at != at:
			all[key] = nil
		}
	}
}

func (all proofs) offer(columns []*column) {
	for _, c := range columns {
		c.proof = all[sqltext.Fold(c.name)]
	}
}

// consult offers the columns that a file leaves open what the nearest files of its stack show.
func (j *job) consult(ctx context.Context, g *grid, columns []*column) {
	const mostFiles, mostBytes = 24, 256 << 20
	j.report.LeavesOpen = slices.ContainsFunc(columns, func(c *column) bool { return c.isOpen })
	if !j.report.LeavesOpen || j.table.Stack == nil || j.table.section.First != 0 || j.table.isSample {
		return
	}
	files, heading, shown := j.table.Stack.files, headingOf(g.headings), proofs{}
	own := slices.IndexFunc(files, func(t Table) bool { return t.Name == j.table.Name })
	var bytes int64
	for step, read := 1, 0; step <= 2*len(files) && read < mostFiles && bytes < mostBytes; step++ {
		at := own + step/2
		if step%2 == 1 {
			at = own - step/2 - 1
		}
		if at < 0 || at >= len(files) {
			continue
		}
		read, bytes = read+1, bytes+files[at].Bytes
		j.watch(files[at].Files)
		// One that cannot be read shows nothing.
		_ = j.forFile(files[at], func(file *job, g grid) error {
			if headingOf(g.headings) != heading {
				return nil
			}
			surveyed, err := file.surveyAll(ctx, g)
			shown.learn(file.table.Display, surveyed)
			return err
		}).read(ctx)
	}
	shown.offer(columns)
}

// surveyAll decides a file's columns by all of its rows, and makes no table.
func (j *job) surveyAll(ctx context.Context, g grid) ([]*column, error) {
	columns, err := j.sample(g)
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		c.sqlType = "" // so that no value is converted
	}
	p, err := j.convert(ctx, &g, columns, "SELECT count(*) FROM ")
	if err != nil {
		return nil, err
	}
	p.sum()
	g.habits().decide(columns)
	return columns, nil
}

// unite decides each member's columns and then the stack's, and reports whether all are converted as they were.
func (s *stacking) unite() (held bool) {
	shown := proofs{}
	for _, m := range s.members {
		proofs{}.offer(m.columns)
		m.habits.decide(m.columns)
		shown.learn(m.table.Display, m.columns)
	}
	var names []string
	shares := map[string][]share{}
	for _, m := range s.members {
		shown.offer(m.columns)
		m.habits.decide(m.columns)
		for _, c := range m.columns {
			key := sqltext.Fold(c.name)
			shares[key] = append(shares[key], share{m, c})
			if len(shares[key]) == 1 {
				names = append(names, key)
			}
		}
	}
	earlier := s.columns
	s.columns, held = nil, true
	for i, key := range names {
		shown, known := shown[key]
		united := uniteColumn(shares[key], cmp.Or(columnNamed(earlier, key, i), shares[key][0].column).shape, known && shown == nil)
		s.columns = append(s.columns, united)
		fixed := united.shape.clone() // the column's own grows during a pass
		for _, part := range shares[key] {
			planned := column{name: part.name, shape: fixed, verdict: verdict{sqlType: united.sqlType}, chosen: united.chosen}
			if united.chosen != nil {
				planned.reading = cmp.Or(part.chosen, &part.trials[firstReading(united.chosen.family)]).reading
			}
			held = held && part.planned[part.name].verdict == planned.verdict
			part.planned[part.name] = planned
		}
	}
	return held
}

// share is one file's part of a stack's column.
type share struct {
	*member
	*column
}

func firstReading(f family) int {
	return slices.IndexFunc(readings[:], func(r *reading) bool { return r.family == f })
}

// uniteColumn gives a column a type only if it has one in each file, and one type holds them all.
// The files may differ in spelling. With disputed set, they are known to.
func uniteColumn(shares []share, nested *shape, disputed bool) *column {
	united := &column{name: shares[0].name, shape: nested}
	var whole, typed []*survey
	var firstText, firstDoubt *share
	for i, part := range shares {
		united.wanted, whole = cmp.Or(united.wanted, part.wanted), append(whole, part.survey)
		own := newSurvey(nil)
		own.filled, own.tagged, own.missing, own.first, own.missingWord = part.filled, part.tagged, part.missing, part.first, part.missingWord
		typed = append(typed, own)
		if part.chosen != nil {
			own.trials[firstReading(part.chosen.family)] = *part.chosen
		} else if part.filled > 0 && (firstText == nil || (firstText.doubt == "" && part.doubt != "")) {
			firstText = &shares[i]
		}
		if part.doubt != "" {
			firstDoubt = cmp.Or(firstDoubt, &shares[i])
		}
		disputed = disputed || part.trials[dayFirst].order != shares[0].trials[dayFirst].order
	}
	h := shares[0].habits
	united.survey = mergeSurveys(newSurvey(nil), typed)
	united.decide(h)
	switch {
	case !slices.ContainsFunc(shares, func(part share) bool { return part.isKept() }):
		united.sqlType = ""
	case united.chosen != nil && firstText == nil:
		united.note = typedNote(shares)
		if firstDoubt != nil {
			united.doubt = "In " + firstDoubt.table.Display + ": " + firstDoubt.doubt
		}
	default:
		united.survey = mergeSurveys(newSurvey(shares[0].survey), whole)
		united.explainText(h, firstText, disputed)
	}
	return united
}

// typedNote is the first thing that a file has to say of a column.
func typedNote(shares []share) string {
	at := slices.IndexFunc(shares, func(part share) bool { return part.note != "" })
	if at < 0 {
		return ""
	}
	return "In " + shares[at].table.Display + ": " + shares[at].note
}

// explainText keeps a stack's column as text, because one of its files does or because their types differ.
func (c *column) explainText(h habits, cause *share, disputed bool) {
	for i := range c.trials {
		c.trials[i].misfits = c.filled - c.trials[i].fits // a file may have given up on a reading
	}
	c.decide(h)
	if c.chosen != nil {
		c.remark = remark{}
	}
	c.verdict, c.chosen = verdict{sqlType: textType}, nil
	if disputed {
		c.ways = nil // no one expression reads all the files rightly
	}
	switch {
	case cause == nil && c.filled > 0 && (c.doubt == "" || c.ways == nil):
		c.remark = remark{doubt: "Kept as text: its files hold different kinds of value."}
	case cause != nil && cause.doubt != "":
		c.doubt = fmt.Sprintf("In %s: %s", cause.table.Display, cause.doubt)
	case cause != nil && c.doubt != "":
		c.doubt = fmt.Sprintf("Kept as text, as it is in %s.", cause.table.Display)
	}
}
