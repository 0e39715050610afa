package exec

import (
	"math"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage"
)

// Extend binds a node variable to each node that is in all of some sorted
// lists. Binding a variable at a time in this way keeps a cyclic pattern within
// the size of its largest possible answer (Veldhuizen, Leapfrog Triejoin, 2014).
type Extend struct {
	Stage
	Variable bind.Slot
	Cursors  []Cursor
	// Counted says that nothing later reads the variable, so a batch of nodes
	// goes on as one binding.
	Counted bool
	common  []storage.NodeID
	// onward, if set, is how the next operator goes on from each node.
	onward *Reader
}

func (e *Extend) reset(ex extent) { resetCursors(e.Cursors, ex) }

func (e *Extend) push(m *Machine, ways uint64) bool {
	for i := range e.Cursors {
		if e.Cursors[i].open(m); len(e.Cursors[i].nodes) == 0 {
			return true
		}
	}
	for {
		batch, through := e.nextBatch(m)
		if !e.emit(m, batch, ways) {
			return false
		}
		if through == NoNode || !e.leap(m, through+1) {
			return true
		}
	}
}

// nextBatch returns the common nodes up to and including through, which is
// NoNode if the shortest list ends there.
func (e *Extend) nextBatch(m *Machine) (batch []storage.NodeID, through storage.NodeID) {
	shortest := &e.Cursors[0]
	for i := range e.Cursors {
		if len(e.Cursors[i].nodes) < len(shortest.nodes) {
			shortest = &e.Cursors[i]
		}
	}
	batch = shortest.nodes
	through = NoNode
	if len(batch) > laterChunk {
		batch = batch[:laterChunk]
		through = batch[laterChunk-1]
	}
	m.tick(len(batch) / 8)
	for i := range e.Cursors {
		c := &e.Cursors[i]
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
func (e *Extend) leap(m *Machine, least storage.NodeID) bool {
	for i := range e.Cursors {
		c := &e.Cursors[i]
		if c.seek(m, least); len(c.nodes) == 0 {
			return false
		}
		least = c.nodes[0]
	}
	return true
}

func (e *Extend) emit(m *Machine, batch []storage.NodeID, ways uint64) bool {
	if e.Counted {
		e.rows += uint64(len(batch))
		return len(batch) == 0 || e.next.push(m, times(ways, uint64(len(batch))))
	}
	if e.onward != nil && e.onward.arrays != nil && len(batch) > 1 {
		e.onward.arrays.Prefetch(batch)
	}
	for _, n := range batch {
		if m.words[e.Variable] = uint64(n); !e.pass(m, ways) {
			return false
		}
	}
	return true
}

// findOnward looks for the reader that the next operator starts at e's nodes. A scan
// needs none, since the processor foresees its reads.
func (e *Extend) findOnward() {
	next := e.next
	if s, ok := next.(*Subplan); ok {
		next = s.branches[0].first
	}
	if follow, ok := next.(*Extend); ok && e.Cursors[0].From != bind.NoSlot {
		for i := range follow.Cursors {
			if c := &follow.Cursors[i]; c.List == nil && c.From == e.Variable {
				e.onward = &c.Reader
			}
		}
	}
}

// Weight is what an operator does with the weight of an edge.
type Weight struct {
	// Slot is NoSlot if the weight does not matter.
	Slot  bind.Slot
	Bound bool
}

// accept binds the weight, or compares it with the one that is bound.
func (w Weight) accept(m *Machine, weight float64) bool {
	switch {
	case w.Slot == bind.NoSlot:
	case w.Bound:
		return m.words[w.Slot] == math.Float64bits(weight)
	default:
		m.words[w.Slot] = math.Float64bits(weight)
	}
	return true
}

// Probe looks up the edge between two bound nodes.
type Probe struct {
	Stage
	Reader   Reader
	From, To bind.Slot
	Weight   Weight
}

func (p *Probe) reset(e extent) { p.Reader.reset(e) }

func (p *Probe) push(m *Machine, ways uint64) bool {
	weight := p.Reader.weight(m, m.Node(p.From), m.Node(p.To))
	return weight == 0 || !p.Weight.accept(m, weight) || p.pass(m, ways)
}

// Property reads a property of the edge between two bound nodes. It binds its
// target, or checks it if that is among Bound.
type Property struct {
	Stage
	*bind.Property
	Bound bind.VarSet
}

func (p *Property) push(m *Machine, ways uint64) bool {
	v := m.property(p.Property)
	found := v.Kind() != value.NullKind
	if found && p.Target != nil {
		word, ok := m.convert(v, p.Target)
		found = ok && m.accept(p.Target, word, p.Bound)
	}
	return !found || p.pass(m, ways)
}

// property returns a property of the bound edge, or null.
func (m *Machine) property(p *bind.Property) value.Value {
	source, target := m.Node(p.Edge.Ends[storage.Forward]), m.Node(p.Edge.Ends[storage.Backward])
	if source == NoNode || target == NoNode {
		return value.Value{}
	}
	text, found := m.Tx.Property(source, m.Relation(p.Edge.Relation), target, p.Name.Text)
	if !found {
		return value.Value{}
	}
	return value.Text(text)
}

// StoredCount counts the matches of r(_, _) without reading them.
type StoredCount struct {
	Stage
	Reader Reader
}

func (s *StoredCount) reset(e extent) { s.Reader.reset(e) }

func (s *StoredCount) push(m *Machine, ways uint64) bool {
	relation := m.Tx.Relation(m.Relation(s.Reader.Relation))
	count := relation.Edges
	if relation.Symmetric {
		// A pair matches both ways but a loop only once, and no count tells them apart.
		s.Reader.reset(ofRun)
		halt.On(s.Reader.load(m))
		count = len(s.Reader.arrays.Neighbours)
	}
	return count == 0 || s.pass(m, times(ways, uint64(count)))
}
