package blocklda

import (
	"context"
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/dirichlet"
	"github.com/kgdb/kgdb/models/blocklda/internal/gibbs"
)

// startKind says where a chain's first topics came from. Its values are stored.
type startKind int

const (
	atRandom startKind = iota
	fromPrevious
	fromSubsample
	startKinds
)

func (k startKind) String() string {
	return [startKinds]string{"random", "the previous model", "a model of a sample of the documents"}[k]
}

// start is where a chain begins: at random, or at a model of part of its data.
type start struct {
	kind   startKind
	topics int
	// topicsBy says what decided their number, unless the user did.
	topicsBy string
	model    *model
	// quick leaves out the surplus topics, which a model that nobody reads does not need.
	quick bool
}

// train halts if ctx ends.
func train(ctx context.Context, c *corpus.Corpus, task models.Task) (*model, error) {
	c.OnReserve = reserveLargest(task.Runtime)
	from, err := chooseStart(ctx, c, task)
	if err != nil {
		return nil, err
	}
	m, err := trainFrom(ctx, c, task, from)
	if err != nil {
		return nil, err
	}
	summarize(ctx, c, m)
	return m, nil
}

// reserveLargest claims only what a request needs beyond the largest before it. A
// training may run many samplers, but it is done with each before it starts the next.
func reserveLargest(limits models.Runtime) func(bytes int64) error {
	var claimed int64
	return func(bytes int64) error {
		more := max(0, bytes-claimed)
		claimed += more
		return limits.Reserve(more)
	}
}

func trainFrom(ctx context.Context, c *corpus.Corpus, task models.Task, from start) (*model, error) {
	config := samplerConfig(c, task, from.topics)
	if from.model != nil {
		warmStart(ctx, &config, c, from.model)
	} else {
		coldStart(ctx, &config, c, task, from)
	}
	samples, err := gibbs.Run(ctx, c, config)
	if err != nil {
		return nil, err
	}
	m, err := estimate(ctx, c, samples, numberTopics(ctx, c, task, samples, from))
	if err != nil {
		return nil, err
	}
	m.start = from.kind
	m.topicsBy = from.topicsBy
	if m.topics < from.topics {
		m.topicsBy += fmt.Sprintf("; %d of %d went unused", from.topics-m.topics, from.topics)
	}
	return m, nil
}

func chooseStart(ctx context.Context, c *corpus.Corpus, task models.Task) (_ start, err error) {
	given := task.Settings.Has(topicsOption)
	cold := start{topics: task.Settings.Int(topicsOption)}
	previous, _ := task.Previous.(*model)
	if previous != nil && (!given || previous.topics == cold.topics) && c.Size() <= c.Tuning.WarmStartGrowth*previous.size() {
		return start{kind: fromPrevious, topics: previous.topics, topicsBy: previous.topicsBy, model: previous}, nil
	}
	if !given {
		if cold.topics, cold.topicsBy, err = chooseTopics(ctx, c, task); err != nil {
			return start{}, err
		}
		if previous != nil && previous.topics > cold.topics {
			cold.topics = previous.topics // so that each old topic has a successor
			cold.topicsBy = "the previous model"
		}
	}
	if task.Settings.Has(sweepsOption) {
		return cold, nil
	}
	sample := subsample(ctx, c, cold.topics)
	if sample == nil {
		return cold, nil
	}
	m, err := trainFrom(ctx, sample, task, cold)
	if err != nil {
		return start{}, err
	}
	return start{kind: fromSubsample, topics: m.topics, topicsBy: cold.topicsBy, model: m}, nil
}

// subsample returns c with a sample of its documents, or nil if that would save little.
//
// Topics take as many sweeps to form in a large corpus as in a small one, so
// they are formed in a sample and only refined on the whole. All links stay,
// since communities vanish from a thinned graph.
func subsample(ctx context.Context, c *corpus.Corpus, topics int) *corpus.Corpus {
	t := c.Tuning
	tokens := max(t.SubsampleTokens, t.SubsampleTokensPerTopic*topics, c.Tokens/t.SubsampleMostSaving)
	if t.SubsampleLeastSaving*(tokens+2*c.LinkCopies) > c.Size() {
		return nil
	}
	sample := c.Subsample(ctx, float64(tokens)/float64(c.Tokens))
	if sample.Tokens < tokens/2 { // as with a few huge documents
		return nil
	}
	return sample
}

// samplerConfig learns the priors that the user did not give, starting from their defaults.
func samplerConfig(c *corpus.Corpus, task models.Task, topics int) gibbs.Config {
	first := func(o models.Option) float32 { return float32(task.Settings.Number(o)) }
	hyperprior := func(o models.Option) *dirichlet.Hyperprior {
		if task.Settings.Has(o) {
			return nil
		}
		return &dirichlet.Hyperprior{Mode: o.Default, Shape: c.Tuning.HyperpriorShape}
	}
	return gibbs.Config{
		Topics:  topics,
		Sweeps:  task.Settings.Int(sweepsOption),
		HeldOut: task.HeldOut,
		Priors: gibbs.Priors{
			Alpha:      slices.Repeat([]float32{first(alphaOption)}, topics),
			AlphaLinks: first(alphaLinksOption),
			Gamma:      slices.Repeat([]float32{first(gammaOption)}, len(c.Groups)),
		},
		Learned: gibbs.Hyperpriors{
			Alpha:      hyperprior(alphaOption),
			AlphaLinks: hyperprior(alphaLinksOption),
			Gamma:      hyperprior(gammaOption),
		},
	}
}

// coldStart prepares a chain on text for a topic of common words, and for pruning.
func coldStart(ctx context.Context, config *gibbs.Config, c *corpus.Corpus, task models.Task, from start) {
	words, documents := c.CountWords()
	if config.Learned.Alpha != nil && words >= c.Tuning.BackgroundWords*max(1, documents) {
		config.Priors.Alpha[0] = c.Tuning.BackgroundAlpha
	}
	// Topics are ranked by their words, which is fair only if those are most of the data.
	if 2*words < c.Size() || from.quick {
		return
	}
	// Each topic of a previous model needs a successor.
	keepsSpare := task.Settings.Has(topicsOption) || task.Previous != nil
	config.Rank = func(state *gibbs.Result) ([]int, error) {
		ranked, spare, err := rankTopics(ctx, c, state)
		if keepsSpare {
			ranked = append(ranked, spare...)
		}
		return ranked, err
	}
}

// warmStart has the chain begin at m's counts, and at its values of the priors that are learned.
func warmStart(ctx context.Context, config *gibbs.Config, c *corpus.Corpus, m *model) {
	if config.Learned.Alpha != nil {
		for z := range config.Priors.Alpha {
			config.Priors.Alpha[z] = float32(m.alpha.byTopic[z])
		}
	}
	if config.Learned.AlphaLinks != nil {
		config.Priors.AlphaLinks = float32(m.alphaLinks)
	}
	for i, g := range c.Groups {
		if t := m.table(g.Type, g.Role); t != nil && config.Learned.Gamma != nil {
			config.Priors.Gamma[i] = float32(t.prior.byTopic[0])
		}
	}
	config.WarmStart = func(set func(row int32, topic int, count float64)) { eachCount(ctx, c, m, set) }
}

// eachCount visits m's counts of the nodes that have a row in c.
func eachCount(ctx context.Context, c *corpus.Corpus, m *model, visit func(row int32, topic int, count float64)) {
	for _, t := range m.tables {
		for i, r := range t.all() {
			corpus.Poll(ctx, i)
			if r.node >= models.Node(c.Graph.Nodes) || c.Row(t.role, r.node) == corpus.NoRow {
				continue
			}
			for z, count := range t.entries(r.counts) {
				visit(c.Row(t.role, r.node), z, count)
			}
		}
	}
}
