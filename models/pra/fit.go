package pra

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// fitter minimises the loss over examples, plus l1·|w| + l2·w²/2, by Adagrad
// (Duchi et al., 2011) with the later iterates averaged.
type fitter struct {
	examples  []example
	weights   []vector
	logistic  bool
	l1, l2    float32
	intercept float32 // of the logistic loss; it changes no ranking

	gradient, squares []vector
	share             []float32 // by slot: the part of its penalty that one example bears
	touched           []uint16
	scores, slopes    []float32
}

func newFitter(examples []example, features []feature, c *config) *fitter {
	f := &fitter{
		examples: examples, logistic: c.logistic, l1: c.l1, l2: c.l2,
		gradient: make([]vector, len(features)), squares: make([]vector, len(features)), share: make([]float32, len(features)),
	}
	for _, feature := range features {
		f.weights = append(f.weights, feature.weights)
	}
	return f
}

// fit makes so many passes over the examples.
func (f *fitter) fit(ctx context.Context, epochs int, random *rand.Rand) error {
	const snapshotsPerEpoch = 16
	order := random.Perm(len(f.examples))
	sum, snapshots := make([]vector, len(f.weights)), 0
	for epoch := range epochs {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for batch := range slices.Chunk(order, len(order)/snapshotsPerEpoch+1) {
			if err := ctx.Err(); err != nil {
				return err
			}
			for _, i := range batch {
				f.learn(&f.examples[i], epoch == 0)
			}
			if 2*epoch >= epochs-1 {
				snapshots++
				for i, w := range f.weights {
					for k := range w {
						sum[i][k] += w[k]
					}
				}
			}
		}
	}
	for i := range sum {
		for k := range sum[i] {
			f.weights[i][k] = sum[i][k] / float32(snapshots)
		}
	}
	return nil
}

// learn takes one step.
func (f *fitter) learn(ex *example, first bool) {
	f.score(ex)
	f.differentiate(ex)
	f.accumulate(ex)
	rate, damp := float32(knobf("rate", 0.2)), float32(knobf("damp", 0.1))
	for at := range f.gradient {
		g := &f.gradient[at]
		if math.Float32bits(g[0]) == 0 {
			continue
		}
		if first {
			f.share[at]++
		}
		w, squares, share := &f.weights[at], &f.squares[at], 1/max(1, f.share[at])
		for k := range g {
			squares[k] += g[k] * g[k]
			step := rate / float32(math.Sqrt(float64(squares[k]+damp)))
			moved, pull := w[k]-step*g[k], step*share*f.l1
			if pull > 0 {
				moved -= min(max(moved, -pull), pull)
			}
			w[k] = moved / (1 + step*share*f.l2)
		}
		*g = vector{}
	}
}

func (f *fitter) score(ex *example) {
	f.scores = f.scores[:0]
	for _, c := range ex.candidates {
		var score float32
		for _, t := range ex.terms[c.from:c.to] {
			score += f.weights[t.slot].term(t.measure, t.scale)
		}
		f.scores = append(f.scores, score)
	}
}

// differentiate sets slopes to the loss's derivative by each candidate's score.
func (f *fitter) differentiate(ex *example) {
	f.slopes = append(f.slopes[:0], f.scores...)
	if f.logistic {
		f.logisticSlopes(ex)
	} else {
		f.softmaxSlopes(ex)
	}
}

// softmaxSlopes sets each right answer r against the wrong ones alone:
// the loss is Σ −log(eʳ / (eʳ + Σ eʷ)).
func (f *fitter) softmaxSlopes(ex *example) {
	if ex.right == len(ex.candidates) {
		clear(f.slopes)
		return
	}
	top, wrong, missed := slices.Max(f.scores[ex.right:]), float32(0), float32(0)
	for i := ex.right; i < len(f.slopes); i++ {
		f.slopes[i] = ex.candidates[i].stands * exp(f.scores[i]-top)
		wrong += f.slopes[i]
	}
	focus := knobf("focus", 0)
	for i := range ex.right {
		miss := wrong / (wrong + exp(f.scores[i]-top))
		if focus > 0 {
			miss *= float32(math.Pow(float64(1-miss)+1e-6, focus))
		}
		f.slopes[i], missed = -miss, missed+miss
	}
	for i := ex.right; i < len(f.slopes); i++ {
		f.slopes[i] *= missed / wrong
	}
}

// logisticSlopes is the paper's loss, in which a question's wrong answers
// together weigh as much as a few right ones.
func (f *fitter) logisticSlopes(ex *example) {
	const interceptRate = 0.02
	var total, pushed float32
	for i, c := range ex.candidates {
		p := 1 / (1 + exp(-f.scores[i]-f.intercept))
		if i < ex.right {
			f.slopes[i] = p - 1
		} else {
			f.slopes[i] = p * c.stands
			pushed += f.slopes[i]
		}
	}
	// One bad step must not swamp Adagrad's memory of the gradients.
	limit := min(1, 4*float32(ex.right)/pushed)
	for i := range f.slopes {
		if i >= ex.right {
			f.slopes[i] *= limit
		}
		total += f.slopes[i]
	}
	f.intercept -= interceptRate * total / float32(ex.right)
}

// accumulate adds the example's gradient, less the candidates too weak to matter.
func (f *fitter) accumulate(ex *example) {
	negligible := float32(knobf("negligible", 0.001))
	for i, c := range ex.candidates {
		slope := f.slopes[i]
		if -negligible < slope && slope < negligible {
			continue
		}
		for _, t := range ex.terms[c.from:c.to] {
			g, x := &f.gradient[t.slot], &curves[t.measure%measures]
			g[0] += slope * x[0]
			g[1] += slope * x[1]
			g[2] += slope * x[2]
			g[3] += slope * x[3] * t.scale
		}
	}
}
