// Package search finds the relation paths that are worth trying as features.
//
// The number of paths grows exponentially with their length. Lao, Mitchell and
// Cohen (EMNLP 2011) enumerate them depth first from the training sources, and
// prune by support and precision. This package looks only at paths that do
// reach an answer, in two stages.
//
// A [Searcher] takes a source with a positive and a negative answer, and runs a
// bidirectional search: it samples a tree of walks of half the maximum length
// from each of the three nodes, and joins the trees where they meet. That gives,
// for each path P that it finds, importance-sampling estimates of Prob(s → t; P)
// for both answers, and from them one feature difference.
//
// [Select] then picks paths greedily from the differences of all such pairs, by
// boosting a pairwise ranking loss.
//
// Paths are identified by a 64-bit polynomial hash of their steps, so that two
// halves join in constant time.
package search

import (
	"math/rand/v2"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/walk"
)

// MaxLength is the longest path that can be found.
const MaxLength = 8

// Limits bounds one search.
type Limits struct {
	// Length is that of the longest path.
	Length int
	// Width is about the number of walks of each length in a tree.
	Width int
}

// Pair is two answers to one query, of which Positive should rank higher.
// Negative may be NoNode.
type Pair struct {
	// ID numbers the pairs densely from 0.
	ID                 int
	Positive, Negative models.Node
}

// candidate is a path that a search has found.
type candidate struct {
	hash   uint64
	steps  [MaxLength]models.Step
	length int
	// probabilities are of reaching the positive and the negative of the current pair.
	probabilities [2]float32
	// pairs counts those in which it was found.
	pairs int
}

// difference is a candidate's value for a pair's positive less that for its negative.
type difference struct {
	candidate, pair int32
	value           float32
}

// Searcher collects the candidate paths of many pairs. The zero value is ready
// for Reset, and serves one goroutine.
type Searcher struct {
	forward, backward tree
	// lastAt holds, by node, 1 + the index of the last forward walk that ends
	// there, or 0. The walks' previousAt fields continue the list.
	lastAt []int32

	candidates  []candidate
	byHash      map[uint64]int32
	touched     []int32 // the candidates found for the current pair
	differences []difference
}

// Reset forgets all candidates, and readies s for searches in g.
func (s *Searcher) Reset(g *models.Graph) {
	if len(s.lastAt) < g.Nodes {
		s.lastAt = make([]int32, g.Nodes)
		s.byHash = map[uint64]int32{}
	}
	clear(s.byHash)
	s.candidates = s.candidates[:0]
	s.differences = s.differences[:0]
}

// Bytes is about the memory that the candidates take, here and in Select.
func (s *Searcher) Bytes() int64 { return int64(128*len(s.candidates) + 36*len(s.differences)) }

// Search adds the paths from the view's source to the pair's answers.
func (s *Searcher) Search(view *walk.View, pair Pair, limits Limits, random *rand.Rand) {
	const joinsPerWalk = 4 // many walks meet at a hub, and joining all would be quadratic
	s.forward.grow(view, view.Source, (limits.Length+1)/2, limits.Width, random)
	for i := 1; i < len(s.forward.walks); i++ {
		w := &s.forward.walks[i]
		w.previousAt = s.lastAt[w.end]
		s.lastAt[w.end] = int32(i + 1)
	}
	s.backward.isBackward = true
	for side, answer := range [...]models.Node{pair.Positive, pair.Negative} {
		if answer == models.NoNode {
			continue
		}
		depth := limits.Length / 2
		if answer == view.Source {
			depth = 0 // only a loop leads there
		}
		s.backward.grow(view, answer, depth, limits.Width, random)
		s.join(view, side, joinsPerWalk*limits.Width)
	}
	for _, w := range s.forward.walks {
		s.lastAt[w.end] = 0
	}
	s.recordDifferences(pair.ID)
}

// join adds up, by path, the probabilities of up to limit pairs of walks that
// meet. A path is joined only at its middle, so that it is not counted twice.
func (s *Searcher) join(view *walk.View, side, limit int) {
	forward := s.forward.walks
	backward := s.backward.walks
	for i := range int32(len(backward)) {
		tail := &backward[i]
		for at := s.lastAt[tail.end]; at != 0 && limit > 0; at = forward[at-1].previousAt {
			head := &forward[at-1]
			if head.length < tail.length {
				break // the list runs from long walks to short ones
			}
			if head.length > tail.length+1 {
				continue
			}
			if i > 0 && (tail.end == view.Source || forward[head.parent].end == backward[tail.parent].end) {
				continue // the joined walk would backtrack
			}
			c := s.candidateFor(head, tail)
			c.probabilities[side] += head.probability * head.importance * s.backward.probabilityToRoot(view, i) * tail.importance
			limit--
		}
	}
}

// candidateFor returns the candidate for the path that two walks make.
func (s *Searcher) candidateFor(head, tail *halfWalk) *candidate {
	hash := shift(head.hash, tail.length) + tail.hash
	at, ok := s.byHash[hash]
	if !ok {
		c := candidate{hash: hash, length: int(head.length)}
		for w := head; w.length > 0; w = &s.forward.walks[w.parent] {
			c.steps[w.length-1] = w.step
		}
		for w := tail; w.length > 0; w = &s.backward.walks[w.parent] {
			c.steps[c.length] = w.step
			c.length++
		}
		at = s.add(c)
	}
	if s.candidates[at].probabilities == [2]float32{} {
		s.touched = append(s.touched, at)
	}
	return &s.candidates[at]
}

func (s *Searcher) add(c candidate) int32 {
	at := int32(len(s.candidates))
	s.candidates = append(s.candidates, c)
	s.byHash[c.hash] = at
	return at
}

// recordDifferences ends the search for one pair.
func (s *Searcher) recordDifferences(pair int) {
	table := basis.Load()
	// Selection fits one weight for a path, so it assumes a typical shape.
	shape := basis.Vector{0.3, 1, 1}
	value := func(p float32) float32 {
		if p == 0 {
			return 0
		}
		return table.Value(basis.Term{Level: basis.Probability(p)}, &shape)
	}
	for _, at := range s.touched {
		c := &s.candidates[at]
		if c.probabilities == [2]float32{} {
			continue
		}
		s.differences = append(s.differences, difference{at, int32(pair), value(c.probabilities[0]) - value(c.probabilities[1])})
		c.pairs++
		c.probabilities = [2]float32{}
	}
	s.touched = s.touched[:0]
}

// Merge adds what another Searcher has found, for other pairs.
func (s *Searcher) Merge(other *Searcher) {
	newIndex := make([]int32, len(other.candidates))
	for i, c := range other.candidates {
		at, ok := s.byHash[c.hash]
		if ok {
			s.candidates[at].pairs += c.pairs
		} else {
			at = s.add(c)
		}
		newIndex[i] = at
	}
	for _, d := range other.differences {
		s.differences = append(s.differences, difference{newIndex[d.candidate], d.pair, d.value})
	}
}

// A path's hash has its steps, each plus one, as digits in this base.
const hashBase = 0x9E3779B97F4A7C15

func digit(step models.Step) uint64 { return uint64(step) + 1 }

func shift(hash uint64, digits int32) uint64 {
	for range digits {
		hash *= hashBase
	}
	return hash
}

// PathSet is a set of paths.
type PathSet map[uint64]bool

// Add inserts path.
func (s PathSet) Add(path models.Path) { s[hashOf(path)] = true }

// Has reports whether path is in the set.
func (s PathSet) Has(path models.Path) bool { return s[hashOf(path)] }

func hashOf(path models.Path) (hash uint64) {
	for _, step := range path {
		hash = shift(hash, 1) + digit(step)
	}
	return hash
}
