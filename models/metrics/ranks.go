// Package metrics measures predictions. A Ranking sums the ranks of right
// answers, so that those of many goroutines can be merged. The other measures
// take a list of Outcomes: precision at a depth, AUROC, average precision and
// the expected calibration error.
package metrics

import (
	"cmp"
	"math"
	"slices"
)

// Place is where a right answer stands among the wrong ones. Other right
// answers are left out, which is the filtered rank of Bordes et al. (2013).
type Place struct {
	// Above and Tied count the wrong answers that score more and the same.
	Above, Tied int
}

// PlaceOf places a score among the scores of wrong answers.
func PlaceOf(score float32, wrong []float32) Place {
	var p Place
	for _, other := range wrong {
		if other > score {
			p.Above++
		} else if other == score {
			p.Tied++
		}
	}
	return p
}

// Rank counts from 1 and gives ties their mean, so that a constant score earns
// nothing.
func (p Place) Rank() float64 { return 1 + float64(p.Above) + float64(p.Tied)/2 }

// Ranking accumulates the ranks of right answers. Its zero value is empty.
type Ranking struct {
	// Answers counts right answers, and Questions the questions that had them.
	Answers, Questions int

	// These are summed over answers.
	reciprocals          float64
	hits1, hits3, hits10 int
	// These are summed over questions.
	precisions, ndcg, recall float64
}

// Add records one question: the places of its right answers, which it sorts,
// and the number of further right answers that could not be ranked at all.
func (r *Ranking) Add(places []Place, missed int) {
	answers := len(places) + missed
	if answers == 0 {
		return
	}
	r.Answers += answers
	r.Questions++
	slices.SortFunc(places, func(a, b Place) int { return cmp.Compare(a.Rank(), b.Rank()) })
	const ndcgDepth = 10
	const recallDepth = 20
	ideal := 0.0
	for position := range min(answers, ndcgDepth) {
		ideal += discount(float64(position + 1))
	}
	// Each sum is divided once, so that rounding cannot take a perfect list past 1.
	var precisions, gain, recalled float64
	for better, place := range places {
		rank := place.Rank()
		position := rank + float64(better) // in a list that also has the other right answers
		r.reciprocals += 1 / rank
		precisions += float64(better+1) / position
		if position <= ndcgDepth {
			gain += discount(position)
		}
		if position <= recallDepth {
			recalled++
		}
		if rank <= 1 {
			r.hits1++
		}
		if rank <= 3 {
			r.hits3++
		}
		if rank <= 10 {
			r.hits10++
		}
	}
	r.precisions += precisions / float64(answers)
	r.ndcg += gain / ideal
	r.recall += recalled / float64(answers)
}

func discount(position float64) float64 { return 1 / math.Log2(1+position) }

// Merge adds all that other has recorded.
func (r *Ranking) Merge(other Ranking) {
	r.Answers += other.Answers
	r.Questions += other.Questions
	r.reciprocals += other.reciprocals
	r.precisions += other.precisions
	r.hits1 += other.hits1
	r.hits3 += other.hits3
	r.hits10 += other.hits10
	r.ndcg += other.ndcg
	r.recall += other.recall
}

// MRR is the mean reciprocal rank of the right answers.
func (r Ranking) MRR() float64 { return share(r.reciprocals, r.Answers) }

// Hits1 is the share of right answers that rank first, untied.
func (r Ranking) Hits1() float64 { return share(r.hits1, r.Answers) }

// Hits3 is the share of right answers that rank third or better.
func (r Ranking) Hits3() float64 { return share(r.hits3, r.Answers) }

// NDCG10 is the mean over questions of the normalised discounted cumulative gain
// of the first ten (Järvelin and Kekäläinen, 2002): Σ 1/log₂(1 + position) over
// the right answers there, divided by the most that it could be.
func (r Ranking) NDCG10() float64 { return share(r.ndcg, r.Questions) }

// Recall20 is the mean over questions of the share of their right answers that
// are among the first twenty.
func (r Ranking) Recall20() float64 { return share(r.recall, r.Questions) }

// Hits10 is the share of right answers that rank tenth or better.
func (r Ranking) Hits10() float64 { return share(r.hits10, r.Answers) }

// MAP is the mean over questions of their average precision.
func (r Ranking) MAP() float64 { return share(r.precisions, r.Questions) }

// share is part/whole, or 0 if there is no whole.
func share[N int | float64](part N, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
