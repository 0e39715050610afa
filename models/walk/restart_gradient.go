package walk

import (
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Gradient adds to sum, for each step, the derivative of Σ slope·p over the
// reached nodes by the logarithm of that step's weight, with each node's slope
// held fixed. It runs the recorded pushes backwards, so it costs as much as the
// walk did.
func (w *RestartWalker) Gradient(slope func(n models.Node, p float64) float64, sum []float64) {
	// own is what a unit of residual at a node earns there, and worth what it
	// earns in all.
	own := make([]float64, len(w.visits))
	for at, v := range w.visits[1:] {
		own[at+1] = w.Restart * slope(v.node, w.probability(v))
	}
	worth, onward, end := slices.Clone(own), make([]float64, len(w.pushes)), len(w.pushes)
	for _, first := range slices.Backward(w.rounds) {
		for i := first; i < end; i++ {
			onward[i] = w.undo(w.pushes[i], worth, sum)
		}
		for i := first; i < end; i++ {
			at := w.pushes[i].at
			worth[at] = own[at] + (1-w.Restart)*onward[i]
		}
		end = first
	}
}

// undo adds one push's part of the gradient to sum, and returns the mean worth
// of the nodes that it passed to.
func (w *RestartWalker) undo(p push, worth, sum []float64) (mean float64) {
	fans, total := w.leaving(p.at)
	moving := (1 - w.Restart) * p.mass
	for i := range fans {
		fan, earned := &fans[i], 0.0
		for to, weight := range fan.Edges() {
			earned += float64(weight) * worth[w.slots[to]-1]
		}
		earned *= w.stepWeight(fan.Step) / total
		sum[fan.Step] += moving * earned
		mean += earned
	}
	for i := range fans {
		fan := &fans[i]
		sum[fan.Step] -= moving * mean * w.stepWeight(fan.Step) * float64(fan.Total) / total
	}
	return mean
}
