package pra

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/models"
)

// trainer learns the rules of one step after another.
type trainer struct {
	*school
	workers []*worker
	counts  []int32 // scratch space by node
	claim   claim   // for examples

	step    models.Step
	clock   *models.Clock
	periods []period
	rules   *rules
	round   int
	tried   map[uint64]bool // the hashes of paths
}

func newTrainer(s *school, threads int) *trainer {
	t := &trainer{school: s, counts: make([]int32, s.graph.Nodes)}
	for range threads {
		w := new(worker)
		w.walker.Room = func(bytes int64) bool {
			w.err = w.walkClaim.cover(t.task.Runtime, bytes)
			return w.err == nil
		}
		t.workers = append(t.workers, w)
	}
	return t
}

// Pieces of work that draw random numbers, besides those that an index names.
const (
	forLessons = -1 - iota
	forCounting
	forContrasts
	forFitting
)

// random returns the generator for one piece of work, so that no result depends
// on which goroutine does it.
func (t *trainer) random(piece int) *rand.Rand {
	return rand.New(rand.NewPCG(t.strategy.Seed<<32|uint64(t.step), uint64(t.round+piece<<8)*hashBase))
}

func shuffle[T any](items []T, random *rand.Rand) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// train fills p. It leaves no questions there if the edges are too few.
func (t *trainer) train(ctx context.Context, p *part) error {
	const sourcesPerLesson = 3 // many have no answer that existed before them
	r := &rules{step: p.step, constants: &constants{}}
	p.rules = func() (*rules, error) { return r, nil }
	if p.edges < minEdges {
		return nil
	}
	t.step, t.clock, t.rules, t.round, t.tried = p.step, t.school.clock, r, 0, map[uint64]bool{}
	if p.step.IsBackward() {
		t.clock = nil // time restrains what a source points to, not what points to it
	}
	sources := newTimeline(t.sources[p.step], t.clock)
	recent, periods := sources.periods(sourcesPerLesson * t.budget.lessons)
	t.periods = periods
	lessons := t.drawLessons(ctx, recent)
	if len(lessons) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	r.usual = t.usualStanding(lessons)
	t.propose(lessons)
	t.countPeriods(ctx, sources)
	if err := t.study(ctx, lessons); err != nil {
		return err
	}
	r.dropIdleConstants()
	p.questions, p.features = len(lessons), len(r.features)
	return ctx.Err()
}

// study looks for the paths that the model lacks, tries them on some of the
// lessons and drops those that do not pay. Then it fits all the lessons.
func (t *trainer) study(ctx context.Context, lessons []lesson) error {
	tried := t.afford(lessons, t.budget.trial)
	examples, err := t.explore(ctx, lessons, tried)
	if err != nil {
		return err
	}
	f, err := t.fit(ctx, examples, lessons[len(tried):], finalEpochs)
	if err != nil {
		return err
	}
	// The others' weights must make up for a feature that the user's limits drop.
	for wanted := t.qualified(t.review(ctx, f)); slices.Contains(wanted, false); wanted = t.qualified(t.review(ctx, f)) {
		t.keep(wanted, f.examples)
		if f, err = t.fit(ctx, f.examples, nil, trialEpochs); err != nil {
			return err
		}
	}
	t.choosePopular(ctx, f.examples)
	return nil
}

// Passes over the examples.
const trialEpochs, finalEpochs = 3, 4

// explore settles the features, and returns the examples of the tried lessons.
func (t *trainer) explore(ctx context.Context, lessons, tried []lesson) (examples []example, err error) {
	depth, rounds := t.depthFor(len(lessons)), t.budget.rounds
	if depth > shortDepth+min(1, len(t.profile)) {
		rounds++ // long paths are too many to be found at the first attempt
	}
	contrasts := t.firstContrasts(lessons)
	for t.round = 1; t.round <= rounds; t.round++ {
		if err := t.findPaths(ctx, contrasts, depth); err != nil {
			return nil, err
		}
		batch := tried
		if t.round < rounds { // its mistakes guide the next search, which is tried on other lessons
			batch = t.searched(lessons)
		}
		f, err := t.fit(ctx, nil, batch, trialEpochs)
		if err != nil {
			return nil, err
		}
		if examples = f.examples; t.round < rounds {
			contrasts = t.mistakes(f, batch)
		}
		t.keep(t.ration(t.review(ctx, f), batch), examples)
		t.choosePopular(ctx, examples)
	}
	return examples, nil
}

func (t *trainer) bindWorkers() {
	for _, w := range t.workers {
		w.bind(t.graph, t.rules, t.reading)
		w.tallies, w.work = make([]tally, len(t.rules.features)), make([]int64, t.rules.trie.Len())
	}
}

// fit adds the lessons to the earlier examples, and sets the weights from all.
func (t *trainer) fit(ctx context.Context, earlier []example, lessons []lesson, epochs int) (*fitter, error) {
	examples, err := t.makeExamples(ctx, earlier, lessons)
	if err != nil {
		return nil, err
	}
	// A few examples need more passes to move the weights as far.
	const enoughSteps, mostEpochs = 1500, 12
	epochs = max(epochs, min(mostEpochs, enoughSteps/len(examples)))
	f := t.newFitter(examples)
	if err := f.fit(ctx, epochs, t.random(forFitting)); err != nil {
		return nil, err
	}
	for i := range t.rules.features {
		t.rules.features[i].weights = f.weights[i]
	}
	return f, nil
}

func (t *trainer) makeExamples(ctx context.Context, earlier []example, lessons []lesson) ([]example, error) {
	t.bindWorkers()
	examples := slices.Concat(earlier, make([]example, len(lessons)))
	var bytes atomic.Int64
	for i := range earlier {
		bytes.Add(earlier[i].bytes())
	}
	err := models.InParallel(ctx, len(t.workers), len(lessons), func(ctx context.Context, worker, i int) error {
		w, ex := t.workers[worker], &examples[len(earlier)+i]
		w.counts = t.periodOf(lessons[i].source).constants
		*ex = w.example(ctx, t.question(lessons[i]), t.budget.negatives, t.random(i))
		return cmp.Or(w.err, t.claim.cover(t.task.Runtime, bytes.Add(ex.bytes())))
	})
	return examples, err
}
