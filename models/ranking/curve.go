package ranking

import (
	"math"
	"slices"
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
	inShortfall // always 0: its weight lowers the level that the surest answers reach
	curveInputs
)

// curve turns raw scores into probabilities by logistic regression (Platt,
// 1999). A softmax share alone will not do: a lone bad candidate would get 1,
// and ten right answers 0.1 each.
type curve struct {
	weights   [curveInputs]float64
	usualMass float64
}

// situation is what a curve knows of a question.
type situation struct {
	// logMass and logAll are the logarithms of the sums of exp(raw) over the
	// candidates that are not stored answers, and over all of them.
	logMass, logAll float64
	known           int
	// likeness is that of a source without stored answers, and otherwise 1.
	likeness float64
}

func (s situation) share(raw float32) float64 { return math.Exp(float64(raw) - s.logMass) }

// ceiling bounds the probabilities of a source. It is some hundred times the
// chance that such a source has lost an edge, so it seldom binds, but it lets
// a search of the whole graph skip most nodes.
func ceiling(likeness float64) float64 { return 10 * max(likeness, leastLikeness) }

const leastLikeness = 1e-4

func (c *curve) inputs(s situation, raw float32) (x [curveInputs]float64) {
	const farthest = 6 // inputs are clipped, since a fit says little beyond its data
	x[inLogShare] = float64(raw) - s.logMass
	x[inDominance] = -math.Log1p(-0.99 * s.share(raw))
	x[inMass] = max(-farthest, min(farthest, s.logMass-c.usualMass))
	x[inNovelty] = max(-farthest, s.logMass-s.logAll)
	x[inConstant] = 1
	if s.known > 0 {
		x[inKnown] = math.Log(float64(s.known))
		return x
	}
	like := max(s.likeness, leastLikeness)
	x[inUnanswered] = 1
	x[inLostAll] = math.Log(lostShare * like / (lostShare*like + 1 - like))
	return x
}

func (c *curve) probability(s situation, raw float32) float64 {
	x := c.inputs(s, raw)
	p := math.Exp(rightOrUnknown(c.weights[:], x[:], nil))
	// The approach to the ceiling is smooth, so that it makes no ties.
	return p / math.Sqrt(math.Hypot(1, math.Pow(p/ceiling(s.likeness), 2)))
}

// prior is what is believed of one weight before any held-out edge is seen.
// pooled is its precision for all steps together, and own that of one step's
// weight about the pooled one; a unit is worth about four examples.
type prior struct{ mean, pooled, own float64 }

// priors are all that a tiny graph gets: roughly an answer's share times the
// number of answers that its source has lost. Fits to unlike graphs differ far
// more in level than in shape.
func priors() [curveInputs]prior {
	return [...]prior{
		inLogShare: {1.2, 15, 25}, inDominance: {0.3, 15, 25}, inMass: {0.3, 8, 15}, inNovelty: {0.45, 15, 25}, inKnown: {1.4, 15, 25},
		inUnanswered: {3.2, 1, 1}, inLostAll: {1.6, 1, 1}, inConstant: {-2.4, 1, 1}, inShortfall: {0.7, 2, 50},
	}
}

// pooledCurve explains the examples of all steps.
func pooledCurve(examples []example, profiled bool) (c curve) {
	var firmness [curveInputs]float64
	for i, p := range priors() {
		c.weights[i], firmness[i] = p.mean, p.pooled
	}
	if profiled || len(examples) == 0 {
		c.weights[inShortfall] = 0 // nothing shows that the graph lacks more than is supposed
	}
	return curve{weights: fitCurve(examples, profiled, c.weights, firmness)}
}

// ownWeights explain the examples of one step, and stay near c.
func (c curve) ownWeights(examples []example, profiled bool) [curveInputs]float64 {
	var firmness [curveInputs]float64
	for i, p := range priors() {
		firmness[i] = p.own
	}
	if !slices.ContainsFunc(examples, func(e example) bool { return e.right }) {
		c.weights[inMass] = 0 // the usual mass is unknown
	}
	return fitCurve(examples, profiled, c.weights, firmness)
}

func fitCurve(examples []example, profiled bool, mean, firmness [curveInputs]float64) [curveInputs]float64 {
	least := slices.Repeat([]float64{math.Inf(-1)}, curveInputs)
	least[inLogShare], least[inDominance], least[inShortfall] = 0.1, 0, 0
	// Only with a profile is a pair that is not held out known to be wrong; otherwise see trial.
	l := rightOrUnknown
	if profiled {
		l = rightOrWrong
	}
	return [curveInputs]float64(fitLogistic(examples, l, belief{mean[:], firmness[:], least}))
}
