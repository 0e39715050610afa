package pra

import (
	"context"
	"math/rand/v2"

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
