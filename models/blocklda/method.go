// Package blocklda fits Block-LDA (Balasubramanyan and Cohen, "Block-LDA:
// Jointly modeling entity-annotated text and entity-entity links", 2010) by
// collapsed Gibbs sampling.
//
// A task's From relations are bags: their sources are documents, and each edge
// gives as many tokens of its target as its weight. Its For relations are links.
// With bags alone the model is Link LDA (LDA, for one bag), and with links
// alone the sparse block model.
//
// Training numbers the documents and terms (corpus.go), cuts their tokens into
// a grid (grid.go), sweeps over tokens and links (sampler.go, links.go) until
// the likelihood settles (train.go, schedule.go), and averages the last samples
// into a Model (summary.go). Every draw, for a token or for one end of a link,
// is made by one kernel (draw.go).
//
// A Model has a table for each type (table.go), whose rows stay as they are
// stored (rows.go). It folds in new nodes (fold.go) and scores links (scorer.go).
package blocklda

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Name is the method's name.
const Name = "BLOCKLDA"

const maxTopics = 2048

var (
	topicsOption = models.Option{
		Name: "topics", Kind: models.IntegerOption, Min: 1, Max: maxTopics,
		Help: "the number of topics; by default from 2 to 56, by the size of the data",
	}
	sweepsOption = models.Option{
		Name: "sweeps", Kind: models.IntegerOption, Min: 1, Max: 1e6,
		Help: "passes of the sampler over the data; by default until the likelihood settles",
	}
	alphaOption = models.Option{
		Name: "alpha", Kind: models.NumberOption, Min: minPrior, Max: maxPrior, Default: 0.1,
		Help: "the prior count of each topic in a document; learned unless given",
	}
	alphaLinksOption = models.Option{
		Name: "alpha_links", Kind: models.NumberOption, Min: minPrior, Max: maxPrior, Default: 0.1,
		Help: "the prior count of links in each pair of topics; learned unless given",
	}
	gammaOption = models.Option{
		Name: "gamma", Kind: models.NumberOption, Min: minPrior, Max: maxPrior, Default: 0.05,
		Help: "the prior count of each term in a topic; learned for each type unless given",
	}
	minCountOption = models.Option{
		Name: "min_count", Kind: models.IntegerOption, Min: 1, Max: maxTokens, Default: 5,
		Help: "drops words that occur fewer times; 5, or less if that would drop over a third of the text",
	}
	linkWeightOption = models.Option{
		Name: "link_weight", Kind: models.NumberOption, Min: 0.001, Max: 1000, Default: 1,
		Help: "how many times each link counts",
	}
)

// Method is Block-LDA. Its models are *Model.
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
func (Method) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	m, err := fit(ctx, g, task)
	if err != nil {
		return nil, err
	}
	return m, nil
}

func fit(ctx context.Context, g *models.Graph, task models.Task) (*Model, error) {
	c, err := newCorpus(ctx, g, task, everything())
	if err != nil {
		return nil, err
	}
	return train(ctx, c)
}

func dataError(message, hint string) error {
	return &models.DataError{Relation: models.NoRelation, Message: message, Hint: hint}
}
