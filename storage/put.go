package storage

import (
	"fmt"
	"math"
)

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
	return effect(tx.set(e), e.Weight)
}

func effect(was, weight float64) Change {
	switch was {
	case weight:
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

// asStored checks an edge's ids, and orders a symmetric pair.
func (tx *Tx) asStored(e Edge) Edge {
	if max(e.Source, e.Target) >= tx.nodeBound {
		fail(fmt.Errorf("%w: no node has the id %d", ErrInvalid, max(e.Source, e.Target)))
	}
	if tx.existing(e.Relation).Symmetric && e.Target < e.Source {
		e.Source, e.Target = e.Target, e.Source
	}
	return e
}

// set gives an edge a weight, where 0 deletes it, and returns the weight that it had.
func (tx *Tx) set(e Edge) float64 {
	w, r := tx.write(), tx.existing(e.Relation)
	e = tx.asStored(e)
	was := w.edges.setOne(e.triple()).was
	if was == e.Weight {
		return was
	}
	tx.countEdge(e, was).remember(e)
	forward, backward := arcOf(e.Source, r.step(Forward), e.Target, e.Weight), arcOf(e.Target, r.step(Backward), e.Source, e.Weight)
	tx.countArc(forward, w.rows.setOne(forward))
	if !backward.is(forward) {
		tx.countArc(backward, w.rows.setOne(backward))
	}
	tx.logEdge(e)
	return was
}

// countEdge records that an edge has changed from the weight was.
func (tx *Tx) countEdge(e Edge, was float64) *Relation {
	r := tx.ownRelation(e.Relation)
	r.Changes++
	r.Edges += present(e.Weight) - present(was)
	return r
}

// countArc counts the run and the row that an edit has begun or ended.
func (tx *Tx) countArc(arc triple, at site) {
	delta := present(arc.weight) - present(at.was)
	if delta == 0 || at.before == arc.run || at.after == arc.run {
		return
	}
	typ := tx.TypeOf(NodeID(arc.first()))
	tx.countEnd(step(arc.second()), typ, delta)
	if uint32(at.before>>32) != arc.first() && uint32(at.after>>32) != arc.first() {
		tx.ownType(typ).Nodes += delta
		tx.liveNodes += delta
		tx.flipLive(NodeID(arc.first()))
	}
}

func present(weight float64) int {
	if weight == 0 {
		return 0
	}
	return 1
}
