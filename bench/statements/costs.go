package main

import "time"

// A cost is what work should take on one ordinary core. These are estimates from the memory that the work
// must touch, not measurements: they serve to sort the statements, and to tell point statements from the rest.
type cost struct{ fixed, perNode, perEdge, perMainEdge, perHubEdge, perRelation time.Duration }

const (
	ns, us, ms = time.Nanosecond, time.Microsecond, time.Millisecond
	// perRow is added for each row returned.
	perRow = 300 * ns
)

var (
	lookup      = cost{fixed: 20 * us}
	catalog     = cost{fixed: 20 * us, perRelation: us}
	search      = cost{fixed: 2 * ms}
	commit      = cost{fixed: ms}
	scan        = cost{fixed: 50 * us, perMainEdge: 30 * ns}
	join        = cost{fixed: 100 * us, perMainEdge: 200 * ns}
	values      = cost{fixed: 100 * us, perMainEdge: 500 * ns}
	allNodes    = cost{fixed: 50 * us, perNode: 100 * ns}
	allEdges    = cost{fixed: 2 * ms, perEdge: 100 * ns}
	rewrite     = cost{fixed: 2 * ms, perMainEdge: 500 * ns}
	rewriteHub  = cost{fixed: 2 * ms, perHubEdge: 2 * us}
	loading     = cost{fixed: 2 * ms, perMainEdge: us}
	transfer    = cost{fixed: 2 * ms, perEdge: 500 * ns}
	training    = cost{fixed: 500 * ms, perEdge: 500 * ns}
	sampling    = cost{fixed: 100 * ms, perEdge: 500 * ns, perMainEdge: 10 * us}
	trainingAll = cost{fixed: 2000 * ms, perEdge: 10 * us, perRelation: 2 * ms}
	classifying = cost{fixed: 50 * ms, perEdge: us}
	sweeping    = cost{fixed: 10 * ms, perEdge: 100 * ns, perMainEdge: 50 * us}
)

// times is the cost of doing the work that often.
func (c cost) times(count int) cost {
	n := time.Duration(count)
	return cost{n * c.fixed, n * c.perNode, n * c.perEdge, n * c.perMainEdge, n * c.perHubEdge, n * c.perRelation}
}

func (c cost) isPoint() bool { return c == cost{fixed: c.fixed, perRelation: c.perRelation} }

func (c cost) of(s size, rows int) time.Duration {
	times := func(n int, each time.Duration) time.Duration { return time.Duration(n) * each }
	return c.fixed + times(s.nodes, c.perNode) + times(s.edges, c.perEdge) + times(s.mainEdges, c.perMainEdge) +
		times(s.hubEdges, c.perHubEdge) + times(s.relations, c.perRelation) + times(rows, perRow)
}
