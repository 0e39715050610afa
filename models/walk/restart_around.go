package walk

import (
	"context"

	"github.com/kgdb/kgdb/models"
)

// Spread is where a walk with restart spends its time.
type Spread struct {
	Nodes         []models.Node
	Probabilities []float64
	// Epsilon states the error. Where all edges weigh the same, a probability is
	// off by at most Epsilon times its node's degree.
	Epsilon float64
}

// Around returns the distribution r = restart·u + (1 − restart)·W·r of a walker
// who follows edges both ways and restarts at one of the seeds, chosen evenly.
// With epsilon 0 it is as exact as about a tenth of a second allows, which on a
// small graph is all but exact.
func Around(ctx context.Context, g *models.Graph, seeds []models.Node, restart, epsilon float64) (Spread, error) {
	const coarsest, finest, workBudget = 1e-3, 1e-12, 600_000
	w := RestartWalker{Restart: restart, inOrder: true}
	w.BeginAt(g, seeds)
	// Going down by halves lets residuals gather before they are pushed.
	for reached := coarsest; ; reached = max(reached/2, epsilon) {
		if err := w.Settle(ctx, reached); err != nil {
			return Spread{}, err
		}
		if reached <= max(epsilon, finest) || epsilon == 0 && w.work > workBudget {
			err := w.polish(ctx)
			return w.spread(reached), err
		}
	}
}

// polish pushes once more from the small rows that have been read anyway. A
// push can only bring a probability nearer the truth.
func (w *RestartWalker) polish(ctx context.Context) error {
	const smallRow = 64
	var small []uint32
	for at, v := range w.visits {
		if v.degree > 0 && v.degree <= smallRow {
			small = append(small, uint32(at))
		}
	}
	w.round(ctx, small, 0)
	return ctx.Err()
}

// spread shares out what is still on its way by degree, as a walk that had
// forgotten its start would. That keeps within the bound, and it matters for
// hubs, which collect a little from everywhere.
func (w *RestartWalker) spread(epsilon float64) Spread {
	visits, unsettled, ends := w.visits[1:], 0.0, 0
	for _, v := range visits {
		unsettled += (1 - w.Restart) * v.residual
	}
	for _, r := range w.view.Graph.Relations {
		ends += 2 * r.Edges
	}
	s := Spread{make([]models.Node, len(visits)), make([]float64, len(visits)), epsilon}
	for i, v := range visits {
		s.Nodes[i] = v.node
		s.Probabilities[i] = w.probability(v) + unsettled*float64(v.degree)/float64(max(1, ends))
	}
	return s
}
