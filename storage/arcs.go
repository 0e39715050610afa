package storage

import (
	"math/bits"
	"slices"

	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// arcsPerBlock keeps a block in the processor's cache while it is worked on.
const arcsPerBlock = 4096

// arcBlock is some arcs in columns, on their way into an Adjacency.
type arcBlock struct {
	from, to []NodeID
	// weights is nil if all are 1.
	weights []float64
}

// arcList gathers the arcs of a relation in one direction.
type arcList struct {
	work      task.Task
	relation  *Relation
	direction Direction
	blocks    []arcBlock
}

// add takes stored edges.
func (l *arcList) add(edges []triples.Triple) {
	b := l.blockFor(edges)
	from, to := b.from, b.to
	isBackward, isSymmetric := l.direction == Backward, l.relation.Symmetric
	for _, e := range edges {
		source, target := NodeID(e.Second()), NodeID(e.Last)
		if isBackward {
			source, target = target, source
		}
		from = append(from, source)
		to = append(to, target)
		if isSymmetric && source != target {
			from = append(from, target)
			to = append(to, source)
		}
		for b.weights != nil && len(b.weights) < len(to) {
			b.weights = append(b.weights, e.Weight)
		}
	}
	b.from = from
	b.to = to
}

// blockFor returns the last block, once that has room for some edges and their weights.
func (l *arcList) blockFor(edges []triples.Triple) *arcBlock {
	l.work.Check()
	if last := len(l.blocks) - 1; last < 0 || len(l.blocks[last].to)+2*len(edges) > cap(l.blocks[last].to) {
		room := min(arcsPerBlock, 2*l.relation.Edges)
		l.work.Need(8 * room)
		l.blocks = append(l.blocks, arcBlock{from: make([]NodeID, 0, room), to: make([]NodeID, 0, room)})
	}
	b := &l.blocks[len(l.blocks)-1]
	if b.weights == nil && slices.ContainsFunc(edges, func(e triples.Triple) bool { return e.Weight != 1 }) {
		l.work.Need(8 * cap(b.to))
		b.weights = slices.Repeat([]float64{1}, cap(b.to))[:len(b.to)]
	}
	return b
}

// makeRoom gives a as many neighbours as the blocks have arcs. They have the weight 1.
func (a *Adjacency) makeRoom(work task.Task, blocks []arcBlock) {
	arcs := 0
	for _, b := range blocks {
		arcs += len(b.to)
	}
	a.Neighbours = slices.Grow(a.Neighbours, arcs)[:arcs]
	if slices.ContainsFunc(blocks, func(b arcBlock) bool { return b.weights != nil }) {
		a.startWeights(work)
	}
}

// fillSorted fills a, which is empty, with arcs that are in order.
func (a *Adjacency) fillSorted(work task.Task, blocks []arcBlock) {
	a.makeRoom(work, blocks)
	nodes, offsets := a.Nodes, a.Offsets
	start, latest := 0, noNode
	for _, b := range blocks {
		work.Check()
		for i, n := range b.from {
			if n != latest {
				nodes = append(nodes, n)
				offsets = append(offsets, uint32(start+i))
				latest = n
			}
		}
		if b.weights != nil {
			copy(a.Weights[start:], b.weights)
		}
		start += copy(a.Neighbours[start:], b.to)
	}
	a.Nodes = nodes
	a.Offsets = offsets
	a.finish()
}

// fillUnsorted fills a, which is empty, by a counting sort. That is stable, and each
// node's arcs come in order: even a symmetric pair is stored under its smaller id.
//
// It overwrites each arc's node with its row, and that with its place. Each step is
// a loop of its own, which is several times as fast as one loop for them all: a
// store whose address waits for memory can hold up every load after it.
func (a *Adjacency) fillUnsorted(work task.Task, blocks []arcBlock, bound NodeID) {
	a.makeRoom(work, blocks)
	a.Nodes = appendStarts(work, a.Nodes, blocks, len(a.Neighbours), bound)
	a.index()
	// next holds a row's degree, then the place of its next arc, and at last its end.
	a.Offsets = append(a.Offsets, make([]uint32, len(a.Nodes)+1)...)
	next := a.Offsets[1:]
	eachBlock := func(do func(b arcBlock)) {
		parallel.Each(work.Workers(len(a.Neighbours)), len(blocks), func(_, i int) {
			work.Check()
			do(blocks[i])
		})
	}
	eachBlock(func(b arcBlock) {
		for i, n := range b.from {
			row, _ := a.row(n)
			b.from[i] = NodeID(row)
		}
	})
	for _, b := range blocks {
		work.Check()
		for _, row := range b.from {
			next[row]++
		}
	}
	start := uint32(0)
	for row, degree := range next {
		next[row] = start
		start += degree
	}
	for _, b := range blocks {
		work.Check()
		for i, row := range b.from {
			b.from[i] = NodeID(next[row])
			next[row]++
		}
	}
	eachBlock(func(b arcBlock) {
		for i, place := range b.from {
			a.Neighbours[place] = b.to[i]
		}
		for i, weight := range b.weights {
			a.Weights[b.from[i]] = weight
		}
	})
}

// appendStarts appends in order the nodes at which some arcs start. All are below bound.
func appendStarts(work task.Task, dst []NodeID, blocks []arcBlock, arcs int, bound NodeID) []NodeID {
	const wordsPerArc = 8 // where a sort costs as much as a bit for every node
	words := int(bound/64 + 1)
	if words > wordsPerArc*arcs {
		var all []NodeID
		for _, b := range blocks {
			all = append(all, b.from...)
		}
		slices.Sort(all)
		return append(dst, slices.Compact(all)...)
	}
	work.Need(8 * words)
	starts := make([]uint64, words)
	for _, b := range blocks {
		work.Check()
		for _, n := range b.from {
			if n >= bound {
				codec.Malformed()
			}
			starts[n/64] |= 1 << (n % 64)
		}
	}
	for i, word := range starts {
		for ; word != 0; word &= word - 1 {
			dst = append(dst, NodeID(64*i+bits.TrailingZeros64(word)))
		}
	}
	return dst
}
