package rerank

import (
	"math"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/sparse"
)

// proximity is a random walk from the source that takes any edge. All steps but the
// last move only the larger masses, as in the push method of Andersen, Chung and Lang
// (FOCS 2006). The last is taken backwards from each candidate, so that small masses
// arrive too.
type proximity struct {
	reached sparse.Index
	visits  []visit // for each of those
	numbers []int32
}

type visit struct {
	// masses holds the probability of being at the node after each number of steps from 1.
	masses [walkSteps - 1]float32
	// degree is 0 until it is first needed, since it costs a row.
	degree float32
}

// degree returns that of a reached node, and at least 1.
func (p *proximity) degree(r *reader, at int) float32 {
	v := &p.visits[at]
	if v.degree == 0 {
		v.degree = float32(max(1, r.degree(p.reached.Nodes()[at])))
	}
	return v.degree
}

func (p *proximity) spread(r *reader) {
	const least = 1.0 / maxWalkEdges
	p.reached.Reset(r.Graph.Nodes, maxWalkEdges)
	p.visits = p.visits[:0]
	p.push(r, r.Source, 0, 1/float32(r.degree(r.Source)))
	for step := range walkSteps - 2 {
		for at, n := range p.reached.Nodes() {
			if mass := p.visits[at].masses[step]; mass >= least && n != r.Source {
				if share := mass / p.degree(r, at); share >= least {
					p.push(r, n, step+1, share)
				}
			}
		}
	}
}

// push sends the same share along each of n's edges.
func (p *proximity) push(r *reader, n models.Node, step int, share float32) {
	r.sample(n, maxWalkEdges, func(_ models.Step, ends []models.Node, standsFor float32) {
		p.numbers = p.reached.EnterAll(p.numbers, ends)
		p.visits = sparse.Extend(p.visits, &p.reached)
		for _, at := range p.numbers {
			p.visits[at].masses[step] += share * standsFor
		}
	})
}

// arrivals describes how the walk reaches a node.
type arrivals struct {
	// after holds the probability of being there after each number of steps from 1.
	after [walkSteps]float32
	// common is the number of neighbours that it shares with the source.
	common float32
}

func (p *proximity) arrivals(r *reader, n models.Node) (a arrivals) {
	if at := p.reached.Find(n); at >= 0 {
		a.after[0] = p.visits[at].masses[0]
	}
	r.sample(n, maxPulled, func(_ models.Step, ends []models.Node, standsFor float32) {
		for _, from := range ends {
			at := p.reached.Find(from)
			if at < 0 || from == r.Source {
				continue
			}
			share := standsFor / p.degree(r, int(at))
			masses := &p.visits[at].masses
			for step, mass := range masses {
				a.after[step+1] += share * mass
			}
			a.common += standsFor * indicator(masses[0] > 0)
		}
	})
	return a
}

// features returns those of a leader. The factors bring a typical value near 1, where
// the logarithm bends.
func (p *proximity) features(r *reader, n models.Node) [walkFeatures]float32 {
	a := p.arrivals(r, n)
	far := a.after[4] + a.after[5]
	indirect := a.after[1] + a.after[2] + a.after[3] + far
	sourceDegree := float32(1 + r.degree(r.Source))
	leaderDegree := float32(1 + r.degree(n))
	return [...]float32{
		indicator(a.after[0] > 0),
		indicator(indirect == 0),
		signedLog(1e4 * a.after[1]),
		signedLog(1e4 * a.after[2]),
		signedLog(1e4 * far),
		signedLog(1e5 * indirect),
		// The walk is reversible, so this is the probability of one from the leader to the source.
		signedLog(1e4 * indirect * sourceDegree / leaderDegree),
		// The cosine of the two sets of neighbours (Salton and McGill, 1983).
		signedLog(30 * a.common / float32(math.Sqrt(float64(sourceDegree*leaderDegree)))),
	}
}
