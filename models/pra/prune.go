package pra

import (
	"cmp"
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/walk"
)

// screen says which features to keep after a fit on a screening batch: those that
// lowered the loss and, among paths, did so most for their cost. The batch
// counts for so many queries.
func screen(ctx context.Context, c *config, set *feature.Set, b *batch, queries int) (keep []bool) {
	gains := b.model.Gains(ctx, b.examples)
	for id, f := range set.Features {
		isPath := f.Kind == feature.Path
		useful := isEssential(f, set.Step) || gains[id] > 0 || isPath && len(c.paths) > 0
		keep = append(keep, useful && (!isPath || f.Precision >= c.minPrecision))
	}
	if len(c.paths) == 0 {
		pruneByCost(c, set, gains, b.measurements.Costs, queries, keep)
		restorePaths(ctx, c, set, b, keep)
	}
	return keep
}

// isEssential reports whether f is kept whatever a small batch says of it. Such
// are the features of which a set has only one, those of the target step, and
// restatements.
func isEssential(f feature.Feature, step models.Step) bool {
	isSingle := len(f.Path) == 0 && f.Kind != feature.Type && f.Kind != feature.TypePair
	return isSingle || f.Kind == feature.Restatement || slices.Equal(f.Path, models.Path{step})
}

// pruneByCost unmarks the paths that the budget cannot afford. It is the greedy
// solution of a knapsack problem, by gain over cost, in which a prefix that several
// paths share is paid for once. A path must also gain more than the price of its
// last step. gains and totalCosts are sums over the queries.
func pruneByCost(c *config, set *feature.Set, gains []float32, totalCosts []int64, queries int, keep []bool) {
	paths, trie := set.Paths()
	costs := prefixCosts{trie: trie}
	for _, total := range totalCosts {
		costs.unpaid = append(costs.unpaid, float32(total)/float32(queries))
	}
	efficiency := func(p feature.Walked) float32 {
		// Other paths are expected to pay for half of its prefix.
		return gains[p.ID] / (c.tuning.pathOverhead + costs.unpaid[p.Prefix] + costs.marginal(trie.Parent(p.Prefix))/2)
	}
	paths = slices.Clone(paths)
	slices.SortStableFunc(paths, func(a, b feature.Walked) int { return cmp.Compare(efficiency(b), efficiency(a)) })
	left := float32(c.budget.walkCost)
	for _, p := range paths {
		cost := costs.marginal(p.Prefix)
		price := c.budget.edgePrice * float32(queries) * costs.unpaid[p.Prefix]
		keep[p.ID] = keep[p.ID] && cost <= left && gains[p.ID] >= price
		if keep[p.ID] {
			left -= cost
			costs.pay(p.Prefix)
		}
	}
}

// restorePaths marks again the dropped paths that the pruned model misses badly,
// whatever they cost. Those are of two kinds: a path that the whole budget cannot
// pay for, and one of several near copies, each of which gained nothing while the
// others were there. A model that is left with no path gets the best that helps at all.
func restorePaths(ctx context.Context, c *config, set *feature.Set, b *batch, keep []bool) {
	positives := 0
	for _, ex := range b.examples {
		positives += ex.Positives
	}
	paths, _ := set.Paths()
	for range c.tuning.maxRestored {
		gains := b.model.GainsOfAdding(ctx, b.examples, keep, set.Agreement())
		var highest float32
		if slices.ContainsFunc(paths, func(p feature.Walked) bool { return keep[p.ID] }) {
			highest = c.tuning.minRestoredGain * float32(positives)
		}
		best := feature.None
		for _, p := range paths {
			if !keep[p.ID] && gains[p.ID] > highest && set.Features[p.ID].Precision >= c.minPrecision {
				best, highest = p.ID, gains[p.ID]
			}
		}
		if best == feature.None {
			return
		}
		keep[best] = true
	}
}

// prefixCosts holds what the last step of each prefix costs the mean query, or 0
// once a kept path has paid for it.
type prefixCosts struct {
	trie   *walk.Trie
	unpaid []float32
}

// marginal is what p would add to the cost of the paths that are kept.
func (c prefixCosts) marginal(p walk.Prefix) (sum float32) {
	for ; p != walk.Root; p = c.trie.Parent(p) {
		sum += c.unpaid[p]
	}
	return sum
}

func (c prefixCosts) pay(p walk.Prefix) {
	for ; p != walk.Root; p = c.trie.Parent(p) {
		c.unpaid[p] = 0
	}
}

// withinLimits says which features belong in the finished model. A path must have
// the support and precision that the user asks for, which are the two constraints
// of Lao, Mitchell and Cohen (EMNLP 2011). Any feature must gain more than its L1
// penalty, since averaged iterates are seldom exactly zero.
func withinLimits(ctx context.Context, c *config, set *feature.Set, b *batch) (keep []bool) {
	l1 := c.objective.L1
	var gains []float32
	if l1 > 0 {
		gains = b.model.Gains(ctx, b.examples)
	}
	for id, f := range set.Features {
		var norm float32
		for _, weight := range f.Weights.Base {
			norm += max(weight, -weight)
		}
		if c.options.Linear {
			norm = max(f.MeanTerm, -f.MeanTerm) // about its weight as a standardised feature
		}
		paysPenalty := l1 == 0 || gains[id] > l1*norm || f.Kind == feature.Agreement || f.Kind == feature.Restatement
		meetsConstraints := f.Kind != feature.Path || f.Support >= c.minSupport && f.Precision >= c.minPrecision
		keep = append(keep, paysPenalty && meetsConstraints)
	}
	return keep
}
