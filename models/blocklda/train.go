package blocklda

import (
	"context"
	"fmt"
	"math"

	"github.com/kgdb/kgdb/models"
)

const (
	// checkEvery is the number of sweeps between looks at the likelihood and the priors.
	checkEvery = 10
	// The likelihood has settled when it gains under settledGain a token in settledChecks.
	settledGain, settledChecks = 0.005, 3
	maxBurnIn                  = 1000
	// A model averages up to maxSamples states, sampleEvery sweeps apart.
	maxSamples, sampleEvery = 12, 2
)

// chain runs a sampler and keeps its record.
type chain struct {
	*sampler
	sweeps  int
	planned int // sweeps in all, or 0 to go on until the likelihood settles
	trace   []models.Likelihood
	warm    bool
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
	run := &chain{sampler: s, planned: task.Settings.Int(sweepsOption), warm: warm}
	if warm {
		run.planned = (run.planned + 3) / 4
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

// start gives every token a first topic, drawn given those before it.
func (s *sampler) start(ctx context.Context) {
	s.sweepTokens(ctx, arrive)
	s.startLinks(ctx)
}

// samples is the number of states to average: the last fifth of planned sweeps.
func (c *chain) samples() int {
	samples := min(maxSamples, math.MaxInt32/c.size())
	if c.planned > 0 {
		samples = min(samples, 1+c.planned/5/sampleEvery)
	}
	return samples
}

func (c *chain) burnIn(ctx context.Context) error {
	for !c.burnedIn() {
		if err := c.step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *chain) burnedIn() bool {
	if c.planned > 0 {
		return c.sweeps >= c.planned-(c.samples()-1)*sampleEvery
	}
	window := settledChecks
	if c.warm {
		window = 1
	}
	last := len(c.trace) - 1
	return c.sweeps >= maxBurnIn || last >= window && c.trace[last].PerToken-c.trace[last-window].PerToken < settledGain
}

func (c *chain) step(ctx context.Context) error {
	if err := c.sweep(ctx, resample); err != nil {
		return err
	}
	c.sweeps++
	if c.sweeps%checkEvery == 0 || c.sweeps == 1 || c.sweeps == c.planned {
		c.check()
	}
	c.task.Report(models.Progress{
		Done: int64(c.sweeps), Total: int64(c.planned),
		Detail: fmt.Sprintf("sweep %d, log-likelihood %.3f", c.sweeps, c.trace[len(c.trace)-1].PerToken),
	})
	return nil
}

// check learns the priors and records the likelihood.
func (c *chain) check() {
	counts := c.takeCensus()
	if c.sweeps >= 2*checkEvery {
		c.learnPriors(counts)
	}
	c.trace = append(c.trace, models.Likelihood{Sweep: c.sweeps, PerToken: c.logLikelihood(counts)})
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
	for c.addSample(ctx, sum); sum.samples < c.samples(); c.addSample(ctx, sum) {
		for range sampleEvery {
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
