package classify

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/logistic"
	"github.com/kgdb/kgdb/models/ranking"
)

// stack fits an ensemble of the classifiers that choose returns, and applies it.
func stack(ctx context.Context, job ranking.Job, task Task, effort float64, choose func(*labels) ([]baseClassifier, error)) ([]ranking.Pair, error) {
	const batchSize = 64
	l, err := newLabels(job, task, effort)
	if err != nil || len(l.unlabelled) == 0 {
		return nil, err
	}
	e := ensemble{labels: l}
	if e.classifiers, err = choose(l); err != nil {
		return nil, err
	}
	if err := e.fitSmoothing(ctx); err != nil {
		return nil, err
	}
	if err := e.fitWeights(ctx); err != nil {
		return nil, err
	}
	best := topk.NewShared(task.Limit, ranking.Pair.Compare, job.Reserve)
	batches := slices.Collect(slices.Chunk(l.unlabelled, batchSize))
	err = job.Parallel(ctx, "classifying", len(batches), func(ctx context.Context, i int) error {
		predictions := e.newPredictions()
		for _, n := range batches[i] {
			if err := cmp.Or(ctx.Err(), best.Add(e.likeliest(n, predictions, task.Wanted))); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return best.Sorted(), nil
}

// ensemble weighs the predictions of base classifiers.
type ensemble struct {
	*labels
	classifiers []baseClassifier
	// smoothing holds, for each classifier, the mass of votes that goes to the
	// classes' priors.
	smoothing []float64
	weights   []float64
}

func (e *ensemble) fitSmoothing(ctx context.Context) error {
	p := newPrediction()
	e.smoothing = slices.Repeat([]float64{math.SmallestNonzeroFloat32}, len(e.classifiers))
	for i, classifier := range e.classifiers {
		var totals []float64
		for _, n := range e.sample() {
			if err := ctx.Err(); err != nil {
				return err
			}
			p.fill(classifier, n)
			if p.total > 0 {
				totals = append(totals, p.total)
			}
		}
		if len(totals) > 0 {
			slices.Sort(totals)
			e.smoothing[i] = tuning.smoothing * totals[len(totals)/2]
		}
	}
	return nil
}

func (e *ensemble) fitWeights(ctx context.Context) error {
	predictions := e.newPredictions()
	var examples []logistic.Example
	for _, n := range e.sample() {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, class := range e.candidates(n, predictions) {
			examples = append(examples, logistic.Example{Inputs: e.inputs(class, predictions), Positive: slices.Contains(e.of[n], class), Weight: 1})
		}
	}
	// Before any example the classifiers count equally, and never against a class.
	size := len(e.classifiers)
	e.weights = logistic.Fit(examples, logistic.Linear, logistic.Prior{
		Mean:      append(slices.Repeat([]float64{1 / math.Sqrt(float64(size))}, size), 1, 0),
		Precision: slices.Repeat([]float64{tuning.precision}, size+2),
		Least:     append(make([]float64, size+1), math.Inf(-1)),
	})
	return nil
}

func (e *ensemble) newPredictions() []prediction {
	predictions := make([]prediction, len(e.classifiers))
	for i := range predictions {
		predictions[i] = newPrediction()
	}
	return predictions
}

// candidates fills the predictions for n and returns the classes worth scoring:
// the commonest, and those that lead a prediction.
func (e *ensemble) candidates(n models.Node, predictions []prediction) (classes []int) {
	for class := range min(len(e.classes), tuning.classesPerTally) {
		classes = append(classes, class)
	}
	for i, classifier := range e.classifiers {
		predictions[i].fill(classifier, n)
		for _, vote := range predictions[i].leading().votes {
			classes = append(classes, vote.class)
		}
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}

// inputs gives the log odds that each classifier adds to the class's prior odds,
// then those odds and a constant.
func (e *ensemble) inputs(class int, predictions []prediction) []float64 {
	prior := e.priors[class]
	inputs := make([]float64, 0, len(predictions)+2)
	for i, p := range predictions {
		k := e.smoothing[i] + tuning.fallibility*p.total
		votes := min(max(p.votes[class], 0), p.total)
		inputs = append(inputs, logistic.Logit((votes+k*prior)/(p.total+k))-logistic.Logit(prior))
	}
	return append(inputs, logistic.Logit(prior), 1)
}

func (e *ensemble) likeliest(n models.Node, predictions []prediction, want ranking.Wanted) []ranking.Pair {
	best := topk.New(want.PerSource, ranking.Pair.Compare)
	for _, class := range e.candidates(n, predictions) {
		if score := logistic.Sigmoid(floats.Dot(e.weights, e.inputs(class, predictions))); score >= want.MinScore {
			best.Add(ranking.Pair{Source: n, Target: e.classes[class], Score: score})
		}
	}
	return best.Sorted()
}
