package rerank

import (
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/sparse"
)

// proximity is a random walk from the source that takes any edge. All steps but the
// last move only the larger masses, as in the push method of Andersen, Chung and Lang
// (FOCS 2006). The last is taken backwards from each candidate, so that small masses
// arrive too.
type proximity struct {
	reached sparse.Index
	// masses holds, for each of those, the probability of being there after each number
	// of steps from 1.
	masses  [][walkSteps - 1]float32
	numbers []int32
}

func (p *proximity) spread(r *reader) {
	const least = 1.0 / maxWalkEdges
	p.reached.Reset(r.Graph.Nodes, maxWalkEdges)
	p.masses = p.masses[:0]
	p.push(r, r.Source, 0, 1/float32(r.degree(r.Source)))
	for step := range walkSteps - 2 {
		for at, n := range p.reached.Nodes() {
			if mass := p.masses[at][step]; mass >= least && n != r.Source {
				if share := mass / float32(max(1, r.degree(n))); share >= least {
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
		p.masses = sparse.Extend(p.masses, &p.reached)
		for _, at := range p.numbers {
			p.masses[at][step] += share * standsFor
		}
	})
}

// arrivals is the probability that the walk is at a node after one step and after two,
// and the sum of those from two steps on.
type arrivals struct{ first, second, later float32 }

func (p *proximity) arrivals(r *reader, n models.Node) (a arrivals) {
	if at := p.reached.Find(n); at >= 0 {
		a.first = p.masses[at][0]
	}
	r.sample(n, maxPulled, func(_ models.Step, ends []models.Node, standsFor float32) {
		for _, from := range ends {
			at := p.reached.Find(from)
			if at < 0 || from == r.Source {
				continue
			}
			share := standsFor / float32(max(1, r.degree(from)))
			a.second += share * p.masses[at][0]
			for _, mass := range &p.masses[at] {
				a.later += share * mass
			}
		}
	})
	return a
}
