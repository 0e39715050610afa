package rerank

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// Tuning holds the constants of fitting.
type Tuning struct {
	// An example has about so many Negatives, drawn by the power Hardness of their shares.
	Negatives int
	Hardness  float64
	// SharedL2 holds back the weights of all steps, and StepL2 one step's departure from
	// those. Both apply to standardised features.
	SharedL2, StepL2 float64
	// MinGain is the fall in loss, for the mean hidden answer, that is worth a second stage's time.
	MinGain float64
}

// Example is a question's leaders: those that are hidden answers, and then a sample of the others.
type Example struct {
	rows      []exampleRow
	positives int
	// answers counts the hidden answers, whether they lead or not.
	answers int
}

type exampleRow struct {
	inputs Vector
	// base is the first stage's score, plus the logarithm of an importance weight.
	base float32
}

// isEmpty reports whether e has nothing to teach.
func (e Example) isEmpty() bool { return e.positives == 0 }

// Bytes is the memory that e holds.
func (e Example) Bytes() int64 { return int64(len(e.rows)) * int64(unsafe.Sizeof(exampleRow{})) }

// Example returns the question of the last Choose, with these answers. It is empty if there
// is nothing to learn from it. start is a random number from 0 to 1.
func (r *Reranker) Example(answers []models.Node, tuning *Tuning, start float32) Example {
	var positives []int
	masses := make([]float32, len(r.leaders))
	for i, n := range r.index.Nodes() {
		if models.Among(answers, n) {
			positives = append(positives, i)
		} else {
			masses[i] = float32(math.Exp(tuning.Hardness * float64(r.leaders[i].score()-r.leaders[0].score())))
		}
	}
	if len(positives) == 0 || len(positives) == len(r.leaders) {
		return Example{answers: len(answers)}
	}
	r.measure()
	negatives := walk.Resample(nil, masses, tuning.Negatives, start)
	e := Example{make([]exampleRow, 0, len(positives)+len(negatives)), len(positives), len(answers)}
	for _, i := range positives {
		e.rows = append(e.rows, exampleRow{r.inputs[i], r.leaders[i].score()})
	}
	for _, p := range negatives {
		if mass := masses[p.Index]; mass > 0 {
			e.rows = append(e.rows, exampleRow{r.inputs[p.Index], r.leaders[p.Index].score() + float32(math.Log(float64(p.Mass/mass)))})
		}
	}
	return e
}

// Fit returns weights for each step, given its examples. It returns nil if the new evidence
// is no help, or if ctx ends. It removes the empty examples from the lists.
//
// It minimises the softmax loss of the positives among the leaders, first for weights that all
// steps share, and then for each step near those. The evidence must lower the loss that the
// first stage's own features leave by more than its effective number of parameters, which is
// Akaike's criterion, and by MinGain besides. An answer that does not lead gains nothing, but
// its question pays for the stage too.
func Fit(ctx context.Context, bySteps [][]Example, tuning *Tuning) []Vector {
	answers := 0
	for i, examples := range bySteps {
		for _, e := range examples {
			answers += e.answers
		}
		bySteps[i] = slices.DeleteFunc(examples, Example.isEmpty)
	}
	all := slices.Concat(bySteps...)
	if len(all) == 0 {
		return nil
	}
	spread := variances(all)
	none := make([]float64, features)
	plain := softmax{all, none, penalties(spread[:fromSources], tuning.SharedL2)}.minimise(ctx)
	shared := softmax{all, none, penalties(spread, tuning.SharedL2)}.minimise(ctx)
	if plain.loss-shared.loss < shared.freedom-plain.freedom+tuning.MinGain*float64(answers) {
		return nil
	}
	weights := make([]Vector, len(bySteps))
	for i, examples := range bySteps {
		for f, weight := range (softmax{examples, shared.weights, penalties(spread, tuning.StepL2)}).minimise(ctx).weights {
			weights[i][f] = float32(weight)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return weights
}

// variances returns each feature's mean variance within an example.
func variances(examples []Example) []float64 {
	const least = 1e-3 // a feature that never varies still needs a penalty
	spread := slices.Repeat([]float64{least}, features)
	for _, e := range examples {
		var sums, squares [features]float64
		for i := range e.rows {
			for f, x := range &e.rows[i].inputs {
				sums[f] += float64(x)
				squares[f] += float64(x) * float64(x)
			}
		}
		rows := float64(len(e.rows))
		for f := range spread {
			spread[f] += max(0, squares[f]-sums[f]*sums[f]/rows) / rows / float64(len(examples))
		}
	}
	return spread
}

func penalties(variances []float64, l2 float64) []float64 {
	return floats.ScaleTo(make([]float64, len(variances)), l2, variances)
}

// softmax is the problem of minimising, over as many weights as it has precisions,
//
//	−Σ ln share(positive)  +  ½ Σ precision · (w − mean)²
type softmax struct {
	examples         []Example
	mean, precisions []float64
}

// leastWeights keep the first stage's order where all else is equal. Its best candidates are
// often true but not stored, and a free fit would learn from those to turn the order round.
var leastWeights = [...]float64{gapToBest: -1, minusLogRank: 0, shareOfLeaders: 0}

// solution is a point, with the loss of the examples there and the effective number of parameters.
type solution struct {
	weights       []float64
	loss, freedom float64
}

// minimise takes projected Newton steps, each halved until the objective falls.
func (s softmax) minimise(ctx context.Context) solution {
	const steps, halvings, tolerance = 8, 10, 1e-3
	at := solution{weights: slices.Clone(s.mean[:len(s.precisions)])}
	at.loss = s.loss(at.weights)
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		before := at.loss + s.penalty(at.weights)
		var direction []float64
		direction, at.freedom = s.newtonStep(at.weights)
		for range halvings {
			next := floats.SubTo(make([]float64, len(direction)), at.weights, direction)
			for f, least := range leastWeights {
				next[f] = max(next[f], least)
			}
			if loss := s.loss(next); loss+s.penalty(next) <= before {
				at.weights = next
				at.loss = loss
				break
			}
			floats.Scale(0.5, direction)
		}
		if before-at.loss-s.penalty(at.weights) <= tolerance*before {
			break
		}
	}
	return at
}

func (s softmax) penalty(weights []float64) (sum float64) {
	for f, w := range weights {
		sum += s.precisions[f] * (w - s.mean[f]) * (w - s.mean[f]) / 2
	}
	return sum
}

// logShares returns the logarithm of each row's share, in the space of buffer.
func (e Example) logShares(buffer, weights []float64) []float64 {
	scores := buffer[:0]
	for i := range e.rows {
		score := float64(e.rows[i].base)
		for f, w := range weights {
			score += w * float64(e.rows[i].inputs[f])
		}
		scores = append(scores, score)
	}
	floats.AddConst(-floats.LogSumExp(scores), scores)
	return scores
}

func (s softmax) loss(weights []float64) (loss float64) {
	var logShares []float64
	for _, e := range s.examples {
		logShares = e.logShares(logShares, weights)
		loss -= floats.Sum(logShares[:e.positives])
	}
	return loss
}

// newtonStep returns H⁻¹·gradient, and the trace of H⁻¹ times the examples' part of H.
func (s softmax) newtonStep(weights []float64) (direction []float64, freedom float64) {
	size := len(weights)
	gradient, hessian := s.derivatives(weights)
	for f, w := range weights {
		gradient[f] += s.precisions[f] * (w - s.mean[f])
		hessian[f*size+f] += s.precisions[f]
		if f < len(leastWeights) && w <= leastWeights[f] && gradient[f] > 0 {
			const pinned = 1e9 // the weight stays at its bound
			hessian[f*size+f] += pinned
		}
	}
	var factors mat.Cholesky
	var inverse mat.SymDense
	step := mat.NewVecDense(size, nil)
	if factors.Factorize(mat.NewSymDense(size, hessian)) && factors.InverseTo(&inverse) == nil {
		step.MulVec(&inverse, mat.NewVecDense(size, gradient))
		for f, precision := range s.precisions {
			freedom += 1 - inverse.At(f, f)*precision // a pinned weight counts in full
		}
	}
	return step.RawVector().Data, freedom
}

// derivatives returns the gradient of the examples' loss, and the upper triangle of its Hessian.
func (s softmax) derivatives(weights []float64) (gradient, hessian []float64) {
	const negligible = 1e-4
	size := len(weights)
	gradient = make([]float64, size)
	hessian = make([]float64, size*size)
	expected, x := make([]float64, size), make([]float64, size)
	var shares []float64
	for _, e := range s.examples {
		shares = e.logShares(shares, weights)
		clear(expected)
		for i := range shares {
			shares[i] = math.Exp(shares[i])
			for f := range expected {
				expected[f] += shares[i] * float64(e.rows[i].inputs[f])
			}
		}
		for i, share := range shares {
			if share < negligible && i >= e.positives {
				continue
			}
			for f := range x {
				x[f] = float64(e.rows[i].inputs[f]) - expected[f]
			}
			if i < e.positives {
				floats.Sub(gradient, x)
			}
			for f := range x {
				floats.AddScaled(hessian[f*size+f:(f+1)*size], float64(e.positives)*share*x[f], x[f:])
			}
		}
	}
	return gradient, hessian
}
