package datafile

import (
	"regexp"
	"slices"
	"strings"
)

// maxHeaderRows is the most rows that a header's names and units take.
const maxHeaderRows = 4

// standIn is text, such as "<0.5" or "?", that stands for a number and cannot be a unit or a heading.
var standIn = regexp.MustCompile(`(?i)^(?:[<>≤≥=~?*.,\d ]*|unknown|pending|missing|none|tb[acd])$`)

// takeHeader reads the header that has a row at the given place, and returns its first and last row.
func (l *layout) takeHeader(o opening, at int, report *Report) (top, bottom int) {
	l.header = o[at].row
	top, bottom = at, at
	names := []row{o[at].row}
	for top > 0 && len(names) < maxHeaderRows && o.groupsNames(top-1, joinNames(names)) {
		top--
		names = slices.Insert(names, 0, o[top].row)
	}
	for bottom+2 < len(o) && bottom+1-top < maxHeaderRows {
		next, headings := o[bottom+1].row, joinNames(names)
		if o.continuesNames(bottom+1, headings) {
			names = append(names, next)
		} else if !o.holdsUnits(bottom+1, len(headings)) {
			break
		}
		bottom++
	}
	copy(l.headings, joinNames(names))
	l.bodyLine = o[bottom].line + 1
	if bottom > top {
		report.warn("Taken as part of the header, not as data: %s.", slices.Concat(o[top:at], o[at+1:bottom+1]).describe(l.unit()))
	}
	return top, bottom
}

// joinNames makes one name of each column's. A heading also spans the empty cells to its right, as far as there are names below.
func joinNames(names []row) []string {
	width := 0
	for _, r := range names {
		width = max(width, len(r.cells))
	}
	joined := make([]string, width)
	spanning := make([]string, len(names))
	for column := range joined {
		parts, lowest := make([]string, len(names)), 0
		for i, r := range names {
			parts[i] = strings.TrimSpace(untagged(r.cell(column)))
			if parts[i] != "" {
				lowest = i
			}
		}
		for i := 0; i < lowest && parts[i] == ""; i++ {
			parts[i] = spanning[i]
		}
		clear(spanning)
		copy(spanning, parts[:lowest])
		joined[column] = strings.TrimSpace(strings.Join(slices.Compact(parts), " "))
	}
	return joined
}

// completes reports whether a row has text for a column that has no heading, or one that repeats.
func completes(r row, headings []string) (missing, repeated bool) {
	uses := map[string]int{}
	for _, heading := range headings {
		uses[heading]++
	}
	for column, heading := range headings {
		if strings.TrimSpace(r.cell(column)) != "" {
			missing, repeated = missing || heading == "", repeated || (heading != "" && uses[heading] > 1)
		}
	}
	return missing, repeated
}

// groupsNames reports whether the row above a header holds headings that span its names.
func (o opening) groupsNames(at int, headings []string) bool {
	r := o[at]
	if o[at+1].afterGap || r.count < 2 || len(r.cells) > len(headings) || strings.HasSuffix(r.label(), ":") {
		return false
	}
	for column := range r.cells {
		kind := o.kind(at, column)
		if kind == numberCell || (kind == dateCell && r.count == 2 && r.cells[0] != "") {
			return false
		}
	}
	missing, repeated := completes(r.row, headings)
	// Two cells side by side are likelier a key and its value.
	return (repeated || missing) && (r.count > 2 || r.cells[0] == "" || r.cells[1] == "" || (missing && o[at+1].count*2 <= len(headings)))
}

// continuesNames reports whether a row holds the names below headings that span several columns.
func (o opening) continuesNames(at int, headings []string) bool {
	_, values := o.evidence(at)
	missing, repeated := completes(o[at].row, headings)
	if values > 0 || (!missing && !repeated) {
		return false
	}
	// A heading that spans nothing has no name below it, while data has a value there.
	first := max(slices.IndexFunc(headings, func(heading string) bool { return heading != "" }), 0)
	leavesFirst := o[at].cell(0) == "" && o[at].cell(first) == "" && o.kindBelow(at, first) != blankCell
	return (missing && leavesFirst && o[at].count > 1) || (!o[at].afterGap && (o.labels(at) > 1 || (missing && o.labels(at) > 0)))
}

// holdsUnits reports whether a row below a header says more about its columns of numbers.
func (o opening) holdsUnits(at, width int) bool {
	headings, values := o.evidence(at)
	texts := 0
	for column := range o[at].cells {
		if o.kind(at, column) != blankCell {
			texts++
		}
	}
	labels := o.labels(at)
	return !o[at].afterGap && values == 0 && (labels > 1 || (labels == 1 && headings == texts && width > texts))
}

// labels counts the different texts that a row has above numbers or dates.
func (o opening) labels(at int) int {
	distinct := map[string]bool{}
	for column, cell := range o[at].cells {
		if o.kind(at, column) == textCell && o.kindBelow(at, column) > textCell && !standIn.MatchString(cell) {
			distinct[cell] = true
		}
	}
	return len(distinct)
}
