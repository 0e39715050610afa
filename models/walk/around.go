package walk

import (
	"context"

	"github.com/kgdb/kgdb/models"
)

// Spread is the distribution of a walk with restart.
type Spread struct {
	Nodes         []models.Node
	Probabilities []float64
	// Epsilon states the error. Where all edges weigh the same, a probability is
	// off by at most Epsilon times its node's degree.
	Epsilon float64
}

// Around returns the personalized PageRank of the seeds: the distribution of a
// walker that follows edges both ways and restarts at a seed, chosen uniformly.
// With epsilon 0 it is as exact as about a tenth of a second allows, which on a
// small graph is all but exact.
func Around(ctx context.Context, g *models.Graph, seeds []models.Node, restart, epsilon float64) (Spread, error) {
	const coarsest = 1e-3
	const finest = 1e-12
	const defaultCost = 600_000 // edges
	w := RestartWalker{Restart: restart, inOrder: true}
	w.BeginAt(g, seeds)
	// Halving the tolerance lets residuals gather before they are pushed.
	for tolerance := coarsest; ; tolerance = max(tolerance/2, epsilon) {
		if err := w.Settle(ctx, tolerance); err != nil {
			return Spread{}, err
		}
		if tolerance <= max(epsilon, finest) || epsilon == 0 && w.cost > defaultCost {
			w.round(ctx, cheapVisits(w.visits), 0)
			return spreadOf(&w, tolerance), ctx.Err()
		}
	}
}

// cheapVisits lists the visits whose rows are small and already read. One more
// push from them costs little, and can only bring the estimates nearer the truth.
func cheapVisits(visits []visit) (cheap []uint32) {
	const maxDegree = 64
	for at, v := range visits {
		if v.degree > 0 && v.degree <= maxDegree {
			cheap = append(cheap, uint32(at))
		}
	}
	return cheap
}

// spreadOf returns w's estimates, with the remaining residual shared out by the
// stationary distribution, which is proportional to degree. That keeps within the
// error bound, and it matters for hubs, which collect a little from everywhere.
func spreadOf(w *RestartWalker, epsilon float64) Spread {
	visits := w.visits[1:]
	residual := 0.0
	for _, v := range visits {
		residual += (1 - w.Restart) * v.residual
	}
	totalDegree := max(1, 2*w.view.Graph.EdgeCount())
	s := Spread{make([]models.Node, len(visits)), make([]float64, len(visits)), epsilon}
	for i, v := range visits {
		s.Nodes[i] = v.node
		s.Probabilities[i] = w.probability(v) + residual*float64(v.degree)/float64(totalDegree)
	}
	return s
}
