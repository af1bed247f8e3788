package catalog

import (
	"cmp"
	"maps"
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
			add(words, t, c, inColumn)
			if len(words) > 1 {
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
	case len(word) > 3 && strings.HasSuffix(word, "ie"): // movie goes with movies
		return word[:len(word)-2] + "y"
	case strings.HasSuffix(word, "tuses"): // and statuses with status
		return word[:len(word)-3]
	case strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "xes"), strings.HasSuffix(word, "ches"):
		return word[:len(word)-2]
	case len(word) > 3 && strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss"):
		return word[:len(word)-1]
	}
	return word
}

// likeness is 1 for the same word, less for a part of it or a typo, and 0 otherwise.
func likeness(term, word string, typos bool) float64 {
	covered := float64(len(term)) / float64(len(word))
	switch {
	case term == word:
		return 1
	case len(term) >= 3 && strings.HasPrefix(word, term):
		return 0.4 + 0.3*covered
	case (len(term) >= 4 || term[0] >= 0x80) && strings.Contains(word, term):
		return 0.2 + 0.3*covered
	case !typos:
		return 0
	}
	// A typo in "ies" keeps it from being made singular.
	if stem, isY := strings.CutSuffix(word, "y"); isY {
		return max(typoLikeness(term, word), typoLikeness(term, stem+"ie"))
	}
	return typoLikeness(term, word)
}

func typoLikeness(term, word string) float64 {
	if gap := len(word) - len(term); len(term) < 4 || gap < -2 || gap > 2 || unicode.IsDigit(rune(term[len(term)-1])) {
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
	// Leads says that no table is a better match for one of the query's words.
	Leads bool
	score float64
	// hits are the mentions in its columns, weighted by their likeness.
	hits []mention
}

// Columns returns the indexes of the columns that matched, the best first.
func (m Match) Columns() []int {
	scores := map[int]float32{}
	for _, hit := range m.hits {
		scores[int(hit.column)] += hit.weight
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
}

const (
	maxTerms = 32
	// longestQuery is how many bytes of a query are read, which is more than its terms can fill.
	longestQuery = 16 << 10
	// weakest is the share of the best score below which a match is noise.
	weakest = 0.2
)

// fillers are the words of a question that say nothing about tables.
var fillers = wordsOf("a all an and are by each for from how in is many much of on or per the to what which who with")

// termsOf returns a query's words and, since they may be one name, its
// neighbouring words and its dotted or underscored names run together.
func termsOf(query string) []string {
	query = query[:min(len(query), longestQuery)]
	words := wordsOf(query)
	words = words[:min(len(words), maxTerms)]
	candidates := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return len(words) > 1 && slices.Contains(fillers, word) })
	for field := range strings.FieldsSeq(strings.ReplaceAll(query, ",", " ")) {
		if name := wordsOf(field[strings.LastIndexByte(field, '.')+1:]); len(name) > 1 {
			candidates = append(candidates, strings.Join(name, ""))
		}
	}
	candidates = append(candidates, strings.Join(words, ""))
	for i := 1; i < len(words); i++ {
		candidates = append(candidates, words[i-1]+words[i])
	}
	var terms []string
	for _, term := range candidates {
		if term != "" && len(term) <= 100 && len(terms) < 2*maxTerms && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return terms
}

// Search ranks tables by how well their names, columns and comments match the
// words of a query. The best match for each word comes ahead of the rest, so
// one query can find several tables. The snapshot must have columns.
func (s *Snapshot) Search(query string) []Match {
	matches := make([]Match, len(s.Relations))
	for i := range matches {
		matches[i].Table = s.Relations[i]
	}
	var bestByTerm [][]int
	for _, term := range termsOf(query) {
		if best := s.words().score(term, matches); len(best) > 0 {
			bestByTerm = append(bestByTerm, best)
		}
	}
	top := 0.0
	for _, best := range bestByTerm {
		leader := &matches[slices.MaxFunc(best, func(a, b int) int { return s.compareMatches(matches[a], matches[b]) })]
		leader.Leads, top = true, max(top, leader.score)
	}
	stacks := map[[2]string]float64{}
	for _, m := range matches {
		if m.Table.File != nil && m.Table.File.IsStack {
			stacks[[2]string{m.Table.Database, m.Table.Name}] = m.score
		}
	}
	matches = slices.DeleteFunc(matches, func(m Match) bool {
		inStack := m.Table.File != nil && m.score <= stacks[[2]string{m.Table.Database, m.Table.File.ListedAs}]
		return !m.Leads && (m.score <= weakest*top || inStack)
	})
	slices.SortStableFunc(matches, func(a, b Match) int {
		switch {
		case a.Leads == b.Leads:
			return s.compareMatches(b, a)
		case a.Leads:
			return -1
		}
		return 1
	})
	return matches
}

// compareMatches breaks ties by size, since a large table is more often the one that is meant,
// and where sizes do not tell, by the search path.
func (s *Snapshot) compareMatches(a, b Match) int {
	if order := cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.Table.Rows, b.Table.Rows)); order != 0 {
		return order
	}
	return cmp.Compare(s.precedence(b.Table), s.precedence(a.Table))
}

// score adds each table's best mention of a term, and returns the tables with
// the best of all. A term that many tables have counts for less.
func (index *wordIndex) score(term string, matches []Match) (leaders []int) {
	best := make([]float64, len(matches))
	found, top := 0, 0.0
	// A word that exists is no typo, so "store" does not find "score".
	forgiving := index.mentions[term] == nil
	for _, word := range index.words {
		like := likeness(term, word, forgiving)
		if like == 0 {
			continue
		}
		for _, m := range index.mentions[word] {
			if best[m.table] == 0 {
				found++
			}
			best[m.table] = max(best[m.table], like*float64(m.weight))
			top = max(top, best[m.table])
			if m.column >= 0 {
				m.weight *= float32(like)
				matches[m.table].hits = append(matches[m.table].hits, m)
			}
		}
	}
	rarity := math.Log(2 + float64(len(matches))/float64(found))
	for i, score := range best {
		if score > 0 {
			matches[i].score += score * rarity
			if score == top {
				leaders = append(leaders, i)
			}
		}
	}
	return leaders
}
