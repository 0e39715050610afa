package ranking

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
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
	p := sigmoid(floats.Dot(c.weights[:], x[:])) * math.Exp(-c.weights[inShortfall])
	// The approach to the ceiling is smooth, so that it makes no ties.
	return p / math.Sqrt(math.Hypot(1, math.Pow(p/ceiling(s.likeness), 2)))
}

// untrainedCurve is the belief before any held-out edge is seen, and so all
// that a tiny graph gets: roughly an answer's share times the number of answers
// that its source has lost. Fits to unlike graphs come out near these weights.
func untrainedCurve() curve {
	return curve{weights: [curveInputs]float64{
		inLogShare: 0.9, inDominance: 0.4, inMass: 0.3, inNovelty: 0.25, inKnown: 1.1,
		inUnanswered: 2.8, inLostAll: 1.2, inConstant: -2.8, inShortfall: 0.1,
	}}
}

// refit returns the curve that explains examples and stays near c. Each unit
// of firmness is worth about four examples.
func (c curve) refit(examples []example, l link, firmness float64) curve {
	prior := belief{
		mean:      c.weights[:],
		precision: slices.Repeat([]float64{firmness}, curveInputs),
		least:     slices.Repeat([]float64{math.Inf(-1)}, curveInputs),
	}
	prior.least[inLogShare], prior.least[inDominance], prior.least[inShortfall] = 0.1, 0, 0
	copy(c.weights[:], fitLogistic(examples, l, prior))
	return c
}
