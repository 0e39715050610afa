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

func softplus(z float64) float64 { return max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))) }

// link gives the log odds that an example is marked right. It also writes their
// derivative by each weight to slopes, unless that is nil.
type link func(weights, inputs, slopes []float64) (logOdds float64)

// rightOrWrong is plain logistic regression.
func rightOrWrong(weights, inputs, slopes []float64) float64 {
	copy(slopes, inputs)
	return floats.Dot(weights, inputs)
}

// rightOrUnknown suits a sample of the right cases set against a sample of all
// cases, where the odds between the two are the probability p itself. The last
// weight w has no input: 1/p = exp(−z) + exp(w), so p levels off at exp(−w), and
// w leaves small probabilities alone.
func rightOrUnknown(weights, inputs, slopes []float64) float64 {
	last := len(weights) - 1
	z := floats.Dot(weights, inputs) + weights[last]
	if slopes != nil {
		floats.ScaleTo(slopes, sigmoid(-z), inputs)
		slopes[last] = -sigmoid(z)
	}
	return -softplus(-z) - weights[last]
}

// regression is a problem to fit.
type regression struct {
	examples []example
	link     link
	belief
}

// fitLogistic returns the most probable weights, by projected Newton steps
// (Bertsekas, 1982). There are few weights, so each step is cheap.
func fitLogistic(examples []example, l link, prior belief) []float64 {
	r := regression{examples, l, prior}
	const steps, halvings, tolerance = 30, 20, 1e-4
	weights := slices.Clone(prior.mean)
	loss := r.loss(weights)
	for range steps {
		direction, before := r.newtonStep(weights), loss
		for range halvings {
			next := prior.moved(weights, direction)
			if nextLoss := r.loss(next); nextLoss <= loss {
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

func (r regression) loss(weights []float64) float64 {
	loss := 0.0
	for i, w := range weights {
		loss += r.precision[i] * (w - r.mean[i]) * (w - r.mean[i]) / 2
	}
	for _, e := range r.examples {
		z := r.link(weights, e.inputs, nil)
		if e.right {
			z = -z
		}
		loss += e.weight * softplus(z)
	}
	return loss
}

func (r regression) newtonStep(weights []float64) []float64 {
	size := len(weights)
	slopes, gradient, hessian := make([]float64, size), make([]float64, size), make([]float64, size*size)
	for _, e := range r.examples {
		p := sigmoid(r.link(weights, e.inputs, slopes))
		miss := p
		if e.right {
			miss--
		}
		floats.AddScaled(gradient, e.weight*miss, slopes)
		for i, x := range slopes {
			floats.AddScaled(hessian[i*size:(i+1)*size], e.weight*p*(1-p)*x, slopes)
		}
	}
	for i, w := range weights {
		gradient[i] += r.precision[i] * (w - r.mean[i])
		hessian[i*size+i] += r.precision[i]
		if w <= r.least[i] && gradient[i] > 0 {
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
