package words

import (
	"context"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/storage"
)

// Searcher is a Finder for queries. It joins no phrases, and finds a word inside
// the stored ones too, so that joining them hides no record from a search.
type Searcher struct {
	finder Finder
	// phrases lists the phrases that start or end with a word, in alphabetical order.
	phrases map[string][]string
}

// QueryWord is a word and the number of times that a query has it.
type QueryWord struct {
	// Nodes are the word itself and the phrases that have it, as far as they are stored.
	Nodes []storage.NodeID
	Count int
}

// NewSearcher follows the same rules as NewFinder.
func NewSearcher(tx *storage.Tx) *Searcher {
	s := &Searcher{finder: NewFinder(tx), phrases: map[string][]string{}}
	all := map[string]struct{}{}
	for i, rules := range s.finder.rules {
		maps.Copy(all, rules.Phrases)
		s.finder.rules[i].Phrases = nil
	}
	for _, phrase := range slices.Sorted(maps.Keys(all)) {
		// A word may itself hold the joint, so any of them may be the phrase's.
		for at, r := range phrase {
			if r == phraseJoint {
				first, second := phrase[:at], phrase[at+1:]
				s.phrases[first] = append(s.phrases[first], phrase)
				s.phrases[second] = append(s.phrases[second], phrase)
			}
		}
	}
	return s
}

// Find returns the stored words of a query, in alphabetical order, and the others but for stop words.
func (s *Searcher) Find(ctx context.Context, query string) (found []QueryWord, unknown []string, err error) {
	counts, unknown, err := s.finder.count(ctx, query, func(word string) bool { return len(s.nodes(word)) > 0 })
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		found = append(found, QueryWord{s.nodes(word), counts[word]})
	}
	return found, unknown, err
}

func (s *Searcher) nodes(word string) (nodes []storage.NodeID) {
	for _, name := range append([]string{word}, s.phrases[word]...) {
		if n, ok := s.finder.node(name); ok {
			nodes = append(nodes, n)
		}
	}
	return nodes
}
