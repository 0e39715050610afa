package storage

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/storage/internal/bulk"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// degreeIndex is the part of a transaction that knows a hub's degree without
// reading its edges.
//
// A run is the arcs of one node and one step. The index cuts a long run into
// segments, and holds the count and the total weight of each. So it also leads to
// the arc at a given position. After an edit the segment is counted again from the
// row, which keeps rounding errors out of the totals.
//
// A run has either no segments, or segments that cover it exactly. One that has
// none is short, or has not changed since it was stored in format 1.
type degreeIndex struct {
	s       *session
	catalog *catalog
	edits   *degreeEdits // nil in a reader
}

// degreeEdits is what a writer has yet to count. It is empty between two writes.
type degreeEdits struct {
	changed []triples.Triple // arcs, in order
	// run is that of the latest arc, and inRun how many of its arcs have changed.
	run   uint64
	inRun int
	// fresh is the buffer of count.
	fresh []Segment
}

const (
	// LongRun is the degree from which a node has segments in a relation.
	LongRun = 256
	// segmentEdges is the least that a split leaves in a segment.
	segmentEdges = 128
	// mostWhole keeps the sum of a segment's weights exact.
	mostWhole = 1 << 32
)

// Segment is some consecutive edges of one node, relation and direction.
type Segment struct {
	// First is the lowest neighbour.
	First NodeID
	Edges int
	// Weight is the sum of the weights if they are whole numbers up to 2³², and else 0.
	Weight float64
}

func (s *Segment) add(arc triples.Triple) {
	if s.Edges == 0 {
		s.First = NodeID(arc.Last)
	}
	isWhole := arc.Weight <= mostWhole && arc.Weight == math.Trunc(arc.Weight)
	s.extend(Segment{Edges: 1, Weight: arc.Weight}, isWhole)
}

// extend appends the next segment, whose Weight counts only if isKnown.
func (s *Segment) extend(next Segment, isKnown bool) {
	if isKnown && (s.Edges == 0 || s.Weight != 0) {
		s.Weight += next.Weight
	} else {
		s.Weight = 0
	}
	s.Edges += next.Edges
}

// segmentKey puts the step before the node, so that a relation's segments lie together.
func segmentKey(run uint64, first NodeID) triples.Key {
	return triples.Triple{Run: run<<32 | run>>32, Last: uint32(first)}.Key()
}

// runKeySize is the part of a segment's key that names its run.
const runKeySize = 8

func decodeSegment(key []byte, value codec.Decoder) (run uint64, s Segment) {
	t := triples.FromKey(key)
	return t.Run<<32 | t.Run>>32, Segment{NodeID(t.Last), int(value.Number()), float64(value.Number())}
}

// AppendSegments appends the segments of n's edges in r, in order. It appends
// nothing if they have none, and the caller must then read the edges.
func (x *degreeIndex) AppendSegments(dst []Segment, n NodeID, r RelationID, d Direction) []Segment {
	relation := x.catalog.Relation(r)
	if relation == nil {
		return dst
	}
	return slices.AppendSeq(dst, x.segments(triples.New(n, relation.step(d), NodeID(0), 0).Run))
}

func (x *degreeIndex) segments(run uint64) iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		start := segmentKey(run, 0)
		for key, value := range x.s.tree(degreeSpace).Entries(start[:runKeySize]) {
			if _, s := decodeSegment(key, value); !yield(s) {
				return
			}
		}
	}
}

// SweepSourceSegments visits the segments of r's sources, in order, and caches none
// of them. If r.SourcesIndexed, every source has some.
func (x *degreeIndex) SweepSourceSegments(r RelationID, visit func(NodeID, Segment)) {
	start := binary.BigEndian.AppendUint32(nil, uint32(r.Forward()))
	end := binary.BigEndian.AppendUint32(nil, uint32(r.Forward())+1)
	x.s.tree(degreeSpace).Sweep(start, end, func(key, value []byte) {
		if bytes.HasPrefix(key, start) { // The first may be of the step before.
			run, s := decodeSegment(key, value)
			visit(NodeID(run>>32), s)
		}
	})
}

// IndexSources gives segments to every source of r from now on, however few its
// edges, as a text index needs for the lengths of its documents. It leaves a
// symmetric relation as it is.
func (x *degreeIndex) IndexSources(ctx context.Context, r RelationID, limits Limits) (err error) {
	defer halt.Catch(&err)
	if relation := x.catalog.existing(r); relation.SourcesIndexed || relation.Symmetric {
		return nil
	}
	x.s.flushBuffer()
	x.s.changeUnlogged()
	x.catalog.own(r).SourcesIndexed = true
	work := task.New(ctx, limits)
	space := x.s.newSpace(limits)
	defer space.Close()
	defer x.s.kv.Limit(space.Share(bulk.BlockParts))()
	for next := (Edge{Relation: r}); ; next.Source++ {
		work.Check()
		var edges triples.Scanner
		edges.Seek(x.s.tree(edgeSpace), next.triple())
		if edges.Run == triples.NoRun || edges.First() != uint32(r) {
			return nil
		}
		next.Source = NodeID(edges.Second())
		x.recount(triples.New(next.Source, r.Forward(), NodeID(0), 0))
		x.s.spillIfLarge(work)
	}
}

// isAlwaysIndexed reports whether a run has segments even if it is short.
func (x *degreeIndex) isAlwaysIndexed(run uint64) bool {
	step := ids.Step(run)
	return !step.IsBackward() && x.catalog.Relation(step.Relation()).SourcesIndexed
}

// note follows every change of an arc. The arcs between two calls of settle ascend.
func (x *degreeIndex) note(arc triples.Triple, at triples.Site) {
	e := x.edits
	if arc.Run != e.run {
		e.run = arc.Run
		e.inRun = 0
	}
	e.inRun++
	// A run that lay within one chunk had no segments, and needs many more arcs to get some.
	if at.Spans || e.inRun >= LongRun-triples.MostInChunk || x.isAlwaysIndexed(arc.Run) {
		e.inRun = LongRun // the rest of the run is noted too
		e.changed = append(e.changed, arc)
	}
}

// isDue reports whether enough arcs have been noted to settle them in the middle of a merge.
func (x *degreeIndex) isDue() bool { return len(x.edits.changed) >= 4096 }

// settle counts the segments of the noted arcs again. The rows must be up to date.
func (x *degreeIndex) settle() {
	e := x.edits
	var counted triples.Triple // the arcs below it are dealt with
	for _, arc := range e.changed {
		if !arc.Below(counted) {
			counted = triples.Triple{Run: arc.Run, Last: uint32(x.recount(arc))}
		}
	}
	e.changed = e.changed[:0]
}

// finish ends a write.
func (x *degreeIndex) finish() {
	x.settle()
	x.edits.inRun = 0
}

// recount replaces the segment in which an arc falls, or indexes the arc's whole
// run if that has none. It returns the neighbour before which it has stopped.
func (x *degreeIndex) recount(arc triples.Triple) (end NodeID) {
	old, start, end := x.segmentOf(arc)
	fresh := x.count(arc.Run, start, end)
	edges := 0
	for _, s := range fresh {
		edges += s.Edges
	}
	isAlways := x.isAlwaysIndexed(arc.Run)
	if old.Edges == 0 && edges < LongRun && !isAlways {
		return end
	}
	tree := x.s.tree(degreeSpace)
	if old.Edges > 0 && (len(fresh) == 0 || fresh[0].First != old.First) {
		key := segmentKey(arc.Run, old.First)
		tree.Delete(key[:])
	}
	for _, s := range fresh {
		var buffer [2 * binary.MaxVarintLen64]byte
		key := segmentKey(arc.Run, s.First)
		tree.Put(key[:], codec.AppendNumbers(buffer[:0], uint64(s.Edges), uint64(s.Weight)))
	}
	if edges < old.Edges && !isAlways {
		x.dropIfShort(arc.Run)
	}
	return end
}

// segmentOf returns the segment in which an arc falls, and the neighbours from start
// up to end that do so too. A run without segments counts as one that has no edges.
func (x *degreeIndex) segmentOf(arc triples.Triple) (found Segment, start, end NodeID) {
	key := segmentKey(arc.Run, NodeID(arc.Last))
	for c := x.s.tree(degreeSpace).Floor(key[:]); c.Valid(); c.Next() {
		switch run, s := decodeSegment(c.Key(), c.Value()); {
		case run != arc.Run && bytes.Compare(c.Key(), key[:]) > 0:
			return found, start, noNode
		case run != arc.Run:
		case found.Edges > 0:
			return found, start, s.First
		default:
			found = s
			start = min(s.First, NodeID(arc.Last))
		}
	}
	return found, start, noNode
}

// count cuts a run's arcs from start up to end into segments, which are valid until the next call.
func (x *degreeIndex) count(run uint64, start, end NodeID) []Segment {
	segments := x.edits.fresh[:0]
	var last Segment
	var arcs triples.Scanner
	arcs.Seek(x.s.tree(rowSpace), triples.Triple{Run: run, Last: uint32(start)})
	for ; arcs.Run == run && NodeID(arcs.Last) < end; arcs.Next() {
		if last.add(arcs.Triple); last.Edges == segmentEdges {
			segments = append(segments, last)
			last = Segment{}
		}
	}
	switch {
	case last.Edges == 0:
	case len(segments) == 0:
		segments = append(segments, last)
	default:
		segments[len(segments)-1].extend(last, last.Weight != 0)
	}
	x.edits.fresh = segments
	return segments
}

// dropIfShort asks the row, since other segments of the run may be yet to be counted again.
func (x *degreeIndex) dropIfShort(run uint64) {
	var arcs triples.Scanner
	arcs.Seek(x.s.tree(rowSpace), triples.Triple{Run: run})
	for edges := 1; arcs.Run == run; edges++ {
		if edges == LongRun {
			return
		}
		arcs.Next()
	}
	for _, s := range slices.Collect(x.segments(run)) {
		key := segmentKey(run, s.First)
		x.s.tree(degreeSpace).Delete(key[:])
	}
}

// verify is kv's Verify for the segments, which it compares with the rows.
func (x *degreeIndex) verify(work task.Task) {
	const problem = "a stored degree is wrong"
	sources := make([]int, x.catalog.RelationBound())
	var arcs triples.Scanner
	last := uint64(triples.NoRun)
	edges := 0 // of the last run
	endRun := func() {
		codec.Expect(last == triples.NoRun || arcs.Run != last && (edges >= LongRun || x.isAlwaysIndexed(last)), problem)
	}
	x.s.tree(degreeSpace).Verify(work, func(key, value []byte) {
		run, stored := decodeSegment(key, value)
		if step := ids.Step(run); run != last {
			endRun()
			codec.Expect(x.catalog.Relation(step.Relation()) != nil, problem)
			if !step.IsBackward() {
				sources[step.Relation()]++
			}
			arcs.Seek(x.s.tree(rowSpace), triples.Triple{Run: run})
			last = run
			edges = 0
		}
		var counted Segment
		for ; arcs.Run == run && counted.Edges < stored.Edges; arcs.Next() {
			counted.add(arcs.Triple)
		}
		codec.Expect(counted == stored && stored.Edges > 0, problem)
		edges += stored.Edges
	})
	endRun()
	for r := range x.catalog.Relations() {
		codec.Expect(!r.SourcesIndexed || sources[r.ID] == r.Ends[Forward].Nodes, problem)
	}
}
