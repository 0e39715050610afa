package walk

import (
	"slices"

	"github.com/kgdb/kgdb/models"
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
	// previous is 1 + the index of the previous flow into the same node, or 0.
	previous int32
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
		w.removeReturns(flows, w.flowsOf(w.trie.Parent(p)))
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

// removeReturns scales each flow u → v by the share of u's mass that did not come
// from v in the earlier step. The flows from one node are consecutive.
func (w *Walker) removeReturns(flows, earlier []flow) {
	const roundingError = 1e-5
	if len(w.lastFlow) < len(w.sums) {
		w.lastFlow = make([]int32, len(w.sums))
	}
	for i := range earlier {
		f := &earlier[i]
		f.previous = w.lastFlow[f.to]
		w.lastFlow[f.to] = int32(i + 1)
	}
	cameFrom := w.sums // which is all zero until the flows are deposited
	for i := 0; i < len(flows); {
		u := flows[i].from
		var total float32
		for at := w.lastFlow[u]; at != 0; at = earlier[at-1].previous {
			cameFrom[earlier[at-1].from] += earlier[at-1].mass
			total += earlier[at-1].mass
		}
		for ; i < len(flows) && flows[i].from == u; i++ {
			if share := 1 - cameFrom[flows[i].to]/total; share > roundingError {
				flows[i].mass *= share
			} else {
				flows[i].mass = 0
			}
		}
		for at := w.lastFlow[u]; at != 0; at = earlier[at-1].previous {
			cameFrom[earlier[at-1].from] = 0
		}
	}
	for _, f := range earlier {
		w.lastFlow[f.to] = 0
	}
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
