package blocklda

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/gibbs"
)

// rankTopics orders the topics of some samples for pruning, best first, and sets apart
// the spare ones: those that are nearly empty, or that repeat a better one.
//
// The order is by coherence × √size, so the worst are the small topics that have gathered
// unrelated themes. The largest comes first: it keeps the common words out of the others.
func rankTopics(ctx context.Context, c *corpus.Corpus, state *gibbs.Result) (useful, spare []int, err error) {
	order := make([]int, len(state.Sizes))
	for z := range order {
		order[z] = z
	}
	m, err := estimate(ctx, c, state, order)
	if err != nil {
		return nil, nil, err
	}
	words := m.table(c.Words, corpus.Term)
	scores := coherences(ctx, c, words)
	for z, share := range m.shares {
		scores[z] *= math.Sqrt(share)
	}
	scores[floats.MaxIdx(m.shares)] = math.Inf(1)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })

	tops := words.terms(0, m.topics, models.ByProbability, selectAll(coherenceTerms))
	for _, z := range order {
		halt.On(ctx.Err())
		isRepeatedBy := func(better int) bool { return overlap(tops[z], tops[better]) >= c.Tuning.DuplicateOverlap }
		if m.shares[z]*float64(m.topics) < c.Tuning.SpareShare || slices.ContainsFunc(useful, isRepeatedBy) {
			spare = append(spare, z)
		} else {
			useful = append(useful, z)
		}
	}
	return useful, spare, nil
}

// overlap is the Bhattacharyya coefficient of two lists of terms, each taken as a whole distribution.
func overlap(first, second []models.TopicTerm) float64 {
	shared := 0.0
	for _, a := range first {
		for _, b := range second {
			if a.Node == b.Node {
				shared += math.Sqrt(a.Probability * b.Probability)
			}
		}
	}
	if shared == 0 {
		return 0
	}
	return shared / math.Sqrt(totalProbability(first)*totalProbability(second))
}

func totalProbability(terms []models.TopicTerm) (total float64) {
	for _, term := range terms {
		total += term.Probability
	}
	return total
}
