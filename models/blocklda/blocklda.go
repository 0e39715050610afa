// Package blocklda fits Block-LDA (Balasubramanyan and Cohen, "Block-LDA: Jointly
// modeling entity-annotated text and entity-entity links", 2010): one set of K
// topics that explains both documents and the links between the things that they
// mention. Its generative process is (section 2):
//
//	β_tz ~ Dirichlet(γ)     for each type t and topic z: a distribution over the terms of that type
//	θ_d  ~ Dirichlet(α)     for each document: its mixture. A token draws z from θ_d, and then a term from β_tz
//	π    ~ Dirichlet(α_L)   the blocks. A link draws a pair of topics from π, and then an end from the β of each
//
// A task's From relations are bags, whose sources are documents, and its For
// relations are links. With bags alone the model is Link LDA (LDA, for one bag),
// and with links alone the sparse block model.
//
// The method has three parts:
//
//   - internal/corpus reads the graph as documents, terms and links.
//   - internal/gibbs samples their topics, and returns counts summed over several
//     samples. train.go chooses where it starts, and estimate.go makes its result a model.
//   - A model keeps those counts in a table for each type (table.go), whose rows
//     stay as they are stored (records.go), and derives θ, β and π from them when
//     asked. It folds in new nodes (foldin.go) and scores links (scorer.go).
//
// The constants that were chosen by experiment are in internal/tuning.
package blocklda

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/dirichlet"
	"github.com/kgdb/kgdb/models/blocklda/internal/kernel"
	"github.com/kgdb/kgdb/models/blocklda/internal/tuning"
)

// Name is the method's name.
const Name = "BLOCKLDA"

var (
	topicsOption = models.Option{
		Name: "topics", Kind: models.IntegerOption, Min: 1, Max: kernel.MaxTopics,
		Help: "the number of topics; by default chosen by held-out perplexity",
	}
	sweepsOption = models.Option{
		Name: "sweeps", Kind: models.IntegerOption, Min: 1, Max: 1e6,
		Help: "passes of the sampler over the data; by default until the likelihood settles",
	}
	alphaOption = models.Option{
		Name: "alpha", Kind: models.NumberOption, Min: dirichlet.MinPrior, Max: dirichlet.MaxPrior, Default: 0.1,
		Help: "the prior count of each topic in a document; learned unless given",
	}
	alphaLinksOption = models.Option{
		Name: "alpha_links", Kind: models.NumberOption, Min: dirichlet.MinPrior, Max: dirichlet.MaxPrior, Default: 0.1,
		Help: "the prior count of links in each pair of topics; learned unless given",
	}
	gammaOption = models.Option{
		Name: "gamma", Kind: models.NumberOption, Min: dirichlet.MinPrior, Max: dirichlet.MaxPrior, Default: 0.05,
		Help: "the prior count of each term in a topic; learned for each type unless given",
	}
	minCountOption = models.Option{
		Name: "min_count", Kind: models.IntegerOption, Min: 1, Max: corpus.MaxSize, Default: float64(tuning.Default().MinCount),
		Help: "drops words that occur fewer times; 5, or less if that would drop over a third of the text",
	}
	linkWeightOption = models.Option{
		Name: "link_weight", Kind: models.NumberOption, Min: 0.001, Max: 1000, Default: 1,
		Help: "how many times each link counts",
	}
)

// Method is Block-LDA. It is a models.TopicMethod, and its models are also models.Rankers.
type Method struct{}

// Name returns BLOCKLDA.
func (Method) Name() string { return Name }

// Options lists what WITH may set.
func (Method) Options() []models.Option {
	return []models.Option{
		topicsOption, sweepsOption, alphaOption, alphaLinksOption, gammaOption, minCountOption, linkWeightOption,
	}
}

// Reads lists the links and the bags.
func (Method) Reads(task models.Task) []models.Relation {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(task.For, task.From))))
}

// Train fits a model to task's links and bags.
func (Method) Train(ctx context.Context, g *models.Graph, task models.Task) (_ models.Model, err error) {
	defer halt.Catch(&err)
	c, err := corpus.New(ctx, g, corpusConfig(task))
	if err != nil {
		return nil, err
	}
	m, err := train(ctx, c, task)
	if err != nil {
		return nil, err
	}
	return m, nil
}

func corpusConfig(task models.Task) corpus.Config {
	config := corpus.Config{
		Links:      task.For,
		Bags:       task.From,
		Words:      task.Words,
		LinkWeight: task.Settings.Number(linkWeightOption),
		Seed:       task.Settings.Seed(),
		Tuning:     tuning.Default(),
		Runtime:    task.Runtime,
	}
	if task.Settings.Has(minCountOption) {
		config.MinCount = task.Settings.Int(minCountOption)
	}
	return config
}
