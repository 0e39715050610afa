package match

import "github.com/kgdb/kgdb/storage"

// visit is an arrival at a node that opened new ways on.
type visit struct {
	// opened is what may follow here and was not open before.
	opened positions
	node   storage.NodeID
	// parent is the index of the visit that led here, by relation and direction.
	parent    uint32
	relation  storage.RelationID
	direction storage.Direction
}

// search is a breadth-first search for the nodes that a path reaches from one
// origin. It goes only as far as it is asked to, and resumes if it is asked
// about the same origin again.
type search struct {
	*automaton
	cursors []cursor // by step
	// onArrival, if set, sees every arrival by every step, and may stop the search.
	onArrival func(v visit, step int) (stop bool)

	visits   []visit
	expanded int // how many visits have been followed
	// taken is the steps from the next visit that have been followed, and midway
	// says that the cursor of the first of the others has been opened.
	taken  positions
	midway bool
	nodes  table
	open   []positions // by number in nodes: the union of its visits' opened
}

func newSearch(a *automaton) *search {
	s := &search{automaton: a, cursors: make([]cursor, len(a.steps))}
	for i, step := range a.steps {
		s.cursors[i].reader = reader{relation: step.relation, direction: step.direction}
	}
	return s
}

func (s *search) release() {
	s.visits = s.visits[:0]
	releaseAll(s.cursors)
}

func (s *search) start(m *machine, origin storage.NodeID) {
	if len(s.visits) > 0 && s.visits[0].node == origin {
		return
	}
	s.visits, s.expanded, s.open = s.visits[:0], 0, s.open[:0]
	s.taken, s.midway = 0, false
	s.nodes.reset()
	if origin != noNode {
		s.arrive(m, visit{opened: s.first, node: origin})
	}
}

func (s *search) arrive(m *machine, v visit) {
	number, isNew := s.nodes.add(m, uint64(v.node))
	if isNew {
		s.open = push(m, s.open, 0)
	}
	if v.opened &^= s.open[number]; v.opened != 0 {
		s.open[number] |= v.opened
		s.visits = push(m, s.visits, v)
	}
}

// openAt returns what the search has so far found may follow at n.
func (s *search) openAt(n storage.NodeID) positions {
	if number, ok := s.nodes.find(uint64(n)); ok {
		return s.open[number]
	}
	return 0
}

// expand follows some edges of the next visit, but not all of a hub's. It
// returns false if there is no visit left, or if onArrival stopped it.
func (s *search) expand(m *machine) bool {
	if s.expanded == len(s.visits) {
		return false
	}
	for step := range (s.visits[s.expanded].opened &^ s.taken).steps() {
		if m.tick(1); !s.take(m, uint32(s.expanded), step) {
			return false
		}
		if s.midway {
			return true
		}
		s.taken |= 1 << step
	}
	s.expanded, s.taken = s.expanded+1, 0
	return true
}

func (s *search) take(m *machine, parent uint32, step int) bool {
	from, c := s.visits[parent].node, &s.cursors[step]
	if c.relation == noSlot {
		for arc := range m.tx.Row(from) {
			if !s.cross(m, visit{s.follow[step], arc.Neighbour, parent, arc.Relation, arc.Direction}, step) {
				return false
			}
		}
		return true
	}
	if !s.midway {
		c.openAt(m, from)
	}
	batch := c.nodes[:min(len(c.nodes), laterChunk)]
	for _, to := range batch {
		if !s.cross(m, visit{s.follow[step], to, parent, c.id, c.direction}, step) {
			return false
		}
	}
	if len(batch) > 0 {
		c.seek(m, batch[len(batch)-1]+1)
	}
	s.midway = len(c.nodes) > 0
	return true
}

func (s *search) cross(m *machine, v visit, step int) bool {
	m.tick(1)
	if s.onArrival != nil && s.onArrival(v, step) {
		return false
	}
	s.arrive(m, v)
	return true
}

// has reports whether the search has, or comes to have, a visit with that index.
func (s *search) has(m *machine, index int) bool {
	for index >= len(s.visits) {
		if !s.expand(m) {
			return false
		}
	}
	return true
}

// reaches reports whether a path leads from the origin to n.
func (s *search) reaches(m *machine, n storage.NodeID) bool {
	if s.openAt(n)&finish != 0 {
		return true
	}
	for i := len(s.visits); s.has(m, i); i++ {
		if v := s.visits[i]; v.node == n && v.opened&finish != 0 {
			return true
		}
	}
	return false
}

// reach binds a node variable to each node that a path leads to, nearest
// first. If the variable is bound, it tests that the path leads there.
type reach struct {
	stage
	search   *search
	from, to slot
	toBound  bool
}

func newReach(r *route, way storage.Direction, toBound bool) *reach {
	return &reach{search: newSearch(r.automata[way]), from: r.ends[way], to: r.ends[way.Reverse()], toBound: toBound}
}

func (r *reach) release() { r.search.release() }

func (r *reach) run(m *machine, ways uint64) bool {
	r.search.start(m, m.node(r.from))
	if r.toBound {
		return !r.search.reaches(m, m.node(r.to)) || r.pass(m, ways)
	}
	for i := 0; r.search.has(m, i); i++ {
		if v := r.search.visits[i]; v.opened&finish != 0 {
			if m.values[r.to] = uint64(v.node); !r.pass(m, ways) {
				return false
			}
		}
	}
	return true
}

// starts binds a node variable to each node where a path's first step is possible.
type starts struct {
	stage
	variable slot
	ends     []cursor
}

func newStarts(variable slot, a *automaton) *starts {
	s := &starts{variable: variable}
	for i := range a.first.steps() {
		s.ends = append(s.ends, cursor{reader: reader{relation: a.steps[i].relation, direction: a.steps[i].direction}, from: noSlot})
	}
	return s
}

func (s *starts) release() { releaseAll(s.ends) }

func (s *starts) run(m *machine, ways uint64) bool {
	for i := range s.ends {
		s.ends[i].open(m)
	}
	for n := s.firstFrom(m, 0); n != noNode; n = s.firstFrom(m, n+1) {
		if m.values[s.variable] = uint64(n); !s.pass(m, ways) {
			return false
		}
	}
	return true
}

// firstFrom returns the first node from least on that is in any list, or noNode.
func (s *starts) firstFrom(m *machine, least storage.NodeID) storage.NodeID {
	first := noNode
	for i := range s.ends {
		if s.ends[i].seek(m, least); len(s.ends[i].nodes) > 0 {
			first = min(first, s.ends[i].nodes[0])
		}
	}
	return first
}
