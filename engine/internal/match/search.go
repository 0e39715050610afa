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

// search finds the nodes that a path reaches from one origin. It goes only as
// far as it is asked to, and resumes if it is asked about the same origin again.
type search struct {
	*automaton
	cursors []cursor // by step
	// onArrival, if set, sees every arrival by every step, and may stop the search.
	onArrival func(v visit, step int) (stop bool)

	visits, spare []visit
	// expanded visits have been followed, and the level in hand ends at levelEnd.
	expanded, levelEnd int
	// postponed holds the rest of long lists. They wait until all else is done,
	// so that a hub does not keep the search from a path's later steps.
	postponed []leg
	opened    marks // by node: the union of its visits' opened
}

// leg is the nodes, from least on, that a step leads to from a visit.
type leg struct {
	visit uint32
	least storage.NodeID
	step  int
}

func newSearch(a *automaton) *search {
	s := &search{automaton: a, cursors: make([]cursor, len(a.steps)), opened: marks{steps: len(a.steps)}}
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
	s.visits, s.expanded, s.levelEnd, s.postponed = s.visits[:0], 0, 0, s.postponed[:0]
	s.opened.reset()
	if origin != noNode {
		s.arrive(m, visit{opened: s.first, node: origin})
	}
}

func (s *search) arrive(m *machine, v visit) {
	if v.opened = s.opened.add(m, v.node, v.opened); v.opened != 0 {
		s.visits = push(m, s.visits, v)
	}
}

// expand follows the first edges of the next visit. It returns false if there is
// no visit left, or if onArrival stopped it.
func (s *search) expand(m *machine) bool {
	if s.expanded == len(s.visits) {
		return false
	}
	if s.expanded == s.levelEnd {
		s.startLevel(m)
	}
	for step := range s.visits[s.expanded].opened.steps() {
		if !s.take(m, leg{visit: uint32(s.expanded), step: step}) {
			return false
		}
	}
	s.expanded++
	return true
}

// startLevel puts a long level in order of node, so that its lists are read in
// the order in which they lie in memory and in the file.
func (s *search) startLevel(m *machine) {
	const shortLevel = 256
	s.levelEnd = len(s.visits)
	if level := s.visits[s.expanded:]; len(level) > shortLevel {
		s.spare = grow(m, s.spare[:0], len(level))
		radixSort(m, level, s.spare[:len(level)], func(v *visit) uint64 { return uint64(v.node) })
	}
}

// resume is expand for the latest postponed list.
func (s *search) resume(m *machine) bool {
	last := len(s.postponed) - 1
	if last < 0 {
		return false
	}
	l := s.postponed[last]
	s.postponed = s.postponed[:last]
	return s.take(m, l)
}

func (s *search) take(m *machine, l leg) bool {
	m.tick(1)
	from, c, follow := s.visits[l.visit].node, &s.cursors[l.step], s.follow[l.step]
	if c.relation == noSlot {
		for arc := range m.tx.Row(from) {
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
		s.postponed = push(m, s.postponed, leg{l.visit, batch[len(batch)-1] + 1, l.step})
	}
	for _, to := range batch {
		if !s.cross(m, visit{follow, to, l.visit, c.id, c.direction}, l.step) {
			return false
		}
	}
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
		if !s.expand(m) && !s.resume(m) {
			return false
		}
	}
	return true
}

// reaches reports whether a path leads from the origin to n.
func (s *search) reaches(m *machine, n storage.NodeID) bool {
	if s.opened.has(n, maxPathSteps) {
		return true
	}
	for i := len(s.visits); s.has(m, i); i++ {
		if v := s.visits[i]; v.node == n && v.opened&finish != 0 {
			return true
		}
	}
	return false
}

// reach binds a node variable to each node that a path leads to. If the
// variable is bound, it tests that the path leads there.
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
