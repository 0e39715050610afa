// Package basis defines the functions that turn a feature's value into a term
// of PRA's score.
//
// The original PRA is linear in the path probabilities (Lao and Cohen, ECML 2010):
//
//	score(s, t) = Σ_P θ_P · Prob(s → t; P)
//
// Here each feature f has four weights, on four fixed basis functions φ of its
// value x. That makes a generalised additive model, which is still linear in the
// weights, and lets training decide whether being reached at all counts or only
// a large probability does:
//
//	score(s, t) = Σ_f Σ_k θ_fk(s) · φ_k(x_f(s, t)), over the f with x_f > 0
//
//	       probability p           count n
//	φ_0    0.3                     0.3
//	φ_1    ln(1 + 1000p) / 4       0.3 ln n
//	φ_2    √p                      0.6 (1 − 1/n)
//	φ_3    √(p / max_t p)          0.3 ln(1 + n/16)
//
// The constant factors set how hard regularization holds each weight back.
// θ_f0 and θ_f1 vary linearly with the source's degree: see [Covariates].
//
// A value is quantised to 32 levels for each power of two, so that φ is a table
// lookup and a [Term] takes 8 bytes. Stored weights mean nothing without these
// definitions: they are part of the file format, and not open to tuning.
package basis

import (
	"math"
	"sync"
)

// Vector holds a number for each basis function.
type Vector [4]float32

// Level is a probability or a count, quantised to an index into a Table.
// Probabilities come first, in descending order, then counts in ascending order.
type Level uint16

// A level is read off the bits of a float32: its exponent and the top five bits
// of its mantissa.
const (
	levelsPerOctave = 32
	firstCount      = 24 * levelsPerOctave // so the least probability is 2⁻²⁴
	levels          = 2048
	droppedBits     = 23 - 5
	quantisedOne    = 127 << 23 >> droppedBits
)

func quantise(x float32) int { return int((math.Float32bits(x) + 1<<(droppedBits-1)) >> droppedBits) }

func dequantise(q int) float64 { return float64(math.Float32frombits(uint32(q) << droppedBits)) }

// Probability is the level of p.
func Probability(p float32) Level { return Level(min(max(quantisedOne-quantise(p), 0), firstCount-1)) }

// Count is the level of n, which must be at least 1.
func Count(n int) Level { return Level(min(firstCount+quantise(float32(n))-quantisedOne, levels-1)) }

// Flat is the value of φ_0.
const Flat = 0.3

// Table holds the basis functions at each level. For a probability, φ_3 is
// held as √p, and a Term's Scale supplies the divisor.
type Table [levels]Vector

// Load returns the table, which it fills on first use.
var Load = sync.OnceValue(func() *Table {
	table := new(Table)
	for level := range firstCount {
		p := dequantise(quantisedOne - level)
		root := float32(math.Sqrt(p))
		table[level] = Vector{Flat, float32(math.Log1p(1000*p) / 4), root, root}
	}
	for level := firstCount; level < levels; level++ {
		n := dequantise(quantisedOne + level - firstCount)
		table[level] = Vector{Flat, float32(0.3 * math.Log(n)), float32(0.6 * (1 - 1/n)), float32(0.3 * math.Log1p(n/16))}
	}
	return table
})

// At returns the basis functions at a level.
func (t *Table) At(level Level) *Vector { return &t[level%levels] } // the remainder spares a bounds check

// Scale returns the Scale of the terms of a feature whose largest probability
// in a query is p.
func (t *Table) Scale(p float32) float32 { return 1 / t[Probability(p)][3] }

// Value is what a term adds to a score under its feature's weights.
func (t *Table) Value(term Term, w *Vector) float32 {
	x := t.At(term.Level)
	return w[0]*x[0] + w[1]*x[1] + (w[2]*x[2] + w[3]*term.Scale*x[3])
}

// Linear returns term with the Scale that makes φ_3 equal to x, its exact value. A
// feature that has no other weight than θ_3 then adds θ_3·x, as in the original PRA.
func (t *Table) Linear(term Term, x float32) Term {
	term.Scale = x / t.At(term.Level)[3]
	return term
}

// LinearWeight is the index of θ_3.
const LinearWeight = 3

// MaxFeatures is the most features that terms can refer to.
const MaxFeatures = math.MaxUint16

// Term is one feature's value for one candidate.
type Term struct {
	Feature uint16
	Level   Level
	// Scale multiplies φ_3.
	Scale float32
}

// CountTerm returns the term of a feature whose value is the count n.
func CountTerm(feature int32, n int) Term { return Term{uint16(feature), Count(n), 1} }

// IsProbability reports whether t comes from a path or a rule, and not a count.
func (t Term) IsProbability() bool { return t.Level < firstCount }

// Covariates describe a query's source: ln(1 + n) of its numbers of edges and
// of known answers. What a feature is worth depends on them, since one faint
// path says more where there is little else to go by.
type Covariates struct{ Edges, Answers float32 }

// CovariatesOf returns the covariates of a source with so many edges and answers.
func CovariatesOf(edges, answers int) Covariates {
	return Covariates{float32(math.Log1p(float64(edges))), float32(math.Log1p(float64(answers)))}
}

// Centred returns c less the mean of the training queries, halved. It is clipped
// at about ten times the mean and a tenth of it, past which training saw too little.
func (c Covariates) Centred(mean Covariates) Covariates {
	const limit, unit = 2.25, 2
	clip := func(x float32) float32 { return min(max(x, -limit), limit) / unit }
	return Covariates{clip(c.Edges - mean.Edges), clip(c.Answers - mean.Answers)}
}

// AddScaled returns c + factor·other.
func (c Covariates) AddScaled(factor float32, other Covariates) Covariates {
	return Covariates{c.Edges + factor*other.Edges, c.Answers + factor*other.Answers}
}

// Dot returns the inner product.
func (c Covariates) Dot(other Covariates) float32 {
	return c.Edges*other.Edges + c.Answers*other.Answers
}

// Weights are one feature's parameters. For a source with centred covariates z,
//
//	θ_k = Base[k] + Slopes·z   for k = 0, 1
//	θ_k = Base[k]              for k = 2, 3
type Weights struct {
	Base   Vector
	Slopes Covariates
}

// Resolve sets theta to the weights for a source with centred covariates z.
func (w *Weights) Resolve(z Covariates, theta *Vector) {
	shift := w.Slopes.Dot(z)
	theta[0] = w.Base[0] + shift
	theta[1] = w.Base[1] + shift
	theta[2] = w.Base[2]
	theta[3] = w.Base[3]
}

// Varying adds up the components of v whose weights vary with the covariates.
func (v *Vector) Varying() float32 { return v[0] + v[1] }

// Apportion adds amount to the values, in proportion to those that are positive,
// or evenly if none is.
func Apportion(amount float32, values []float32) {
	var positive float32
	for _, value := range values {
		positive += max(0, value)
	}
	for i, value := range values {
		if positive > 0 {
			values[i] += amount * (max(0, value) / positive)
		} else {
			values[i] += amount / float32(len(values))
		}
	}
}

// Exp is eˣ within 0.02%, which is all that sampling and gradients need, in a
// fraction of the time of math.Exp. It computes 2ʸ from the integer part of y,
// put in a float's exponent, and a cubic in the fractional part.
func Exp(x float32) float32 {
	const exponentBias = 127
	y := min(max(x*math.Log2E, -100), 100) + exponentBias
	whole := uint32(y)
	f := y - float32(whole)
	return math.Float32frombits(whole<<23) * (1 + f*(0.6951+f*(0.2276+f*0.0773)))
}
