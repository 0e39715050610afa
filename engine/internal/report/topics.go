package report

import (
	"cmp"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// These bound the page.
const maxTopics, maxTypes, maxTerms = 200, 8, 10

type topicsPart struct {
	Blocks, Links *heatMap
	Likelihood    *plot
	Topics        []topic
	// Types counts the lists in a topic, and LeftOut the topics that are not shown.
	Types, LeftOut int
}

type topic struct {
	Number       int
	Percent, Bar float64
	Lists        []termList
}

type termList struct {
	Type  string
	Terms []term
}

type term struct {
	Name             string
	Probability, Bar float64
}

func describeTopics(env *stmt.Env, tx *storage.Tx, model models.TopicModel) (part *topicsPart, err error) {
	shares, types := model.Shares(), model.TermTypes()
	types = types[:min(len(types), maxTypes)]
	part = &topicsPart{
		Blocks: blockMap(model.Blocks()), Likelihood: likelihoodPlot(model.Likelihoods()),
		Types: len(types), LeftOut: max(0, len(shares)-maxTopics),
	}
	live := models.Selection{Limit: maxTerms, Accept: func(n models.Node) bool { return tx.Live(storage.NodeID(n)) }}
	labels := names.LabelsOf(tx)
	for index, share := range shares[:len(shares)-part.LeftOut] {
		t := topic{Number: index + 1, Percent: 100 * share, Bar: percent(share, shares[0])}
		for _, typ := range types {
			if terms := nameTerms(labels, model.Terms(index, index+1, typ, models.ByRelevance, live)[0]); terms != nil {
				t.Lists = append(t.Lists, termList{label(cmp.Or(tx.Types()[typ].Name, "untyped")), terms})
			}
		}
		part.Topics = append(part.Topics, t)
	}
	part.Links, err = linkMap(env, tx, model)
	return part, err
}

func nameTerms(labels names.Labels, best []models.TopicTerm) (terms []term) {
	for _, t := range best {
		terms = append(terms, term{label(labels.OrName(t.Node)), t.Probability, min(100, percent(t.Probability, best[0].Probability))})
	}
	return terms
}
