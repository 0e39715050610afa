package metrics

import (
	"cmp"
	"math"
	"slices"
)

// Outcome is one scored prediction and whether it was right.
type Outcome struct {
	Score float64
	Right bool
}

// Retrieval counts predictions that were taken as true.
type Retrieval struct {
	// Correct is how many of the Taken predictions are among the Wanted ones.
	Correct, Taken, Wanted int
}

// Top takes the n best-scored outcomes, which it sorts; ties keep their order.
// wanted is the number of right answers, scored or not.
func Top(outcomes []Outcome, n, wanted int) Retrieval {
	slices.SortStableFunc(outcomes, func(a, b Outcome) int { return cmp.Compare(b.Score, a.Score) })
	r := Retrieval{Taken: min(n, len(outcomes)), Wanted: wanted}
	for _, o := range outcomes[:r.Taken] {
		if o.Right {
			r.Correct++
		}
	}
	return r
}

// Precision is the share of what was taken that is correct.
func (r Retrieval) Precision() float64 { return share(r.Correct, r.Taken) }

// Recall is the share of what was wanted that was taken.
func (r Retrieval) Recall() float64 { return share(r.Correct, r.Wanted) }

// F1 is the harmonic mean of precision and recall.
func (r Retrieval) F1() float64 { return share(2*r.Correct, r.Taken+r.Wanted) }

// Bin sums the predictions whose probabilities fall in one range.
type Bin struct {
	// Count is their total weight, Expected the sum of their probabilities and
	// Right the weight of those that came true.
	Count, Expected, Right float64
}

// Reliability compares probabilities with what came true, in ten equal ranges.
type Reliability [10]Bin

// Add records a prediction that stands for weight others like it.
func (r *Reliability) Add(o Outcome, weight float64) {
	bin := &r[min(int(o.Score*float64(len(r))), len(r)-1)]
	bin.Count += weight
	bin.Expected += weight * o.Score
	if o.Right {
		bin.Right += weight
	}
}

// CalibrationError is the expected calibration error (Naeini et al., 2015) of
// the probabilities from 0.1 up. Those below are so many, and so near 0, that
// they would hide any error.
func (r *Reliability) CalibrationError() float64 {
	var gap, count float64
	for _, bin := range r[1:] {
		gap += math.Abs(bin.Expected - bin.Right)
		count += bin.Count
	}
	if count == 0 {
		return 0
	}
	return gap / count
}
