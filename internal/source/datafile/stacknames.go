package datafile

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Stack is the files of one folder whose names differ only in a date, a period or a part
// number. Those of them that have the same columns are also served as one table.
type Stack struct {
	Name string

	// signature changes whenever the files or the look-alikes do.
	signature string
	files     []Table
	// lookAlikes are the paths of the files with nearly such a name, as a copy has.
	lookAlikes []string
	// overlap names two files whose names give spans of time that overlap, if any do.
	overlap string
}

// Names returns those of its files' own tables.
func (s *Stack) Names() []string {
	names := make([]string, len(s.files))
	for i, t := range s.files {
		names[i] = t.Name
	}
	return names
}

// fileName is what a file's name says of the series to which it may belong.
type fileName struct {
	folder string
	// sheet is empty unless it is one of several.
	sheet string
	// words are the name's own and, for one of several sheets, the sheet's.
	words []string
	// pattern is the name with a mark for each number and month. Period holds what the marks stand for, and letters the rest.
	pattern, period, letters string
	// dates are the parts of the period that each start with a year.
	dates  []string
	isCopy bool
}

// versionWords come before a small number that tells one state of the same data from another.
var versionWords = []string{"v", "ver", "version", "rev", "revision", "draft", "final", "backup", "bak", "top"}

var copyWords = []string{"copy", "kopie", "copie", "copia"}

func parseFileName(t Table) fileName {
	folder, base := path.Split(t.relative)
	stem := strings.TrimSuffix(base, extension(base))
	n := fileName{folder: folder, words: strings.Split(plainName(stem), "_")}
	if open := strings.LastIndexByte(stem, '('); open >= 0 && len(stem)-open <= len("(99)") && stem[len(stem)-1] == ')' {
		n.isCopy = allDigits(stem[open+1 : len(stem)-1])
	}
	previous := ""
	for _, word := range n.words {
		for word != "" {
			end := strings.IndexFunc(word, func(r rune) bool { return (r >= '0' && r <= '9') != isDigit(word[0]) })
			if end < 0 {
				end = len(word)
			}
			n.add(word[:end], previous)
			previous, word = word[:end], word[end:]
		}
		n.pattern += "_"
	}
	if t.Display != t.relative {
		n.sheet = plainName(t.sheet.name)
		n.words = append(n.words, n.sheet)
	}
	return n
}

// add takes the next run of digits or of letters.
func (n *fileName) add(run, previous string) {
	switch {
	case slices.Contains(copyWords, run):
		n.isCopy = true
	case isDigit(run[0]) && len(run) < len("2025") && slices.Contains(versionWords, previous):
		n.pattern += run
	case isDigit(run[0]):
		// A file for a month, as 202511, holds the rows of those for its days.
		n.pattern += "#"
		if len(run) >= len("202511") && startsWithYear(run) {
			n.pattern += fmt.Sprint(len(run))
		}
		n.addNumber(run)
	case monthWords()[run] > 0:
		n.pattern += "*"
		n.addNumber(strconv.Itoa(monthWords()[run]))
	default:
		n.pattern, n.letters = n.pattern+run, n.letters+run+"_"
	}
}

// addNumber keeps periods in their order as text. A year counts first, wherever it stands.
func (n *fileName) addNumber(digits string) {
	digits = strings.TrimLeft(digits, "0")
	number := string(rune('0'+len(digits))) + digits
	if startsWithYear(digits) && (n.period == "" || n.dates != nil) {
		n.dates = append(n.dates, "")
	}
	if n.dates != nil {
		n.dates[len(n.dates)-1] += number
	}
	if len(digits) == len("2025") && n.dates == nil {
		n.period = number + n.period
	} else {
		n.period += number
	}
}

func startsWithYear(digits string) bool {
	return len(digits) >= len("2025") && (digits[:2] == "19" || digits[:2] == "20")
}

// monthWords holds the months' names in full, and as they are usually shortened.
var monthWords = sync.OnceValue(func() map[string]int {
	words := map[string]int{"sept": 9}
	for i, names := range monthNames {
		for name := range strings.FieldsSeq(names) {
			words[name], words[string([]rune(name)[:3])] = i+1, i+1
		}
	}
	return words
})

// series is a stack in the making. Its files are places among the tables.
type series struct {
	fileName
	files []int
	// folderName starts the names of the folder's tables.
	folderName, name string
	stack            *Stack
	// paths holds those of its files and look-alikes.
	paths map[string]bool
}

// withStacks adds a table for each stack, and tells each file of its own.
func withStacks(tables []Table, rootName string) []Table {
	names := make([]fileName, len(tables))
	taken := make(map[string]bool, len(tables))
	for i, t := range tables {
		taken[t.Name] = true
		if t.folder == "" {
			names[i] = parseFileName(t)
		}
	}
	all := nameSeries(findSeries(tables, names), names, rootName)
	for _, s := range all {
		s.stack, s.paths = &Stack{Name: s.name, files: make([]Table, len(s.files))}, make(map[string]bool, len(s.files))
		for taken[s.stack.Name] {
			s.stack.Name += "_stack"
		}
		taken[s.stack.Name] = true
		for i, at := range s.files {
			s.stack.files[i], s.paths[tables[at].relative] = tables[at], true
			tables[at].Stack = s.stack
			if span := names[at].dates; i > 0 && len(span) == 2 && len(names[s.files[i-1]].dates) == 2 && span[0] < names[s.files[i-1]].dates[1] {
				s.stack.overlap = tables[s.files[i-1]].Display + " and " + tables[at].Display
			}
		}
	}
	findLookAlikes(all, tables, names)
	for _, s := range all {
		tables = append(tables, s.stack.table())
	}
	return tables
}

// findLookAlikes gives each stack the other files that have just its words, and those in no stack that have a period and more words.
func findLookAlikes(all []*series, tables []Table, names []fileName) {
	byLetters, byFirstWord := map[[2]string][]*series{}, map[[2]string][]*series{}
	for _, s := range all {
		first, _, _ := strings.Cut(s.letters, "_")
		byLetters[[2]string{s.folder, s.letters}] = append(byLetters[[2]string{s.folder, s.letters}], s)
		byFirstWord[[2]string{s.folder, first}] = append(byFirstWord[[2]string{s.folder, first}], s)
	}
	for i, n := range names {
		alike := byLetters[[2]string{n.folder, n.letters}]
		if tables[i].Stack == nil && n.period != "" {
			for word := range strings.SplitSeq(n.letters, "_") {
				for _, s := range byFirstWord[[2]string{n.folder, word}] {
					if strings.Contains("_"+n.letters, "_"+s.letters) && (s.letters != "" || n.pattern[0] == s.pattern[0]) {
						alike = append(slices.Clip(alike), s)
					}
				}
			}
		}
		for _, s := range alike {
			if file := tables[i].relative; n.words != nil && !s.paths[file] {
				s.paths[file], s.stack.lookAlikes = true, append(s.stack.lookAlikes, file)
			}
		}
	}
}

// findSeries groups the files by pattern, the largest group first. A period that comes twice counts once.
func findSeries(tables []Table, names []fileName) (found []*series) {
	type key struct {
		folder, pattern, sheet string
		format                 format
	}
	paths := sync.OnceValue(func() map[string]bool {
		all := make(map[string]bool, len(tables))
		for _, t := range tables {
			all[t.relative] = true
		}
		return all
	})
	groups := map[key]*series{}
	for i, n := range names {
		if n.period == "" || n.isCopy || isFinderCopy(tables[i].relative, paths) {
			continue
		}
		k := key{n.folder, n.pattern, n.sheet, tables[i].format}
		if groups[k] == nil {
			groups[k] = &series{fileName: n, folderName: plainName(n.folder)}
			found = append(found, groups[k])
		}
		groups[k].files = append(groups[k].files, i)
	}
	for _, s := range found {
		slices.SortFunc(s.files, func(a, b int) int { return cmp.Or(strings.Compare(names[a].period, names[b].period), a-b) })
		s.files = slices.CompactFunc(s.files, func(a, b int) bool { return names[a].period == names[b].period })
	}
	slices.SortStableFunc(found, func(a, b *series) int { return len(b.files) - len(a.files) })
	return slices.DeleteFunc(found, func(s *series) bool { return len(s.files) < 2 })
}

// isFinderCopy knows "sales 2.csv" beside "sales.csv", as macOS names a copy.
func isFinderCopy(file string, paths func() map[string]bool) bool {
	ending := extension(file)
	stem := strings.TrimSuffix(file, ending)
	space := strings.LastIndexByte(stem, ' ')
	return space > 0 && len(stem)-space == len(" 2") && isDigit(stem[space+1]) && paths()[stem[:space]+ending]
}

// nameSeries names each for its files' common words. Of those that would still share a name, it keeps the largest.
func nameSeries(all []*series, names []fileName, rootName string) []*series {
	name := func(s *series, words ...string) string {
		return cmp.Or(plainName(s.folderName+" "+strings.Join(words, " ")), plainName(rootName), "data") + "_all"
	}
	letters := map[string]map[string]bool{}
	for _, s := range all {
		var common []string
		for i, word := range s.words {
			differs := func(at int) bool { return names[at].words[i] != word }
			if !strings.ContainsAny(word, "0123456789") && !slices.ContainsFunc(s.files, differs) {
				common = append(common, word)
			}
		}
		s.name = name(s, common...)
		if letters[s.name] == nil {
			letters[s.name] = map[string]bool{}
		}
		letters[s.name][s.letters] = true
	}
	used := map[string]bool{}
	return slices.DeleteFunc(all, func(s *series) bool {
		if len(letters[s.name]) > 1 { // as with sales1.csv and orders1.csv
			s.name = name(s, s.letters, s.sheet)
		}
		isTaken := used[s.name]
		used[s.name] = true
		return isTaken
	})
}

func (s *Stack) table() Table {
	first, last := s.files[0], s.files[len(s.files)-1]
	t := Table{Name: s.Name, Stack: s, Versions: make(Versions, len(s.files)), format: first.format}
	t.Display = fmt.Sprintf("%d files, %s to %s", len(s.files), first.Display, last.Display)
	t.Source = fmt.Sprintf("%d files, %s to %s", len(s.files), first.Source, last.Source)
	signature := crc32.NewIEEE()
	for _, file := range s.files {
		t.Files, t.Bytes, t.Unfetched = append(t.Files, file.Files[0]), t.Bytes+file.Bytes, t.Unfetched || file.Unfetched
		maps.Copy(t.Versions, file.Versions)
		_, _ = signature.Write([]byte(file.Name + "/" + file.Signature + "/")) // a hash takes all
	}
	s.signature = fmt.Sprint(len(s.files), ":", signature.Sum32(), ":", crc32.ChecksumIEEE([]byte(strings.Join(s.lookAlikes, "\x00"))))
	t.Signature = s.signature
	return t
}
