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
}

func train(ctx context.Context, c *corpus) (*Model, error) {
	from, err := c.chooseStart(ctx)
	if err != nil {
		return nil, err
	}
	return trainFrom(ctx, c, from)
}

func trainFrom(ctx context.Context, c *corpus, from start) (*Model, error) {
	var best *chain
	for attempt := range c.plan(from.origin).attempts {
		next, err := newChain(ctx, c, from, attempt)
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
	return best.newModel(ctx, sum, from.origin)
}

func newChain(ctx context.Context, c *corpus, from start, attempt int) (*chain, error) {
	s, err := newSampler(ctx, c, from.topics, attempt)
	if err != nil {
		return nil, err
	}
	run := &chain{sampler: s, schedule: c.plan(from.origin)}
	if from.model != nil {
		s.adoptPriors(from.model)
		s.adoptCounts(ctx, from.model)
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
	for side := 0; side < 2 && s.fitted.len() > 0; side++ {
		s.blocks = s.sweepSide(ctx, &s.fitted, side, s.noBlocks(), observe)
	}
	s.recount(ctx)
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
			c.dropGuide(ctx)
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
		earlier >= 0 && c.trace[earlier].Sweep > c.cooling && c.trace[last].PerToken-c.trace[earlier].PerToken < settledGain*float64(c.patience)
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
		c.check(ctx)
	}
	c.task.Report(models.Progress{
		Done: int64(c.sweeps), Total: int64(c.total),
		Detail: fmt.Sprintf("sweep %d, log-likelihood %.3f", c.sweeps, c.likelihood()),
	})
	return nil
}

// check records the likelihood.
func (c *chain) check(ctx context.Context) {
	c.census = c.takeCensus(ctx)
	c.trace = append(c.trace, models.Likelihood{Sweep: c.sweeps, PerToken: c.logLikelihood(c.census)})
}
