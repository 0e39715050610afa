package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// observation is one candidate of one trial.
type observation struct {
	situation
	raw    float32
	right  bool
	weight float64
}

// calibrate fits one curve to all steps together, and then each step's own
// curve near it, so that small relations borrow from the rest.
func (m *Model) calibrate(ctx context.Context, g *models.Graph, task models.Task, held holdout) error {
	const pooledFirmness, ownFirmness = 3, 5
	steps := m.answerable(g, task.For)
	observed, err := m.observeAll(ctx, g, task, held, steps)
	if err != nil {
		return err
	}
	examples := make([][]example, len(steps))
	for i, step := range steps {
		c := &m.steps[step].curve
		c.usualMass = usualMass(observed[i])
		examples[i] = c.examples(observed[i])
	}
	pooled := untrainedCurve().refit(slices.Concat(examples...), pooledFirmness)
	return inParallel(ctx, task.Runtime, "calibrating", len(steps), func(_ context.Context, i int) error {
		c := m.steps[steps[i]]
		c.curve.weights = pooled.refit(examples[i], ownFirmness).weights
		if len(observed[i]) == 0 {
			c.curve.weights[inMass] = 0 // the usual mass is unknown
		}
		for _, o := range observed[i] {
			c.reliability.Add(metrics.Outcome{Score: c.curve.probability(o.situation, o.raw), Right: o.right}, o.weight)
		}
		return nil
	})
}

// answerable lists the steps of relations along which the ranker answers.
func (m *Model) answerable(g *models.Graph, relations []models.Relation) []models.Step {
	var steps []models.Step
	for _, r := range relations {
		for _, step := range slices.Compact([]models.Step{r.Forward(), g.Reverse(r.Forward())}) {
			if scorer, err := m.ranker.Scorer(g, step); err == nil {
				scorer.Release()
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// observeAll fills m.steps and returns what the trials along each step showed.
func (m *Model) observeAll(ctx context.Context, g *models.Graph, task models.Task, held holdout, steps []models.Step) ([][]observation, error) {
	m.steps = map[models.Step]*calibration{}
	for _, step := range steps {
		m.steps[step] = new(calibration)
	}
	counts, clock := takeCensus(g, steps), task.Clock(g)
	observed := make([][]observation, len(steps))
	return observed, inParallel(ctx, task.Runtime, "calibrating", len(steps), func(ctx context.Context, i int) error {
		plan := trialPlan{g, steps[i], held, counts.sources[steps[i]], counts.likeness(g, steps[i])}
		m.steps[plan.step].sources = plan.likeness
		asker, err := m.Ask(g, plan.step, clock)
		if err != nil {
			return err
		}
		defer asker.Release()
		for _, t := range plan.trials(m.profile) {
			if err := ctx.Err(); err != nil {
				return err
			}
			observed[i] = asker.observe(observed[i], t)
		}
		return nil
	})
}

func (p trialPlan) trials(profile []models.Relation) []trial {
	if len(profile) > 0 {
		return p.profiled(profile)
	}
	return p.mixed()
}

// observe appends a trial's right answers and a sample of its wrong ones. It
// leaves out the faintest of both, so that the curve fits where scores matter.
func (a *Asker) observe(observed []observation, t trial) []observation {
	const wrongPerTrial, leastShare = 16, 1e-4
	s := a.score(models.Question{Source: t.source, Hidden: t.hidden})
	shares := make([]float64, len(a.open))
	for i, c := range a.open {
		share := math.Exp(float64(c.raw) - s.logMass)
		switch {
		case share < leastShare:
		case contains(t.held, c.node):
			observed = append(observed, observation{s, c.raw, true, 1})
		case !contains(t.hidden, c.node):
			shares[i] = share
		}
	}
	sampleBySize(shares, wrongPerTrial, func(i int, standsFor float64) {
		observed = append(observed, observation{s, a.open[i].raw, false, t.wrongWeight * standsFor})
	})
	return observed
}

func usualMass(observed []observation) float64 {
	total := 0.0
	for _, o := range observed {
		total += o.logMass
	}
	return total / float64(max(1, len(observed)))
}

func (c *curve) examples(observed []observation) []example {
	examples := make([]example, len(observed))
	for i, o := range observed {
		inputs := c.inputs(o.situation, o.raw)
		examples[i] = example{inputs[:], o.right, o.weight}
	}
	return examples
}
