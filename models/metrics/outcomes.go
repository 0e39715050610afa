package metrics

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// Outcome is one scored prediction and whether it was right.
type Outcome struct {
	Score float64
	Right bool
}

func higherFirst(a, b Outcome) int { return cmp.Compare(b.Score, a.Score) }

// byScore sorts outcomes, and yields how many are right and wrong at each score,
// from the highest down.
func byScore(outcomes []Outcome) iter.Seq2[float64, float64] {
	slices.SortFunc(outcomes, higherFirst)
	return func(yield func(right, wrong float64) bool) {
		var right, wrong float64
		for i, o := range outcomes {
			if o.Right {
				right++
			} else {
				wrong++
			}
			if i+1 < len(outcomes) && outcomes[i+1].Score == o.Score {
				continue
			}
			if !yield(right, wrong) {
				return
			}
			right, wrong = 0, 0
		}
	}
}

// AUROC is the area under the ROC curve: the chance that a right outcome scores
// above a wrong one, where a tie counts half. It sorts the outcomes, and is NaN
// unless there are both kinds.
func AUROC(outcomes []Outcome) float64 {
	var rights, wrongs, ordered float64
	for right, wrong := range byScore(outcomes) {
		ordered += wrong * (rights + right/2)
		rights += right
		wrongs += wrong
	}
	return ordered / (rights * wrongs)
}

// AveragePrecision is the mean, over the right outcomes, of the precision among
// all that score as much or more. It sorts the outcomes, and is NaN unless there
// are both kinds.
func AveragePrecision(outcomes []Outcome) float64 {
	var rights, wrongs, total float64
	for right, wrong := range byScore(outcomes) {
		rights += right
		wrongs += wrong
		total += right * rights / (rights + wrongs)
	}
	if wrongs == 0 {
		return math.NaN()
	}
	return total / rights
}

// Retrieval counts predictions that were taken as true.
type Retrieval struct {
	// Correct is how many of the Taken predictions are among the Wanted ones.
	Correct, Taken, Wanted int
}

// Top takes the n best-scored outcomes, which it sorts; ties keep their order.
// wanted is the number of right answers, scored or not.
func Top(outcomes []Outcome, n, wanted int) Retrieval {
	slices.SortStableFunc(outcomes, higherFirst)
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
