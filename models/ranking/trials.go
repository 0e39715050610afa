package ranking

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// trial is one source whose questions calibrate a model.
//
// Which of a graph's missing pairs are lost edges is unknown, but a lost edge
// looks like a stored one that is hidden. So the probability at some score is
// the number of hidden edges that get it, scaled to lostShare, over the number
// of missing pairs that do (after Elkan and Noto, 2008).
type trial struct {
	source models.Node
	// held lists the source's answers that training did not fit.
	held []models.Node
	// weight is that of each missing pair, where a held-out edge has 1.
	weight float64
}

// trialPlan draws the trials along one step.
type trialPlan struct {
	graph    *models.Graph
	step     models.Step
	holdout  holdout
	sources  []models.Node
	likeness likeness
}

func (p trialPlan) trials(profile []models.Relation) []trial {
	if len(profile) > 0 {
		return p.profiled(profile)
	}
	trials := p.answered()
	if len(trials) == 0 {
		return nil
	}
	return append(trials, p.unanswered(max(4, len(trials)/2))...)
}

func (p trialPlan) rate() float64 { return p.holdout.rates[p.step.Relation()] }

// unit is the weight of a missing pair that stands only for itself.
func (p trialPlan) unit() float64 { return p.rate() * (1 - lostShare) / lostShare }

// profiled returns a trial for each held-out node that has a profile, whether
// or not it has answers.
func (p trialPlan) profiled(profile []models.Relation) []trial {
	var trials []trial
	for n := range models.Node(p.graph.Nodes) {
		if p.holdout.node(n) < p.rate() && hasProfile(p.graph, n, profile) && p.likeness.of(p.graph, n) > 0 {
			trials = append(trials, trial{n, p.graph.Row(n).Neighbours(p.step), 1})
		}
	}
	return trials
}

func hasProfile(g *models.Graph, n models.Node, profile []models.Relation) bool {
	row := g.Row(n)
	return slices.ContainsFunc(profile, func(r models.Relation) bool { return row.Neighbours(r.Forward()) != nil })
}

// answered returns a trial for each source of a held-out edge.
func (p trialPlan) answered() []trial {
	var trials []trial
	for _, source := range p.sources {
		var held []models.Node
		answers := p.graph.Row(source).Neighbours(p.step)
		for _, answer := range answers {
			if p.holdout.has(p.graph.EdgeOf(source, p.step, answer, 1)) {
				held = append(held, answer)
			}
		}
		if len(held) > 0 {
			chosen := 1 - math.Pow(1-p.rate(), float64(len(answers)))
			trials = append(trials, trial{source, held, p.unit() / chosen})
		}
	}
	return trials
}

// unanswered returns trials for nodes without answers. It prefers those that
// resemble sources, as they get the high scores.
func (p trialPlan) unanswered(count int) []trial {
	const probesPerTrial = 400
	stride := max(1, p.graph.Nodes/(probesPerTrial*count))
	sizes := make([]float64, p.graph.Nodes/stride)
	for i := range sizes {
		n := models.Node(i * stride)
		if row := p.graph.Row(n); len(row.Runs) > 0 && row.Neighbours(p.step) == nil {
			sizes[i] = p.likeness.of(p.graph, n)
		}
	}
	var trials []trial
	sampleBySize(sizes, count, func(i int, standsFor float64) {
		trials = append(trials, trial{source: models.Node(i * stride), weight: p.unit() * float64(stride) * standsFor})
	})
	return trials
}

// sampleBySize takes about count items at even intervals of their total size,
// and says for how many like it each one stands (Madow, 1949).
func sampleBySize(sizes []float64, count int, take func(i int, standsFor float64)) {
	interval := floats.Sum(sizes) / float64(count)
	passed := interval / 2
	for i, size := range sizes {
		if size == 0 {
			continue
		}
		if size >= interval {
			take(i, 1)
		} else if passed += size; passed >= interval {
			passed -= interval
			take(i, interval/size)
		}
	}
}

// observation is one candidate of one trial.
type observation struct {
	situation
	raw     float32
	heldOut bool
	weight  float64
}

// leastShare leaves out the faintest candidates, so that a curve is fitted
// where scores matter.
const leastShare = 1e-4

// observe appends a sample of a trial's missing pairs, and its held-out edges.
func (a *Asker) observe(ctx context.Context, observed []observation, t trial) []observation {
	const sampleSize = 16
	q := models.Question{Source: t.source}
	s := a.score(ctx, q)
	shares := make([]float64, len(a.open))
	for i, c := range a.open {
		if share := s.share(c.raw); share >= leastShare && !contains(t.held, c.node) && a.eligible(c.node) {
			shares[i] = share
		}
	}
	sampleBySize(shares, sampleSize*min(max(1, len(t.held)), mostHiddenAlone), func(i int, standsFor float64) {
		observed = append(observed, observation{s, a.open[i].raw, false, t.weight * standsFor})
	})
	if a.graph.Row(t.source).Degree() == 1 {
		return observed // without its one edge the node would not exist
	}
	for _, q.Hidden = range a.groups(t.held) {
		if ctx.Err() != nil {
			break
		}
		if !a.profiled {
			s = a.score(ctx, q)
		}
		for _, c := range a.open.pick(q.Hidden) {
			if c.raw != noEvidence && s.share(c.raw) >= leastShare {
				observed = append(observed, observation{s, c.raw, true, 1})
			}
		}
	}
	return observed
}
