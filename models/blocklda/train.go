package blocklda

import (
	"context"
	"fmt"

	"github.com/kgdb/kgdb/models"
)

// chain runs a sampler and keeps its record.
type chain struct {
	*sampler
	schedule
	sweeps int
	census *census // of the last check
	trace  []models.Likelihood
	warm   bool
}

func train(ctx context.Context, c *corpus) (*Model, error) {
	topics := c.defaultTopics()
	if c.task.Settings.Has(topicsOption) {
		topics = c.task.Settings.Int(topicsOption)
	}
	previous, _ := c.task.Previous.(*Model)
	if previous != nil && previous.suits(c, topics) {
		topics = previous.topics
	} else {
		previous = nil
	}
	var best *chain
	for attempt := range c.plan(previous != nil).attempts {
		next, err := newChain(ctx, c, topics, attempt, previous)
		if err == nil {
			err = next.burnIn(ctx)
		}
		if err != nil {
			return nil, err
		}
		if best == nil || next.likelihood() > best.likelihood() {
			best = next
		}
	}
	sum, err := best.average(ctx)
	if err != nil {
		return nil, err
	}
	return best.newModel(ctx, sum)
}

// newChain starts from previous, or at random if that is nil.
func newChain(ctx context.Context, c *corpus, topics, attempt int, previous *Model) (*chain, error) {
	s, err := newSampler(ctx, c, topics, attempt)
	if err != nil {
		return nil, err
	}
	run := &chain{sampler: s, schedule: c.plan(previous != nil), warm: previous != nil}
	if previous != nil {
		s.adoptPriors(previous)
		s.adoptCounts(previous)
	} else if run.cooling > 0 {
		err = s.addGuide(ctx)
	}
	s.scatter(ctx)
	return run, err
}

// scatter gives every token and link end a first topic, drawn from the counts
// as they are: at random, if those are empty.
func (s *sampler) scatter(ctx context.Context) {
	s.sweepTokens(ctx, observe)
	for side := 0; side < 2 && s.fitted.links != nil; side++ {
		s.sweepSide(ctx, s.fitted, side, make([]int32, s.topics*s.stride), observe)
	}
	s.recount()
}

func (c *chain) likelihood() float64 { return c.trace[len(c.trace)-1].PerToken }

func (c *chain) burnIn(ctx context.Context) error {
	for !c.burnedIn() {
		if err := c.step(ctx); err != nil {
			return err
		}
		if c.sweeps%checkEvery == 0 && c.sweeps >= c.learning {
			c.learnPriors(c.census)
		}
		if c.sweeps == c.cooling {
			c.dropGuide()
		}
	}
	return nil
}

func (c *chain) burnedIn() bool {
	if c.total > 0 {
		return c.sweeps >= c.total-(c.samples-1)*c.spacing
	}
	last := len(c.trace) - 1
	earlier := last - c.patience
	return c.sweeps >= c.cooling+c.settling ||
		earlier >= 0 && c.trace[earlier].Sweep > c.cooling && c.trace[last].PerToken-c.trace[earlier].PerToken < settledGain
}

// step makes one sweep and reports it.
func (c *chain) step(ctx context.Context) error {
	cold := c.priors
	c.priors = c.heated(c.heatAt(c.sweeps))
	err := c.sweep(ctx)
	if c.priors = cold; err != nil {
		return err
	}
	if c.sweeps++; c.sweeps%checkEvery == 0 || c.sweeps == 1 {
		c.check()
	}
	c.task.Report(models.Progress{
		Done: int64(c.sweeps), Total: int64(c.total),
		Detail: fmt.Sprintf("sweep %d, log-likelihood %.3f", c.sweeps, c.likelihood()),
	})
	return nil
}

// check records the likelihood.
func (c *chain) check() {
	c.census = c.takeCensus()
	c.trace = append(c.trace, models.Likelihood{Sweep: c.sweeps, PerToken: c.logLikelihood(c.census)})
}

// sampleSum adds up the counts of several states.
type sampleSum struct {
	samples        int
	counts, blocks []int32
}

func (c *chain) average(ctx context.Context) (*sampleSum, error) {
	sum := &sampleSum{counts: make([]int32, len(c.counts))}
	if c.links > 0 {
		sum.blocks = make([]int32, c.topics*c.stride)
	}
	for c.addSample(ctx, sum); sum.samples < c.samples; c.addSample(ctx, sum) {
		for range c.spacing {
			if err := c.step(ctx); err != nil {
				return nil, err
			}
		}
	}
	if c.trace[len(c.trace)-1].Sweep != c.sweeps {
		c.check()
	}
	return sum, ctx.Err()
}

func (s *sampler) addSample(ctx context.Context, sum *sampleSum) {
	sum.samples++
	parts := len(s.workers)
	s.inParallel(parts, func(_ *worker, part int) {
		from, to := len(s.counts)*part/parts, len(s.counts)*(part+1)/parts
		sums := sum.counts[from:to]
		for i, count := range s.counts[from:to] {
			sums[i] += count
		}
	})
	s.observeLinks(ctx, s.guests)
	for _, set := range []*linkSet{s.fitted, s.guests} {
		set.addBlocks(sum.blocks, s.stride, targetSide)
	}
	s.guests.addEnds(sum.counts)
}
