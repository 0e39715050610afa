package match

import (
	"slices"

	"github.com/kgdb/kgdb/storage"
)

// A level is given up once it has crossed patience times as many edges as the
// other side needs, and at least laterChunk. The other side may then cross
// retryGrowth times as many, so a hub costs little more than the way around it.
const patience, retryGrowth = 32, 4

// bridge searches from both ends of a path, a whole level at a time on the side
// with less to do, so the first meeting is on a shortest path.
type bridge struct {
	sides [2]*search
	// allowance is how many more edges the level in hand may cross.
	allowance int
	// crossing is the arrival of side met that the other side can go on from, by
	// its visit number joint.
	crossing visit
	met      storage.Direction
	joint    int
}

func newBridge(forward *automaton) *bridge {
	b := &bridge{sides: [2]*search{newSearch(forward), newSearch(forward.reversed())}}
	for _, side := range directions {
		other := b.sides[side.Reverse()]
		b.sides[side].onArrival = func(v visit, step int) bool {
			if b.allowance--; !other.opened.has(v.node, step) {
				return b.allowance < 0
			}
			b.crossing, b.met = v, side
			b.joint = slices.IndexFunc(other.visits, func(o visit) bool { return o.node == v.node && o.opened&(1<<step) != 0 })
			return true
		}
	}
	return b
}

// meets reports whether a path of at least one edge joins the ends.
func (b *bridge) meets(m *machine, ends [2]storage.NodeID) bool {
	b.joint = -1
	for side, s := range b.sides {
		s.release()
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
func (b *bridge) advance(m *machine, s *search, allowance int) int {
	first, end := s.expanded, len(s.visits)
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
	s.visits, s.expanded, s.postponed = s.visits[:end], first, s.postponed[:0]
	return allowance * retryGrowth / patience
}

// arcs returns the edges of the path that meets found, each with the node that it arrives at.
func (b *bridge) arcs(m *machine) (arcs []storage.Arc) {
	var last [2]int
	met := b.sides[b.met]
	met.visits = push(m, met.visits, b.crossing)
	last[b.met], last[b.met.Reverse()] = len(met.visits)-1, b.joint
	for at, visits := last[0], b.sides[0].visits; at > 0; at = int(visits[at].parent) {
		v := visits[at]
		arcs = push(m, arcs, storage.Arc{Relation: v.relation, Direction: v.direction, Neighbour: v.node})
	}
	slices.Reverse(arcs)
	for at, visits := last[1], b.sides[1].visits; at > 0; at = int(visits[at].parent) {
		v := visits[at]
		arcs = push(m, arcs, storage.Arc{Relation: v.relation, Direction: v.direction.Reverse(), Neighbour: visits[v.parent].node})
	}
	return arcs
}

// joined tests that a path leads from one constant to another.
type joined struct {
	stage
	bridge       *bridge
	ends         [2]slot
	asked, holds bool
}

func (j *joined) release() {
	j.asked = false
	for _, s := range j.bridge.sides {
		s.release()
	}
}

func (j *joined) run(m *machine, ways uint64) bool {
	if from, to := m.node(j.ends[0]), m.node(j.ends[1]); !j.asked {
		isEmptyPath := from == to && from != noNode && j.bridge.sides[0].first&finish != 0
		j.asked, j.holds = true, isEmptyPath || j.bridge.meets(m, [2]storage.NodeID{from, to})
	}
	return !j.holds || j.pass(m, ways)
}
