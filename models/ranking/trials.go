package ranking

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// trial is one source whose question calibrates a model.
//
// Which of a graph's missing pairs are lost edges is unknown, but a lost edge
// looks like a stored one that is hidden. So the probability at some score is
// the number of hidden edges that get it, scaled to lostShare, over the number
// of missing pairs that do (after Elkan and Noto, 2008).
type trial struct {
	source models.Node
	// held lists the answers that training did not fit, if they are observed.
	held []models.Node
	// weight is that of each missing pair, where a held-out edge has 1. At 0
	// none is observed.
	weight float64
}

// sourcesPerHeldEdge is how many sources with answers, and how many without,
// show their missing pairs for each held-out edge. The surest missing pairs are
// a ninth as many as the stored ones like them, so they need the larger sample.
const sourcesPerHeldEdge = 2

// trialPlan draws the trials along one step.
type trialPlan struct {
	graph    *models.Graph
	step     models.Step
	holdout  holdout
	sources  []models.Node
	likeness likeness
	// share is the part of the held-out edges that there is time to observe.
	share float64
}

func (p trialPlan) trials(profile []models.Relation) []trial {
	if len(profile) > 0 {
		return p.profiled(profile)
	}
	trials, held, all := p.heldOut()
	if held == 0 {
		return nil
	}
	// The share that was drawn, not the share that was meant, scales them.
	unit := float64(held) / float64(all) * (1 - lostShare) / lostShare
	count := max(sourcesPerHeldEdge*held, int(p.share*p.holdout.allowances[p.step.Relation()]))
	return slices.Concat(trials, p.answered(count, unit), p.unanswered(count, unit))
}

func (p trialPlan) rate() float64 { return p.share * p.holdout.rates[p.step.Relation()] }

func (p trialPlan) answers(source models.Node) []models.Node {
	return p.graph.Row(source).Neighbours(p.step)
}

// profiled returns a trial for each held-out node that has a profile, whether
// or not it has answers.
func (p trialPlan) profiled(profile []models.Relation) []trial {
	var trials []trial
	for n := range models.Node(p.graph.Nodes) {
		if p.holdout.node(n) < p.rate() && hasProfile(p.graph, n, profile) && p.likeness.of(p.graph, n) > 0 {
			trials = append(trials, trial{n, p.answers(n), 1})
		}
	}
	return trials
}

func hasProfile(g *models.Graph, n models.Node, profile []models.Relation) bool {
	row := g.Row(n)
	return slices.ContainsFunc(profile, func(r models.Relation) bool { return row.Neighbours(r.Forward()) != nil })
}

// heldOut returns a trial for each source of a held-out edge, and counts those
// edges and all the step's.
func (p trialPlan) heldOut() (trials []trial, held, all int) {
	rate := p.rate()
	for _, source := range p.sources {
		t, answers := trial{source: source}, p.answers(source)
		for _, answer := range answers {
			if p.holdout.edge(p.graph.EdgeOf(source, p.step, answer, 1)) < rate {
				t.held = append(t.held, answer)
			}
		}
		held, all = held+len(t.held), all+len(answers)
		if len(t.held) > 0 && p.graph.Row(source).Degree() > 1 { // without its one edge the node would not exist
			trials = append(trials, t)
		}
	}
	return trials, held, all
}

// answered returns trials for the missing pairs of sources. It prefers those
// with many answers, as they have lost the most.
func (p trialPlan) answered(count int, unit float64) (trials []trial) {
	sizes := make([]float64, len(p.sources))
	for i, source := range p.sources {
		sizes[i] = float64(len(p.answers(source)))
	}
	sampleBySize(sizes, count, func(i int, standsFor float64) {
		trials = append(trials, trial{source: p.sources[i], weight: unit * standsFor})
	})
	return trials
}

// unanswered returns trials for nodes without answers. It prefers those that
// resemble sources, as they get the high scores.
func (p trialPlan) unanswered(count int, unit float64) (trials []trial) {
	const probesPerTrial = 100
	stride := max(1, p.graph.Nodes/(probesPerTrial*count))
	sizes := make([]float64, p.graph.Nodes/stride)
	for i := range sizes {
		n := models.Node(i * stride)
		if row := p.graph.Row(n); len(row.Runs) > 0 && row.Neighbours(p.step) == nil {
			sizes[i] = p.likeness.of(p.graph, n)
		}
	}
	sampleBySize(sizes, count, func(i int, standsFor float64) {
		trials = append(trials, trial{source: models.Node(i * stride), weight: unit * float64(stride) * standsFor})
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
