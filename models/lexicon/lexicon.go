// Package lexicon indexes the words of nodes' names, and finds a node's namesakes:
// the few nodes whose names are most like its own.
//
// A name is a vector with the inverse document frequency of each of its words, and
// two names are as alike as the cosine of their vectors (Salton and Buckley, 1988).
// Only equal words count. Nothing here depends on how names or ids are ordered, or on
// how near two numbers are, so opaque ids are no evidence.
package lexicon

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/csr"
	"github.com/kgdb/kgdb/internal/hashtable"
	"github.com/kgdb/kgdb/internal/ids"
)

// Stored weights were fitted to the namesakes that these constants give.
const (
	// A node has up to maxNamesakes. Each shares a word that at most maxFrequency names
	// have, which bounds the search, and has a cosine of leastCosine or more.
	maxNamesakes = 16
	maxFrequency = 100
	leastCosine  = 0.2
	// A namesake weighs its cosine to this power, and slack is added to their total.
	power = 4
	slack = 0.25
)

// word is the number of a word in its Lexicon.
type word = uint32

// Builder collects names. The zero value has none.
type Builder struct {
	vocabulary
	// owners and words hold each word of each name, with the name's node.
	owners  []ids.Node
	words   []word
	scratch []uint64
}

// Grow makes room for so many names of usual length.
func (b *Builder) Grow(names int) {
	const wordsPerName = 3
	b.owners = slices.Grow(b.owners, wordsPerName*names)
	b.words = slices.Grow(b.words, wordsPerName*names)
	b.hashes = slices.Grow(b.hashes, names)
	b.table.Grow(names)
}

// Add enters the name of a node. Nodes may come in any order, once each.
func (b *Builder) Add(n ids.Node, name []byte) {
	b.scratch = appendHashes(b.scratch[:0], name)
	for _, hash := range b.scratch {
		b.owners = append(b.owners, n)
		b.words = append(b.words, b.enter(hash))
	}
}

// Lexicon indexes the names, whose nodes are all below bound. It ends the builder's use.
func (b *Builder) Lexicon(bound int) *Lexicon {
	if len(b.words) == 0 {
		return &Lexicon{}
	}
	l := &Lexicon{vocabulary: b.vocabulary}
	l.names = group(bound, b.owners, b.words)
	l.postings = group(len(b.hashes), b.words, b.owners)
	for n := range bound {
		l.named += min(1, len(l.names.of(n)))
	}
	l.weights = make([]float32, len(b.hashes))
	for w := range l.weights {
		l.weights[w] = l.weight(len(l.postings.of(w)))
	}
	l.found = make([]atomic.Pointer[Namesakes], bound)
	return l
}

// vocabulary numbers words by their hashes.
type vocabulary struct {
	hashes []uint64
	table  hashtable.Table
}

func (v *vocabulary) enter(hash uint64) word {
	v.table.Grow(1)
	w, probe := v.find(hash)
	if int(w) == len(v.hashes) {
		probe.Insert(w)
		v.hashes = append(v.hashes, hash)
	}
	return w
}

// find returns a word's number, or the next free one with the place to insert it.
func (v *vocabulary) find(hash uint64) (word, hashtable.Probe) {
	probe := v.table.Probe(hashtable.Words(hash))
	for probe.Next() {
		if v.hashes[probe.Value()] == hash {
			return probe.Value(), probe
		}
	}
	return word(len(v.hashes)), probe
}

// lists holds a list for each key, end to end.
type lists[T any] struct {
	starts []uint32
	items  []T
}

func group[K ~uint32, T any](bound int, keys []K, items []T) lists[T] {
	starts, order := csr.Group(bound, len(keys), func(i int) int { return int(keys[i]) })
	grouped := make([]T, len(order))
	for at, i := range order {
		grouped[at] = items[i]
	}
	return lists[T]{starts, grouped}
}

func (l lists[T]) of(key int) []T { return l.items[l.starts[key]:l.starts[key+1]] }

// Lexicon is an inverted index of names. It is safe for concurrent use, and nil has no words.
type Lexicon struct {
	vocabulary
	names    lists[word]     // by node
	postings lists[ids.Node] // by word
	weights  []float32       // by word
	named    int             // the nodes that have a word
	found    []atomic.Pointer[Namesakes]
}

// weight is the squared inverse document frequency of a word that so many names have.
func (l *Lexicon) weight(frequency int) float32 {
	idf := math.Log(float64(l.named+1) / float64(frequency))
	return float32(idf * idf)
}

// Bytes is about the memory that l holds, once many nodes have been asked about.
func (l *Lexicon) Bytes() int64 {
	const (
		perNode    = 100
		perWord    = 16
		perPosting = 8
	)
	return int64(perNode*len(l.found) + perWord*len(l.hashes) + perPosting*len(l.names.items) + l.table.Bytes())
}

// Namesakes lists nodes in ascending order, each with a weight that grows with the
// likeness of its name. Do not modify them.
type Namesakes struct {
	Nodes   []ids.Node
	Weights []float32
	// Total is more than the sum of the weights, so that a lone namesake has a
	// large share only if its name is much alike.
	Total float32
}

var none Namesakes

// Of returns a node's namesakes.
func (l *Lexicon) Of(n ids.Node) *Namesakes {
	if l == nil || int(n) >= len(l.found) {
		return &none
	}
	namesakes := l.found[n].Load()
	if namesakes == nil {
		namesakes = l.search(l.names.of(int(n)), 0, n)
		l.found[n].Store(namesakes)
	}
	return namesakes
}

// OfName returns the namesakes of a node that the lexicon lacks.
func (l *Lexicon) OfName(name string) *Namesakes {
	if l == nil || len(l.hashes) == 0 {
		return &none
	}
	hashes := appendHashes(nil, []byte(name))
	var words []word
	for _, hash := range hashes {
		if w, _ := l.find(hash); int(w) < len(l.hashes) {
			words = append(words, w)
		}
	}
	return l.search(words, len(hashes)-len(words), math.MaxUint32)
}

type match struct {
	node   ids.Node
	cosine float64
}

// search finds the namesakes of a name with these words, and so many that no other name has.
func (l *Lexicon) search(words []word, unknown int, self ids.Node) *Namesakes {
	square := l.dot(words, words) + float64(unknown)*float64(l.weight(1))
	var matches []match
	for _, n := range l.sharingRareWord(words) {
		if other := l.names.of(int(n)); n != self {
			if cosine := l.dot(words, other) / math.Sqrt(square*l.dot(other, other)); cosine >= leastCosine {
				matches = append(matches, match{n, cosine})
			}
		}
	}
	if matches = closest(matches); len(matches) == 0 {
		return &none
	}
	namesakes := &Namesakes{make([]ids.Node, len(matches)), make([]float32, len(matches)), slack}
	for i, m := range matches {
		namesakes.Nodes[i] = m.node
		namesakes.Weights[i] = float32(math.Pow(m.cosine, power))
		namesakes.Total += namesakes.Weights[i]
	}
	return namesakes
}

// sharingRareWord returns, in ascending order, the nodes that have one of the rarer words.
func (l *Lexicon) sharingRareWord(words []word) (nodes []ids.Node) {
	for _, w := range words {
		if postings := l.postings.of(int(w)); len(postings) <= maxFrequency {
			nodes = append(nodes, postings...)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func (l *Lexicon) dot(a, b []word) (sum float64) {
	for _, w := range a {
		if slices.Contains(b, w) {
			sum += float64(l.weights[w])
		}
	}
	return sum
}

// closest keeps the best matches in their order. Those that tie for the last place all
// go, since only their ids could choose among them.
func closest(matches []match) []match {
	if len(matches) <= maxNamesakes {
		return matches
	}
	sorted := slices.SortedFunc(slices.Values(matches), func(a, b match) int { return cmp.Compare(b.cosine, a.cosine) })
	return slices.DeleteFunc(matches, func(m match) bool { return m.cosine <= sorted[maxNamesakes].cosine })
}
