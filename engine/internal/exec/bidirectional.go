package exec

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/storage"
)

// A level is given up once it has crossed patience times as many edges as the
// other side needs, and at least laterChunk. The other side may then cross
// retryGrowth times as many, so a hub costs little more than the way around it.
const patience, retryGrowth = 32, 4

// bidirectional searches from both ends of a path (Pohl 1971), a whole level at a
// time on the side with less to do, so the first meeting is on a shortest path.
type bidirectional struct {
	sides [2]*search
	// allowance is how many more edges the level in hand may cross.
	allowance int
	// crossing is the arrival of side met that the other side can go on from, by
	// its visit number joint.
	crossing visit
	met      storage.Direction
	joint    int
}

func newBidirectional(forward *bind.Automaton) *bidirectional {
	b := &bidirectional{sides: [2]*search{newSearch(forward), newSearch(forward.Reversed())}}
	for _, side := range []storage.Direction{storage.Forward, storage.Backward} {
		other := b.sides[side.Reverse()]
		b.sides[side].onArrival = func(v visit, step int) bool {
			if b.allowance--; !other.opened.has(v.node, step) {
				return b.allowance < 0
			}
			b.crossing = v
			b.met = side
			b.joint = slices.IndexFunc(other.visits, func(o visit) bool { return o.node == v.node && o.opened&(1<<step) != 0 })
			return true
		}
	}
	return b
}

// meets reports whether a path of at least one edge joins the ends.
func (b *bidirectional) meets(m *Machine, ends [2]storage.NodeID) bool {
	b.joint = -1
	for side, s := range b.sides {
		s.reset(ofInputs)
		s.start(m, ends[side])
	}
	// needs measures each side's next level: by its nodes, or by the allowance that it passed.
	for needs := [2]int{len(b.sides[0].visits), len(b.sides[1].visits)}; b.joint < 0; {
		side := storage.Forward
		if needs[storage.Backward] < needs[side] {
			side = storage.Backward
		}
		if needs[side] == 0 {
			return false
		}
		needs[side] = b.advance(m, b.sides[side], max(patience*needs[side.Reverse()], laterChunk))
	}
	return true
}

// advance follows a whole level of s, or none of it if that passes the
// allowance. It returns what the side's next level needs.
func (b *bidirectional) advance(m *Machine, s *search, allowance int) int {
	first := s.expanded
	end := len(s.visits)
	b.allowance = allowance
	for going := true; going; {
		if s.expanded < end {
			going = s.expand(m)
		} else {
			going = s.resume(m)
		}
	}
	if b.allowance >= 0 || b.joint >= 0 {
		return len(s.visits) - end
	}
	for _, v := range s.visits[end:] {
		m.tick(1)
		s.opened.remove(v.node, v.opened)
	}
	s.visits = s.visits[:end]
	s.expanded = first
	s.postponed = s.postponed[:0]
	return allowance * retryGrowth / patience
}

// arcs returns the edges of the path that meets found, each with the node that it arrives at.
func (b *bidirectional) arcs(m *Machine) (arcs []storage.Arc) {
	var last [2]int
	met := b.sides[b.met]
	met.visits = add(m, met.visits, b.crossing)
	last[b.met] = len(met.visits) - 1
	last[b.met.Reverse()] = b.joint
	for at, visits := last[0], b.sides[0].visits; at > 0; at = int(visits[at].parent) {
		v := visits[at]
		arcs = add(m, arcs, storage.Arc{Relation: v.relation, Direction: v.direction, Neighbour: v.node})
	}
	slices.Reverse(arcs)
	for at, visits := last[1], b.sides[1].visits; at > 0; at = int(visits[at].parent) {
		v := visits[at]
		arcs = add(m, arcs, storage.Arc{Relation: v.relation, Direction: v.direction.Reverse(), Neighbour: visits[v.parent].node})
	}
	return arcs
}

// ShortestPath returns the edges of a path with the fewest, each with the node
// that it arrives at. It returns nil if no path of one or more edges joins the ends.
func ShortestPath(m *Machine, a *bind.Automaton, ends [2]storage.NodeID) []storage.Arc {
	b := newBidirectional(a)
	if !b.meets(m, ends) {
		return nil
	}
	return b.arcs(m)
}

// PathCheck tests that a path leads from one constant to another.
type PathCheck struct {
	Stage
	search       *bidirectional
	ends         [2]bind.Slot
	asked, holds bool
}

// NewPathCheck returns the operator for a path whose ends are both constants.
func NewPathCheck(p *bind.Path) *PathCheck {
	return &PathCheck{search: newBidirectional(p.Automata[storage.Forward]), ends: p.Ends}
}

func (j *PathCheck) reset(e extent) {
	j.asked = false
	for _, s := range j.search.sides {
		s.reset(e)
	}
}

func (j *PathCheck) push(m *Machine, ways uint64) bool {
	if from, to := m.Node(j.ends[0]), m.Node(j.ends[1]); !j.asked {
		isEmptyPath := from == to && from != NoNode && j.search.sides[0].First&bind.Accept != 0
		j.asked = true
		j.holds = isEmptyPath || j.search.meets(m, [2]storage.NodeID{from, to})
	}
	return !j.holds || j.pass(m, ways)
}
