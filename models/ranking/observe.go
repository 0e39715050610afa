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

// observe runs some trials, or fewer if ctx ends.
func (a *Asker) observe(ctx context.Context, trials []trial) (observed []observation) {
	for _, t := range trials {
		if t.weight > 0 {
			observed = a.observeMissing(ctx, observed, t)
		}
		if observed = a.observeHeld(ctx, observed, t); ctx.Err() != nil {
			break
		}
	}
	return observed
}

// affordableShare thins the trials of a method whose questions are dear. Their
// work costs more in a graph that outgrows the processor's caches.
func (a *Asker) affordableShare(ctx context.Context, plan trialPlan) float64 {
	const probes, workPerAllowance, cachedNodes = 4, 20_000, 50_000
	r := plan.step.Relation()
	held, allowance := plan.holdout.counts[r], plan.holdout.allowances[r]
	fewestHeld := math.Sqrt(allowance)
	if held <= fewestHeld || len(plan.sources) == 0 {
		return 1
	}
	work := 1
	for i := range probes {
		scores := a.scorer.Score(ctx, models.Question{Source: plan.sources[i*len(plan.sources)/probes], Leading: true})
		work += max(len(scores.Nodes), scores.Work)
	}
	questions := held + 2*max(sourcesPerHeldEdge*held, allowance)
	cost := questions * float64(work) / probes * math.Sqrt(max(1, float64(a.graph.Nodes)/cachedNodes))
	return min(1, max(fewestHeld/held, workPerAllowance*allowance/cost))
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
