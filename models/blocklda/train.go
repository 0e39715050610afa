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

func train(ctx context.Context, c *corpus, task models.Task) (*Model, error) {
	topics := c.defaultTopics()
	if task.Settings.Has(topicsOption) {
		topics = task.Settings.Int(topicsOption)
	}
	previous, warm := task.Previous.(*Model)
	if warm = warm && previous.suits(c, topics); warm {
		topics = previous.topics
	}
	s, err := newSampler(ctx, c, topics)
	if err != nil {
		return nil, err
	}
	run := &chain{sampler: s, schedule: c.plan(warm), warm: warm}
	if warm {
		s.startFrom(ctx, previous)
	} else {
		s.start(ctx)
	}
	if err := run.burnIn(ctx); err != nil {
		return nil, err
	}
	sum, err := run.average(ctx)
	if err != nil {
		return nil, err
	}
	return run.newModel(ctx, sum)
}

// start gives every token and link end a topic at random.
func (s *sampler) start(ctx context.Context) {
	s.sweepTokens(ctx, observe)
	s.startLinks(ctx)
}

func (c *chain) burnIn(ctx context.Context) error {
	for !c.burnedIn() {
		if err := c.step(ctx); err != nil {
			return err
		}
		if c.sweeps%checkEvery == 0 && c.heatAt(c.sweeps) <= 0.5 {
			c.learnPriors(c.census)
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
	return c.sweeps >= c.cooling+maxSettling ||
		earlier >= 0 && c.trace[earlier].Sweep >= c.cooling && c.trace[last].PerToken-c.trace[earlier].PerToken < settledGain
}

// step makes one sweep and reports it.
func (c *chain) step(ctx context.Context) error {
	cold := c.priors
	c.priors = c.heated(c.heatAt(c.sweeps))
	err := c.sweep(ctx, resample)
	if c.priors = cold; err != nil {
		return err
	}
	if c.sweeps++; c.sweeps%checkEvery == 0 || c.sweeps == 1 {
		c.check()
	}
	c.task.Report(models.Progress{
		Done: int64(c.sweeps), Total: int64(c.total),
		Detail: fmt.Sprintf("sweep %d, log-likelihood %.3f", c.sweeps, c.trace[len(c.trace)-1].PerToken),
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
