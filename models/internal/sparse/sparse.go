// Package sparse holds sets and vectors over a few of a graph's nodes.
//
// An array by node outgrows the processor's caches with the graph, and each access
// then waits on memory. These types are hash tables that grow with their contents.
// A table that is large enough gives every node its own slot, so a small graph pays
// for no collisions. Nodes are entered in lists, by a loop whose only branch is
// taken on a collision.
package sparse

import (
	"math/bits"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Index numbers nodes from 0, in the order in which they are first entered. The zero
// value is ready for Reset.
type Index struct {
	nodes []models.Node
	// slots is probed linearly, from (node · multiplier) >> shift. Its length is a power of two.
	slots             []slot
	multiplier, shift uint32
	// bound is above every node, and room is how many the slots may hold.
	bound, room int
}

type slot struct {
	node models.Node
	// place is 1 + the node's number, or 0 if the slot is empty.
	place uint32
}

// Reset empties x, for about so many of the nodes below bound.
func (x *Index) Reset(bound, expected int) {
	x.nodes = x.nodes[:0]
	x.bound = bound
	x.resize(expected)
}

// resize makes empty slots for so many nodes.
func (x *Index) resize(count int) {
	const (
		goldenRatio = 0x9E3779B9
		fewestSlots = 64
		// While they fit in a cache, spare slots cost less than collisions.
		cachedSlots, slotsPerNode = 1 << 15, 6
	)
	wanted := max(fewestSlots, min(slotsPerNode*count, cachedSlots), 2*count)
	logSize := bits.Len(uint(max(1, min(wanted, x.bound)-1)))
	x.slots = slices.Grow(x.slots[:0], 1<<logSize)[:1<<logSize]
	clear(x.slots)
	x.shift = uint32(32 - logSize)
	x.multiplier = goldenRatio
	x.room = len(x.slots) / 2
	if len(x.slots) >= x.bound {
		x.multiplier = 1 << x.shift
		x.room = x.bound
	}
}

// makeRoom lets so many more nodes be entered.
func (x *Index) makeRoom(more int) {
	count := min(len(x.nodes)+more, x.bound)
	if count > x.room {
		x.resize(count)
		for i, n := range x.nodes {
			*x.slotOf(n) = slot{n, uint32(i + 1)}
		}
	}
	x.nodes = slices.Grow(x.nodes, more)
}

// slotOf returns the slot that holds n, or else the empty one where it belongs.
func (x *Index) slotOf(n models.Node) *slot {
	at := uint32(n) * x.multiplier >> (x.shift % 32)
	for min(x.slots[at].place, uint32(x.slots[at].node^n)) != 0 {
		at = (at + 1) & uint32(len(x.slots)-1)
	}
	return &x.slots[at]
}

// Nodes lists the nodes by their numbers.
func (x *Index) Nodes() []models.Node { return x.nodes }

// Find returns n's number, or -1.
func (x *Index) Find(n models.Node) int32 { return int32(x.slotOf(n).place) - 1 }

// Enter returns n's number, which is new if n is.
func (x *Index) Enter(n models.Node) int32 {
	x.makeRoom(1)
	s := x.slotOf(n)
	if s.place == 0 {
		x.nodes = append(x.nodes, n)
		*s = slot{n, uint32(len(x.nodes))}
	}
	return int32(s.place) - 1
}

// EnterAll is Enter for a list. It returns the numbers in the space of buffer.
func (x *Index) EnterAll(buffer []int32, nodes []models.Node) []int32 {
	x.makeRoom(len(nodes))
	numbers := slices.Grow(buffer[:0], len(nodes))[:len(nodes)]
	count := uint32(len(x.nodes))
	entered := x.nodes[:cap(x.nodes)]
	slots, multiplier, shift := x.slots, x.multiplier, x.shift%32
	for i, n := range nodes {
		at := uint32(n) * multiplier >> shift
		for min(slots[at].place, uint32(slots[at].node^n)) != 0 {
			at = (at + 1) & uint32(len(slots)-1)
		}
		// Whether n is new cannot be predicted, so that is worked out by arithmetic.
		place := slots[at].place
		isNew := (place - 1) >> 31
		entered[count] = n
		count += isNew
		place |= count & -isNew
		slots[at] = slot{n, place}
		numbers[i] = int32(place - 1)
	}
	x.nodes = entered[:count]
	return numbers
}

// Extend appends zeros to values until there is one for each node of x.
func Extend[T any](values []T, x *Index) []T {
	return append(values, make([]T, len(x.nodes)-len(values))...)
}

// Sum adds up terms by node, in the order given. The zero value is ready for Reset.
type Sum struct {
	// index is in use only once isIndexed is set. Terms that come in ascending order
	// of node, as those of one row do, need none.
	index           Index
	isIndexed       bool
	bound, expected int
	sums            []float32
	// Terms wait in nodes and terms, so that reading them from a graph is not
	// held up by the table, and many reads are under way at once.
	nodes   []models.Node
	terms   []float32
	numbers []int32
}

// mostWaiting keeps the waiting terms in the nearest cache.
const mostWaiting = 1024

// Reset empties s, for about so many of the nodes below bound.
func (s *Sum) Reset(bound, expected int) {
	s.isIndexed = false
	s.bound = bound
	s.expected = expected
	s.sums = s.sums[:0]
	s.nodes = s.nodes[:0]
	s.terms = s.terms[:0]
}

// Add adds a term to n's sum.
func (s *Sum) Add(n models.Node, term float32) {
	s.nodes = append(s.nodes, n)
	s.terms = append(s.terms, term)
}

// AddEach adds the same term to the sums of some nodes.
func (s *Sum) AddEach(nodes []models.Node, term float32) {
	from := len(s.nodes)
	s.nodes = append(s.nodes, nodes...)
	s.terms = slices.Grow(s.terms, len(nodes))[:len(s.nodes)]
	added := s.terms[from:]
	for i := range added {
		added[i] = term
	}
}

// Trim bounds the terms that wait. Whoever adds many calls it now and then.
func (s *Sum) Trim() {
	if len(s.nodes) > mostWaiting {
		s.settle()
	}
}

func (s *Sum) settle() {
	if !s.isIndexed {
		s.index.Reset(s.bound, s.expected)
		s.isIndexed = true
	}
	s.numbers = s.index.EnterAll(s.numbers, s.nodes)
	s.sums = Extend(s.sums, &s.index)
	sums, terms := s.sums, s.terms[:len(s.numbers)]
	for i, at := range s.numbers {
		sums[at] += terms[i]
	}
	s.nodes = s.nodes[:0]
	s.terms = s.terms[:0]
}

// Totals returns the nodes in the order of their first terms, and their sums, which
// the caller may change.
func (s *Sum) Totals() ([]models.Node, []float32) {
	if !s.isIndexed && ascend(s.nodes) {
		return s.nodes, s.terms
	}
	s.settle()
	return s.index.nodes, s.sums
}

func ascend(nodes []models.Node) bool {
	for i := 1; i < len(nodes); i++ {
		if nodes[i-1] >= nodes[i] {
			return false
		}
	}
	return true
}

// Find returns n's place in what Totals has returned, or -1.
func (s *Sum) Find(n models.Node) int32 {
	if s.isIndexed {
		return s.index.Find(n)
	}
	if at, found := slices.BinarySearch(s.nodes, n); found {
		return int32(at)
	}
	return -1
}
