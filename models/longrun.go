package models

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/csr"
)

// SegmentSource is a Source that knows a hub's degree without reading its edges. Of
// most hubs a question needs only that, or a sample of the edges.
type SegmentSource interface {
	Source
	// ReadShortRuns is ReadRow, except that it may leave long runs to w.Defer.
	ReadShortRuns(n Node, w *RowWriter)
	// TypeWith returns the type of all the nodes that have edges by step, if they share one.
	TypeWith(step Step) (Type, bool)
	// ReadEdges passes n's edges by step to yield, from the neighbour least on, until it returns false.
	ReadEdges(n Node, step Step, least Node, yield func(to Node, weight float32) bool)
}

// Segment is some consecutive edges of a long run.
type Segment struct {
	// First is the lowest neighbour, and Start its position in the run.
	First Node
	Start uint32
}

// Defer adds a run to a lazy graph's row, whose edges are read when they are needed.
// It replaces those that were added by step.
func (w *RowWriter) Defer(step Step, segments []Segment, edges int, total float64) {
	if last := len(w.runs) - 1; last >= 0 && w.runs[last].Step == step {
		start := w.runs[last].start
		w.runs = w.runs[:last]
		w.edges.Neighbours = w.edges.Neighbours[:start]
		if w.edges.Weights != nil {
			w.edges.Weights = w.edges.Weights[:start]
		}
	}
	w.runs = append(w.runs, Run{Step: step, start: deferredStart, end: deferredStart + uint32(edges), Total: float32(total)})
	w.deferred = append(w.deferred, &deferredRun{step: step, length: edges, segments: segments})
}

// deferredStart is the start of every deferred run. No row of a lazy graph is as long.
const deferredStart = 1 << 31

// deferredRun is what a cached row holds in place of a long run's edges.
type deferredRun struct {
	node     Node
	step     Step
	length   int
	segments []Segment
	// seeks counts the single edges that were read, and whole is set once all are.
	seeks atomic.Int64
	whole atomic.Pointer[csr.Edges[float32]]
}

func (d *deferredRun) bytes() int64 { return int64(80+8*cap(d.segments)) + edgeBytes(d.whole.Load()) }

func edgeBytes(edges *csr.Edges[float32]) int64 {
	if edges == nil {
		return 0
	}
	return 4 * int64(cap(edges.Neighbours)+cap(edges.Weights))
}

// LongRun reads a deferred run through the graph whose row gave it.
type LongRun struct {
	run  *deferredRun
	rows *lazyRows
}

// Unread returns a run whose edges are not in memory yet, and nil for any other.
func (r Row) Unread(run Run) *LongRun {
	if !r.defers(run) {
		return nil
	}
	return r.unread(run)
}

func (r Row) unread(run Run) *LongRun {
	long := r.long(run)
	if long.run.whole.Load() != nil {
		return nil
	}
	return &LongRun{long.run, long.rows}
}

func (r Row) defers(run Run) bool { return r.lazy != nil && run.start == deferredStart }

func (r Row) long(run Run) LongRun {
	deferred := r.arrays.deferred
	at := sort.Search(len(deferred), func(i int) bool { return deferred[i].step >= run.Step })
	return LongRun{deferred[at], r.lazy}
}

// Len is the number of edges.
func (l LongRun) Len() int { return l.run.length }

// Read returns what Row.Nodes and Row.Weights do, and keeps it for later questions.
func (l LongRun) Read() ([]Node, []float32) {
	edges := l.run.whole.Load()
	if edges == nil {
		edges = &csr.Edges[float32]{Neighbours: make([]Node, 0, l.run.length)}
		l.scan(0, func(to Node, weight float32) bool {
			edges.Add(to, weight)
			return true
		})
		if l.run.whole.CompareAndSwap(nil, edges) {
			l.rows.cache.bytes.Add(edgeBytes(edges))
		}
	}
	return edges.Neighbours, edges.Weights
}

// Edge returns the end and the weight of the edge at a position.
func (l LongRun) Edge(position int) (to Node, weight float32) {
	if !l.seeks() {
		nodes, weights := l.Read()
		return nodes[position], WeightAt(weights, position)
	}
	segment := l.lastSegment(func(s Segment) bool { return int(s.Start) <= position })
	left := position - int(segment.Start)
	l.scan(segment.First, func(n Node, w float32) bool {
		to, weight = n, w
		left--
		return left >= 0
	})
	return to, weight
}

// Find returns the position and the weight of the edge to n. The weight is 0 if there is none.
func (l LongRun) Find(n Node) (position int, weight float32) {
	if !l.seeks() {
		nodes, weights := l.Read()
		return FindEdge(nodes, weights, n)
	}
	segment := l.lastSegment(func(s Segment) bool { return s.First <= n })
	position = int(segment.Start)
	l.scan(segment.First, func(to Node, w float32) bool {
		if to == n {
			weight = w
		} else if to < n {
			position++
		}
		return to < n
	})
	return position, weight
}

// FindEdge is LongRun.Find for what Row.Nodes and Row.Weights gave.
func FindEdge(nodes []Node, weights []float32, n Node) (position int, weight float32) {
	position, found := slices.BinarySearch(nodes, n)
	if !found {
		return position, 0
	}
	return position, WeightAt(weights, position)
}

// seeks reports whether to read one more edge by itself. It does so until seeking has
// cost as much as reading the whole run.
func (l LongRun) seeks() bool {
	const edgesPerSeek = 256
	return l.run.whole.Load() == nil && l.run.seeks.Add(1)*edgesPerSeek < int64(l.run.length)
}

// lastSegment returns the last one that starts early enough, or else the first.
func (l LongRun) lastSegment(isEarly func(Segment) bool) Segment {
	segments := l.run.segments
	return segments[sort.Search(len(segments)-1, func(i int) bool { return !isEarly(segments[i+1]) })]
}

func (l LongRun) scan(least Node, yield func(Node, float32) bool) {
	l.rows.source.ReadEdges(l.run.node, l.run.step, least, yield)
}
