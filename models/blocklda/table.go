package blocklda

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

const (
	// leadersKept is how many of each topic's terms are stored ready to list.
	leadersKept = 30
	// degreePrior is added to every degree, so that no link is impossible.
	degreePrior = 0.25
)

// table is what a model keeps of a group: the nodes of one type in one role.
type table struct {
	typ  models.Type
	role role
	size int
	// prior is γ for terms and α for documents.
	prior float64
	// reachedBy lists the steps of links that lead to its nodes. A symmetric link
	// counts as leading both forwards and backwards.
	reachedBy []models.Step
	// totals holds the sums of weights by topic.
	totals  []float64
	leaders [][]models.Term
	// rows decodes the rows when they are first needed.
	rows func() *rows
}

func (t *table) isLinked() bool { return len(t.reachedBy) > 0 }

// isOn reports whether t's nodes are found on this side of links.
func (t *table) isOn(side int) bool {
	return slices.ContainsFunc(t.reachedBy, func(s models.Step) bool { return s.IsBackward() == (side == sourceSide) })
}

// hasTerms reports whether topics have a distribution over t's nodes.
func (t *table) hasTerms() bool { return t.role == asTerm || t.isLinked() }

// has reports whether t, which may be nil, has counts for n.
func (t *table) has(n models.Node) bool {
	if t == nil {
		return false
	}
	_, found := t.rows().find(n)
	return found
}

// smoothed sets dst to row i's counts plus the prior.
func (t *table) smoothed(dst []float64, i int) []float64 {
	for z := range dst {
		dst[z] = t.prior
	}
	for z, count := range t.rows().entries(i) {
		dst[z] += count
	}
	return dst
}

// mixture sets dst to the probability of each topic for row i.
func (t *table) mixture(dst []float64, i int) []float64 { return normalize(t.smoothed(dst, i)) }

func normalize(weights []float64) []float64 {
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

// degree returns row i's links on a side, smoothed.
func (r *rows) degree(i, side int) float64 { return float64(r.degrees[i][side])/2 + degreePrior }

// weights sets dst to row i's weight in each topic. That of a term is its
// smoothed count, and that of a linked document its share of the document's links.
func (t *table) weights(dst []float64, i int) []float64 {
	if t.role == asTerm {
		return t.smoothed(dst, i)
	}
	floats.Scale(t.rows().degree(i, sourceSide)+t.rows().degree(i, targetSide), t.mixture(dst, i))
	return dst
}

// emissions sets dst to the probability that each topic gives row i: the paper's β.
func (t *table) emissions(dst []float64, i int) []float64 {
	floats.Div(t.weights(dst, i), t.totals)
	return dst
}

// topTerms returns up to limit terms for each of the topics from first to
// before end, most probable first.
func (t *table) topTerms(first, end, limit int) [][]models.Term {
	rows, emissions := t.rows(), make([]float64, len(t.totals))
	top, least := make([][]models.Term, end-first), make([]float64, end-first)
	for i, n := range rows.nodes {
		t.emissions(emissions, i)
		for z := range rows.entries(i) {
			if at := z - first; z >= first && z < end && emissions[z] > least[at] {
				if top[at] = append(top[at], models.Term{Node: n, Value: emissions[z]}); len(top[at])/2 > limit {
					top[at] = models.Best(top[at], limit)
					least[at] = top[at][limit-1].Value
				}
			}
		}
	}
	for z := range top {
		top[z] = models.Best(top[z], limit)
	}
	return top
}
