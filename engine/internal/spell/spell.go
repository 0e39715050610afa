// Package spell finds the known names nearest to a misspelt one.
//
// Names are compared without case or accents, by their optimal string alignment
// distance: the Levenshtein distance in which a swap of neighbours is one edit.
// A [Search] is offered every name and keeps the nearest three. Two filters, on
// length and on the set of letters, reject most names before the dynamic
// program runs. Where the names are too many to scan, [Variants] lists the
// spellings one edit away, for lookup in an index.
package spell

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/kgdb/kgdb/internal/phrase"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const (
	mostSuggestions = 3
	shortestPart    = 4   // bytes of a wanted name that is looked for inside others
	shortestEnd     = 3   // bytes of a name that is looked for at the end of the wanted one
	longestCompared = 200 // bytes; nobody mistypes prose
)

// Search keeps the nearest of the names offered to it.
type Search struct {
	wanted   string
	letters  uint64 // of wanted
	maxEdits int
	best     []suggestion
	folded   []byte
	rows     [3][]int
}

type suggestion struct {
	text string
	cost int
}

// For starts a search for names near wanted, ignoring case and accents.
func For(wanted string) *Search {
	s := &Search{}
	s.wanted = string(s.fold([]byte(wanted[:min(len(wanted), 2*longestCompared)])))
	s.letters = lettersOf(s.folded)
	s.maxEdits = min(1+len(s.wanted)/5, 3)
	for i := range s.rows {
		s.rows[i] = make([]int, len(s.wanted)+1)
	}
	return s
}

// Offer considers a name. If it is near, text gives its full spelling, or nothing to withdraw it.
func (s *Search) Offer(name []byte, text func() string) {
	if len(name) > longestCompared {
		return
	}
	cost, near := s.cost(s.fold(name))
	if !near || len(s.best) == mostSuggestions && cost > s.best[mostSuggestions-1].cost {
		return
	}
	found := suggestion{text(), cost}
	if found.text == "" || slices.Contains(s.best, found) {
		return
	}
	s.best = append(s.best, found)
	slices.SortFunc(s.best, func(a, b suggestion) int {
		return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.text, b.text))
	})
	s.best = s.best[:min(len(s.best), mostSuggestions)]
}

// Nearest returns up to three names, the nearest first.
func (s *Search) Nearest() []string {
	texts := make([]string, len(s.best))
	for i, found := range s.best {
		texts[i] = found.text
	}
	return texts
}

// cost counts edits. A name that only contains the wanted one, as
// kobe_bryant does bryant, or only ends it, comes after all that are a few edits away.
func (s *Search) cost(name []byte) (int, bool) {
	extra := len(name) - len(s.wanted)
	if max(extra, -extra) <= s.maxEdits && s.hasLikeLetters(name) {
		if edits := s.edits(name); edits <= s.maxEdits && edits < len(s.wanted) {
			return edits, true
		}
	}
	if extra < 0 {
		return s.maxEdits - extra, s.endsWith(name)
	}
	return s.maxEdits + extra, len(s.wanted) >= shortestPart && strings.Contains(string(name), s.wanted)
}

// hasLikeLetters rules most names out in one pass: each letter that only one of
// two names has takes an edit.
func (s *Search) hasLikeLetters(name []byte) bool {
	letters := lettersOf(name)
	return max(bits.OnesCount64(letters&^s.letters), bits.OnesCount64(s.letters&^letters)) <= s.maxEdits
}

func lettersOf(name []byte) (set uint64) {
	for _, c := range name {
		set |= 1 << (c % 64)
	}
	return set
}

// endsWith reports whether the wanted name is a shorter one behind a prefix,
// such as the concept_city_ or concept: that loading NELL takes off.
func (s *Search) endsWith(name []byte) bool {
	prefix := len(s.wanted) - len(name)
	return len(name) >= shortestEnd && strings.IndexByte("_:", s.wanted[prefix-1]) >= 0 && s.wanted[prefix:] == string(name)
}

// edits is the optimal string alignment distance, in which a swap of
// neighbours is one edit. It gives up once past maxEdits.
func (s *Search) edits(name []byte) int {
	older := s.rows[0]
	old := s.rows[1]
	row := s.rows[2]
	for j := range row {
		row[j] = j
	}
	for i, c := range name {
		older, old, row = old, row, older
		row[0] = i + 1
		least := row[0]
		for j := range len(s.wanted) {
			cost := old[j]
			if c != s.wanted[j] {
				cost = 1 + min(cost, old[j+1], row[j])
				if i > 0 && j > 0 && c == s.wanted[j-1] && name[i-1] == s.wanted[j] {
					cost = min(cost, older[j-1]+1)
				}
			}
			row[j+1] = cost
			least = min(least, cost)
		}
		if least > s.maxEdits {
			return least
		}
	}
	return row[len(s.wanted)]
}

// fold returns name in lower case without accents. It lasts until the next call.
func (s *Search) fold(name []byte) []byte {
	s.folded = s.folded[:0]
	for _, c := range name {
		switch {
		case c > unicode.MaxASCII:
			plain := transform.Chain(norm.NFD, runes.Remove(runes.In(unicode.Mn)), runes.Map(unicode.ToLower))
			s.folded, _, _ = transform.Append(plain, s.folded[:0], name)
			return s.folded
		case 'A' <= c && c <= 'Z':
			c += 'a' - 'A'
		}
		s.folded = append(s.folded, c)
	}
	return s.folded
}

// Nearest returns up to three of the known names that are near wanted.
func Nearest(wanted string, known []string) []string {
	s := For(wanted)
	for _, name := range known {
		s.Offer([]byte(name), func() string { return name })
	}
	return s.Nearest()
}

// Hint words the way out of an unknown name: the nearest known names, else all
// of them if they are few, else nothing.
func Hint(wanted string, known []string) string {
	const mostListed = 48
	if nearest := Nearest(wanted, known); len(nearest) > 0 {
		return DidYouMean(nearest)
	}
	if len(known) == 0 || len(known) > mostListed {
		return ""
	}
	return "choose from " + phrase.Or(known)
}

// DidYouMean words suggestions as a question. No suggestions give no text.
func DidYouMean(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "did you mean " + phrase.Or(names) + "?"
}
