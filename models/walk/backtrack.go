package walk

import (
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/sparse"
)

// ReturnRule says which walkers are lost for going back. Without one, r/^r/r would
// mostly repeat r. Under every rule a walker is lost if it returns to the source,
// except by a loop as its only step.
type ReturnRule uint8

// The rules. Their numbers are stored in models.
const (
	// NoEarlierNode loses a walker at any node that its path had reached two steps
	// earlier, even if only other walkers were there.
	NoEarlierNode ReturnRule = iota
	// NoSameEdge loses a walker that goes back along the edge that it came by. That
	// is the non-backtracking walk.
	NoSameEdge
)

// flow is the mass that one step moved along one edge.
type flow struct {
	from, to models.Node
	mass     float32
}

// reverses reports whether p's last step could undo the one before, other than
// the first, which leads back only to the source.
func (w *Walker) reverses(p Prefix) bool {
	parent := w.trie.Parent(p)
	if w.Return != NoSameEdge || w.trie.Parent(parent) == Root {
		return false
	}
	return w.trie.nodes[p].step == w.view.Graph.Reverse(w.trie.nodes[parent].step)
}

// needsFlows reports whether p's last step must be followed edge by edge.
func (w *Walker) needsFlows(p Prefix) bool {
	return w.Return == NoSameEdge && (w.reverses(p) || slices.ContainsFunc(w.trie.nodes[p].children, w.reverses))
}

// settleFlows deposits the flows of p's last step, less the mass that backtracks.
func (w *Walker) settleFlows(p Prefix) {
	flows := w.flowsOf(p)
	if w.reverses(p) {
		w.returns.remove(w.view.Graph.Nodes, flows, w.flowsOf(w.trie.Parent(p)))
	}
	for _, f := range flows {
		if f.mass > 0 {
			w.deposit(f.to, f.mass)
		}
	}
}

func (w *Walker) flowsOf(p Prefix) []flow {
	return w.flows[w.results[p].firstFlow:w.results[p].endFlow]
}

// returnFinder is the scratch space for matching a step's flows with those of the step before.
type returnFinder struct {
	// nodes numbers both ends of the earlier flows.
	nodes sparse.Index
	// lastInto holds, by node, 1 + the index of the last flow into it, or 0.
	lastInto []int32
	arrivals []arrival // beside the earlier flows
	// cameFrom holds, by node, the mass that it sent to the node in hand.
	cameFrom []float32
}

// arrival links the flows into one node.
type arrival struct {
	// from is the number of the node that it left, and previous is as in lastInto.
	from, previous int32
}

// remove scales each flow u → v by the share of u's mass that did not come
// from v in the earlier step. The flows from one node are consecutive.
func (r *returnFinder) remove(bound int, flows, earlier []flow) {
	const roundingError = 1e-5
	r.link(bound, earlier)
	for i := 0; i < len(flows); {
		u := flows[i].from
		last := r.lastInto[r.nodes.Find(u)]
		var total float32
		for at := last; at != 0; at = r.arrivals[at-1].previous {
			r.cameFrom[r.arrivals[at-1].from] += earlier[at-1].mass
			total += earlier[at-1].mass
		}
		for ; i < len(flows) && flows[i].from == u; i++ {
			v := r.nodes.Find(flows[i].to)
			if v < 0 {
				continue
			}
			if share := 1 - r.cameFrom[v]/total; share > roundingError {
				flows[i].mass *= share
			} else {
				flows[i].mass = 0
			}
		}
		for at := last; at != 0; at = r.arrivals[at-1].previous {
			r.cameFrom[r.arrivals[at-1].from] = 0
		}
	}
}

// link indexes the earlier flows by the node that they reach.
func (r *returnFinder) link(bound int, earlier []flow) {
	r.nodes.Reset(bound, len(earlier))
	r.lastInto = r.lastInto[:0]
	r.arrivals = r.arrivals[:0]
	for i, f := range earlier {
		from := r.nodes.Enter(f.from)
		to := r.nodes.Enter(f.to)
		r.lastInto = sparse.Extend(r.lastInto, &r.nodes)
		r.arrivals = append(r.arrivals, arrival{from, r.lastInto[to]})
		r.lastInto[to] = int32(i + 1)
	}
	r.cameFrom = sparse.Extend(r.cameFrom[:0], &r.nodes)
}

// largestFlowInto returns where it comes from, other than barred.
func largestFlowInto(flows []flow, target, barred models.Node) models.Node {
	best := flow{from: models.NoNode}
	for _, f := range flows {
		if f.to == target && f.from != barred && f.mass > best.mass {
			best = f
		}
	}
	return best.from
}
