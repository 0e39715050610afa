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
		must(s.reader.load(m))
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
