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
	sharpness float64
	// scale turns the curve's value into a probability: referenceOdds over the
	// odds that a true edge is stored.
	scale float64
}

// queryFeatures is what a curve knows of a question.
type queryFeatures struct {
	// logMass and logAll are the logarithms of the sums of exp(raw) over the
	// candidates that are not stored answers, and over all of them.
	logMass, logAll float64
	known           int
	// propensity is that of a source without stored answers, and otherwise 1.
	propensity float64
	// lost is the chance that such a source has lost an answer, and otherwise 0. Only
	// an obligation reads it.
	lost float64
}

func (q queryFeatures) share(raw float32) float64 { return math.Exp(float64(raw) - q.logMass) }

// LeastLogNovelty is where Scorer.LogNovelty is clipped.
const LeastLogNovelty = -6

func (q queryFeatures) logNovelty() float64 {
	if math.IsInf(q.logMass, -1) { // there are no candidates
		return 0
	}
	return min(0, max(LeastLogNovelty, q.logMass-q.logAll))
}

const leastPropensity = 1e-4

// ceiling bounds the probabilities of a source. It is some hundred times the
// chance that such a source has lost an edge, so it seldom binds, but it lets
// a search of the whole graph skip most nodes.
func (c *curve) ceiling(propensity float64) float64 {
	return 10 * max(propensity, leastPropensity) * c.scale
}

func (c *curve) inputs(q queryFeatures, raw float32) (x [curveInputs]float64) {
	const farthest = 6
	x[inLogShare] = float64(raw) - q.logMass
	x[inDominance] = -math.Log1p(-0.99 * q.share(raw))
	x[inMass] = compress(q.logMass-c.usualMass, farthest)
	x[inNovelty] = q.logNovelty()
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

// compress is x up to a limit, and grows logarithmically beyond. A fit says
// little past its data, but clipping would make ties.
func compress(x, limit float64) float64 {
	if excess := math.Abs(x) - limit; excess > 0 {
		return math.Copysign(limit+math.Log1p(excess), x)
	}
	return x
}

func (c *curve) probability(q queryFeatures, raw float32) float64 {
	x := c.inputs(q, raw)
	// However strong the evidence is, scores stay apart from each other and from 1.
	z := c.sharpness * (floats.Dot(c.weights[:], x[:]) + c.weights[inPlateau])
	if z > 0 {
		z = compress(z, tuning.surest)
	}
	p := c.scale * math.Exp(-logistic.Softplus(-z)/c.sharpness-c.weights[inPlateau])
	// The approach to the ceiling is smooth too.
	return p / math.Sqrt(math.Hypot(1, math.Pow(p/c.ceiling(q.propensity), 2)))
}

// plateau returns the odds of being stored that the surest pairs reach.
func (c *curve) plateau() float64 { return referenceOdds * math.Exp(-c.weights[inPlateau]) }

// unsaturated returns the plain logistic curve that agrees with c on small scores.
func (c curve) unsaturated() curve {
	c.weights[inConstant] += math.Log(c.scale)
	c.weights[inPlateau] = 0
	c.sharpness = 1
	c.scale = 1
	return c
}

// saturating is the link for positive examples set against unlabelled ones. With
// w the last weight, which has no input, and k the sharpness,
//
//	odds = (exp(−kz) + exp(kw))^(−1/k)
//
// so small odds are exp(z), and large ones level off at exp(−w).
func (c curve) saturating(weights, inputs, gradient []float64) float64 {
	k := c.sharpness
	z := k * (floats.Dot(weights, inputs) + weights[inPlateau])
	if gradient != nil {
		floats.ScaleTo(gradient, logistic.Sigmoid(-z), inputs)
		gradient[inPlateau] = -logistic.Sigmoid(z)
	}
	return -logistic.Softplus(-z)/k - weights[inPlateau]
}

// level is a level of the hierarchy in which curves are fitted. Each curve's prior
// is centred on the one above it, so small relations borrow from the rest.
type level int

const (
	ofModel level = iota
	ofRelation
	ofStep
)

// prior is the Gaussian prior on one weight, with its precision at each level. A
// unit of precision is worth about four examples.
type prior struct {
	mean      float64
	precision [3]float64
}

// priors are all that a tiny graph gets: roughly an answer's share times the
// number of answers that its source has lost. Fits to unlike graphs differ far
// more in level than in shape. The two steps of a relation lack the same edges, so
// they all but share a plateau.
var priors = [curveInputs]prior{
	inLogShare:   {0.9, [3]float64{10, 40, 25}},
	inDominance:  {0.3, [3]float64{10, 40, 25}},
	inMass:       {0.3, [3]float64{8, 25, 15}},
	inNovelty:    {0.45, [3]float64{15, 40, 25}},
	inKnown:      {1.4, [3]float64{15, 40, 25}},
	inUnanswered: {3.2, [3]float64{1, 2, 1}},
	inLostAll:    {2, [3]float64{0.5, 2, 1}},
	inConstant:   {-2.4, [3]float64{15, 2, 1}},
	inPlateau:    {1.4, [3]float64{3, 6, 50}},
}

// priorOdds is the odds that a true edge is stored, before any evidence.
func priorOdds() float64 { return referenceOdds * math.Exp(-priors[inPlateau].mean) }

// fitter fits curves.
type fitter struct {
	// labelled says that a pair which is not held out is known to be wrong, as it
	// is for a source with a profile. The curve is then plain logistic regression.
	labelled bool
}

// start returns the curve of no examples.
func (f fitter) start() curve {
	c := curve{sharpness: tuning.sharpness, scale: 1}
	for i, p := range priors {
		c.weights[i] = p.mean
	}
	if f.labelled {
		c.weights[inPlateau] = 0
		c.sharpness = 1
	}
	return c
}

// fit returns a curve near c that explains the examples, with a plateau that does
// not pass the odds for this missing share.
func (f fitter) fit(c curve, at level, examples []logistic.Example, missing float64) curve {
	p := logistic.Prior{Mean: c.weights[:], Least: slices.Repeat([]float64{math.Inf(-1)}, curveInputs)}
	for _, each := range priors {
		p.Precision = append(p.Precision, each.precision[at])
	}
	// More evidence never lowers a score.
	p.Least[inLogShare] = 0.1
	p.Least[inDominance] = 0
	link := logistic.Linear
	if !f.labelled {
		link = c.saturating
		p.Least[inPlateau] = math.Log(referenceOdds / oddsOf(missing))
	}
	if at == ofStep && !slices.ContainsFunc(examples, func(e logistic.Example) bool { return e.Positive }) {
		p.Mean[inMass] = 0 // the usual mass is unknown
	}
	c.weights = [curveInputs]float64(logistic.Fit(examples, link, p))
	return c
}

// finish fits one step's curve, for a relation that lacks this share of its edges.
func (f fitter) finish(c curve, examples []logistic.Example, missing float64) curve {
	c = f.fit(c, ofStep, examples, missing)
	if f.labelled {
		// It gives the chance of being stored, which for unlikely edges is lower
		// than that of being true by the share that is stored.
		c.weights[inConstant] -= math.Log1p(-missing)
	} else {
		c.scale = referenceOdds / oddsOf(missing)
	}
	return c
}
