package blocklda

import (
	"context"
	"math"
	"math/bits"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
)

// coherenceTerms is the number of each topic's likeliest terms that are compared, by convention.
const coherenceTerms = 10

// coherences returns, for each topic, the mean over the pairs of its likeliest terms in t of
//
//	NPMI(a, b) = log(p(a, b) / (p(a) p(b))) / −log p(a, b)
//
// (Bouma 2009; Lau, Newman and Baldwin 2014), where p is the share of the documents
// that have a term, or both. It runs from −1, for terms that never meet, to 1.
func coherences(ctx context.Context, c *corpus.Corpus, t *table) []float64 {
	documents := 0
	for _, g := range c.Groups {
		if g.Role == corpus.Document {
			documents += len(g.Nodes)
		}
	}
	masks := make([]uint16, documents)
	result := make([]float64, t.topics)
	for z, terms := range t.terms(0, t.topics, models.ByProbability, selectAll(coherenceTerms)) {
		halt.On(ctx.Err())
		together := coOccurrences(c, terms, masks)
		pairs := len(terms) * (len(terms) - 1) / 2
		for a := range terms {
			for b := range a {
				result[z] += npmi(together[a][b], together[a][a], together[b][b], documents) / float64(pairs)
			}
		}
	}
	return result
}

// coOccurrences counts the documents that have the terms a and b, for b ≤ a.
// masks is scratch space: a zero for each document's row.
func coOccurrences(c *corpus.Corpus, terms []models.TopicTerm, masks []uint16) (together [coherenceTerms][coherenceTerms]int) {
	var marked []int32
	for a, term := range terms {
		for _, bag := range c.Bags {
			for _, n := range c.Graph.Row(term.Node).Neighbours(c.Graph.Reverse(bag.Forward())) {
				doc := c.Row(corpus.Document, n)
				if doc == corpus.NoRow || masks[doc]&(1<<a) != 0 {
					continue
				}
				if masks[doc] == 0 {
					marked = append(marked, doc)
				}
				masks[doc] |= 1 << a
				for earlier := masks[doc]; earlier != 0; earlier &= earlier - 1 {
					together[a][bits.TrailingZeros16(earlier)]++
				}
			}
		}
	}
	for _, doc := range marked {
		masks[doc] = 0
	}
	return together
}

func npmi(both, first, second, documents int) float64 {
	switch both {
	case 0:
		return -1
	case documents:
		return 0 // terms that every document has say nothing about each other
	}
	logShare := func(count int) float64 { return math.Log(float64(count) / float64(documents)) }
	return (logShare(both) - logShare(first) - logShare(second)) / -logShare(both)
}
