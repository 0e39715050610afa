package pra

import (
	"math"

	"github.com/kgdb/kgdb/models"
)

// kind says what a feature measures.
type kind uint8

const (
	pathKind     kind = iota // the probability of walking path; the empty path ends at the source
	anchorKind               // the confidence of the rules whose constant is a neighbour by path[0], or by any step
	biasKind                 // the share of sources that have the candidate as an answer
	degreeKind               // the candidate's edges by path[0], or all of them
	typeKind                 // the candidate has the type target
	typePairKind             // the candidate has the type target, and the source the type source
	kinds
)

// feature is one measurement of a candidate and what training learned of it.
type feature struct {
	kind           kind
	path           models.Path
	source, target models.Type
	weights        vector
	support        int
	precision      float32
	typical        float32 // its mean term where it holds
}

// vector holds a weight for each curve. A feature's term of the score is the
// weighted sum of four fixed, rising curves of its measurement, so training
// chooses the shape as well as the size: whether being reached at all counts,
// or only a large probability.
type vector [4]float32

// measure is a probability or a count, rounded to an index into curves.
type measure uint16

const (
	stepsPerOctave = 32
	octaves        = 24
	// Probabilities come first, in descending order, then counts in ascending order.
	firstCount = octaves * stepsPerOctave
	measures   = 2048
	dropped    = 23 - 5 // the bits of a float32 that a measure does not keep
	one        = 127 << 23 >> dropped
)

func rounded(x float32) int { return int((math.Float32bits(x) + 1<<(dropped-1)) >> dropped) }

func probability(p float32) measure { return measure(min(max(one-rounded(p), 0), firstCount-1)) }

// count is the measure of n, which must be at least 1.
func count(n int) measure { return measure(min(firstCount+rounded(float32(n))-one, measures-1)) }

// curves holds the value of each curve at each measure. For a probability the
// last curve is the square root, which its reader divides by that of the
// feature's largest probability in the question.
var curves = func() (table [measures]vector) {
	for m := range firstCount {
		p := float64(math.Float32frombits(uint32(one-m) << dropped))
		table[m] = vector{float32(knobf("ind", 0.3)), float32(math.Log1p(knobf("logk", 1000)*p) * knobf("logs", 0.25)), float32(math.Sqrt(p) * knobf("sqrts", 1)), float32(math.Sqrt(p))}
	}
	for m := firstCount; m < measures; m++ {
		n := float64(math.Float32frombits(uint32(one+m-firstCount) << dropped))
		d := float32(knobf("degs", 1))
		table[m] = vector{0.5 * d, d * float32(math.Log(n)/2), d * float32(1-1/n), d * float32(math.Log1p(n/16)/2)}
	}
	return table
}()

// term is the feature's part of the score at m. scale multiplies the last curve.
func (w *vector) term(m measure, scale float32) float32 {
	x := &curves[m%measures]
	return w[0]*x[0] + w[1]*x[1] + (w[2]*x[2] + w[3]*scale*x[3])
}

// exp is e to the x within 0.01%, which is all that sampling and gradients
// need, in a fraction of the time of math.Exp.
func exp(x float32) float32 {
	const bias = 127
	y := min(max(x*math.Log2E, -100), 100) + bias
	whole := uint32(y)
	f := y - float32(whole)
	return math.Float32frombits(whole<<23) * (1 + f*(0.6951+f*(0.2276+f*0.0773)))
}
