// Package gibbs is the collapsed Gibbs sampler of Block-LDA (Balasubramanyan and
// Cohen 2010, section 2).
//
// The state is a topic for each token and for each end of each link. The mixtures
// θ, the topics β and the block matrix π are integrated out, which leaves counts:
// a row of them for each document and term, and a K × K matrix for the links.
// Between sweeps the counts agree with the topics.
//
//   - A chain (this file) anneals, prunes any surplus topics, burns in until the
//     likelihood converges, and then adds up thinned samples. It fits the priors as
//     it goes (priors.go).
//   - A sampler (sampler.go) holds the state and makes sweeps.
//   - The tokens and link ends are laid out (layout.go) in cells that share no row
//     of counts, so threads need no locks. The layout and each cell's seed depend on
//     the data alone, so the number of threads does not change the result.
//
// Every draw is made by package kernel. Functions that take a context halt when
// it ends, so callers run under halt.Guard.
package gibbs

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/kernel"
)

// Config says what to sample.
type Config struct {
	Topics int
	// Sweeps is their total, or 0 to burn in until the likelihood converges.
	Sweeps int
	// Priors are the first values, and Learned says which of them are then fitted.
	Priors  Priors
	Learned Hyperpriors
	// HeldOut, if set, marks links that take topics from the chain but do not move it.
	HeldOut func(models.Edge) bool
	// WarmStart, if set, gives counts from which the first topics are drawn, by
	// calling set for each that is not zero. Otherwise they are drawn at random.
	WarmStart func(set func(row int32, topic int, count float64))
	// Rank, if set, lists the topics of some samples, best first. A chain that has the sweeps
	// for it then starts with more than Topics, and prunes the worst and any that are not listed.
	Rank func(*Result) ([]int, error)
}

// Result is the sum of a chain's samples.
type Result struct {
	Samples int
	// Counts has a row for each of the corpus's.
	Counts Matrix[int32]
	// Blocks counts links by the topics of their sources, in rows, and of their targets.
	Blocks Matrix[int32]
	// Sizes counts the tokens and the fitted link ends of each topic.
	Sizes  []float64
	Priors Priors
	Trace  []models.Likelihood
}

// Run burns in one or more chains, and samples the likeliest.
func Run(ctx context.Context, c *corpus.Corpus, config Config) (*Result, error) {
	plan := newSchedule(c, config)
	var best *chain
	for attempt := range plan.chains {
		next, err := newChain(ctx, c, config, plan, attempt)
		if err != nil {
			return nil, err
		}
		if err := next.burnIn(ctx); err != nil {
			return nil, err
		}
		if best == nil || next.likelihood() > best.likelihood() {
			best = next
		}
	}
	return best.finish(ctx)
}

// schedule is the plan of a run, in sweeps unless noted. tuning.Parameters has the reasons.
type schedule struct {
	chains    int
	annealing int
	// pruning follows. In it the surplus topics go, a part after each interval.
	pruning, surplus int
	// Burn-in ends when the likelihood has gained little over window checks, or maxWait after pruning.
	window, maxWait int
	// samples are taken thinning apart.
	samples, thinning int
	// total, unless it is 0, replaces the test of convergence.
	total int
}

func newSchedule(c *corpus.Corpus, config Config) schedule {
	t, size := c.Tuning, c.Size()
	s := schedule{
		chains:    t.Chains.For(size),
		annealing: t.AnnealingSweeps.For(size),
		window:    t.ConvergenceWindow.For(size),
		maxWait:   t.ConvergenceSweeps.For(size),
		samples:   t.Samples.For(size),
		thinning:  t.Thinning.For(size),
		total:     config.Sweeps,
	}
	if c.Tokens == 0 {
		s.annealing = t.LinkAnnealingSweeps.For(size)
	}
	if s.total > 0 {
		s.chains = 1
		s.annealing = s.total * t.AnnealingPercent / 100
	}
	if config.WarmStart != nil {
		const fewestSamples = 3
		s.chains = 1
		s.annealing = 0
		s.window = 1
		s.maxWait = max(2*t.CheckInterval, s.maxWait/t.WarmStartSaving)
		s.samples = max(fewestSamples, s.samples/t.WarmStartSaving)
		s.total = (s.total + t.WarmStartSaving - 1) / t.WarmStartSaving
	}
	if s.total > 0 {
		s.samples = min(s.samples, 1+s.total*t.SamplingPercent/100/s.thinning)
	}
	s.samples = min(s.samples, math.MaxInt32/size) // so that their sums fit
	pruning := t.PruningSteps * t.PruningInterval
	surplus := min(config.Topics*t.SurplusPercent/100, kernel.MaxTopics-config.Topics)
	fits := s.total == 0 || s.annealing+pruning+t.PruningInterval <= s.total-s.sampling()
	if config.Rank != nil && surplus > 0 && fits {
		s.pruning = pruning
		s.surplus = surplus
	}
	return s
}

// sampling is the number of sweeps from the first sample to the last.
func (s schedule) sampling() int { return (s.samples - 1) * s.thinning }

// surplusAt is the number of surplus topics that a chain should have after so many sweeps of pruning.
func (s schedule) surplusAt(sweep int) int { return s.surplus * (s.pruning - sweep) / s.pruning }

// temperature falls from 1 to 0 through the annealing.
func (s schedule) temperature(sweep int) float64 {
	if sweep >= s.annealing {
		return 0
	}
	return 1 - float64(sweep)/float64(s.annealing)
}

// chain runs a sampler by a schedule, and keeps its record.
type chain struct {
	corpus  *corpus.Corpus
	sampler *sampler
	plan    schedule
	priors  Priors
	config  Config

	sweeps int
	trace  []models.Likelihood
	stats  *statistics // as of the last entry of trace
}

func newChain(ctx context.Context, c *corpus.Corpus, config Config, plan schedule, attempt int) (*chain, error) {
	first := config
	first.Topics += plan.surplus
	first.Priors.Alpha = slices.Concat(config.Priors.Alpha, slices.Repeat(config.Priors.Alpha[config.Topics-1:], plan.surplus))
	s, err := newSampler(ctx, c, first, attempt)
	if err != nil {
		return nil, err
	}
	if plan.annealing > 0 {
		s.repeatMentions(ctx)
	}
	s.initialize(ctx, first)
	return &chain{corpus: c, sampler: s, plan: plan, priors: first.Priors, config: config}, nil
}

func (c *chain) burnIn(ctx context.Context) error {
	for !c.isBurnedIn() {
		c.adapt(ctx)
		cold := c.sweeps - c.plan.annealing
		if cold == 0 {
			c.sampler.dropRepeatedMentions(ctx)
		}
		if cold > 0 && cold <= c.plan.pruning && cold%c.corpus.Tuning.PruningInterval == 0 {
			state := c.sampler.newResult()
			c.sampler.addSample(ctx, state, c.priors)
			if _, err := c.prune(ctx, state, c.config.Topics+c.plan.surplusAt(cold)); err != nil {
				return err
			}
		}
	}
	return nil
}

// adapt makes a sweep, and fits the priors if that is due.
func (c *chain) adapt(ctx context.Context) {
	c.step(ctx)
	// Priors that are fitted to a hot state keep it hot, and starve its small topics.
	if c.sweeps >= c.plan.annealing && c.sweeps%c.corpus.Tuning.CheckInterval == 0 {
		c.priors = c.stats.fit(c.priors, c.config.Learned)
	}
}

// prune keeps at most so many of the topics of the chain's latest samples, and
// reports whether any went. Every token then draws a new topic from their counts.
func (c *chain) prune(ctx context.Context, samples *Result, most int) (bool, error) {
	ranked, err := c.config.Rank(samples)
	kept := ranked[:min(most, len(ranked))]
	if err != nil || len(kept) == c.sampler.topics {
		return false, err
	}
	c.priors.Alpha = make([]float32, len(kept))
	for z, old := range kept {
		c.priors.Alpha[z] = samples.Priors.Alpha[old]
	}
	next := c.config
	next.Topics = len(kept)
	next.Priors = c.priors
	next.WarmStart = func(set func(row int32, topic int, count float64)) {
		for row := range c.corpus.Rows() {
			corpus.Poll(ctx, row)
			counts := samples.Counts.Row(row)
			for z, old := range kept {
				if counts[old] > 0 {
					set(int32(row), z, float64(counts[old])/float64(samples.Samples))
				}
			}
		}
	}
	stream := c.sampler.random.Int()
	c.sampler = nil // so that the next one can have its memory
	if c.sampler, err = newSampler(ctx, c.corpus, next, stream); err != nil {
		return false, err
	}
	c.sampler.initialize(ctx, next)
	return true, nil
}

// finish collects the samples. Their mean shows what one sample may hide, so it is
// ranked too, and if that leaves out any topics the chain goes on without them.
func (c *chain) finish(ctx context.Context) (*Result, error) {
	for {
		sum := c.collect(ctx)
		if c.plan.pruning == 0 || c.plan.total > 0 {
			return sum, nil
		}
		if pruned, err := c.prune(ctx, sum, c.sampler.topics); !pruned {
			return sum, err
		}
		for range c.corpus.Tuning.PruningInterval {
			c.adapt(ctx)
		}
	}
}

func (c *chain) isBurnedIn() bool {
	if c.plan.total > 0 {
		return c.sweeps >= c.plan.total-c.plan.sampling()
	}
	formed := c.plan.annealing + c.plan.pruning
	if c.sweeps >= formed+c.plan.maxWait {
		return true
	}
	earlier := len(c.trace) - 1 - c.plan.window
	if earlier < 0 || c.trace[earlier].Sweep <= formed {
		return false
	}
	return c.likelihood()-c.trace[earlier].PerToken < c.corpus.Tuning.ConvergedGain*float64(c.plan.window)
}

// collect adds up the samples.
func (c *chain) collect(ctx context.Context) *Result {
	sum := c.sampler.newResult()
	c.sampler.addSample(ctx, sum, c.priors)
	for sum.Samples < c.plan.samples {
		for range c.plan.thinning {
			c.step(ctx)
		}
		c.sampler.addSample(ctx, sum, c.priors)
	}
	if c.trace[len(c.trace)-1].Sweep != c.sweeps {
		c.recordLikelihood(ctx)
	}
	sum.Trace = c.trace
	return sum
}

// step makes one sweep and reports it.
func (c *chain) step(ctx context.Context) {
	c.sampler.sweep(ctx, c.priors.annealed(c.plan.temperature(c.sweeps), c.sampler))
	c.sweeps++
	if c.sweeps == 1 || c.sweeps%c.corpus.Tuning.CheckInterval == 0 {
		c.recordLikelihood(ctx)
	}
	c.corpus.Report(models.Progress{
		Done:   int64(c.sweeps),
		Total:  int64(c.plan.total),
		Detail: fmt.Sprintf("sweep %d, log-likelihood %.3f", c.sweeps, c.likelihood()),
	})
}

func (c *chain) recordLikelihood(ctx context.Context) {
	c.stats = newStatistics(ctx, c.sampler)
	c.trace = append(c.trace, models.Likelihood{Sweep: c.sweeps, PerToken: c.stats.logLikelihood(c.priors)})
}

func (c *chain) likelihood() float64 { return c.trace[len(c.trace)-1].PerToken }
