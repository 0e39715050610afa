package storage

import "iter"

// step is a relation read in one direction: relation<<1 | direction.
type step uint32

func (r *Relation) step(d Direction) step {
	if r.Symmetric {
		d = Forward
	}
	return step(r.ID)<<1 | step(d)
}

func (s step) relation() RelationID { return RelationID(s >> 1) }
func (s step) direction() Direction { return Direction(s & 1) }

func arcOf(from NodeID, s step, to NodeID, weight float64) triple {
	return triple{runOf(uint32(from), uint32(s)), uint32(to), weight}
}

func (e Edge) triple() triple {
	return triple{runOf(uint32(e.Relation), uint32(e.Source)), uint32(e.Target), e.Weight}
}

// Weight returns an edge's weight, or 0 if it is not stored.
func (tx *Tx) Weight(source NodeID, r RelationID, target NodeID) float64 {
	relation := tx.Relation(r)
	if relation == nil {
		return 0
	}
	var s scanner
	arc := arcOf(source, relation.step(Forward), target, 0)
	if s.start(tx, rowTable, arc); s.is(arc) {
		return s.weight
	}
	return 0
}

// Neighbours yields the nodes that r reaches from n in order of id, with the weights.
func (tx *Tx) Neighbours(n NodeID, r RelationID, d Direction) iter.Seq2[NodeID, float64] {
	return func(yield func(NodeID, float64) bool) { tx.neighbours(n, r, d, yield) }
}

func (tx *Tx) neighbours(n NodeID, r RelationID, d Direction, yield func(NodeID, float64) bool) {
	relation := tx.Relation(r)
	if relation == nil {
		return
	}
	var s scanner
	from := arcOf(n, relation.step(d), 0, 0)
	s.start(tx, rowTable, from)
	for s.run == from.run && yield(NodeID(s.last), s.weight) {
		s.next()
	}
}

// AppendNeighbours appends at most limit of the nodes that r reaches from n,
// in order of id and starting at from. It seeks, so a hub costs only what is asked.
func (tx *Tx) AppendNeighbours(dst []NodeID, n NodeID, r RelationID, d Direction, from NodeID, limit int) []NodeID {
	relation := tx.Relation(r)
	if relation == nil {
		return dst
	}
	var s scanner
	first := arcOf(n, relation.step(d), from, 0)
	for s.start(tx, rowTable, first); s.run == first.run && limit > 0; s.next() {
		dst, limit = append(dst, NodeID(s.last)), limit-1
	}
	return dst
}

// AppendSources appends at most limit of the distinct sources of Edges(r), in
// order of id and starting at from.
func (tx *Tx) AppendSources(dst []NodeID, r RelationID, from NodeID, limit int) []NodeID {
	var s scanner
	s.start(tx, edgeTable, Edge{Relation: r, Source: from}.triple())
	for ; s.first() == uint32(r) && limit > 0; limit-- {
		dst = append(dst, NodeID(s.second()))
		s.skipTo(triple{run: s.run + 1})
	}
	return dst
}

// Row yields n's edges in order of relation, direction and neighbour. A
// symmetric relation shows only as Forward. Asking for rows in ascending order
// of n is a sequential pass over the file.
func (tx *Tx) Row(n NodeID) iter.Seq[Arc] {
	return func(yield func(Arc) bool) { tx.row(n, yield) }
}

func (tx *Tx) row(n NodeID, yield func(Arc) bool) {
	s := *tx.seekRow(n) // a copy, because yield may read other rows
	for ; s.run != noRun && s.first() == uint32(n); s.next() {
		step := step(s.second())
		if !yield(Arc{step.relation(), step.direction(), NodeID(s.last), s.weight}) {
			return
		}
	}
	tx.here().rows, tx.rowsAt = s, n+1
}

// seekRow moves tx.rows to the start of n's row, which costs no search if it
// is there or one row before.
func (tx *Tx) seekRow(n NodeID) *scanner {
	s, from := &tx.here().rows, tx.rowsAt
	tx.rowsAt = noNode // in case this fails
	if from <= n && uint64(n) <= uint64(s.first())+1 {
		s.skipTo(arcOf(n, 0, 0, 0))
	} else {
		s.start(tx, rowTable, arcOf(n, 0, 0, 0))
	}
	tx.rowsAt = n
	return s
}

// Edges yields r's edges by source, then target. A symmetric pair comes once,
// with the smaller id as its source.
func (tx *Tx) Edges(r RelationID) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		var s scanner
		s.start(tx, edgeTable, Edge{Relation: r}.triple())
		for s.run != noRun && s.first() == uint32(r) && yield(Edge{NodeID(s.second()), r, NodeID(s.last), s.weight}) {
			s.next()
		}
	}
}
