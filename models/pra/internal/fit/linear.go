package fit

import (
	"math"

	"github.com/kgdb/kgdb/internal/adagrad"
	"github.com/kgdb/kgdb/models/internal/basis"
)

// measureUnits finds the root mean square of each feature's values. A long path's
// probabilities are a thousand times smaller than a short one's, so the optimiser
// and the penalties of a linear model work on standardised features.
func (o *optimiser) measureUnits(examples []Example) {
	squares := make([]float64, len(o.states))
	counts := make([]float64, len(o.states))
	for _, ex := range examples {
		for _, t := range ex.terms {
			x := float64(t.Scale * o.model.table.At(t.Level)[basis.LinearWeight])
			squares[t.Feature] += x * x
			counts[t.Feature]++
		}
	}
	const leastUnit = 1e-12 // keeps a weight finite
	for id := range o.states {
		o.states[id].unit = float32(max(leastUnit, math.Sqrt(squares[id]/max(1, counts[id]))))
	}
}

// updateLinear is update for a feature with one weight.
func (o *optimiser) updateLinear(w *basis.Weights, g *basis.Vector, l1, l2 float32, state *featureState) {
	const k = basis.LinearWeight
	weight := w.Base[k] * state.unit
	gradient := g[k] / state.unit
	size := adagrad.Step(&state.squares.Base[k], gradient, o.tuning.Rate*state.priorScale, o.tuning.Damping)
	w.Base[k] = proximalStep(weight, gradient, size, l1, o.eased(l2, weight*weight, state)) / state.unit
}
