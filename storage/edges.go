package storage

import (
	"iter"

	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/storage/internal/bulk"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// edgeStore is the part of a transaction that knows the edges. This file reads
// them, and edges_write.go changes them.
//
// An edge is stored three times: as an arc in the row of each end, for lookups
// and walks, and under its relation, for joins and scans.
type edgeStore struct {
	s          *session
	catalog    *catalog
	dictionary *dictionary
	properties *propertyStore
	degrees    *degreeIndex
	edits      *edgeEdits // nil in a reader
	lastRow    rowPosition
}

// rowPosition lets a pass over the rows go on where it has stopped.
type rowPosition struct {
	// Scanner is at the start of the first row from node on, if isSet.
	triples.Scanner
	node  NodeID
	isSet bool
	// writes is the session's count when the position was taken. A write invalidates it.
	writes uint64
}

// Weight returns an edge's weight, or 0 if it is not stored.
func (g *edgeStore) Weight(source NodeID, r RelationID, target NodeID) float64 {
	if g.catalog.Relation(r) == nil {
		return 0
	}
	var s triples.Scanner
	arc := triples.New(source, r.Forward(), target, 0)
	s.Seek(g.s.tree(rowSpace), arc)
	if s.Is(arc) {
		return s.Weight
	}
	return 0
}

// Neighbours yields the nodes that r reaches from n in order of id, with the weights.
func (g *edgeStore) Neighbours(n NodeID, r RelationID, d Direction) iter.Seq2[NodeID, float64] {
	return func(yield func(NodeID, float64) bool) { g.neighbours(n, r, d, 0, yield) }
}

// NeighboursFrom is Neighbours from the id least on. It seeks, so a hub costs only what is read.
func (g *edgeStore) NeighboursFrom(n NodeID, r RelationID, d Direction, least NodeID) iter.Seq2[NodeID, float64] {
	return func(yield func(NodeID, float64) bool) { g.neighbours(n, r, d, least, yield) }
}

func (g *edgeStore) neighbours(n NodeID, r RelationID, d Direction, least NodeID, yield func(NodeID, float64) bool) {
	relation := g.catalog.Relation(r)
	if relation == nil {
		return
	}
	var s triples.Scanner
	from := triples.New(n, relation.step(d), least, 0)
	s.Seek(g.s.tree(rowSpace), from)
	for s.Run == from.Run && yield(NodeID(s.Last), s.Weight) {
		s.Next()
	}
}

// AppendNeighbours appends at most limit of the nodes that r reaches from n,
// in order of id and starting at from. It seeks, so a hub costs only what is asked.
func (g *edgeStore) AppendNeighbours(dst []NodeID, n NodeID, r RelationID, d Direction, from NodeID, limit int) []NodeID {
	relation := g.catalog.Relation(r)
	if relation == nil {
		return dst
	}
	var s triples.Scanner
	first := triples.New(n, relation.step(d), from, 0)
	s.Seek(g.s.tree(rowSpace), first)
	for ; s.Run == first.Run && limit > 0; limit-- {
		dst = append(dst, NodeID(s.Last))
		s.Next()
	}
	return dst
}

// AppendSources appends at most limit of the distinct sources of Edges(r), in
// order of id and starting at from.
func (g *edgeStore) AppendSources(dst []NodeID, r RelationID, from NodeID, limit int) []NodeID {
	var s triples.Scanner
	s.Seek(g.s.tree(edgeSpace), Edge{Relation: r, Source: from}.triple())
	for ; s.Run != triples.NoRun && s.First() == uint32(r) && limit > 0; limit-- {
		dst = append(dst, NodeID(s.Second()))
		s.SkipTo(triples.Triple{Run: s.Run + 1})
	}
	return dst
}

// Row yields n's edges in order of relation, direction and neighbour. A
// symmetric relation shows only as Forward. Asking for rows in ascending order
// of n is a sequential pass over the file.
func (g *edgeStore) Row(n NodeID) iter.Seq[Arc] {
	return func(yield func(Arc) bool) { g.row(n, g.seekRow(n).Scanner, yield) }
}

// RowFrom is Row from a step on, for a reader that leaves out a long run.
func (g *edgeStore) RowFrom(n NodeID, least ids.Step) iter.Seq[Arc] {
	return func(yield func(Arc) bool) {
		var s triples.Scanner
		s.Seek(g.s.tree(rowSpace), triples.New(n, least, NodeID(0), 0))
		g.row(n, s, yield)
	}
}

// row takes a copy of the scanner, because yield may read other rows.
func (g *edgeStore) row(n NodeID, s triples.Scanner, yield func(Arc) bool) {
	for ; s.Run != triples.NoRun && s.First() == uint32(n); s.Next() {
		step := ids.Step(s.Second())
		if !yield(Arc{step.Relation(), directionOf(step), NodeID(s.Last), s.Weight}) {
			return
		}
	}
	g.lastRow = rowPosition{s, n + 1, true, g.s.writes}
}

// seekRow moves lastRow to the start of n's row, which costs no search if it
// is there or one row before.
func (g *edgeStore) seekRow(n NodeID) *rowPosition {
	at := &g.lastRow
	isNear := at.isSet && at.writes == g.s.writes && !g.s.kv.Ended() && at.node <= n && uint64(n) <= uint64(at.First())+1
	at.isSet = false // in case this halts
	start := triples.New(n, ids.Step(0), NodeID(0), 0)
	if isNear {
		at.SkipTo(start)
	} else {
		at.Seek(g.s.tree(rowSpace), start)
	}
	at.node = n
	at.isSet = true
	at.writes = g.s.writes
	return at
}

// Edges yields r's edges by source, then target. A symmetric pair comes once,
// with the smaller id as its source.
func (g *edgeStore) Edges(r RelationID) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		var s triples.Scanner
		s.Seek(g.s.tree(edgeSpace), Edge{Relation: r}.triple())
		for s.Run != triples.NoRun && s.First() == uint32(r) && yield(edgeOf(s.Triple)) {
			s.Next()
		}
	}
}

// collect lists the edges of r by source, then target.
func (g *edgeStore) collect(work task.Task, r *Relation) bulk.EdgeList {
	work.Need(bulk.RecordBytes * r.Edges)
	list := bulk.NewEdgeList(r.Edges, 1)
	for e := range g.Edges(r.ID) {
		work.Poll(list.Len())
		list.Add(e.triple())
	}
	return list
}
