package exec

import (
	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/storage"
)

const (
	// arcsPerRead is how many of a row's edges can be passed over in the time of one point read.
	arcsPerRead = 24
	// shortRow is how far a row is read before the row at the other end is tried.
	shortRow = 64
)

// Expand binds a relation variable, and the far node unless that is bound, from
// all the edges of one node.
type Expand struct {
	Stage
	Relation, From, To bind.Slot
	ToBound            bool
	Direction          storage.Direction
	Weight             Weight
	// done is where the binding in hand stands: the relations below it have been passed on.
	done storage.RelationID
}

// outcome is how the reading of a row ended.
type outcome uint8

const (
	finished outcome = iota
	stopped          // by the next operator
	abandoned
)

// push avoids the unwanted edges of a hub. Rows are in order of relation, so
// each way of reading can take over where the last gave up.
func (e *Expand) push(m *Machine, ways uint64) bool {
	if m.Node(e.From) == NoNode || e.ToBound && m.Node(e.To) == NoNode {
		return true
	}
	e.done = 0
	var result outcome
	tolerance := arcsPerRead * m.Tx.RelationBound()
	if !e.ToBound {
		result = e.readRow(m, e.From, e.To, e.Direction, tolerance, ways)
	} else if result = e.readRow(m, e.From, e.To, e.Direction, shortRow, ways); result == abandoned {
		result = e.readRow(m, e.To, e.From, e.Direction.Reverse(), tolerance, ways)
	}
	if result == abandoned {
		return e.byRelation(m, ways)
	}
	return result == finished
}

// readRow gives up after passing over more than tolerance edges.
func (e *Expand) readRow(m *Machine, near, far bind.Slot, d storage.Direction, tolerance int, ways uint64) outcome {
	first := e.done
	for arc := range m.Tx.Row(m.Node(near)) {
		m.tick(1)
		if arc.Relation >= first && (!e.ToBound || arc.Neighbour == m.Node(far)) && leads(m.Tx, arc, d) {
			if e.done = arc.Relation + 1; !e.take(m, far, arc, ways) {
				return stopped
			}
		} else if tolerance--; tolerance < 0 {
			e.done = max(e.done, arc.Relation)
			return abandoned
		}
	}
	return finished
}

// leads reports whether an arc reads its relation in direction d. A row shows
// a symmetric relation as Forward only.
func leads(tx *storage.Tx, arc storage.Arc, d storage.Direction) bool {
	return arc.Direction == d || d == storage.Backward && tx.Relation(arc.Relation).Symmetric
}

func (e *Expand) byRelation(m *Machine, ways uint64) bool {
	for r := range m.Tx.Relations() {
		if m.tick(1); r.ID >= e.done && !e.ofRelation(m, r.ID, ways) {
			return false
		}
	}
	return true
}

func (e *Expand) ofRelation(m *Machine, r storage.RelationID, ways uint64) bool {
	if e.ToBound {
		weight := storedWeight(m.Tx, m.Node(e.From), r, e.Direction, m.Node(e.To))
		return weight == 0 || e.take(m, e.To, storage.Arc{Relation: r, Neighbour: m.Node(e.To), Weight: weight}, ways)
	}
	for to, weight := range m.Tx.Neighbours(m.Node(e.From), r, e.Direction) {
		if m.tick(1); !e.take(m, e.To, storage.Arc{Relation: r, Neighbour: to, Weight: weight}, ways) {
			return false
		}
	}
	return true
}

func (e *Expand) take(m *Machine, far bind.Slot, arc storage.Arc, ways uint64) bool {
	m.words[e.Relation] = uint64(arc.Relation)
	m.words[far] = uint64(arc.Neighbour)
	return !e.Weight.accept(m, arc.Weight) || e.pass(m, ways)
}
