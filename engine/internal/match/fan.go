package match

import "github.com/kgdb/kgdb/storage"

const (
	// arcsPerRead is how many of a row's edges can be passed over in the time of one point read.
	arcsPerRead = 24
	// shortRow is how far a row is read before the row at the other end is tried.
	shortRow = 64
)

// fan binds a relation variable, and the far node unless that is bound, from
// all the edges of one node.
type fan struct {
	stage
	relation, from, to slot
	toBound            bool
	direction          storage.Direction
	weight             weighing
	// done is where the binding in hand stands: the relations below it have been passed on.
	done storage.RelationID
}

// outcome is how the reading of a row ended.
type outcome uint8

const (
	finished outcome = iota
	stopped          // by the next step
	abandoned
)

// run avoids the unwanted edges of a hub. Rows are in order of relation, so
// each way of reading can take over where the last gave up.
func (f *fan) run(m *machine, ways uint64) bool {
	if m.node(f.from) == noNode || f.toBound && m.node(f.to) == noNode {
		return true
	}
	f.done = 0
	var result outcome
	tolerance := arcsPerRead * m.tx.RelationBound()
	if !f.toBound {
		result = f.readRow(m, f.from, f.to, f.direction, tolerance, ways)
	} else if result = f.readRow(m, f.from, f.to, f.direction, shortRow, ways); result == abandoned {
		result = f.readRow(m, f.to, f.from, f.direction.Reverse(), tolerance, ways)
	}
	if result == abandoned {
		return f.byRelation(m, ways)
	}
	return result == finished
}

// readRow gives up after passing over more than tolerance edges.
func (f *fan) readRow(m *machine, near, far slot, d storage.Direction, tolerance int, ways uint64) outcome {
	first := f.done
	for arc := range m.tx.Row(m.node(near)) {
		m.tick(1)
		if arc.Relation >= first && (!f.toBound || arc.Neighbour == m.node(far)) && leads(m.tx, arc, d) {
			if f.done = arc.Relation + 1; !f.take(m, far, arc, ways) {
				return stopped
			}
		} else if tolerance--; tolerance < 0 {
			f.done = max(f.done, arc.Relation)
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

func (f *fan) byRelation(m *machine, ways uint64) bool {
	for r := range m.tx.Relations() {
		if m.tick(1); r.ID >= f.done && !f.ofRelation(m, r.ID, ways) {
			return false
		}
	}
	return true
}

func (f *fan) ofRelation(m *machine, r storage.RelationID, ways uint64) bool {
	if f.toBound {
		weight := storedWeight(m.tx, m.node(f.from), r, f.direction, m.node(f.to))
		return weight == 0 || f.take(m, f.to, storage.Arc{Relation: r, Neighbour: m.node(f.to), Weight: weight}, ways)
	}
	for to, weight := range m.tx.Neighbours(m.node(f.from), r, f.direction) {
		if m.tick(1); !f.take(m, f.to, storage.Arc{Relation: r, Neighbour: to, Weight: weight}, ways) {
			return false
		}
	}
	return true
}

func (f *fan) take(m *machine, far slot, arc storage.Arc, ways uint64) bool {
	m.values[f.relation], m.values[far] = uint64(arc.Relation), uint64(arc.Neighbour)
	return !f.weight.accept(m, arc.Weight) || f.pass(m, ways)
}
