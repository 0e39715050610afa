package pra

import (
	"math"
	"sync"

	"github.com/kgdb/kgdb/models"
)

// kind says what a feature measures.
type kind uint8

const (
	pathKind      kind = iota // the probability of walking path; the empty path ends at the source
	anchorKind                // the confidence of the rules whose constant is a neighbour by path[0], or by any step
	biasKind                  // the share of sources that have the candidate as an answer
	degreeKind                // the candidate's edges by path[0], or all of them
	typeKind                  // the candidate has the type target
	typePairKind              // the candidate has the type target, and the source the type source
	agreementKind             // how many of the paths and rules above reach the candidate
	kinds
)

// feature is one measurement of a candidate and what training learned of it.
type feature struct {
	kind           kind
	path           models.Path
	source, target models.Type
	weights        weights

	// These describe it to users. typical is its mean term where it holds.
	support            int
	precision, typical float32
	walked             tally // not stored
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

// curves holds the value of each curve at each measure.
type curves [measures]vector

// reachedValue and presentValue are the first curve, which is flat, for a
// probability and for a count. The scale of each curve sets how hard the
// penalty holds its weight back.
const reachedValue, presentValue = 0.3, 0.3

// loadCurves fills the table on first use. The last curve of a probability is
// its square root again, which a term scales by that of the feature's largest
// probability in the question.
var loadCurves = sync.OnceValue(func() *curves {
	table := new(curves)
	for m := range firstCount {
		p := float64(math.Float32frombits(uint32(one-m) << dropped))
		root := float32(math.Sqrt(p))
		table[m] = vector{reachedValue, float32(math.Log1p(1000*p) / 4), root, root}
	}
	for m := firstCount; m < measures; m++ {
		n := float64(math.Float32frombits(uint32(one+m-firstCount) << dropped))
		table[m] = vector{presentValue, float32(0.3 * math.Log(n)), float32(0.6 * (1 - 1/n)), float32(0.3 * math.Log1p(n/16))}
	}
	return table
})

// term is one feature's measurement of one candidate.
type term struct {
	slot    uint16
	measure measure
	scale   float32 // of the last curve
}

// value is what t adds to a score under its feature's weights.
func (c *curves) value(t term, w *vector) float32 {
	x := &c[t.measure%measures]
	return w[0]*x[0] + w[1]*x[1] + (w[2]*x[2] + w[3]*t.scale*x[3])
}

// isSignal reports whether t comes from a path or a rule.
func (t term) isSignal() bool { return t.measure < firstCount }

// shareOut adds the term for agreement to those of the signals that agreed, in
// proportion to what they said in favour. It is no reason by itself, so users
// do not see it.
func shareOut(agreement float32, signals []float32) {
	var inFavour float32
	for _, value := range signals {
		inFavour += max(0, value)
	}
	for i, value := range signals {
		if inFavour > 0 {
			signals[i] += agreement * (max(0, value) / inFavour)
		} else {
			signals[i] += agreement / float32(len(signals))
		}
	}
}

func countTerm(at slot, n int) term { return term{uint16(at), count(n), 1} }

// exp is e to the x within 0.01%, which is all that sampling and gradients
// need, in a fraction of the time of math.Exp.
func exp(x float32) float32 {
	const bias = 127
	y := min(max(x*math.Log2E, -100), 100) + bias
	whole := uint32(y)
	f := y - float32(whole)
	return math.Float32frombits(whole<<23) * (1 + f*(0.6951+f*(0.2276+f*0.0773)))
}
