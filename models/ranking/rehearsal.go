package ranking

import (
	"context"

	"github.com/kgdb/kgdb/models"
)

// mostEdgesToRehearse bounds the graphs on which a model is trained twice.
const mostEdgesToRehearse = 20_000

// needsRehearsal reports whether the held-out edges must calibrate a copy of the
// model that never saw them. On a small graph a model learns single pairs by
// heart, lost edges among them, so an edge that it was merely spared would score
// far above a lost one. There a second training also costs little.
func (h holdout) needsRehearsal(g *models.Graph) bool {
	return !h.bySource && h.holdsAny() && g.EdgeCount() <= mostEdgesToRehearse
}

// rehearsal is a model for which the held-out edges are lost: it was trained
// without them, and answers from a graph that lacks them.
type rehearsal struct {
	models.Ranker
	graph *models.Graph
}

func rehearse(ctx context.Context, method models.Method, g *models.Graph, task models.Task, held holdout) (models.Ranker, error) {
	task.Previous = nil // it has seen them
	g = g.Select(func(e models.Edge) bool { return !held.has(e) })
	trained, err := method.Train(ctx, g, task)
	if err != nil {
		return nil, err
	}
	return rehearsal{trained.(models.Ranker), g}, nil
}

func (r rehearsal) Scorer(_ *models.Graph, step models.Step) (models.Scorer, error) {
	scorer, err := r.Ranker.Scorer(r.graph, step)
	return nothingToHide{scorer}, err
}

type nothingToHide struct{ models.Scorer }

func (n nothingToHide) Score(ctx context.Context, q models.Question) models.Scores {
	q.Hidden = nil
	return n.Scorer.Score(ctx, q)
}
