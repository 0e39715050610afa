package calibrate

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
	"github.com/kgdb/kgdb/models/internal/restate"
)

// holdout chooses the edges that calibrate a model.
type holdout struct {
	graph *models.Graph
	split hashsplit.Split
	// bySource holds out all of a source's edges or none.
	bySource  bool
	relations []heldRelation
}

// heldRelation is one relation's part of a holdout.
type heldRelation struct {
	// rate is the share that is held out, and count about how many edges or
	// sources that is.
	rate, count float64
	// allowance is the count that the relation's part of the work would pay for.
	allowance float64
	// mirrored says that its pairs are listed both ways, and so are lost both ways.
	mirrored bool
	// retrained says that its held-out edges calibrate a second model, which was
	// trained without them. Otherwise they are hidden from the model itself.
	retrained bool
}

func newHoldout(g *models.Graph, task models.Task, bySource bool) holdout {
	h := holdout{g, hashsplit.Calibration(task.Settings.Seed()), bySource, make([]heldRelation, len(g.Relations))}
	size := func(r models.Relation) float64 { return float64(g.Relations[r].Edges) }
	var total, roots float64
	for _, r := range task.For {
		total += size(r)
		roots += math.Sqrt(size(r))
	}
	small := g.EdgeCount() <= tuning.mostEdgesToRetrain
	share := tuning.heldShare
	if small && !bySource {
		share = min(max(share, tuning.wantedHeld/total), tuning.mostHeldShare)
	}
	for _, r := range task.For {
		held := &h.relations[r]
		held.retrained = small && !bySource
		if g.Relations[r].Edges < tuning.fewestEdges {
			continue
		}
		units := size(r)
		if bySource {
			units = float64(len(g.Sources([]models.Step{r.Forward()})[r.Forward()]))
		} else if g.IsMirrored(r) {
			// A question can hide an edge, but not its reverse.
			held.mirrored = true
			held.retrained = true
		}
		held.allowance = min(tuning.mostHeld, tuning.mostHeldInAll*math.Sqrt(size(r))/roots)
		held.count = min(share*units, held.allowance)
		held.rate = held.count / units
	}
	return h
}

// number is below the relation's rate for the edges that are held out.
func (h holdout) number(e models.Edge) float64 {
	switch {
	case h.bySource:
		return h.split.Node(e.Source)
	case h.relations[e.Relation].mirrored:
		return h.split.Pair(h.graph, e)
	}
	return h.split.Edge(e)
}

func (h holdout) has(e models.Edge) bool { return h.number(e) < h.relations[e.Relation].rate }

// spares reports whether the model itself must not be fitted to e.
func (h holdout) spares(e models.Edge) bool { return !h.relations[e.Relation].retrained && h.has(e) }

// retrain fits a second model to the relations that need one. It returns nil if
// none does, or if too few edges are left.
func (h holdout) retrain(ctx context.Context, method models.Method, task models.Task) (models.Ranker, error) {
	var targets []models.Relation
	held := 0.0
	for _, r := range task.For {
		if h.relations[r].retrained {
			targets = append(targets, r)
			held += h.relations[r].count
		}
	}
	if held == 0 {
		return nil, nil
	}
	if err := task.Reserve(h.graph.Bytes()); err != nil {
		return nil, err
	}
	task.For = targets
	task.Previous = nil // it has seen the held-out edges
	g := restate.Select(h.graph, targets, func(e models.Edge) bool { return !h.relations[e.Relation].retrained || !h.has(e) })
	trained, err := method.Train(ctx, g, task)
	if isDataError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return retrained{trained.(models.Ranker), g}, nil
}

// retrained is a model for which the held-out edges are lost: it was trained
// without them, and answers from a graph that lacks them.
type retrained struct {
	models.Ranker
	graph *models.Graph
}

func (r retrained) Scorer(_ *models.Graph, step models.Step) (models.Scorer, error) {
	scorer, err := r.Ranker.Scorer(r.graph, step)
	return nothingToHide{scorer}, err
}

type nothingToHide struct{ models.Scorer }

func (n nothingToHide) Score(ctx context.Context, q models.Question) models.Scores {
	q.Hidden = nil
	return n.Scorer.Score(ctx, q)
}
