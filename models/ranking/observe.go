package ranking

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/models"
)

// observation is one candidate of one trial.
type observation struct {
	situation
	raw     float32
	heldOut bool
	weight  float64
}

// leastShare leaves out the faintest candidates, so that a curve is fitted
// where scores matter.
const leastShare = models.FaintShare

// observe runs the trials that a plan affords.
func (a *Asker) observe(ctx context.Context, plan trialPlan) (observed []observation, err error) {
	plan.share = a.affordableShare(ctx, plan)
	for _, t := range plan.trials(a.profile) {
		if t.weight > 0 {
			observed = a.observeMissing(ctx, observed, t)
		}
		if observed = a.observeHeld(ctx, observed, t); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return observed, nil
}

// affordableShare thins the trials of a method that scores very many candidates
// for each question. A candidate costs more in a graph that outgrows the
// processor's caches.
func (a *Asker) affordableShare(ctx context.Context, plan trialPlan) float64 {
	const probes, mostCandidates, cachedNodes, fewestHeld = 4, 8e6, 50_000, 20
	held := plan.holdout.counts[plan.step.Relation()]
	if held <= fewestHeld || len(plan.sources) == 0 {
		return 1
	}
	candidates := 1
	for i := range probes {
		a.collect(ctx, models.Question{Source: plan.sources[i*len(plan.sources)/probes], Leading: true})
		candidates += len(a.open)
	}
	perHeldEdge := (1 + 2*sourcesPerHeldEdge) * float64(candidates) / probes * math.Sqrt(max(1, float64(a.graph.Nodes)/cachedNodes))
	return min(1, max(fewestHeld, mostCandidates/perHeldEdge)/held)
}

// forecast asks as a real question would: under a clock, before the source's
// contemporaries have their answers.
func (a *Asker) forecast(source models.Node, hidden []models.Node) models.Question {
	return models.Question{Source: source, Hidden: hidden, Unanswered: a.clock.Since(a.clock.Time(source))}
}

// observeMissing appends a sample of a trial's missing pairs.
func (a *Asker) observeMissing(ctx context.Context, observed []observation, t trial) []observation {
	const fewest, most = 10, 256
	s := a.score(ctx, a.forecast(t.source, nil))
	shares := make([]float64, len(a.open))
	for i, c := range a.open {
		if share := s.share(c.raw); share >= leastShare && !models.Among(t.held, c.node) && a.eligible(c.node) {
			shares[i] = share
		}
	}
	sampleBySize(shares, min(fewest+len(a.stored(t.source)), most), func(i int, standsFor float64) {
		observed = append(observed, observation{s, a.open[i].raw, false, t.weight * standsFor})
	})
	return observed
}

// observeHeld appends a trial's held-out edges, scored with themselves hidden.
func (a *Asker) observeHeld(ctx context.Context, observed []observation, t trial) []observation {
	for _, hidden := range a.groups(t.held) {
		s := a.score(ctx, a.forecast(t.source, hidden))
		for _, c := range a.open.pick(hidden) {
			if c.raw != noEvidence && s.share(c.raw) >= leastShare {
				observed = append(observed, observation{s, c.raw, true, 1})
			}
		}
	}
	return observed
}
