package ranking

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// calibration is what held-out questions along one step have shown.
type calibration struct {
	curve       curve
	sources     likeness
	reliability metrics.Reliability
	answers     answerKind
}

// calibrator fits the calibrations of one training.
type calibrator struct {
	setup
	graph *models.Graph
	task  models.Task
	held  holdout
	// ranker is the model, and witness what shows how it scores lost edges: the
	// model itself, its rehearsal, or nil if that had too little to learn from.
	ranker, witness models.Ranker
}

// stepFit is one step's calibration while it is being fitted.
type stepFit struct {
	calibration
	observed []observation
	examples []example
}

// calibrate fits one curve to all the steps that the model answers, and then
// each step's own curve near it, so that small relations borrow from the rest.
func (c calibrator) calibrate(ctx context.Context) (*Model, error) {
	steps := answerable(c.ranker, c.graph, c.task.For)
	counts, clock := takeCensus(c.graph, steps), c.task.Clock(c.graph)
	fits := make([]stepFit, len(steps))
	err := inParallel(ctx, c.task.Runtime, "calibrating", len(steps), func(ctx context.Context, i int) (err error) {
		fits[i], err = c.observe(ctx, steps[i], counts, clock)
		return err
	})
	if err != nil {
		return nil, err
	}
	var all []example
	for _, fit := range fits {
		all = append(all, fit.examples...)
	}
	pooled := pooledCurve(all, c.isProfiled())
	err = inParallel(ctx, c.task.Runtime, "calibrating", len(steps), func(_ context.Context, i int) error {
		fits[i].finish(pooled, c.isProfiled())
		return nil
	})
	m := &Model{setup: c.setup, ranker: c.ranker, steps: map[models.Step]storedCalibration{}}
	for i, step := range steps {
		fitted := fits[i].calibration
		m.steps[step] = storedCalibration{len(fits[i].observed) > 0, func() (*calibration, error) { return &fitted, nil }}
	}
	return m, err
}

// answerable lists the steps of relations along which a ranker answers.
func answerable(ranker models.Ranker, g *models.Graph, relations []models.Relation) []models.Step {
	var steps []models.Step
	for _, r := range relations {
		for _, step := range slices.Compact([]models.Step{r.Forward(), g.Reverse(r.Forward())}) {
			if scorer, err := ranker.Scorer(g, step); err == nil {
				scorer.Release()
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// observe returns a step's fit, but for its curve's weights.
func (c calibrator) observe(ctx context.Context, step models.Step, counts census, clock *models.Clock) (fit stepFit, err error) {
	fit.sources, fit.answers = counts.likeness(c.graph, step), counts.answerKind(c.graph, step)
	plan := trialPlan{graph: c.graph, step: step, holdout: c.held, sources: counts.sources[step], likeness: fit.sources}
	observe := func(ranker models.Ranker) ([]observation, error) {
		asker, err := c.newAsker(ranker, c.graph, step, clock, &fit.calibration)
		if err != nil {
			return nil, err
		}
		defer asker.Release()
		return asker.observe(ctx, plan)
	}
	if c.witness == nil {
		return fit, nil
	}
	if fit.observed, err = observe(c.witness); isDataError(err) { // a rehearsal may answer fewer steps
		return fit, nil
	}
	own := fit.observed
	if _, rehearsed := c.witness.(rehearsal); rehearsed && err == nil {
		own, err = observe(c.ranker) // each training gives raw scores a level of its own
	}
	fit.curve.usualMass = usualMass(own)
	fit.examples = examplesOf(fit.observed)
	return fit, err
}

func usualMass(observed []observation) float64 {
	total, count := 0.0, 0.0
	for _, o := range observed {
		if !o.heldOut {
			total, count = total+o.logMass, count+1
		}
	}
	return total / max(1, count)
}

func examplesOf(observed []observation) []example {
	c, examples := curve{usualMass: usualMass(observed)}, make([]example, len(observed))
	for i, o := range observed {
		inputs := c.inputs(o.situation, o.raw)
		examples[i] = example{inputs[:], o.heldOut, o.weight}
	}
	return examples
}

// finish fits the curve, and compares it with what was observed.
func (f *stepFit) finish(pooled curve, profiled bool) {
	f.curve.weights = pooled.ownWeights(f.examples, profiled)
	witnessed := curve{f.curve.weights, usualMass(f.observed)}
	for _, o := range f.observed {
		score := witnessed.probability(o.situation, o.raw)
		f.reliability.Add(metrics.Outcome{Score: score, Right: o.heldOut}, o.weight)
		if o.heldOut && !profiled {
			// It stands for one of the missing pairs, which are counted already.
			f.reliability.Add(metrics.Outcome{Score: score}, -o.weight)
		}
	}
	for b := range f.reliability {
		bin := &f.reliability[b]
		if bin.Right = min(bin.Right, bin.Count); bin.Count < 1e-6 {
			*bin = metrics.Bin{}
		}
	}
}
