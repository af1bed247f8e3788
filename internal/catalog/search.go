package catalog

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// How much a word counts in each place where it can stand.
const (
	inWholeName   = 10.0
	inName        = 6.0
	inColumn      = 3.0
	inSchema      = 2.5
	inComment     = 2.0
	inColumnNotes = 1.5
)

// mention is one place where a word stands.
type mention struct {
	table  int32
	column int32 // -1 outside the columns
	weight float32
}

// wordIndex maps the words of every name and comment to where they stand.
type wordIndex struct {
	words    []string
	mentions map[string][]mention
}

func newWordIndex(tables []*Table) *wordIndex {
	index := &wordIndex{mentions: map[string][]mention{}}
	add := func(words []string, table, column int, weight float32) {
		for _, word := range words {
			if index.mentions[word] == nil {
				index.words = append(index.words, word)
			}
			index.mentions[word] = append(index.mentions[word], mention{int32(table), int32(column), weight})
		}
	}
	for t, table := range tables {
		add([]string{squash(table.Name)}, t, -1, inWholeName)
		add(wordsOf(table.Name), t, -1, inName)
		add(wordsOf(table.Comment), t, -1, inComment)
		if table.Schema != "main" {
			add(wordsOf(table.Schema), t, -1, inSchema)
		}
		for c, column := range table.Columns {
			words := wordsOf(column.Name)
			if add(words, t, c, inColumn); len(words) > 1 {
				add([]string{squash(column.Name)}, t, c, inName)
			}
			add(wordsOf(column.Comment), t, c, inColumnNotes)
		}
	}
	return index
}

// wordsOf splits text at anything but letters and digits, and at camelCase,
// into singular words in lower case.
func wordsOf(text string) []string {
	var words []string
	start, previous := -1, ' '
	for at, r := range text + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
		if start >= 0 && (!inWord || (unicode.IsUpper(r) && unicode.IsLower(previous))) {
			words, start = append(words, singular(strings.ToLower(text[start:at]))), -1
		}
		if inWord && start < 0 {
			start = at
		}
		previous = r
	}
	return words
}

// squash makes order_items, OrderItem and "order item" equal.
func squash(name string) string { return strings.Join(wordsOf(name), "") }

// singular only has to map a word and its plural to the same thing.
func singular(word string) string {
	switch {
	case len(word) > 4 && strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "xes"), strings.HasSuffix(word, "ches"):
		return word[:len(word)-2]
	case len(word) > 3 && strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss"):
		return word[:len(word)-1]
	}
	return word
}

// likeness is 1 for the same word, less for a part of it or a typo, and 0 otherwise.
func likeness(term, word string) float64 {
	switch gap := len(word) - len(term); {
	case term == word:
		return 1
	case len(term) >= 3 && strings.HasPrefix(word, term):
		return 0.6
	case (len(term) >= 4 || term[0] >= 0x80) && strings.Contains(word, term):
		return 0.4
	case len(term) < 4 || gap < -2 || gap > 2 || unicode.IsDigit(rune(term[len(term)-1])):
		return 0
	}
	switch distance := levenshtein.ComputeDistance(term, word); {
	case distance == 1:
		return 0.6
	case distance == 2 && (len(term) >= 7 || sameLetters(term, word)):
		return 0.5
	}
	return 0
}

// sameLetters recognizes two swapped letters, which count as two edits.
func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// Match is a table that a search found.
type Match struct {
	Table *Table
	// Columns are the indexes of its columns that matched.
	Columns []int
	score   float64
}

const (
	maxTerms = 32
	// weakest is the share of the best score below which a match is noise.
	weakest = 0.2
)

// Search ranks tables by how well their names, columns and comments match the
// words of a query. The snapshot must have columns.
func (s *Snapshot) Search(query string) []Match {
	terms := wordsOf(query)
	for field := range strings.FieldsSeq(strings.ReplaceAll(query, ",", " ")) {
		terms = append(terms, squash(field[strings.LastIndexByte(field, '.')+1:]))
	}
	terms = slices.DeleteFunc(append(terms, squash(query)), func(term string) bool { return term == "" || len(term) > 100 })
	terms = terms[:min(len(terms), maxTerms)]
	slices.Sort(terms)
	matches := make([]Match, len(s.Tables))
	for _, term := range slices.Compact(terms) {
		s.words().score(term, matches)
	}
	for i := range matches {
		matches[i].Table = s.Tables[i]
	}
	matches = slices.DeleteFunc(matches, func(m Match) bool { return m.score == 0 })
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.score, a.score) })
	if weak := slices.IndexFunc(matches, func(m Match) bool { return m.score < weakest*matches[0].score }); weak >= 0 {
		matches = matches[:weak]
	}
	return matches
}

// score adds each table's best mention of a term. A term that many tables have counts for less.
func (index *wordIndex) score(term string, matches []Match) {
	best := make([]float64, len(matches))
	found := 0
	for _, word := range index.words {
		like := likeness(term, word)
		if like == 0 {
			continue
		}
		for _, m := range index.mentions[word] {
			if best[m.table] == 0 {
				found++
			}
			best[m.table] = max(best[m.table], like*float64(m.weight))
			if m.column >= 0 {
				matches[m.table].Columns = append(matches[m.table].Columns, int(m.column))
			}
		}
	}
	rarity := math.Log(2 + float64(len(matches))/float64(found))
	for i, score := range best {
		if score > 0 {
			matches[i].score += score * rarity
		}
	}
}
