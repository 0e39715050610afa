package match

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/storage"
)

// consumer takes bindings, one at a time, from the machine's values.
type consumer interface {
	// run takes a binding that stands for a number of ways to bind the variables
	// that were only counted. It returns false once it wants no more.
	run(m *machine, ways uint64) bool
}

// step is a consumer that extends or tests each binding and passes it on.
type step interface {
	consumer
	base() *stage
	// release forgets all that belongs to one run.
	release()
}

// stage is what all steps have.
type stage struct {
	next consumer
	// The rest is for EXPLAIN.
	action   string
	binds    varSet
	clauses  []*clause
	estimate float64
	rows     uint64
}

func (s *stage) base() *stage { return s }

func (s *stage) release() {}

func (s *stage) pass(m *machine, ways uint64) bool {
	s.rows++
	m.tick(1)
	return s.next.run(m, ways)
}

// extend binds a node variable to each node that is in all of some sorted
// lists. Binding a variable at a time in this way keeps a cyclic pattern within
// the size of its largest possible answer (Veldhuizen, Leapfrog Triejoin, 2014).
type extend struct {
	stage
	variable slot
	cursors  []cursor
	// counted says that nothing later reads the variable, so a batch of nodes
	// goes on as one binding.
	counted bool
	common  []storage.NodeID
}

func (e *extend) release() { releaseAll(e.cursors) }

func (e *extend) run(m *machine, ways uint64) bool {
	for i := range e.cursors {
		if e.cursors[i].open(m); len(e.cursors[i].nodes) == 0 {
			return true
		}
	}
	for {
		batch, through := e.nextBatch(m)
		if !e.emit(m, batch, ways) {
			return false
		}
		if through == noNode || !e.leap(m, through+1) {
			return true
		}
	}
}

// nextBatch returns the common nodes up to and including through, which is
// noNode if the shortest list ends there.
func (e *extend) nextBatch(m *machine) (batch []storage.NodeID, through storage.NodeID) {
	shortest := &e.cursors[0]
	for i := range e.cursors {
		if len(e.cursors[i].nodes) < len(shortest.nodes) {
			shortest = &e.cursors[i]
		}
	}
	batch, through = shortest.nodes, noNode
	if len(batch) > laterChunk {
		batch, through = batch[:laterChunk], batch[laterChunk-1]
	}
	m.tick(len(batch) / 8)
	for i := range e.cursors {
		c := &e.cursors[i]
		if c.more {
			through = min(through, c.nodes[len(c.nodes)-1])
		}
		if c != shortest {
			e.common = intersect(e.common[:0], batch, c.nodes)
			batch = e.common
		}
	}
	return batch, through
}

// leap moves each list past the nodes that an earlier one lacks, and reports
// whether all have some left.
func (e *extend) leap(m *machine, least storage.NodeID) bool {
	for i := range e.cursors {
		c := &e.cursors[i]
		if c.seek(m, least); len(c.nodes) == 0 {
			return false
		}
		least = c.nodes[0]
	}
	return true
}

func (e *extend) emit(m *machine, batch []storage.NodeID, ways uint64) bool {
	if e.counted {
		e.rows += uint64(len(batch))
		return len(batch) == 0 || e.next.run(m, times(ways, uint64(len(batch))))
	}
	for _, n := range batch {
		if m.values[e.variable] = uint64(n); !e.pass(m, ways) {
			return false
		}
	}
	return true
}

// weighing is what a step does with the weight of an edge.
type weighing struct {
	slot  slot // or noSlot
	bound bool
}

// accept binds the weight, or compares it with the one that is bound.
func (w weighing) accept(m *machine, weight float64) bool {
	switch {
	case w.slot == noSlot:
	case w.bound:
		return m.weight(w.slot) == weight
	default:
		m.values[w.slot] = math.Float64bits(weight)
	}
	return true
}

// probe looks up the edge between two bound nodes.
type probe struct {
	stage
	reader   reader
	from, to slot
	weight   weighing
}

func (p *probe) release() { p.reader.release() }

func (p *probe) run(m *machine, ways uint64) bool {
	weight := p.reader.weight(m, m.node(p.from), m.node(p.to))
	return weight == 0 || !p.weight.accept(m, weight) || p.pass(m, ways)
}

// fan binds a relation variable, and the far node unless that is bound, from
// all the edges of one node.
type fan struct {
	stage
	relation, from, to slot
	toBound            bool
	direction          storage.Direction
	weight             weighing
}

// arcsPerRead is how many of a row's edges can be passed over in the time of one point read.
const arcsPerRead = 64

func (f *fan) run(m *machine, ways uint64) bool {
	if m.node(f.from) == noNode || f.toBound && m.node(f.to) == noNode {
		return true
	}
	var done storage.RelationID // the relations below it have been passed on
	patience := arcsPerRead * m.tx.RelationBound()
	for arc := range m.tx.Row(m.node(f.from)) {
		if f.wants(m, arc) {
			if done = arc.Relation + 1; !f.take(m, arc, ways) {
				return false
			}
		} else if patience--; patience < 0 {
			return f.byRelation(m, max(done, arc.Relation), ways)
		}
		m.tick(1)
	}
	return true
}

func (f *fan) wants(m *machine, arc storage.Arc) bool {
	if f.toBound && arc.Neighbour != m.node(f.to) {
		return false
	}
	// A row shows a symmetric relation as Forward only.
	return arc.Direction == f.direction || f.direction == storage.Backward && m.tx.Relation(arc.Relation).Symmetric
}

// byRelation finishes a hub's row by asking for each relation from first on,
// which skips the edges that are not wanted.
func (f *fan) byRelation(m *machine, first storage.RelationID, ways uint64) bool {
	for r := range m.tx.Relations() {
		if m.tick(1); r.ID >= first && !f.ofRelation(m, r.ID, ways) {
			return false
		}
	}
	return true
}

func (f *fan) ofRelation(m *machine, r storage.RelationID, ways uint64) bool {
	if f.toBound {
		weight := storedWeight(m.tx, m.node(f.from), r, f.direction, m.node(f.to))
		return weight == 0 || f.take(m, storage.Arc{Relation: r, Neighbour: m.node(f.to), Weight: weight}, ways)
	}
	for to, weight := range m.tx.Neighbours(m.node(f.from), r, f.direction) {
		if m.tick(1); !f.take(m, storage.Arc{Relation: r, Neighbour: to, Weight: weight}, ways) {
			return false
		}
	}
	return true
}

func (f *fan) take(m *machine, arc storage.Arc, ways uint64) bool {
	m.values[f.relation], m.values[f.to] = uint64(arc.Relation), uint64(arc.Neighbour)
	return !f.weight.accept(m, arc.Weight) || f.pass(m, ways)
}

// allRelations binds a relation variable to every relation.
type allRelations struct {
	stage
	variable slot
}

func (a *allRelations) run(m *machine, ways uint64) bool {
	for r := range m.tx.Relations() {
		if m.values[a.variable] = uint64(r.ID); !a.pass(m, ways) {
			return false
		}
	}
	return true
}

// allNodes binds a node variable to every node, or to those of some types.
type allNodes struct {
	stage
	variable slot
	types    []slot
}

func (a *allNodes) run(m *machine, ways uint64) bool {
	for n := range m.tx.Nodes() {
		if m.tick(1); a.types != nil && !m.holds(a.types, uint64(n.Type)) {
			continue
		}
		if m.values[a.variable] = uint64(n.ID); !a.pass(m, ways) {
			return false
		}
	}
	return true
}

// holds reports whether one of the slots has that value.
func (m *machine) holds(slots []slot, value uint64) bool {
	return slices.ContainsFunc(slots, func(s slot) bool { return m.values[s] == value })
}

// storedCount counts the matches of r(_, _) without reading them.
type storedCount struct {
	stage
	reader reader
}

func (s *storedCount) release() { s.reader.release() }

func (s *storedCount) run(m *machine, ways uint64) bool {
	relation := m.tx.Relation(m.relation(s.reader.relation))
	count := relation.Edges
	if relation.Symmetric {
		// A pair matches both ways but a loop only once, and no count tells them apart.
		s.reader.release()
		s.reader.load(m)
		count = len(s.reader.arrays.Neighbours)
	}
	return count == 0 || s.pass(m, times(ways, uint64(count)))
}

// filter passes on the bindings that a test accepts.
type filter struct {
	stage
	holds func(*machine) bool
}

func (f *filter) run(m *machine, ways uint64) bool { return !f.holds(m) || f.pass(m, ways) }

// distinct passes on a binding unless one with the same live variables came before.
type distinct struct {
	stage
	seen keyed
}

func (d *distinct) release() { d.seen.reset() }

func (d *distinct) run(m *machine, ways uint64) bool {
	if d.seen.left(m) {
		d.seen.reset()
	}
	_, isNew := d.seen.addBinding(m)
	return !isNew || d.pass(m, ways)
}
