package exec

import (
	"iter"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/storage"
)

// CheapestPath is ShortestPath by the sum of the edges' weights, which it also returns.
//
// It runs Dijkstra's algorithm from both ends (Goldberg and Harrelson 2005) on the
// product of the graph and the automaton, whose states are a node and the step to
// take from it. The two sides meet on an edge, where one crosses by a step to a node
// at which the other has that step open. No cheaper path is left once the costs of
// their next states add up to that of the best meeting.
func CheapestPath(m *Machine, a *bind.Automaton, ends [2]storage.NodeID) (arcs []storage.Arc, cost float64) {
	s := cheapestSearch{cost: math.Inf(1)}
	s.sides[storage.Forward] = newDijkstra(m, a, ends[0])
	s.sides[storage.Backward] = newDijkstra(m, a.Reversed(), ends[1])
	for s.sides[0].queue.Len() > 0 && s.sides[1].queue.Len() > 0 && addCosts(s.sides[0].nextCost(), s.sides[1].nextCost()) < s.cost {
		if s.sides[storage.Backward].queue.Len() < s.sides[storage.Forward].queue.Len() {
			s.settleNext(m, storage.Backward)
		} else {
			s.settleNext(m, storage.Forward)
		}
	}
	if math.IsInf(s.cost, 1) {
		return nil, 0
	}
	return s.arcs(m), s.cost
}

// addCosts saturates, so that only the lack of a path costs infinity.
func addCosts(a, b float64) float64 {
	if sum := a + b; sum < math.MaxFloat64 {
		return sum
	}
	return math.MaxFloat64
}

type cheapestSearch struct {
	sides [2]*dijkstra
	// cost is that of the best meeting so far. It is on an edge that leads by
	// relation and direction from the forward side's state to the backward side's.
	cost      float64
	states    [2]uint32
	relation  storage.RelationID
	direction storage.Direction
}

// settleNext follows the edges of a side's cheapest state.
func (s *cheapestSearch) settleNext(m *Machine, side storage.Direction) {
	own := s.sides[side]
	other := s.sides[side.Reverse()]
	next := own.queue.Pop()
	if next.cost > own.labels[next.state].cost {
		return // it was reached again, more cheaply
	}
	node, step := own.state(next.state)
	// The other side has settled every state that costs less, so any path on from a new state costs this much more.
	rest := other.nextCost()
	for arc := range own.edges(m, node, step) {
		m.tick(1)
		cost := addCosts(next.cost, arc.Weight)
		if cost >= s.cost {
			continue
		}
		if met, ok := other.states.find(own.key(arc.Neighbour, step)); ok && addCosts(cost, other.labels[met].cost) < s.cost {
			s.cost = addCosts(cost, other.labels[met].cost)
			s.states[side] = next.state
			s.states[side.Reverse()] = uint32(met)
			s.relation = arc.Relation
			s.direction = arc.Direction ^ side
		}
		if addCosts(cost, rest) < s.cost {
			own.open(m, arc.Neighbour, own.Follow[step], label{cost, next.state, arc.Relation, arc.Direction})
		}
	}
}

// arcs returns the edges of the best meeting's path, each with the node that it arrives at.
func (s *cheapestSearch) arcs(m *Machine) (arcs []storage.Arc) {
	forward := s.sides[storage.Forward]
	backward := s.sides[storage.Backward]
	arrive := func(side *dijkstra, state uint32, r storage.RelationID, d storage.Direction) {
		node, _ := side.state(state)
		arcs = add(m, arcs, storage.Arc{Relation: r, Direction: d, Neighbour: node})
	}
	for at := s.states[storage.Forward]; forward.labels[at].parent != noParent; at = forward.labels[at].parent {
		arrive(forward, at, forward.labels[at].relation, forward.labels[at].direction)
	}
	slices.Reverse(arcs)
	arrive(backward, s.states[storage.Backward], s.relation, s.direction)
	for l := backward.labels[s.states[storage.Backward]]; l.parent != noParent; l = backward.labels[l.parent] {
		arrive(backward, l.parent, l.relation, l.direction.Reverse())
	}
	return arcs
}

// dijkstra is the search from one end.
type dijkstra struct {
	*bind.Automaton
	readers []Reader // by step
	// states numbers the states that have been reached, and labels runs beside it.
	states tupleTable
	labels []label
	// queue may hold a state several times, of which the cheapest counts.
	queue topk.Heap[queued]
}

// label is the cheapest known way to a state: from its parent, by relation and direction.
type label struct {
	cost      float64
	parent    uint32
	relation  storage.RelationID
	direction storage.Direction
}

const noParent = math.MaxUint32

type queued struct {
	cost  float64
	state uint32
}

func newDijkstra(m *Machine, a *bind.Automaton, origin storage.NodeID) *dijkstra {
	d := &dijkstra{Automaton: a, queue: topk.NewHeap(nil, func(a, b queued) bool { return a.cost < b.cost })}
	for _, step := range a.Steps {
		d.readers = append(d.readers, Reader{Relation: step.Relation, Direction: step.Direction})
	}
	d.open(m, origin, a.First, label{parent: noParent})
	return d
}

func (d *dijkstra) key(n storage.NodeID, step int) uint64 {
	return uint64(n)*uint64(len(d.Steps)) + uint64(step)
}

func (d *dijkstra) state(number uint32) (n storage.NodeID, step int) {
	key := d.states.tuple(int(number))[0]
	return storage.NodeID(key / uint64(len(d.Steps))), int(key % uint64(len(d.Steps)))
}

func (d *dijkstra) nextCost() float64 { return d.queue.First().cost }

// open offers a way to the states of some steps at a node.
func (d *dijkstra) open(m *Machine, n storage.NodeID, steps bind.Positions, way label) {
	const bytesPerEntry = 2 * 16 // the queue may be half empty
	for step := range steps.Steps() {
		state, isNew := d.states.add(m, d.key(n, step))
		switch {
		case isNew:
			d.labels = add(m, d.labels, way)
		case way.cost < d.labels[state].cost:
			d.labels[state] = way
		default:
			continue
		}
		m.charge(bytesPerEntry)
		d.queue.Push(queued{way.cost, uint32(state)})
	}
}

// edges yields the edges that a step may take from a node.
func (d *dijkstra) edges(m *Machine, n storage.NodeID, step int) iter.Seq[storage.Arc] {
	r := &d.readers[step]
	if r.Relation == bind.NoSlot {
		return m.Tx.Row(n)
	}
	return func(yield func(storage.Arc) bool) {
		arc := storage.Arc{Relation: m.Relation(r.Relation), Direction: r.Direction, Weight: 1}
		if r.prepare(m); r.arrays == nil {
			defer r.payFetches(m, m.Tx.Fetches())
			for arc.Neighbour, arc.Weight = range m.Tx.Neighbours(n, arc.Relation, arc.Direction) {
				if !yield(arc) {
					return
				}
			}
			return
		}
		for at, end := r.arrays.Span(n); at < end; at++ {
			arc.Neighbour = r.arrays.Neighbours[at]
			if r.arrays.Weights != nil {
				arc.Weight = r.arrays.Weights[at]
			}
			if !yield(arc) {
				return
			}
		}
	}
}
