package blocklda

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/gibbs"
	"github.com/kgdb/kgdb/models/internal/matching"
)

// numberTopics lists the sampler's topics as the model will number them.
//
// Users refer to topics by number, so those of the previous model come first and
// in its order. The others follow by size, but for any that went unused where the
// user did not choose how many there are.
func numberTopics(ctx context.Context, c *corpus.Corpus, task models.Task, samples *gibbs.Result, from start) (order []int) {
	sizes := samples.Sizes
	if from.kind == fromPrevious {
		for z := range sizes {
			order = append(order, z)
		}
		return order
	}
	if previous, ok := task.Previous.(*model); ok && previous.topics <= len(sizes) {
		order = successors(ctx, c, previous, samples)
	}
	minSize := 0.0
	if !task.Settings.Has(topicsOption) {
		minSize = c.Tuning.UnusedShare * floats.Sum(sizes) / float64(len(sizes))
	}
	var others []int
	for z, size := range sizes {
		if size >= minSize && !slices.Contains(order, z) {
			others = append(others, z)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return append(order, others...)
}

// successors gives each of the previous model's topics the sampler's that is most like
// it, one to one. It compares their shares of the rows by the Bhattacharyya coefficient.
func successors(ctx context.Context, c *corpus.Corpus, previous *model, samples *gibbs.Result) []int {
	similarity := matching.NewMatrix(previous.topics, len(samples.Sizes))
	oldSizes := previous.byTopic()
	eachCount(ctx, c, previous, func(row int32, old int, oldCount float64) {
		oldSizes[old] += oldCount
		for z, count := range samples.Counts.Row(int(row)) {
			if count > 0 {
				similarity[old][z] += math.Sqrt(oldCount * float64(count))
			}
		}
	})
	for old, row := range similarity {
		for z := range row {
			row[z] /= math.Sqrt(max(1, oldSizes[old]*samples.Sizes[z]))
		}
	}
	order := make([]int, previous.topics)
	for _, p := range matching.Match(similarity) {
		order[p.Row] = p.Column
	}
	return order
}
