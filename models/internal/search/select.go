package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
)

// Tuning holds the constants of Select.
type Tuning struct {
	// LengthDiscount multiplies a path's gain for each of its steps.
	LengthDiscount float64
	// NegativeDiscount multiplies the gain of a path with a negative weight.
	NegativeDiscount float32
	// Ridge is added to the second derivative of a Newton step.
	Ridge float32
	// Shrinkage is the share of a Newton step that is taken.
	Shrinkage float32
}

// Criteria says what Select may choose.
type Criteria struct {
	// Pairs is the number of pairs that were searched, and MinPairs the fewest in
	// which a path must have been found.
	Pairs, MinPairs int
	// Exclude, if set, refuses a path.
	Exclude func(models.Path) bool
	// Limit is the most paths to choose.
	Limit int
}

// Choice is a selected path, with weights for fitting to start from.
type Choice struct {
	Path    models.Path
	Weights basis.Weights
}

// scored is a candidate with its differences, and the result of a Newton step on it.
type scored struct {
	*candidate
	differences  []difference
	discount     float32
	gain, weight float32
}

// Select picks paths one at a time, by Gentle AdaBoost (Friedman, Hastie and
// Tibshirani, 2000) on the pairwise loss Σ_i exp(−margin_i). With d_i a path's
// difference in pair i, and u_i that pair's present loss, its Newton step is
//
//	weight = Σ u_i·d_i / (Ridge + Σ u_i·d_i²)
//	gain   = weight · Σ u_i·d_i
//
// The pairs that a chosen path orders rightly count less for the next, so its
// near copies give way to paths that add something. A pair's loss is capped at 1,
// since its negative may be a missing edge.
func Select(s *Searcher, criteria Criteria, tuning Tuning) (chosen []Choice) {
	losses := slices.Repeat([]float32{1}, criteria.Pairs)
	candidates := eligible(s, criteria, tuning)
	for _, c := range candidates {
		c.update(losses, tuning)
	}
	queue := topk.NewHeap(candidates, func(a, b *scored) bool { return a.gain > b.gain || a.gain == b.gain && a.hash < b.hash })
	for queue.Len() > 0 && len(chosen) < criteria.Limit {
		// This is lazy greedy selection: gains mostly fall, so only the best is updated.
		best := queue.First()
		best.update(losses, tuning)
		queue.FixFirst()
		if queue.First() != best {
			continue
		}
		queue.Pop()
		weight := tuning.Shrinkage * best.weight
		for _, d := range best.differences {
			losses[d.pair] = min(1, losses[d.pair]*basis.Exp(-weight*d.value))
		}
		chosen = append(chosen, Choice{
			Path:    slices.Clone(best.steps[:best.length]),
			Weights: basis.Weights{Base: basis.Vector{0, weight / 2, weight / 2}},
		})
	}
	return chosen
}

// Commonest returns up to limit paths, those that were found for the most pairs. Of
// equals the shorter comes first.
func (s *Searcher) Commonest(limit int) (paths []models.Path) {
	best := topk.New(limit, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.pairs, a.pairs), cmp.Compare(a.length, b.length), cmp.Compare(a.hash, b.hash))
	})
	for _, c := range s.candidates {
		best.Add(c)
	}
	for _, c := range best.Sorted() {
		paths = append(paths, c.steps[:c.length])
	}
	return paths
}

// eligible returns the candidates that meet the criteria, each with its differences.
func eligible(s *Searcher, criteria Criteria, tuning Tuning) (list []*scored) {
	byIndex := make([]*scored, len(s.candidates))
	free := make([]difference, len(s.differences))
	for i := range s.candidates {
		c := &s.candidates[i]
		if c.pairs < criteria.MinPairs || criteria.Exclude != nil && criteria.Exclude(c.steps[:c.length]) {
			continue
		}
		byIndex[i] = &scored{
			candidate:   c,
			differences: free[:0:c.pairs],
			discount:    float32(math.Pow(tuning.LengthDiscount, float64(c.length))),
		}
		free = free[c.pairs:]
		list = append(list, byIndex[i])
	}
	for _, d := range s.differences {
		if c := byIndex[d.candidate]; c != nil {
			c.differences = append(c.differences, d)
		}
	}
	for _, c := range list {
		// Sums must not depend on which goroutine searched which pair.
		slices.SortFunc(c.differences, func(a, b difference) int { return cmp.Compare(a.pair, b.pair) })
	}
	return list
}

// update computes c's Newton step under the pairs' present losses.
func (c *scored) update(losses []float32, tuning Tuning) {
	var slope float32
	curvature := tuning.Ridge
	for _, d := range c.differences {
		weighted := losses[d.pair] * d.value
		slope += weighted
		curvature += weighted * d.value
	}
	c.weight = slope / curvature
	c.gain = c.discount * slope * c.weight
	if slope < 0 {
		c.gain *= tuning.NegativeDiscount
	}
}
