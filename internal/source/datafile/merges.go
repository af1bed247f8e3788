package datafile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// merge is the first column of a range of cells that is merged down several rows.
type merge struct{ column, top, bottom int }

// merges are listed after a sheet's rows, so they apply on a later pass.
type merges []merge

func (all *merges) add(reference string) {
	from, to, _ := strings.Cut(reference, ":")
	column, top, err := excelize.CellNameToCoordinates(from)
	_, bottom, _ := excelize.CellNameToCoordinates(to) // a bad range merges nothing
	if err == nil && bottom > top {
		*all = append(*all, merge{column - 1, top, bottom})
	}
}

// fill gives a merged label to each of its rows. A number stays in the first, or sums would count it again.
// It works on the rows that are data, so that no heading runs into them and a subtotal is still known by its own label.
func (all merges) fill(g grid) grid {
	if len(all) == 0 {
		return g
	}
	slices.SortFunc(all, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	filled := g
	var firstNumber merge
	var repeated bool
	filled.rows = func(visit func(row) error) error {
		waiting, covers := all, make([]cover, len(g.headings))
		return g.rows(func(r row) error {
			for column, c := range covers {
				if r.line <= c.bottom {
					r.set(column, c.label)
					repeated = repeated || c.label != ""
					if c.label == "" {
						firstNumber = cmp.Or(firstNumber, c.merge)
					}
				}
			}
			for ; len(waiting) > 0 && waiting[0].top <= r.line; waiting = waiting[1:] {
				m := waiting[0]
				if m.top == r.line && m.column < len(covers) && r.cell(m.column) != "" {
					covers[m.column] = m.cover(r.cells[m.column])
				}
			}
			return visit(r)
		})
	}
	filled.explain = func(report *Report) {
		g.explain(report)
		if repeated {
			report.note("A label that is merged down several rows is in each of them.")
		}
		if firstNumber != (merge{}) {
			report.warn("A number that is merged down several rows, as in %s, is in the first only, and NULL below.", firstNumber)
		}
	}
	return filled
}

// cover is a merge, and what its lower rows get.
type cover struct {
	merge
	label string
}

func (m merge) cover(first string) cover {
	kind := kindOf(first)
	if kind == numberCell || kind == yearCell {
		return cover{merge: m}
	}
	return cover{m, first}
}

func (m merge) String() string {
	letters, _ := excelize.ColumnNumberToName(m.column + 1) // it came from such a name
	return fmt.Sprintf("%[1]s%[2]d:%[1]s%[3]d", letters, m.top, m.bottom)
}
