package feature

import (
	"math"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
)

// MaxIndependentLength is the longest query-independent path.
const MaxIndependentLength = 3

// appendArrivalTerms appends n's terms for the query-independent paths of several steps.
func (x *Extractor) appendArrivalTerms(terms []basis.Term, n models.Node) []basis.Term {
	const levelsPerWalker = 8 // a count is whole, and most values are under 1
	for _, id := range x.set.index.longIndependent {
		if value := x.arrivals(n, x.set.Features[id].Path); value > 0 {
			count := math.Ceil(float64(min(value*levelsPerWalker, math.MaxInt32/2)))
			terms = append(terms, x.withValue(basis.CountTerm(id, int(count)), value))
		}
	}
	return terms
}

// arrivals is the expected number of walkers that reach n along path, if one starts
// on every edge of its first step. Up to a constant that is the probability of a
// query-independent path (Lao and Cohen, ECML 2010), and for one step it is a degree:
//
//	A(n; R) = the number of edges of R into n
//	A(n; P/R) = Σ_u A(u; P) · w_R(u, n) / Σ_x w_R(u, x)
//
// The sum is estimated from a few of n's edges at even strides, so a hub costs no
// more than any node.
func (x *Extractor) arrivals(n models.Node, path models.Path) float32 {
	const maxEdges = 4
	last := path[len(path)-1]
	if int(last) >= x.graph.Steps() {
		return 0
	}
	row := x.graph.Row(n)
	run, ok := row.Find(x.graph.Reverse(last))
	switch {
	case !ok:
		return 0
	case len(path) == 1:
		return float32(x.View.Degree(n, row, run))
	}
	edges := x.View.Adjacency(n, row, run)
	sampled := min(edges.Len(), maxEdges)
	var mean float32
	for i := range sampled {
		u, weight := edges.Edge(i * edges.Len() / sampled)
		if before := x.arrivals(u, path[:len(path)-1]); before > 0 {
			leaving := x.View.Neighbours(u, last)
			mean += before * (weight / max(weight, leaving.Total)) / float32(sampled)
		}
	}
	return mean * float32(edges.Len())
}
