// Package fit estimates the weights of PRA's features from training examples.
// It knows nothing of graphs, or of what a feature measures.
//
// With s a candidate's score and v a negative's importance weight, the default
// loss is a sampled softmax that sets each positive p against the negatives n:
//
//	Σ_p −ln( exp(s_p) / (exp(s_p) + Σ_n v_n·exp(s_n)) )
//
// The other is the logistic loss of Lao and Cohen (ECML 2010), with an intercept b:
//
//	Σ_p ln(1 + exp(−s_p − b)) + Σ_n v_n·ln(1 + exp(s_n + b))
//
// Regularization is by L1 and L2 penalties, as in the paper, except that a
// feature with prior scale σ and base weights θ has the L2 coefficient
//
//	L2 / (σ² + Easing·‖θ‖²)
//
// That acts like a Student-t prior: a few features matter greatly, and most not at all.
//
// The optimiser is stochastic gradient descent, one example at a time, with
// Adagrad's step sizes and a proximal step for the penalties (Duchi, Hazan and
// Singer, 2011). The result is the average of the iterates over the later epochs.
package fit

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/internal/adagrad"
	"github.com/kgdb/kgdb/models/internal/basis"
)

// Objective says what to minimise.
type Objective struct {
	// Logistic chooses the logistic loss, whose intercept starts at Intercept.
	Logistic  bool
	Intercept float32
	L1, L2    float32
	// Linear fits only basis.LinearWeight.
	Linear bool
}

// Tuning holds the constants of the optimiser.
type Tuning struct {
	// Rate, SlopeRate and InterceptRate are the step sizes of the base weights,
	// of their slopes by the covariates, and of the logistic intercept.
	Rate, SlopeRate, InterceptRate float32
	// Damping is Adagrad's initial sum of squared gradients.
	Damping float32
	// Easing is how fast the L2 penalty falls as a feature's weights grow.
	Easing float32
	// UncertainWeight multiplies an Uncertain negative that outscores the mean positive.
	UncertainWeight float32
	// MaxNegativeGradient bounds the summed gradient of an example's negatives
	// under the logistic loss, for each positive.
	MaxNegativeGradient float32
	// MinGradient is the derivative by a score below which a candidate is skipped.
	MinGradient float32
	// MinSteps is the number of steps for which the epochs are up to doubled.
	MinSteps int
}

// Prior is what is known of a feature before fitting.
type Prior struct {
	// Weights are where the optimiser starts.
	Weights basis.Weights
	// Scale is how large the weights are expected to be. It multiplies the step
	// size and loosens the L2 penalty.
	Scale float32
}

// Model is a weight vector with the scratch space to apply it to examples. It
// serves one goroutine.
type Model struct {
	// Weights is indexed by feature.
	Weights []basis.Weights

	tuning *Tuning
	table  *basis.Table
	// These belong to the example that was last scored.
	thetas      []basis.Vector // by feature, the weights under its covariates
	scores      []float32      // by candidate
	derivatives []float32      // of the loss, by each score
}

// NewModel returns a model with the given weights.
func NewModel(weights []basis.Weights, tuning *Tuning) *Model {
	return &Model{Weights: weights, tuning: tuning, table: basis.Load(), thetas: make([]basis.Vector, len(weights))}
}

func (m *Model) resolveWeights(ex *Example) {
	for id := range m.thetas {
		m.Weights[id].Resolve(ex.Covariates, &m.thetas[id])
	}
}

// Score returns the candidates' scores, which last until the next call of a method.
func (m *Model) Score(ex *Example) []float32 {
	m.resolveWeights(ex)
	table, thetas := m.table, m.thetas
	m.scores = m.scores[:0]
	for _, c := range ex.Candidates {
		var score float32
		for _, t := range ex.terms[c.from:c.to] {
			score += table.Value(t, &thetas[t.Feature])
		}
		m.scores = append(m.scores, score)
	}
	return m.scores
}

// differentiateSoftmax fills derivatives for the example that was last scored.
func (m *Model) differentiateSoftmax(ex *Example) {
	m.derivatives = slices.Grow(m.derivatives[:0], len(m.scores))[:len(m.scores)]
	if ex.Positives == len(ex.Candidates) {
		clear(m.derivatives)
		return
	}
	var meanPositive float32
	for _, score := range m.scores[:ex.Positives] {
		meanPositive += score / float32(ex.Positives)
	}
	offset := slices.Max(m.scores[ex.Positives:]) // keeps the exponentials in range
	var negativeMass float32
	for i := ex.Positives; i < len(m.scores); i++ {
		c := &ex.Candidates[i]
		mass := c.Importance * basis.Exp(m.scores[i]-offset)
		if c.Uncertain && m.scores[i] > meanPositive {
			// It is likely to be a positive, and must not count against its own evidence.
			mass *= m.tuning.UncertainWeight
		}
		m.derivatives[i] = mass
		negativeMass += mass
	}
	var totalError float32
	for i := range ex.Positives {
		pError := negativeMass / (negativeMass + basis.Exp(m.scores[i]-offset))
		m.derivatives[i] = -pError
		totalError += pError
	}
	for i := ex.Positives; i < len(m.scores); i++ {
		m.derivatives[i] *= totalError / negativeMass
	}
}

// differentiateLogistic is the same for the logistic loss. It returns the
// derivative by the intercept.
func (m *Model) differentiateLogistic(ex *Example, intercept float32) float32 {
	m.derivatives = slices.Grow(m.derivatives[:0], len(m.scores))[:len(m.scores)]
	var positives, negatives float32 // the sizes of their summed derivatives
	for i, c := range ex.Candidates {
		p := 1 / (1 + basis.Exp(-m.scores[i]-intercept))
		if i < ex.Positives {
			m.derivatives[i] = p - 1
			positives = positives + 1 - p
		} else {
			m.derivatives[i] = p * c.Importance
			negatives += p * c.Importance
		}
	}
	clipped := min(negatives, m.tuning.MaxNegativeGradient*float32(ex.Positives))
	for i := ex.Positives; i < len(m.derivatives); i++ {
		m.derivatives[i] *= clipped / negatives
	}
	return clipped - positives
}

// Fit returns the model after about so many passes over the examples. There is
// one prior for each feature.
func Fit(ctx context.Context, examples []Example, priors []Prior, objective Objective, tuning *Tuning, epochs int, random *rand.Rand) (*Model, error) {
	const averagedPerEpoch = 16
	epochs = max(epochs, min(2*epochs, tuning.MinSteps/len(examples)))
	o := newOptimiser(priors, objective, tuning)
	if objective.Linear {
		o.measureUnits(examples)
	}
	order := random.Perm(len(examples))
	mean := make([]basis.Weights, len(priors))
	averaged := 0
	for epoch := range epochs {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for batch := range slices.Chunk(order, len(order)/averagedPerEpoch+1) {
			for _, i := range batch {
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				o.step(&examples[i], epoch == 0)
			}
			if 2*epoch >= epochs-1 {
				averaged++
				updateMean(mean, o.model.Weights, 1/float32(averaged))
			}
		}
	}
	return NewModel(mean, tuning), nil
}

// updateMean moves mean a share of the way to latest.
func updateMean(mean, latest []basis.Weights, share float32) {
	for i := range mean {
		m := &mean[i]
		for k, weight := range latest[i].Base {
			m.Base[k] += share * (weight - m.Base[k])
		}
		m.Slopes = m.Slopes.AddScaled(share, latest[i].Slopes.AddScaled(-1, m.Slopes))
	}
}

type optimiser struct {
	Objective
	tuning *Tuning
	model  *Model
	// gradient is by the model's thetas, and is zero between steps.
	gradient []basis.Vector
	states   []featureState
}

type featureState struct {
	squares    basis.Weights // Adagrad's sums of squared gradients
	priorScale float32
	// examples counts those that have the feature. Each pays that share of its penalties.
	examples float32
	// unit is the typical size of its values, for a linear model.
	unit float32
}

func newOptimiser(priors []Prior, objective Objective, tuning *Tuning) *optimiser {
	weights := make([]basis.Weights, len(priors))
	states := make([]featureState, len(priors))
	for id, prior := range priors {
		weights[id] = prior.Weights
		states[id].priorScale = prior.Scale
	}
	return &optimiser{objective, tuning, NewModel(weights, tuning), make([]basis.Vector, len(priors)), states}
}

// step updates the features that one example has.
func (o *optimiser) step(ex *Example, firstEpoch bool) {
	o.differentiate(ex)
	for id := range o.gradient {
		g := &o.gradient[id]
		if g[0] == 0 {
			continue
		}
		if firstEpoch {
			o.states[id].examples++
		}
		o.update(&o.model.Weights[id], g, ex.Covariates, &o.states[id])
		*g = basis.Vector{}
	}
}

// differentiate adds the example's gradient, and updates the intercept.
func (o *optimiser) differentiate(ex *Example) {
	m := o.model
	m.Score(ex)
	if o.Logistic {
		o.Intercept -= o.tuning.InterceptRate * m.differentiateLogistic(ex, o.Intercept) / float32(ex.Positives)
	} else {
		m.differentiateSoftmax(ex)
	}
	table := m.table
	gradient := o.gradient
	negligible := o.tuning.MinGradient
	for i, c := range ex.Candidates {
		d := m.derivatives[i]
		if -negligible < d && d < negligible {
			continue
		}
		for _, t := range ex.terms[c.from:c.to] {
			g := &gradient[t.Feature]
			phi := table.At(t.Level)
			g[0] += d * phi[0]
			g[1] += d * phi[1]
			g[2] += d * phi[2]
			g[3] += d * phi[3] * t.Scale
		}
	}
}

// update moves one feature's weights against the gradient g.
func (o *optimiser) update(w *basis.Weights, g *basis.Vector, z basis.Covariates, state *featureState) {
	t := o.tuning
	share := 1 / max(1, state.examples)
	l1, l2 := share*o.L1, share*o.L2
	if o.Linear {
		o.updateLinear(w, g, l1, l2, state)
		return
	}
	base := &w.Base
	squaredNorm := base[0]*base[0] + base[1]*base[1] + base[2]*base[2] + base[3]*base[3]
	easedL2 := o.eased(l2, squaredNorm, state)
	for k, gradient := range g {
		size := adagrad.Step(&state.squares.Base[k], gradient, t.Rate*state.priorScale, t.Damping)
		base[k] = proximalStep(base[k], gradient, size, l1, easedL2)
	}
	updateSlope := func(slope, squares *float32, gradient float32) {
		*slope = proximalStep(*slope, gradient, adagrad.Step(squares, gradient, t.SlopeRate, t.Damping), l1, l2)
	}
	updateSlope(&w.Slopes.Edges, &state.squares.Slopes.Edges, z.Edges*g.Varying())
	updateSlope(&w.Slopes.Answers, &state.squares.Slopes.Answers, z.Answers*g.Varying())
}

// eased returns the L2 coefficient of a feature whose weights have that squared norm.
func (o *optimiser) eased(l2, squaredNorm float32, state *featureState) float32 {
	return l2 / (state.priorScale*state.priorScale + o.tuning.Easing*squaredNorm)
}

// proximalStep takes a gradient step, then soft-thresholds for L1 and shrinks for L2.
func proximalStep(weight, gradient, size, l1, l2 float32) float32 {
	weight -= size * gradient
	if l1 > 0 {
		weight -= min(max(weight, -size*l1), size*l1)
	}
	return weight / (1 + size*l2)
}
