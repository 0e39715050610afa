package exec

import (
	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage"
)

// visit is an arrival at a node that opened new ways on.
type visit struct {
	// opened is what may follow here and was not open before.
	opened bind.Positions
	node   storage.NodeID
	// parent is the index of the visit that led here, by relation and direction.
	parent    uint32
	relation  storage.RelationID
	direction storage.Direction
}

// search is a breadth-first search of the product of the graph and an automaton.
// It finds the nodes that a path reaches from one origin. It goes only as far as
// it is asked to, and resumes if it is asked about the same origin again.
type search struct {
	*bind.Automaton
	cursors []Cursor // by step
	// onArrival, if set, sees every arrival by every step, and may stop the search.
	onArrival func(v visit, step int) (stop bool)

	visits, spare []visit
	// expanded visits have been followed, and the level in hand ends at levelEnd.
	expanded, levelEnd int
	// postponed holds the rest of long lists. They wait until all else is done,
	// so that a hub does not keep the search from a path's later steps.
	postponed []remainder
	opened    visitedSet // by node: the union of its visits' opened
}

// remainder is the nodes, from least on, that a step leads to from a visit.
type remainder struct {
	visit uint32
	least storage.NodeID
	step  int
}

func newSearch(a *bind.Automaton) *search {
	s := &search{Automaton: a, cursors: make([]Cursor, len(a.Steps)), opened: visitedSet{steps: len(a.Steps)}}
	for i, step := range a.Steps {
		s.cursors[i].Reader = Reader{Relation: step.Relation, Direction: step.Direction}
	}
	return s
}

func (s *search) reset(e extent) {
	s.visits = s.visits[:0]
	resetCursors(s.cursors, e)
}

func (s *search) start(m *Machine, origin storage.NodeID) {
	if len(s.visits) > 0 && s.visits[0].node == origin {
		return
	}
	s.visits = s.visits[:0]
	s.postponed = s.postponed[:0]
	s.expanded = 0
	s.levelEnd = 0
	s.opened.reset()
	if origin != NoNode {
		s.arrive(m, visit{opened: s.First, node: origin})
	}
}

func (s *search) arrive(m *Machine, v visit) {
	if v.opened = s.opened.add(m, v.node, v.opened); v.opened != 0 {
		s.visits = add(m, s.visits, v)
	}
}

// expand follows the first edges of the next visit. It returns false if there is
// no visit left, or if onArrival stopped it.
func (s *search) expand(m *Machine) bool {
	if s.expanded == len(s.visits) {
		return false
	}
	if s.expanded == s.levelEnd {
		s.startLevel(m)
	}
	for step := range s.visits[s.expanded].opened.Steps() {
		if !s.take(m, remainder{visit: uint32(s.expanded), step: step}) {
			return false
		}
	}
	s.expanded++
	return true
}

// startLevel puts a long level in order of node, so that its lists are read in
// the order in which they lie in memory and in the file.
func (s *search) startLevel(m *Machine) {
	const shortLevel = 256
	s.levelEnd = len(s.visits)
	if level := s.visits[s.expanded:]; len(level) > shortLevel {
		s.spare = grow(m, s.spare[:0], len(level))
		radix.Sort(level, s.spare[:len(level)], func(v *visit) uint64 { return uint64(v.node) }, m.tick)
	}
}

// resume is expand for the latest postponed list.
func (s *search) resume(m *Machine) bool {
	last := len(s.postponed) - 1
	if last < 0 {
		return false
	}
	l := s.postponed[last]
	s.postponed = s.postponed[:last]
	return s.take(m, l)
}

func (s *search) take(m *Machine, l remainder) bool {
	m.tick(1)
	from := s.visits[l.visit].node
	c := &s.cursors[l.step]
	follow := s.Follow[l.step]
	if c.Relation == bind.NoSlot {
		for arc := range m.Tx.Row(from) {
			if !s.cross(m, visit{follow, arc.Neighbour, l.visit, arc.Relation, arc.Direction}, l.step) {
				return false
			}
		}
		return true
	}
	c.origin = from
	c.read(m, l.least)
	batch := c.nodes[:min(len(c.nodes), chunkFrom(l.least))]
	if c.more || len(batch) < len(c.nodes) {
		s.postponed = add(m, s.postponed, remainder{l.visit, batch[len(batch)-1] + 1, l.step})
	}
	for _, to := range batch {
		if !s.cross(m, visit{follow, to, l.visit, c.id, c.Direction}, l.step) {
			return false
		}
	}
	return true
}

func (s *search) cross(m *Machine, v visit, step int) bool {
	m.tick(1)
	if s.onArrival != nil && s.onArrival(v, step) {
		return false
	}
	s.arrive(m, v)
	return true
}

// has reports whether the search has, or comes to have, a visit with that index.
func (s *search) has(m *Machine, index int) bool {
	for index >= len(s.visits) {
		if !s.expand(m) && !s.resume(m) {
			return false
		}
	}
	return true
}

// reaches reports whether a path leads from the origin to n.
func (s *search) reaches(m *Machine, n storage.NodeID) bool {
	if s.opened.has(n, bind.MaxPathSteps) {
		return true
	}
	for i := len(s.visits); s.has(m, i); i++ {
		if v := s.visits[i]; v.node == n && v.opened&bind.Accept != 0 {
			return true
		}
	}
	return false
}

// Reach binds a node variable to each node that a path leads to. If the
// variable is bound, it tests that the path leads there.
type Reach struct {
	Stage
	search   *search
	from, to bind.Slot
	toBound  bool
}

// NewReach returns the operator that follows a path from the end at which way starts.
func NewReach(r *bind.Path, way storage.Direction, toBound bool) *Reach {
	return &Reach{search: newSearch(r.Automata[way]), from: r.Ends[way], to: r.Ends[way.Reverse()], toBound: toBound}
}

func (r *Reach) reset(e extent) { r.search.reset(e) }

func (r *Reach) push(m *Machine, ways uint64) bool {
	r.search.start(m, m.Node(r.from))
	if r.toBound {
		return !r.search.reaches(m, m.Node(r.to)) || r.pass(m, ways)
	}
	for i := 0; r.search.has(m, i); i++ {
		if v := r.search.visits[i]; v.opened&bind.Accept != 0 {
			if m.words[r.to] = uint64(v.node); !r.pass(m, ways) {
				return false
			}
		}
	}
	return true
}

// PathStarts binds a node variable to each node where a path's first step is possible.
type PathStarts struct {
	Stage
	variable bind.Slot
	ends     []Cursor
}

// NewPathStarts returns the operator for a path that cannot be empty.
func NewPathStarts(variable bind.Slot, a *bind.Automaton) *PathStarts {
	s := &PathStarts{variable: variable}
	for i := range a.First.Steps() {
		s.ends = append(s.ends, Cursor{Reader: Reader{Relation: a.Steps[i].Relation, Direction: a.Steps[i].Direction}, From: bind.NoSlot})
	}
	return s
}

func (s *PathStarts) reset(e extent) { resetCursors(s.ends, e) }

func (s *PathStarts) push(m *Machine, ways uint64) bool {
	for i := range s.ends {
		s.ends[i].open(m)
	}
	for n := s.firstFrom(m, 0); n != NoNode; n = s.firstFrom(m, n+1) {
		if m.words[s.variable] = uint64(n); !s.pass(m, ways) {
			return false
		}
	}
	return true
}

// firstFrom returns the first node from least on that is in any list, or NoNode.
func (s *PathStarts) firstFrom(m *Machine, least storage.NodeID) storage.NodeID {
	first := NoNode
	for i := range s.ends {
		if s.ends[i].seek(m, least); len(s.ends[i].nodes) > 0 {
			first = min(first, s.ends[i].nodes[0])
		}
	}
	return first
}
