// Package logistic fits regressions of a few weights to weighted yes-or-no
// examples. It finds the maximum a posteriori weights under a Gaussian prior
// with lower bounds, by minimising
//
//	Σ weight · log(1 + exp(∓z))  +  ½ Σ precision · (w − mean)²
//
// where a Link gives an example's log odds z. It takes projected Newton steps
// (Bertsekas, 1982) with the Gauss-Newton Hessian, and halves a step until the
// loss falls. A step costs examples × weights².
package logistic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Example is one observation.
type Example struct {
	Inputs   []float64
	Positive bool
	Weight   float64
}

// Prior is a Gaussian prior on each weight, truncated below Least.
type Prior struct{ Mean, Precision, Least []float64 }

// Sigmoid turns log odds into a probability.
func Sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

// Logit turns a probability into log odds.
func Logit(p float64) float64 { return math.Log(p / (1 - p)) }

// Softplus is log(1 + exp(z)), without overflow.
func Softplus(z float64) float64 { return max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))) }

// Link gives the log odds that an example is positive. It also writes their
// derivative by each weight to gradient, unless that is nil.
type Link func(weights, inputs, gradient []float64) (logOdds float64)

// Linear is the link of plain logistic regression.
func Linear(weights, inputs, gradient []float64) float64 {
	copy(gradient, inputs)
	return floats.Dot(weights, inputs)
}

// Fit returns the most probable weights.
func Fit(examples []Example, link Link, prior Prior) []float64 {
	const (
		steps     = 30
		halvings  = 20
		tolerance = 1e-4
	)
	r := regression{examples, link, prior}
	weights := r.project(slices.Clone(prior.Mean))
	loss := r.loss(weights)
	for range steps {
		before := loss
		direction := r.newtonStep(weights)
		for range halvings {
			next := r.project(floats.SubTo(make([]float64, len(weights)), weights, direction))
			if nextLoss := r.loss(next); nextLoss <= loss {
				weights = next
				loss = nextLoss
				break
			}
			floats.Scale(0.5, direction)
		}
		if before-loss <= tolerance*loss {
			break
		}
	}
	return weights
}

type regression struct {
	examples []Example
	link     Link
	Prior
}

// project raises weights to their bounds.
func (r regression) project(weights []float64) []float64 {
	for i, least := range r.Least {
		weights[i] = max(weights[i], least)
	}
	return weights
}

func (r regression) loss(weights []float64) float64 {
	loss := 0.0
	for i, w := range weights {
		loss += r.Precision[i] * (w - r.Mean[i]) * (w - r.Mean[i]) / 2
	}
	for _, e := range r.examples {
		z := r.link(weights, e.Inputs, nil)
		if e.Positive {
			z = -z
		}
		loss += e.Weight * Softplus(z)
	}
	return loss
}

func (r regression) newtonStep(weights []float64) []float64 {
	size := len(weights)
	ofLogOdds := make([]float64, size)
	gradient := make([]float64, size)
	hessian := make([]float64, size*size)
	for _, e := range r.examples {
		p := Sigmoid(r.link(weights, e.Inputs, ofLogOdds))
		residual := p
		if e.Positive {
			residual--
		}
		floats.AddScaled(gradient, e.Weight*residual, ofLogOdds)
		for i, x := range ofLogOdds {
			floats.AddScaled(hessian[i*size:(i+1)*size], e.Weight*p*(1-p)*x, ofLogOdds)
		}
	}
	for i, w := range weights {
		gradient[i] += r.Precision[i] * (w - r.Mean[i])
		hessian[i*size+i] += r.Precision[i]
		if w <= r.Least[i] && gradient[i] > 0 {
			const pinned = 1e12 // the weight stays at its bound
			hessian[i*size+i] += pinned
		}
	}
	var factors mat.Cholesky
	direction := mat.NewVecDense(size, nil)
	if factors.Factorize(mat.NewSymDense(size, hessian)) {
		// The only error is a warning of poor condition, which pinning causes.
		_ = factors.SolveVecTo(direction, mat.NewVecDense(size, gradient))
	}
	return direction.RawVector().Data
}
