package pra

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/models"
)

// study settles the features and fits their weights. The lessons of the trial are
// asked again, since only a fitted model knows which wrong answers to keep.
func (t *trainer) study(ctx context.Context, lessons []lesson) error {
	if err := t.explore(ctx, lessons); err != nil {
		return err
	}
	f, err := t.learn(ctx, lessons, finalEpochs)
	if err != nil {
		return err
	}
	// The others' weights must make up for a feature that the user's limits drop.
	for wanted := t.qualified(ctx, f); slices.Contains(wanted, false); wanted = t.qualified(ctx, f) {
		t.keep(wanted, f.examples)
		if f, err = t.fit(ctx, f.examples, trialEpochs); err != nil {
			return err
		}
	}
	t.choosePopular(ctx, f.examples)
	return nil
}

// Passes over the examples.
const trialEpochs, finalEpochs = 3, 4

// explore looks for the paths that the model lacks, tries them on some of the
// lessons and drops the features that do not pay.
func (t *trainer) explore(ctx context.Context, lessons []lesson) error {
	depth, rounds := t.depthFor(len(lessons)), t.budget.rounds
	if depth > shortDepth+min(1, len(t.profile)) {
		rounds++ // long paths are too many to be found at the first attempt
	}
	contrasts := t.firstContrasts(lessons)
	for t.round = 1; t.round <= rounds; t.round++ {
		if err := t.findPaths(ctx, contrasts, depth); err != nil {
			return err
		}
		batch := t.afford(lessons, t.budget.trial)
		if t.round < rounds { // its mistakes guide the next search, which is tried on other lessons
			batch = t.searched(lessons)
		}
		f, err := t.learn(ctx, batch, trialEpochs)
		if err != nil {
			return err
		}
		if t.round < rounds {
			contrasts = t.mistakes(f, batch)
		}
		t.keep(t.ration(f.gains(ctx), batch), nil)
		t.choosePopular(ctx, f.examples)
	}
	return nil
}

func (t *trainer) bindWorkers() {
	for _, w := range t.workers {
		w.bind(t.graph, t.rules, t.reading)
		w.tallies, w.work = make([]tally, len(t.rules.features)), make([]int64, t.rules.trie.Len())
	}
}

// learn asks the lessons and fits their examples.
func (t *trainer) learn(ctx context.Context, lessons []lesson, epochs int) (*fitter, error) {
	t.bindWorkers()
	examples := make([]example, len(lessons))
	var bytes atomic.Int64
	err := models.InParallel(ctx, len(t.workers), len(lessons), func(ctx context.Context, worker, i int) error {
		w := t.workers[worker]
		w.counts = t.periodOf(lessons[i].source).constants
		examples[i] = w.example(ctx, t.question(lessons[i]), t.budget.negatives, t.random(i))
		return cmp.Or(w.err, t.claim.cover(t.task.Runtime, bytes.Add(examples[i].bytes())))
	})
	if err != nil {
		return nil, err
	}
	t.gatherTallies()
	return t.fit(ctx, examples, epochs)
}

// gatherTallies tells each feature how its walks fared in the last examples.
func (t *trainer) gatherTallies() {
	for i := range t.rules.features {
		var sum tally
		for _, w := range t.workers {
			sum.right, sum.all = sum.right+w.tallies[i].right, sum.all+w.tallies[i].all
		}
		t.rules.features[i].walked = sum
	}
}

// fit sets the features' weights and merits from the examples.
func (t *trainer) fit(ctx context.Context, examples []example, epochs int) (*fitter, error) {
	// A few examples need more passes to move the weights as far.
	const enoughSteps = 1500
	epochs = max(epochs, min(2*epochs, enoughSteps/len(examples)))
	f := t.newFitter(examples)
	if err := f.fit(ctx, epochs, t.random(forFitting)); err != nil {
		return nil, err
	}
	for i := range t.rules.features {
		t.rules.features[i].weights = f.weights[i]
	}
	t.review(ctx, f)
	return f, nil
}
