package storage

import (
	"math/bits"
	"slices"

	"github.com/kgdb/kgdb/internal/prefetch"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Adjacency is one relation in one direction, as immutable compressed sparse rows (CSR).
// It outlives its transaction, and any number of goroutines may read it.
type Adjacency struct {
	// Nodes lists the nodes that have edges, in ascending order.
	Nodes []NodeID
	// Neighbours[Offsets[i]:Offsets[i+1]] are those of Nodes[i], in ascending order.
	Offsets    []uint32
	Neighbours []NodeID
	// Weights runs beside Neighbours, or is nil, which means that all are 1.
	Weights []float64

	// One of two indexes finds a node's row. Dense nodes have a bitmap with ranks,
	// which is small enough to stay in the processor's cache (Jacobson 1989). For
	// others, Nodes[buckets[b]:buckets[b+1]] are those with (id-lowest)>>shift == b.
	bitmap  []rankedWord
	buckets []uint32
	lowest  NodeID
	shift   uint
}

// rankedWord has a bit for each of 64 ids, and the number of nodes before them.
type rankedWord struct {
	bits uint64
	rank uint32
}

// Span returns the part of Neighbours that belongs to n, in constant time.
func (a *Adjacency) Span(n NodeID) (start, end uint32) {
	row, found := a.row(n)
	if !found {
		return 0, 0
	}
	return a.Offsets[row], a.Offsets[row+1]
}

// Has reports whether n has neighbours. It is quicker than Span.
func (a *Adjacency) Has(n NodeID) bool {
	_, found := a.row(n)
	return found
}

// Prefetch says that the spans of some nodes will soon be asked for.
func (a *Adjacency) Prefetch(nodes []NodeID) {
	for _, n := range nodes {
		row, _ := a.row(n)
		prefetch.Value(&a.Offsets[row])
	}
}

// row returns the index of n in Nodes.
func (a *Adjacency) row(n NodeID) (row int, found bool) {
	n -= a.lowest
	if at := int(n / 64); at < len(a.bitmap) {
		word := a.bitmap[at]
		bit := uint64(1) << (n % 64)
		return int(word.rank) + bits.OnesCount64(word.bits&(bit-1)), word.bits&bit != 0
	}
	bucket := int(n >> (a.shift & 31))
	if bucket+1 >= len(a.buckets) {
		return 0, false
	}
	low := a.buckets[bucket]
	high := a.buckets[bucket+1]
	row, found = slices.BinarySearch(a.Nodes[low:high], n+a.lowest)
	return int(low) + row, found
}

// Of returns n's neighbours.
func (a *Adjacency) Of(n NodeID) []NodeID {
	start, end := a.Span(n)
	return a.Neighbours[start:end]
}

func (a *Adjacency) bytes() int64 {
	return int64(4*(cap(a.Nodes)+cap(a.Offsets)+cap(a.Neighbours)+cap(a.buckets)) + 8*cap(a.Weights) + 16*cap(a.bitmap))
}

func (a *Adjacency) add(work task.Task, from, to NodeID, weight float64) {
	a.startRow(from)
	if weight != 1 && a.Weights == nil {
		a.startWeights(work)
	}
	a.Neighbours = append(a.Neighbours, to)
	if a.Weights != nil {
		a.Weights = append(a.Weights, weight)
	}
}

// startRow makes n the last row, unless it is.
func (a *Adjacency) startRow(n NodeID) {
	if len(a.Nodes) == 0 || a.Nodes[len(a.Nodes)-1] != n {
		a.Nodes = append(a.Nodes, n)
		a.Offsets = append(a.Offsets, uint32(len(a.Neighbours)))
	}
}

func (a *Adjacency) startWeights(work task.Task) {
	work.Need(8 * cap(a.Neighbours))
	a.Weights = slices.Repeat([]float64{1}, cap(a.Neighbours))[:len(a.Neighbours)]
}

// finish follows the last row.
func (a *Adjacency) finish() {
	a.Offsets = append(a.Offsets, uint32(len(a.Neighbours)))
	a.index()
}

// These bound either index by the relation's size, not the graph's, at 32 bytes a node.
const bucketsPerNode, bitsPerNode = 8, 128

func (a *Adjacency) index() {
	if len(a.Nodes) == 0 {
		return
	}
	a.lowest = a.Nodes[0]
	width := uint(a.Nodes[len(a.Nodes)-1] - a.lowest)
	if width < bitsPerNode*uint(len(a.Nodes)) {
		a.bitmap = make([]rankedWord, width/64+1)
		for i, n := range slices.Backward(a.Nodes) {
			word := &a.bitmap[(n-a.lowest)/64]
			word.bits |= 1 << ((n - a.lowest) % 64)
			word.rank = uint32(i)
		}
		return
	}
	a.shift = uint(bits.Len(width / (bucketsPerNode * uint(len(a.Nodes)))))
	a.buckets = make([]uint32, width>>a.shift+2)
	for i, n := range a.Nodes {
		a.buckets[(n-a.lowest)>>(a.shift&31)+1] = uint32(i + 1)
	}
	passed := uint32(0)
	for b, end := range a.buckets {
		passed = max(passed, end)
		a.buckets[b] = passed
	}
}

// patch fills a, which is empty, with old's edges after some edits.
func (a *Adjacency) patch(work task.Task, old *Adjacency, edits []Edge) {
	if old.Weights != nil {
		a.startWeights(work)
	}
	copied := uint32(0)
	for _, e := range edits {
		row, found := slices.BinarySearch(old.Nodes, e.Source)
		at := old.Offsets[row]
		if found {
			var i int
			i, found = slices.BinarySearch(old.Neighbours[at:old.Offsets[row+1]], e.Target)
			at += uint32(i)
		}
		a.copyEdges(old, copied, at)
		copied = at
		if found {
			copied++
		}
		if e.Weight != 0 {
			a.add(work, e.Source, e.Target, e.Weight)
		}
	}
	a.copyEdges(old, copied, uint32(len(old.Neighbours)))
	a.finish()
}

// copyEdges appends the edges at old.Neighbours[from:to].
func (a *Adjacency) copyEdges(old *Adjacency, from, to uint32) {
	if from == to {
		return
	}
	next, _ := slices.BinarySearch(old.Offsets, from+1)
	end, _ := slices.BinarySearch(old.Offsets, to)
	a.startRow(old.Nodes[next-1])
	rows := len(a.Nodes)
	shift := uint32(len(a.Neighbours)) - from
	a.Nodes = append(a.Nodes, old.Nodes[next:end]...)
	a.Offsets = append(a.Offsets, old.Offsets[next:end]...)
	for i := range a.Offsets[rows:] {
		a.Offsets[rows+i] += shift
	}
	a.Neighbours = append(a.Neighbours, old.Neighbours[from:to]...)
	if old.Weights != nil {
		a.Weights = append(a.Weights, old.Weights[from:to]...)
	}
	for a.Weights != nil && len(a.Weights) < len(a.Neighbours) {
		a.Weights = append(a.Weights, 1)
	}
}
