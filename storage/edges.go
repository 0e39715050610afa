package storage

import (
	"fmt"
	"iter"
	"math"
)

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

// Live reports whether n has an edge.
func (tx *Tx) Live(n NodeID) bool {
	s := tx.takeRowScanner(n)
	tx.rows, tx.rowsAt = s, n
	return s.run != noRun && s.first() == uint32(n)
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
	s := tx.takeRowScanner(n)
	for ; s.run != noRun && s.first() == uint32(n); s.next() {
		step := step(s.second())
		if !yield(Arc{step.relation(), step.direction(), NodeID(s.last), s.weight}) {
			tx.rows, tx.rowsAt = s, noNode
			return
		}
	}
	tx.rows, tx.rowsAt = s, n+1
}

// takeRowScanner returns a scanner at the start of n's row, which costs no
// search if the last one stopped there. The caller hands it back.
func (tx *Tx) takeRowScanner(n NodeID) *scanner {
	s := tx.rows
	tx.rows = nil
	switch {
	case s == nil:
		s = new(scanner)
	case tx.rowsAt <= n && uint32(n) <= s.first():
		return s
	case tx.rowsAt <= n && uint32(n) == s.first()+1:
		s.skipTo(arcOf(n, 0, 0, 0))
		return s
	}
	s.start(tx, rowTable, arcOf(n, 0, 0, 0))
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

// Change is the effect of storing an edge.
type Change uint8

// The effects of Put.
const (
	Unchanged Change = iota
	Added
	Reweighted
)

func checkWeight(weight float64) error {
	if weight > 0 && weight <= math.MaxFloat64 {
		return nil
	}
	return fmt.Errorf("%w: the weight %v is not a finite number above 0", ErrInvalid, weight)
}

// Put stores an edge, or sets its weight, which must be finite and above 0.
func (tx *Tx) Put(e Edge) Change {
	must(checkWeight(e.Weight))
	switch tx.set(e) {
	case e.Weight:
		return Unchanged
	case 0:
		return Added
	}
	return Reweighted
}

// Delete removes an edge and reports whether it was stored.
func (tx *Tx) Delete(source NodeID, r RelationID, target NodeID) bool {
	return tx.Relation(r) != nil && tx.set(Edge{source, r, target, 0}) != 0
}

// set gives an edge a weight, where 0 deletes it, and returns the weight that it had.
func (tx *Tx) set(e Edge) float64 {
	w, r := tx.write(), tx.existing(e.Relation)
	if int(max(e.Source, e.Target)) >= tx.NodeBound() {
		fail(fmt.Errorf("%w: no node has the id %d", ErrInvalid, max(e.Source, e.Target)))
	}
	if r.Symmetric && e.Target < e.Source {
		e.Source, e.Target = e.Target, e.Source
	}
	was := w.edges.take(e.triple())
	tx.putEdge(e, was)
	w.edges.close()
	if was == e.Weight {
		return was
	}
	tx.setArc(arcOf(e.Source, r.step(Forward), e.Target, e.Weight))
	w.rows.close()
	if !r.Symmetric || e.Source != e.Target {
		tx.setArc(arcOf(e.Target, r.step(Backward), e.Source, e.Weight))
		w.rows.close()
	}
	tx.logEdge(e)
	return was
}

// putEdge completes an edit of the edge table, and keeps the relation's counts.
func (tx *Tx) putEdge(e Edge, was float64) {
	tx.writer.edges.put(e.triple(), was)
	if was == e.Weight {
		return
	}
	r := tx.ownRelation(e.Relation)
	r.Changes++
	r.Edges += present(e.Weight) - present(was)
}

// setArc edits the row table, and counts the runs and rows that begin or end.
func (tx *Tx) setArc(arc triple) {
	rows := &tx.writer.rows
	was := rows.take(arc)
	if delta := present(arc.weight) - present(was); delta != 0 {
		if before, after := rows.around(arc); before != arc.run && after != arc.run {
			typ := tx.TypeOf(NodeID(arc.first()))
			tx.countEnd(step(arc.second()), typ, delta)
			if uint32(before>>32) != arc.first() && uint32(after>>32) != arc.first() {
				tx.ownType(typ).Nodes += delta
			}
		}
	}
	rows.put(arc, was)
}

func present(weight float64) int {
	if weight == 0 {
		return 0
	}
	return 1
}
