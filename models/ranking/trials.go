package ranking

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// trial is one question as it would be asked of a graph that had lost
// lostShare of its edges. Only a sample of such questions is asked, so each
// stands for others, in units of one held-out edge.
type trial struct {
	source models.Node
	// hidden lists the lost answers, and held those of them that training did
	// not fit. The rest are neither right nor wrong.
	hidden, held []models.Node
	// wrongWeight is the weight of each wrong answer.
	wrongWeight float64
}

// trialPlan draws the trials along one step.
type trialPlan struct {
	graph    *models.Graph
	step     models.Step
	holdout  holdout
	sources  []models.Node
	likeness likeness
}

func (p trialPlan) rate() float64 { return p.holdout.rates[p.step.Relation()] }

// profiled returns a trial for each held-out node that has a profile, whether
// or not it has answers.
func (p trialPlan) profiled(profile []models.Relation) []trial {
	var trials []trial
	for n := range models.Node(p.graph.Nodes) {
		if p.holdout.node(n) < p.rate() && hasProfile(p.graph, n, profile) && p.likeness.of(p.graph, n) > 0 {
			answers := p.graph.Row(n).Neighbours(p.step)
			trials = append(trials, trial{n, answers, answers, 1})
		}
	}
	return trials
}

func hasProfile(g *models.Graph, n models.Node, profile []models.Relation) bool {
	row := g.Row(n)
	return slices.ContainsFunc(profile, func(r models.Relation) bool { return row.Neighbours(r.Forward()) != nil })
}

// mixed returns trials for sources that have lost answers, for sources that
// have lost none, and for nodes that never had any.
func (p trialPlan) mixed() []trial {
	trials := p.withLostAnswers()
	if len(trials) == 0 {
		return nil
	}
	count := max(4, len(trials)/3)
	return slices.Concat(trials, p.complete(count), p.unanswered(count))
}

func (p trialPlan) withLostAnswers() []trial {
	var trials []trial
	for _, source := range p.sources {
		t, row := trial{source: source}, p.graph.Row(source)
		answers := row.Neighbours(p.step)
		for _, answer := range answers {
			draw := p.holdout.edge(p.graph.EdgeOf(source, p.step, answer, 1))
			if draw < lostShare {
				t.hidden = append(t.hidden, answer)
			}
			if draw < p.rate() {
				t.held = append(t.held, answer)
			}
		}
		// A node that had lost every edge would not exist to be asked about.
		if len(t.held) > 0 && len(t.hidden) < row.Degree() {
			t.wrongWeight = p.rate() / lostShare * anyOf(lostShare, len(answers)) / anyOf(p.rate(), len(answers))
			trials = append(trials, t)
		}
	}
	return trials
}

// anyOf is the chance that any of n edges is drawn, each at the given rate.
func anyOf(rate float64, n int) float64 { return 1 - math.Pow(1-rate, float64(n)) }

func (p trialPlan) complete(count int) []trial {
	sizes := make([]float64, len(p.sources))
	for i, source := range p.sources {
		sizes[i] = 1 - anyOf(lostShare, len(p.graph.Row(source).Neighbours(p.step)))
	}
	var trials []trial
	sampleBySize(sizes, count, func(i int, standsFor float64) {
		trials = append(trials, trial{source: p.sources[i], wrongWeight: p.rate() / lostShare * sizes[i] * standsFor})
	})
	return trials
}

// unanswered prefers the nodes that resemble sources, as they get the high scores.
func (p trialPlan) unanswered(count int) []trial {
	const probesPerTrial = 400
	stride := max(1, p.graph.Nodes/(probesPerTrial*count))
	sizes := make([]float64, p.graph.Nodes/stride)
	for i := range sizes {
		n := models.Node(i * stride)
		if row := p.graph.Row(n); row.Degree() > 0 && row.Neighbours(p.step) == nil {
			sizes[i] = p.likeness.of(p.graph, n)
		}
	}
	var trials []trial
	sampleBySize(sizes, count, func(i int, standsFor float64) {
		trials = append(trials, trial{source: models.Node(i * stride), wrongWeight: p.rate() / lostShare * float64(stride) * standsFor})
	})
	return trials
}

// sampleBySize takes about count items at even intervals of their total size,
// and says for how many like it each one stands (Madow, 1949).
func sampleBySize(sizes []float64, count int, take func(i int, standsFor float64)) {
	total := 0.0
	for _, size := range sizes {
		total += size
	}
	interval := total / float64(count)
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
