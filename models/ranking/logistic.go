package ranking

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// example is one case for logistic regression.
type example struct {
	inputs []float64
	right  bool
	weight float64
}

// belief is a Gaussian prior on weights, cut off below least.
type belief struct{ mean, precision, least []float64 }

func sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

// fitLogistic returns the most probable weights, by projected Newton steps
// (Bertsekas, 1982). There are few weights, so each step is cheap.
func fitLogistic(examples []example, prior belief) []float64 {
	const steps, halvings, tolerance = 30, 20, 1e-4
	weights := slices.Clone(prior.mean)
	loss := prior.loss(examples, weights)
	for range steps {
		direction, before := prior.newtonStep(examples, weights), loss
		for range halvings {
			next := prior.moved(weights, direction)
			if nextLoss := prior.loss(examples, next); nextLoss <= loss {
				weights, loss = next, nextLoss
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

func (b belief) moved(weights, direction []float64) []float64 {
	next := make([]float64, len(weights))
	for i := range next {
		next[i] = max(weights[i]-direction[i], b.least[i])
	}
	return next
}

func (b belief) loss(examples []example, weights []float64) float64 {
	loss := 0.0
	for i, w := range weights {
		loss += b.precision[i] * (w - b.mean[i]) * (w - b.mean[i]) / 2
	}
	for _, e := range examples {
		z := floats.Dot(weights, e.inputs)
		if e.right {
			z = -z
		}
		loss += e.weight * (max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))))
	}
	return loss
}

func (b belief) newtonStep(examples []example, weights []float64) []float64 {
	size := len(weights)
	gradient, hessian := make([]float64, size), make([]float64, size*size)
	for _, e := range examples {
		p := sigmoid(floats.Dot(weights, e.inputs))
		miss := p
		if e.right {
			miss--
		}
		floats.AddScaled(gradient, e.weight*miss, e.inputs)
		for i, x := range e.inputs {
			floats.AddScaled(hessian[i*size:(i+1)*size], e.weight*p*(1-p)*x, e.inputs)
		}
	}
	for i, w := range weights {
		gradient[i] += b.precision[i] * (w - b.mean[i])
		hessian[i*size+i] += b.precision[i]
		if w <= b.least[i] && gradient[i] > 0 {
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
