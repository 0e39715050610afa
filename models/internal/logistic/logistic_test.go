package logistic

import (
	"math"
	"testing"
)

func TestFitRecoversWeightsWithinBounds(t *testing.T) {
	var examples []Example
	for x := -3.0; x <= 3; x++ {
		p := Sigmoid(2*x - 1)
		examples = append(examples, Example{[]float64{x, 1}, true, 1e5 * p}, Example{[]float64{x, 1}, false, 1e5 * (1 - p)})
	}
	prior := Prior{Mean: []float64{0, 0}, Precision: []float64{1, 1}, Least: []float64{0, math.Inf(-1)}}
	if w := Fit(examples, Linear, prior); math.Abs(w[0]-2) > 0.01 || math.Abs(w[1]+1) > 0.01 {
		t.Errorf("got %v, want [2 -1]", w)
	}
	prior.Least[1] = 0
	if w := Fit(examples, Linear, prior); w[1] != 0 || w[0] < 1 {
		t.Errorf("got %v, want the second at its bound", w)
	}
}
