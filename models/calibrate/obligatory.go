package calibrate

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/logistic"
	"github.com/kgdb/kgdb/models/metrics"
)

// obligation scores an obligatory attribute: a step along which every node of some
// kind has one answer (Lajus and Suchanek, 2018). For a source that has none stored,
//
//	P(true) = P(it has lost its answer) · P(this is the answer | it has one)
//
// The first factor comes from counts of nodes. The second is fitted to the held-out
// answers, whose rivals count as wrong by the partial completeness assumption
// (Galárraga et al., 2013). Neither supposes that all nodes lose edges alike.
type obligation struct {
	lost lossChances
	// weights are those of the second factor's curve.
	weights [curveInputs]float64
}

// givenAnswer returns the curve of the second factor.
func (o *obligation) givenAnswer(usualMass float64) curve {
	return curve{weights: o.weights, usualMass: usualMass, sharpness: 1, scale: 1}
}

// probability grows with the raw score. The curve is too low for a source that is
// barely known, and the obligation for one whose traits say little, so it takes the higher.
func (c *calibration) probability(q queryFeatures, raw float32) float64 {
	p := c.curve.probability(q, raw)
	if c.obligation == nil || q.lost == 0 {
		return p
	}
	q.propensity = 1
	given := c.obligation.givenAnswer(c.usualMass)
	return max(p, q.lost*given.probability(q, raw))
}

// lossChance returns the chance that a source without an answer has lost an obligatory one.
func (c *calibration) lossChance(g *models.Graph, source models.Node) float64 {
	if c.obligation == nil {
		return 0
	}
	return c.obligation.lost.of(g, source)
}

// fitObligations fits the steps that have an obligation, and then their reverse steps.
func fitObligations(ctx context.Context, t trainer, fits []stepFit) error {
	if err := fitGivenAnswers(ctx, t, fits); err != nil {
		return err
	}
	relations := byRelation(fits)
	return t.task.Parallel(ctx, progressDetail, len(relations), func(ctx context.Context, i int) error {
		return reconcile(ctx, t, relations[i])
	})
}

// fitGivenAnswers fits the second factors. It drops an obligation that has too few examples.
func fitGivenAnswers(ctx context.Context, t trainer, fits []stepFit) error {
	observed, err := t.observe(ctx, fits, func(fit *stepFit) models.Ranker {
		if fit.obligation == nil {
			return nil
		}
		return t.unfitted(fit)
	}, (*Scorer).observeOnlyAnswers)
	if err != nil {
		return err
	}
	examples := make([][]logistic.Example, len(fits))
	for i := range fits {
		examples[i] = examplesOf(observed[i], usualMass(fits[i].observed))
	}
	f := fitter{labelled: true}
	pooled := f.fit(f.start(), ofModel, slices.Concat(examples...), 0)
	for i := range fits {
		fit := &fits[i]
		if countHeldOut(observed[i]) < tuning.fewestOnlyAnswers {
			fit.obligation = nil
			continue
		}
		fit.obligation.weights = f.fit(pooled, ofStep, examples[i], 0).weights
		given := fit.obligation.givenAnswer(usualMass(fit.observed))
		fit.reliability = metrics.Reliability{}
		for _, o := range observed[i] {
			fit.reliability.Add(metrics.Outcome{Score: given.probability(o.queryFeatures, o.raw), Right: o.heldOut}, o.weight)
		}
	}
	return nil
}

func countHeldOut(observed []observation) (count int) {
	for _, o := range observed {
		if o.heldOut {
			count++
		}
	}
	return count
}

// reconcile brings a relation's missing share, and the curve of its other step, in
// line with an obligation.
func reconcile(ctx context.Context, t trainer, steps []stepFit) error {
	at := slices.IndexFunc(steps, func(fit stepFit) bool { return fit.obligation != nil })
	if at < 0 {
		return nil
	}
	attribute := &steps[at]
	missing := max(attribute.missing, predictedMissing(attribute))
	for i := range steps {
		steps[i].missing = missing
		if steps[i].obligation == nil {
			if err := fitToOtherEnd(ctx, t, &steps[i], attribute); err != nil {
				return err
			}
		}
	}
	return nil
}

// predictedMissing returns the missing share that the likely pairs alone add up to.
func predictedMissing(f *stepFit) float64 {
	c := f.asObserved()
	lost := 0.0
	for _, o := range f.observed {
		if p := c.probability(o.queryFeatures, o.raw); !o.heldOut && p > 0.5 {
			lost += p * o.weight / referenceOdds
		}
	}
	return min(Missing.Max, lost/(lost+float64(max(1, countHeldOut(f.observed)))))
}

// fitToOtherEnd refits the reverse step of an attribute, with the scores that some
// of its unstored pairs get from the attribute's end as soft labels. So the two
// ends agree on average, at no cost to a question, though single scores still differ.
func fitToOtherEnd(ctx context.Context, t trainer, reverse, attribute *stepFit) error {
	scorer, err := t.newScorer(t.unfitted(attribute), t.graph, attribute.step, t.clock, attribute.asObserved())
	if err != nil {
		return err
	}
	defer scorer.Release()
	before := reverse.asObserved()
	sizes := make([]float64, len(reverse.observed))
	for i, o := range reverse.observed {
		if !o.heldOut {
			sizes[i] = o.weight * math.Sqrt(before.probability(o.queryFeatures, o.raw))
		}
	}
	count := max(tuning.fewestSoftLabels, t.held.relations[reverse.step.Relation()].allowance)
	var examples []logistic.Example
	sampleBySize(sizes, int(count), 0.5, func(i int, _ float64) {
		o := reverse.observed[i]
		scorer.Score(ctx, scorer.forecast(o.candidate, nil))
		label := scorer.Probability(scorer.Candidates.Pick([]models.Node{o.source})[0].Raw)
		// The sample depends on the inputs alone, so it needs no importance weights.
		inputs := before.inputs(o.queryFeatures, o.raw)
		examples = append(examples,
			logistic.Example{Inputs: inputs[:], Positive: true, Weight: tuning.softLabelWeight * label},
			logistic.Example{Inputs: inputs[:], Weight: tuning.softLabelWeight * (1 - label)})
	})
	if len(examples) > 0 {
		reverse.curve = fitter{labelled: true}.fit(reverse.unsaturated(), ofStep, examples, 0)
		reverse.reliability = attribute.reliability
	}
	return ctx.Err()
}
