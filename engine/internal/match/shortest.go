package match

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func shortestPath(env *stmt.Env, s *query.ShortestPath) (result value.Result, err error) {
	p, forward := newPattern(nil, ""), anyEdges()
	if s.Via != nil {
		forward = p.automaton(&query.Path{Pos: s.Via.Pos, Op: query.OneOrMore, Parts: []*query.Path{s.Via}})
	}
	if p.err != nil {
		return result, p.err
	}
	b := newBridge(forward)
	err = env.Read(func(tx *storage.Tx) (err error) {
		defer catch(&err)
		p.lookUpConstants(env, tx)
		var ends [2]storage.NodeID
		for i, t := range []query.Term{s.From, s.To} {
			ends[i], err = names.Node(env, tx, t, p.startType(b.sides[i].automaton))
			must(err)
		}
		result = pathResult(p.m, ends, b.find(p.m, ends))
		return nil
	})
	return result, err
}

// bridge searches from both ends of a path, a whole level at a time on the side
// with less to do, so the first meeting is on a shortest path.
type bridge struct {
	sides [2]*search
	// crossing is the arrival of side met that the other side can go on from, by
	// its visit number joint.
	crossing visit
	met      storage.Direction
	joint    int
}

func newBridge(forward *automaton) *bridge {
	b := &bridge{sides: [2]*search{newSearch(forward), newSearch(forward.reversed())}, joint: -1}
	for _, side := range directions {
		other := b.sides[side.Reverse()]
		b.sides[side].onArrival = func(v visit, step int) bool {
			if other.openAt(v.node)&(1<<step) == 0 {
				return false
			}
			b.crossing, b.met = v, side
			b.joint = slices.IndexFunc(other.visits, func(o visit) bool { return o.node == v.node && o.opened&(1<<step) != 0 })
			return true
		}
	}
	return b
}

// find returns the edges of a shortest path, each with the node that it
// arrives at, or nil.
func (b *bridge) find(m *machine, ends [2]storage.NodeID) []storage.Arc {
	if ends[0] == ends[1] {
		return nil
	}
	for side, s := range b.sides {
		s.start(m, ends[side])
	}
	for b.joint < 0 {
		s := b.sides[0]
		if b.sides[1].waiting() < s.waiting() {
			s = b.sides[1]
		}
		if s.waiting() == 0 {
			return nil
		}
		for level := len(s.visits); s.expanded < level && s.expand(m); {
		}
	}
	return b.arcs(m)
}

func (s *search) waiting() int { return len(s.visits) - s.expanded }

func (b *bridge) arcs(m *machine) (arcs []storage.Arc) {
	var last [2]int
	met := b.sides[b.met]
	met.visits = append(met.visits, b.crossing)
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

// pathResult lists a path's edges in the order in which it crosses them, each as it is stored.
func pathResult(m *machine, ends [2]storage.NodeID, arcs []storage.Arc) value.Result {
	result, from := value.Table("source", "relation", "target"), m.text(ends[0])
	switch {
	case ends[0] == ends[1]:
		result.Summary = "both ends are " + names.Brief(from)
	case arcs == nil:
		result.Summary = "no path leads from " + names.Brief(from) + " to " + names.Brief(m.text(ends[1]))
	}
	hops := grow[value.Hop](m, nil, len(arcs))
	result.Cells = grow(m, result.Cells, len(result.Columns)*len(arcs))
	for _, arc := range arcs {
		r, to := m.tx.Relation(arc.Relation), m.text(arc.Neighbour)
		m.charge(len(to))
		hop := value.Hop{From: from, Relation: r.Name, To: to, Backward: arc.Direction == storage.Backward && !r.Symmetric}
		if hops = append(hops, hop); hop.Backward {
			result.Add(value.Text(to), value.Text(r.Name), value.Text(from))
		} else {
			result.Add(value.Text(from), value.Text(r.Name), value.Text(to))
		}
		from = to
	}
	result.Evidence = &value.Evidence{Chains: []value.Chain{{Hops: hops}}}
	return result
}
