package pra

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/internal/search"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/fit"
	"github.com/kgdb/kgdb/models/pra/internal/rules"
	"github.com/kgdb/kgdb/models/pra/internal/sample"
	"github.com/kgdb/kgdb/models/walk"
)

// learner trains the features of one step:
//
//  1. It draws training queries, lists the features that need no search, and
//     counts the rules with constants.
//  2. In each of a few rounds it searches for paths, fits all features on a
//     screening batch of queries, and prunes those that do not pay for their walks.
//     A later round searches the pairs that the model so far gets wrong.
//  3. It fits the remaining features on all the queries, and applies the user's
//     limits. The screening batch is sampled afresh, since only a fitted model
//     knows which negatives are hard.
//
// It can then make the examples of a second stage: see second.go.
type learner struct {
	*config
	space *workspace
	graph *models.Graph
	data  *sample.Queries
	set   *feature.Set

	queries []sample.Query
	// pastRules holds, for each period, the rules as counted before it.
	pastRules []*rules.Table
	tried     search.PathSet
	round     int
}

// batch is some queries' examples, with the model that was fitted to them.
type batch struct {
	examples     []fit.Example
	measurements sample.Measurements
	model        *fit.Model
}

func newLearner(c *config, space *workspace, set *feature.Set, data *sample.Queries) *learner {
	return &learner{config: c, space: space, graph: data.Graph, data: data, set: set, tried: search.PathSet{}}
}

// The streams of random numbers, besides those that a query's or a pair's index names.
const (
	queryStream = -1 - iota
	countingStream
	pairStream
	fittingStream
	independentStream
	reserveStream
)

// random returns the generator for one piece of work in this round, so that no
// result depends on which goroutine does it.
func (l *learner) random(stream int) *rand.Rand {
	const goldenRatio = 0x9E3779B97F4A7C15 // spreads small numbers over all 64 bits
	return rand.New(rand.NewPCG(l.options.Strategy.Seed<<32|uint64(l.set.Step), uint64(l.round+stream<<8)*goldenRatio))
}

// learn fills l.set, or leaves it and l.queries empty if no edge can be asked for.
// restatements lists the paths that only restate the step.
func (l *learner) learn(ctx context.Context, restatements []models.Path) error {
	l.queries = l.data.Draw(ctx, l.budget.queries, func() *rand.Rand { return l.random(queryStream) })
	if len(l.queries) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	l.addFeatures(restatementFeatures(l.config, l.graph, l.set.Step, restatements))
	l.set.MeanCovariates = l.meanCovariates()
	l.addFeatures(initialFeatures(l.config, l.graph, l.set.Step, l.queries))
	l.addFeatures(longIndependentFeatures(l.config, l.graph, l.queries, l.random(independentStream)))
	l.countRules(ctx)
	if err := l.selectFeatures(ctx); err != nil {
		return err
	}
	if err := l.fitFinal(ctx); err != nil {
		return err
	}
	l.set.DropUnusedRules()
	l.weighRestatements()
	return ctx.Err()
}

// weighRestatements gives the restating paths their fixed weight, if the options
// allow such a path. Until now they had none, and so were not walked.
func (l *learner) weighRestatements() {
	for i := range l.set.Features {
		if f := &l.set.Features[i]; f.Kind == feature.Restatement && len(l.paths) == 0 && len(f.Path) <= l.depth {
			f.Weights.Base[0] = l.tuning.restatementTerm / basis.Flat
		}
	}
	l.set.Reindex()
}

func (l *learner) meanCovariates() (mean basis.Covariates) {
	view := &l.space.workers[0].sampler.Extractor.View
	for _, query := range l.queries {
		view.Reset(l.graph, l.data.Question(query), l.options.Mask(l.set))
		mean = mean.AddScaled(1/float32(len(l.queries)), l.options.Covariates(view, l.set.Step))
	}
	return mean
}

// addFeatures adds features to the set, less the paths that were tried before.
func (l *learner) addFeatures(features []feature.Feature) {
	for _, f := range features {
		if f.Kind == feature.Path || f.Kind == feature.Restatement {
			if l.tried.Has(f.Path) {
				continue
			}
			l.tried.Add(f.Path)
		}
		if l.options.Linear {
			f.Weights = basis.Weights{} // the starting weights are for other basis functions
		}
		l.set.Features = append(l.set.Features, f)
	}
	l.set.Reindex()
}

// countRules counts the set's rules with constants, and each period's.
func (l *learner) countRules(ctx context.Context) {
	spec := rules.Spec{
		Target:        l.set.Step,
		Biases:        l.biases,
		MaxCost:       l.budget.countingCost,
		MaxRules:      l.budget.rules,
		MinConfidence: l.tuning.minConfidence,
	}
	for _, f := range l.set.Features {
		if f.Kind == feature.Rule {
			spec.Steps = append(spec.Steps, f.Path...)
		}
	}
	count := func(h sample.History) *rules.Table {
		spec.Sources = h.NewestFirst(l.random(countingStream))
		spec.BiasSources = len(h.Newest(l.budget.queries)) // what is popular changes
		return l.space.counter.Count(ctx, l.graph, spec)
	}
	timeline := l.data.Timeline
	l.set.Rules = count(timeline.History)
	for _, start := range timeline.Starts {
		table := l.set.Rules
		if past := timeline.Before(start); len(past.Sources) > 0 && ctx.Err() == nil {
			table = count(past)
		}
		l.pastRules = append(l.pastRules, table)
	}
}

// selectFeatures runs the rounds of searching, screening and pruning.
func (l *learner) selectFeatures(ctx context.Context) error {
	depth := l.depthFor(len(l.queries))
	rounds := l.budget.rounds
	if depth > l.tuning.shortDepth+l.profileSteps() {
		rounds++ // long paths are too many to be found at the first attempt
	}
	// Paths are sought in the last queries, and in the end screened on the first.
	searched := l.queries[max(0, len(l.queries)-l.budget.pairs):]
	pairs := l.data.RandomPairs(searched, l.queries, 1+l.budget.pairs/len(l.queries), l.random(pairStream))
	for l.round = 1; l.round <= rounds; l.round++ {
		if len(l.paths) == 0 {
			if err := l.searchPaths(ctx, pairs, depth); err != nil {
				return err
			}
		}
		screened := searched
		if l.round == rounds {
			screened = l.data.Affordable(l.queries, l.budget.screeningQueries)
		}
		b, err := l.fitQueries(ctx, screened, l.tuning.screeningEpochs)
		if err != nil {
			return err
		}
		if l.round < rounds {
			pairs = sample.ConfusedPairs(b.model, b.examples, screened, l.budget.pairs, l.random(pairStream))
		}
		cost := 0
		for _, query := range screened {
			cost += l.data.Cost(query)
		}
		l.set.Retain(screen(ctx, l.config, l.set, b, cost))
		l.choosePopular(ctx, b.examples)
	}
	return nil
}

// searchPaths adds the untried paths that best order the pairs.
func (l *learner) searchPaths(ctx context.Context, pairs []sample.Pair, depth int) error {
	workers := l.space.workers
	for _, w := range workers {
		w.searcher.Reset(l.graph)
	}
	limits := search.Limits{Length: depth, Width: l.budget.searchWidth}
	err := parallel.For(ctx, len(workers), len(pairs), func(_ context.Context, worker, i int) error {
		w := workers[worker]
		view := &w.sampler.Extractor.View
		view.Reset(l.graph, l.data.Question(pairs[i].Query), l.options.Mask(l.set))
		w.searcher.Search(view, search.Pair{ID: i, Positive: pairs[i].Positive, Negative: pairs[i].Negative}, limits, l.random(i))
		return w.searchMemory.ensure(w.searcher.Bytes())
	})
	if err != nil {
		return err
	}
	all := &workers[0].searcher
	for _, w := range workers[1:] {
		all.Merge(&w.searcher)
	}
	restatements := l.options.Mask(l.set).Restatements
	criteria := search.Criteria{
		Pairs:    len(pairs),
		MinPairs: max(2, l.minSupport*len(pairs)/l.budget.queries),
		Exclude:  func(path models.Path) bool { return l.tried.Has(path) || crossesStatement(l.graph, path, restatements) },
		Limit:    l.budget.newPaths,
	}
	var found []feature.Feature
	for _, choice := range search.Select(all, criteria, l.tuning.search) {
		found = append(found, feature.Feature{Kind: feature.Path, Path: choice.Path, Weights: choice.Weights})
	}
	l.addFeatures(found)
	return nil
}

// crossesStatement reports whether path passes, in either direction, through a
// node that restates an edge of the target. It then only repeats a shorter path.
func crossesStatement(g *models.Graph, path models.Path, restatements []models.Path) bool {
	for _, r := range restatements {
		for i := 1; len(r) == 2 && i < len(path); i++ {
			if path[i-1] == r[0] && path[i] == r[1] || path[i-1] == g.Reverse(r[1]) && path[i] == g.Reverse(r[0]) {
				return true
			}
		}
	}
	return false
}

// fitFinal fits the weights on all the queries. It fits again whenever the user's
// limits drop a feature, since the others' weights must make up for it.
func (l *learner) fitFinal(ctx context.Context) error {
	b, err := l.fitQueries(ctx, l.queries, l.tuning.finalEpochs)
	for err == nil {
		keep := withinLimits(ctx, l.config, l.set, b)
		if !slices.Contains(keep, false) {
			l.choosePopular(ctx, b.examples)
			break
		}
		b.renumber(l.set.Retain(keep), l.set.Agreement())
		err = l.fitBatch(ctx, b, l.tuning.screeningEpochs)
	}
	return err
}

// renumber follows a feature.Set's Retain.
func (b *batch) renumber(newIDs []feature.ID, agreement feature.ID) {
	for i := range b.examples {
		b.examples[i].Renumber(newIDs, agreement)
	}
	var masses []sample.Mass
	for old, id := range newIDs {
		if id != feature.None {
			masses = append(masses, b.measurements.Masses[old])
		}
	}
	b.measurements = sample.Measurements{Masses: masses}
}

// fitQueries makes the queries' examples under the present weights, and fits them.
func (l *learner) fitQueries(ctx context.Context, queries []sample.Query, epochs int) (*batch, error) {
	workers := l.space.workers
	for _, w := range workers {
		w.sampler.Bind(l.graph, l.set, &l.options, &l.tuning.sample)
	}
	examples := make([]fit.Example, len(queries))
	var bytes atomic.Int64
	err := parallel.For(ctx, len(workers), len(queries), func(ctx context.Context, worker, i int) error {
		w := workers[worker]
		w.sampler.Extractor.Rules = l.pastRules[l.data.Timeline.Period(queries[i].Source)]
		examples[i] = w.sampler.Example(ctx, l.data.Question(queries[i]), l.budget.negatives, l.random(i))
		// The budget is for walks of the default size. Larger ones, which the user
		// has asked for, must not be paid for with paths.
		w.sampler.MeasureCosts(walk.MaxParticleCost(l.budget.walkSize * l.data.Cost(queries[i])))
		return cmp.Or(w.err, l.space.exampleMemory.ensure(bytes.Add(examples[i].Bytes())))
	})
	if err != nil {
		return nil, err
	}
	b := &batch{examples: examples, measurements: workers[0].sampler.Measurements}
	for _, w := range workers[1:] {
		b.measurements.Add(w.sampler.Measurements)
	}
	return b, l.fitBatch(ctx, b, epochs)
}

// fitBatch sets b's model, and the features' weights and statistics.
func (l *learner) fitBatch(ctx context.Context, b *batch, epochs int) (err error) {
	priors := make([]fit.Prior, len(l.set.Features))
	for id, f := range l.set.Features {
		priors[id] = fit.Prior{Weights: f.Weights, Scale: priorScale(f, l.set.Step, l.tuning)}
	}
	b.model, err = fit.Fit(ctx, b.examples, priors, l.objective, &l.tuning.fit, epochs, l.random(fittingStream))
	if err != nil {
		return err
	}
	for id, stats := range b.model.Statistics(ctx, b.examples, l.set.Agreement()) {
		f := &l.set.Features[id]
		f.Weights = b.model.Weights[id]
		f.Support = stats.Support
		f.MeanTerm = stats.MeanTerm()
		f.Precision = stats.Precision()
		if mass := b.measurements.Masses[id]; mass.Total > 0 { // a path or a rule
			f.Precision = float32(mass.Positive) / float32(mass.Total)
		}
	}
	return nil
}

// choosePopular lists the examples' candidates that score best by their degrees and types.
func (l *learner) choosePopular(ctx context.Context, examples []fit.Example) {
	if !l.independent {
		return
	}
	candidates := func(yield func(models.Node) bool) {
		for _, ex := range examples {
			if ctx.Err() != nil {
				return
			}
			for _, c := range ex.Candidates {
				if !yield(c.Node) {
					return
				}
			}
		}
	}
	x := &l.space.workers[0].sampler.Extractor
	x.Bind(l.graph, l.set, &l.options)
	l.set.Popular = x.BestByPrior(candidates, l.tuning.popular)
}
