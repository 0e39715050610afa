package calibrate

import (
	"context"
	"errors"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/logistic"
	"github.com/kgdb/kgdb/models/internal/restate"
	"github.com/kgdb/kgdb/models/metrics"
)

// Train trains a method. It returns a *Model if the task has a FOR clause and
// the method ranks, and otherwise a model that Unwrap turns into the method's own.
func Train(ctx context.Context, method models.Method, g *models.Graph, task models.Task) (models.Model, error) {
	if len(task.For) == 0 {
		inner, err := method.Train(ctx, g, task)
		return uncalibrated{inner}, err
	}
	t := trainer{setup: setupOf(method, task), graph: g, task: task, clock: task.Clock(g)}
	t.held = newHoldout(g, task, t.isProfiled())
	if slices.ContainsFunc(task.For, func(r models.Relation) bool { return !t.held.relations[r].retrained }) {
		task.HeldOut = t.held.spares
	}
	inner, err := method.Train(ctx, g, task)
	ranker, ranks := inner.(models.Ranker)
	if err != nil || !ranks {
		return uncalibrated{inner}, err
	}
	t.ranker = ranker
	if t.retrained, err = t.held.retrain(ctx, method, t.task); err != nil {
		return nil, err
	}
	return t.calibrate(ctx)
}

// isDataError tells too little data from a failure.
func isDataError(err error) bool {
	_, is := errors.AsType[*models.DataError](err)
	return is
}

const progressDetail = "calibrating"

// trainer fits the calibrations of one model.
type trainer struct {
	setup
	graph *models.Graph
	task  models.Task
	clock *models.Clock
	held  holdout
	// retrained is the second model, or nil.
	ranker, retrained models.Ranker
}

// stepFit is one step's calibration while it is being fitted.
type stepFit struct {
	calibration
	step    models.Step
	queries []query
	// observed is how a model that never saw the held-out edges answers the queries.
	observed []observation
	examples []logistic.Example
	// leastOdds and chanceOdds go into its relation's oddsEvidence.
	leastOdds, chanceOdds float64
	missing               float64
}

func (t trainer) calibrate(ctx context.Context) (*Model, error) {
	fits, err := t.plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.gather(ctx, fits); err != nil {
		return nil, err
	}
	if err := t.fitCurves(ctx, fits); err != nil {
		return nil, err
	}
	if err := fitObligations(ctx, t, fits); err != nil {
		return nil, err
	}
	m := &Model{setup: t.setup, ranker: t.ranker, steps: map[models.Step]storedCalibration{}, missingBy: estimated}
	if t.task.Settings.Has(Missing) {
		m.missingBy = given
	}
	for _, fit := range fits {
		fitted := fit.calibration
		m.steps[fit.step] = storedCalibration{len(fit.observed) > 0, fit.missing, func() (*calibration, error) { return &fitted, nil }}
	}
	return m, nil
}

// fitCurves fits a curve to the whole model, then one near it to each relation,
// which shows its missing share, and then one near that to each step.
func (t trainer) fitCurves(ctx context.Context, fits []stepFit) error {
	f := fitter{labelled: t.isProfiled()}
	relations := byRelation(fits)
	pooled := f.fit(f.start(), ofModel, allExamples(fits), Missing.Min)
	shared := slices.Repeat([]curve{pooled}, len(relations))
	evidence := make([]oddsEvidence, len(relations))
	err := t.task.Parallel(ctx, progressDetail, len(relations), func(_ context.Context, i int) error {
		if len(relations) > 1 {
			shared[i] = f.fit(pooled, ofRelation, allExamples(relations[i]), Missing.Min)
		}
		evidence[i] = evidenceOf(shared[i], relations[i])
		return nil
	})
	if err != nil {
		return err
	}
	missing := slices.Repeat([]float64{t.task.Settings.Number(Missing)}, len(relations))
	if !t.task.Settings.Has(Missing) && !f.labelled {
		missing = estimateMissing(evidence)
	}
	return t.task.Parallel(ctx, progressDetail, len(relations), func(_ context.Context, i int) error {
		for j := range relations[i] {
			fit := &relations[i][j]
			own := f.finish(shared[i], fit.examples, missing[i])
			own.usualMass = fit.usualMass
			fit.curve = own
			fit.missing = missing[i]
			fit.measureReliability(f.labelled)
		}
		return nil
	})
}

// byRelation cuts fits, which are in order of step, into the one or two of each relation.
func byRelation(fits []stepFit) (relations [][]stepFit) {
	for len(fits) > 0 {
		steps := 1
		if len(fits) > 1 && fits[1].step.Relation() == fits[0].step.Relation() {
			steps = 2
		}
		relations = append(relations, fits[:steps])
		fits = fits[steps:]
	}
	return relations
}

func allExamples(fits []stepFit) (all []logistic.Example) {
	for _, fit := range fits {
		all = append(all, fit.examples...)
	}
	return all
}

// answerable lists the steps along which the model answers.
func (t trainer) answerable() (steps []models.Step) {
	for _, r := range t.task.For {
		for _, step := range slices.Compact([]models.Step{r.Forward(), t.graph.Reverse(r.Forward())}) {
			if scorer, err := t.ranker.Scorer(t.graph, step); err == nil {
				scorer.Release()
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// unfitted returns the model that was not fitted to a step's held-out edges, or nil.
func (t trainer) unfitted(fit *stepFit) models.Ranker {
	if t.held.relations[fit.step.Relation()].retrained {
		return t.retrained
	}
	return t.ranker
}

// plan returns each step's fit with its queries, and without a curve.
func (t trainer) plan(ctx context.Context) ([]stepFit, error) {
	steps := t.answerable()
	counts := countNodes(t.graph, steps, restate.Find(t.graph, t.task.For))
	coverage := newCoverage(t.graph, counts)
	fits := make([]stepFit, len(steps))
	return fits, t.task.Parallel(ctx, progressDetail, len(steps), func(ctx context.Context, i int) error {
		fit := &fits[i]
		fit.step = steps[i]
		fit.sources = counts.propensities(t.graph, fit.step)
		fit.answers = counts.answerKind(t.graph, fit.step)
		fit.leastOdds = counts.leastOdds(t.graph, fit.step, fit.sources)
		fit.chanceOdds = counts.chanceOdds(t.graph, fit.step)
		if !t.isProfiled() && !t.task.Settings.Has(Missing) {
			if lost, isObligatory := coverage.lossChances(fit.step, fit.sources); isObligatory {
				fit.obligation = &obligation{lost: lost}
			}
		}
		ranker := t.unfitted(fit)
		if ranker == nil {
			return nil
		}
		scorer, err := t.newScorer(ranker, t.graph, fit.step, t.clock, &fit.calibration)
		if isDataError(err) { // the second model may answer fewer steps
			return nil
		} else if err != nil {
			return err
		}
		defer scorer.Release()
		fit.queries = sampler{scorer, t.held, t.held.relations[fit.step.Relation()], counts.sources[fit.step]}.queries(ctx)
		return nil
	})
}

// gather asks the queries, and fills in each fit's examples and usual mass.
func (t trainer) gather(ctx context.Context, fits []stepFit) error {
	observed, err := t.observe(ctx, fits, t.unfitted, (*Scorer).observe)
	if err != nil {
		return err
	}
	// Each training gives raw scores a level of its own.
	own, err := t.observe(ctx, fits, func(fit *stepFit) models.Ranker {
		if t.held.relations[fit.step.Relation()].retrained {
			return t.ranker
		}
		return nil
	}, (*Scorer).observeMasses)
	for i := range fits {
		if own[i] == nil {
			own[i] = observed[i]
		}
		fits[i].observed = observed[i]
		fits[i].examples = examplesOf(observed[i], usualMass(observed[i]))
		fits[i].usualMass = usualMass(own[i])
	}
	return err
}

// observer asks some queries, or fewer if ctx ends.
type observer func(s *Scorer, ctx context.Context, queries []query) []observation

// observe asks each fit's queries of the ranker for its step, unless that is nil.
func (t trainer) observe(ctx context.Context, fits []stepFit, rankerFor func(*stepFit) models.Ranker, ask observer) ([][]observation, error) {
	const batchSize = 32
	type batch struct {
		fit      int
		queries  []query
		observed []observation
	}
	var batches []batch
	for i := range fits {
		if rankerFor(&fits[i]) == nil {
			continue
		}
		for queries := range slices.Chunk(fits[i].queries, batchSize) {
			batches = append(batches, batch{fit: i, queries: queries})
		}
	}
	err := t.task.Parallel(ctx, progressDetail, len(batches), func(ctx context.Context, i int) error {
		b := &batches[i]
		fit := &fits[b.fit]
		scorer, err := t.newScorer(rankerFor(fit), t.graph, fit.step, t.clock, &fit.calibration)
		if err != nil {
			return err
		}
		defer scorer.Release()
		b.observed = ask(scorer, ctx, b.queries)
		return nil
	})
	observed := make([][]observation, len(fits))
	for _, b := range batches {
		observed[b.fit] = append(observed[b.fit], b.observed...)
	}
	return observed, err
}

func usualMass(observed []observation) float64 {
	var total, count float64
	for _, o := range observed {
		if !o.heldOut {
			total += o.logMass
			count++
		}
	}
	return total / max(1, count)
}

func examplesOf(observed []observation, usualMass float64) []logistic.Example {
	c := curve{usualMass: usualMass}
	examples := make([]logistic.Example, len(observed))
	for i, o := range observed {
		inputs := c.inputs(o.queryFeatures, o.raw)
		examples[i] = logistic.Example{Inputs: inputs[:], Positive: o.heldOut, Weight: o.weight}
	}
	return examples
}

// asObserved returns the calibration for the model that answered the queries.
func (f *stepFit) asObserved() *calibration {
	c := f.calibration
	c.usualMass = usualMass(f.observed)
	return &c
}

// measureReliability compares the curve with what was observed.
func (f *stepFit) measureReliability(labelled bool) {
	seen := f.asObserved().curve
	for _, o := range f.observed {
		score := seen.probability(o.queryFeatures, o.raw)
		if !o.heldOut || labelled {
			f.reliability.Add(metrics.Outcome{Score: score, Right: o.heldOut}, o.weight)
			continue
		}
		// It stands for this many of the unstored pairs, which are counted already.
		f.reliability.Add(metrics.Outcome{Score: score, Right: true}, f.scale)
		f.reliability.Add(metrics.Outcome{Score: score}, -f.scale)
	}
	for b := range f.reliability {
		bin := &f.reliability[b]
		bin.Right = min(bin.Right, bin.Count)
		if bin.Count < 1e-6 {
			*bin = metrics.Bin{}
		}
	}
}
