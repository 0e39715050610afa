package ranking

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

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
	pooled := untrainedCurve().refit(slices.Concat(examples...), m.link(), pooledFirmness)
	return inParallel(ctx, task.Runtime, "calibrating", len(steps), func(_ context.Context, i int) error {
		c := m.steps[steps[i]]
		c.curve.weights = pooled.refit(examples[i], m.link(), ownFirmness).weights
		if len(observed[i]) == 0 {
			c.curve.weights[inMass] = 0 // the usual mass is unknown
		}
		for _, o := range observed[i] {
			m.record(c, o)
		}
		for b := range c.reliability {
			bin := &c.reliability[b]
			if bin.Right = min(bin.Right, bin.Count); bin.Count < 1e-6 {
				*bin = metrics.Bin{}
			}
		}
		return nil
	})
}

// link says how the observations bear on a probability. Only with a profile is
// a pair that is not held out known to be wrong; otherwise see trial.
func (m *Model) link() link {
	if len(m.profile) > 0 {
		return rightOrWrong
	}
	return rightOrUnknown
}

func (m *Model) record(c *calibration, o observation) {
	score := c.curve.probability(o.situation, o.raw)
	c.reliability.Add(metrics.Outcome{Score: score, Right: o.heldOut}, o.weight)
	if o.heldOut && len(m.profile) == 0 {
		// It stands for one of the missing pairs, which are counted already.
		c.reliability.Add(metrics.Outcome{Score: score}, -o.weight)
	}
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
		*m.steps[plan.step] = calibration{sources: plan.likeness, answers: counts.answerKind(g, plan.step)}
		asker, err := m.Ask(g, plan.step, clock)
		if err != nil {
			return err
		}
		defer asker.Release()
		for _, t := range plan.trials(m.profile) {
			if observed[i] = asker.observe(ctx, observed[i], t); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		return nil
	})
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
		examples[i] = example{inputs[:], o.heldOut, o.weight}
	}
	return examples
}
