package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models/internal/logistic"
)

// The inputs of a curve. Only the first two differ between the answers to one
// question, and both grow with the raw score.
const (
	inLogShare   = iota // the answer's softmax share among the pairs that are not stored
	inDominance         // how near that share is to 1
	inMass              // the question's total score against the usual one
	inNovelty           // the part of that total which is not on stored answers
	inKnown             // the number of stored answers
	inUnanswered        // there is no stored answer
	inLostAll           // the chance that a source like this one has lost all its answers
	inConstant
	inPlateau // always 0: its weight lowers the level that the surest answers reach
	curveInputs
)

// referenceOdds is the unit of a curve: the odds of being stored for a true
// edge of a graph that lacks a tenth of them.
const referenceOdds = 9

// curve turns raw scores into probabilities by logistic regression (Platt,
// 1999). A softmax share alone will not do: a lone bad candidate would get 1,
// and ten right answers 0.1 each.
type curve struct {
	weights   [curveInputs]float64
	usualMass float64
}

// queryFeatures is what a curve knows of a question.
type queryFeatures struct {
	// logMass and logAll are the logarithms of the sums of exp(raw) over the
	// candidates that are not stored answers, and over all of them.
	logMass, logAll float64
	known           int
	// propensity is that of a source without stored answers, and otherwise 1.
	propensity float64
}

func (q queryFeatures) share(raw float32) float64 { return math.Exp(float64(raw) - q.logMass) }

const leastPropensity = 1e-4

// ceiling bounds the probabilities of a source. It is some hundred times the
// chance that such a source has lost an edge, so it seldom binds, but it lets
// a search of the whole graph skip most nodes.
func (c *curve) ceiling(propensity float64) float64 { return 10 * max(propensity, leastPropensity) }

func (c *curve) inputs(q queryFeatures, raw float32) (x [curveInputs]float64) {
	const farthest = 6 // inputs are clipped, since a fit says little beyond its data
	x[inLogShare] = float64(raw) - q.logMass
	x[inDominance] = -math.Log1p(-0.99 * q.share(raw))
	x[inMass] = max(-farthest, min(farthest, q.logMass-c.usualMass))
	x[inNovelty] = max(-farthest, q.logMass-q.logAll)
	x[inConstant] = 1
	if q.known > 0 {
		x[inKnown] = math.Log(float64(q.known))
		return x
	}
	p := max(q.propensity, leastPropensity)
	x[inUnanswered] = 1
	x[inLostAll] = math.Log(p / (p + (referenceOdds+1)*(1-p)))
	return x
}

func (c *curve) probability(q queryFeatures, raw float32) float64 {
	x := c.inputs(q, raw)
	p := math.Exp(saturating(c.weights[:], x[:], nil))
	// The approach to the ceiling is smooth, so that it makes no ties.
	return p / math.Sqrt(math.Hypot(1, math.Pow(p/c.ceiling(q.propensity), 2)))
}

// saturating is the link for positive examples set against unlabelled ones,
// where the odds between the two are proportional to a probability. The last
// weight w has no input: 1/odds = exp(−z) + exp(w), so the odds level off at
// exp(−w), and w leaves small odds alone.
func saturating(weights, inputs, gradient []float64) float64 {
	z := floats.Dot(weights, inputs) + weights[inPlateau]
	if gradient != nil {
		floats.ScaleTo(gradient, logistic.Sigmoid(-z), inputs)
		gradient[inPlateau] = -logistic.Sigmoid(z)
	}
	return -logistic.Softplus(-z) - weights[inPlateau]
}

// prior is the Gaussian prior on one weight. pooled is its precision for all
// steps together, and own that of one step's weight about the pooled one; a
// unit is worth about four examples.
type prior struct{ mean, pooled, own float64 }

// priors are all that a tiny graph gets: roughly an answer's share times the
// number of answers that its source has lost. Fits to unlike graphs differ far
// more in level than in shape.
var priors = [curveInputs]prior{
	inLogShare:   {1.2, 15, 25},
	inDominance:  {0.3, 15, 25},
	inMass:       {0.3, 8, 15},
	inNovelty:    {0.45, 15, 25},
	inKnown:      {1.4, 15, 25},
	inUnanswered: {3.2, 1, 1},
	inLostAll:    {1.6, 1, 1},
	inConstant:   {-2.4, 1, 1},
	inPlateau:    {0.7, 2, 50},
}

// pooledCurve explains the examples of all steps.
func pooledCurve(examples []logistic.Example, profiled bool) (c curve) {
	var precision [curveInputs]float64
	for i, p := range priors {
		c.weights[i] = p.mean
		precision[i] = p.pooled
	}
	if profiled || len(examples) == 0 {
		c.weights[inPlateau] = 0
	}
	return curve{weights: fitCurve(examples, profiled, c.weights, precision)}
}

// ownWeights explain the examples of one step, and stay near c.
func (c curve) ownWeights(examples []logistic.Example, profiled bool) [curveInputs]float64 {
	var precision [curveInputs]float64
	for i, p := range priors {
		precision[i] = p.own
	}
	if !slices.ContainsFunc(examples, func(e logistic.Example) bool { return e.Positive }) {
		c.weights[inMass] = 0 // the usual mass is unknown
	}
	return fitCurve(examples, profiled, c.weights, precision)
}

func fitCurve(examples []logistic.Example, profiled bool, mean, precision [curveInputs]float64) [curveInputs]float64 {
	least := slices.Repeat([]float64{math.Inf(-1)}, curveInputs)
	least[inLogShare] = 0.1
	least[inDominance] = 0
	least[inPlateau] = 0
	// Only with a profile is a pair that is not held out known to be wrong.
	link := saturating
	if profiled {
		link = logistic.Linear
	}
	return [curveInputs]float64(logistic.Fit(examples, link, logistic.Prior{Mean: mean[:], Precision: precision[:], Least: least}))
}
