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
	clock *models.Clock
	held  holdout
	// ranker is the model, and witness what shows how it scores lost edges: the
	// model itself, its rehearsal, or nil if that had too little to learn from.
	ranker, witness models.Ranker
}

// stepFit is one step's calibration while it is being fitted.
type stepFit struct {
	calibration
	step   models.Step
	trials []trial
	// observed is what the witness showed.
	observed []observation
	examples []example
}

// calibrate fits one curve to all the steps that the model answers, and then
// each step's own curve near it, so that small relations borrow from the rest.
func (c calibrator) calibrate(ctx context.Context) (*Model, error) {
	fits, err := c.plan(ctx, answerable(c.ranker, c.graph, c.task.For))
	if err == nil {
		err = c.gather(ctx, fits)
	}
	if err != nil {
		return nil, err
	}
	var all []example
	for _, fit := range fits {
		all = append(all, fit.examples...)
	}
	pooled := pooledCurve(all, c.isProfiled())
	err = inParallel(ctx, c.task.Runtime, "calibrating", len(fits), func(_ context.Context, i int) error {
		fits[i].finish(pooled, c.isProfiled())
		return nil
	})
	m := &Model{setup: c.setup, ranker: c.ranker, steps: map[models.Step]storedCalibration{}}
	for _, fit := range fits {
		fitted := fit.calibration
		m.steps[fit.step] = storedCalibration{len(fit.observed) > 0, func() (*calibration, error) { return &fitted, nil }}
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

// plan returns each step's fit with its trials, and without a curve.
func (c calibrator) plan(ctx context.Context, steps []models.Step) ([]stepFit, error) {
	counts, fits := takeCensus(c.graph, steps), make([]stepFit, len(steps))
	return fits, inParallel(ctx, c.task.Runtime, "calibrating", len(steps), func(ctx context.Context, i int) error {
		fit, step := &fits[i], steps[i]
		fit.step, fit.sources, fit.answers = step, counts.likeness(c.graph, step), counts.answerKind(c.graph, step)
		if c.witness == nil {
			return nil
		}
		asker, err := c.newAsker(c.witness, c.graph, step, c.clock, &fit.calibration)
		if isDataError(err) { // a rehearsal may answer fewer steps
			return nil
		} else if err != nil {
			return err
		}
		defer asker.Release()
		plan := trialPlan{graph: c.graph, step: step, holdout: c.held, sources: counts.sources[step], likeness: fit.sources}
		plan.share = asker.affordableShare(ctx, plan)
		fit.trials = plan.trials(c.profile)
		return nil
	})
}

// gather runs the trials, and fills in each fit's examples and usual mass.
func (c calibrator) gather(ctx context.Context, fits []stepFit) error {
	witnessed, err := c.observe(ctx, c.witness, fits)
	own := witnessed
	if _, rehearsed := c.witness.(rehearsal); rehearsed && err == nil {
		own, err = c.observe(ctx, c.ranker, fits) // each training gives raw scores a level of its own
	}
	for i := range fits {
		fits[i].observed, fits[i].examples = witnessed[i], examplesOf(witnessed[i])
		fits[i].curve.usualMass = usualMass(own[i])
	}
	return err
}

// observe returns what a ranker shows in each fit's trials.
func (c calibrator) observe(ctx context.Context, ranker models.Ranker, fits []stepFit) ([][]observation, error) {
	const batchSize = 32
	type batch struct {
		fit      int
		trials   []trial
		observed []observation
	}
	var batches []batch
	for i := range fits {
		for trials := range slices.Chunk(fits[i].trials, batchSize) {
			batches = append(batches, batch{fit: i, trials: trials})
		}
	}
	err := inParallel(ctx, c.task.Runtime, "calibrating", len(batches), func(ctx context.Context, i int) error {
		b, fit := &batches[i], &fits[batches[i].fit]
		asker, err := c.newAsker(ranker, c.graph, fit.step, c.clock, &fit.calibration)
		if err == nil {
			defer asker.Release()
			b.observed = asker.observe(ctx, b.trials)
		}
		return err
	})
	observed := make([][]observation, len(fits))
	for _, b := range batches {
		observed[b.fit] = append(observed[b.fit], b.observed...)
	}
	return observed, err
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
