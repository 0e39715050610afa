package blocklda

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// leadersKept is how many of each topic's terms are stored ready to list.
const leadersKept = 30

// table is what a model keeps of a group: the nodes of one type in one role.
type table struct {
	typ  models.Type
	role role
	size int
	rows
	// prior is γ for terms and α for documents.
	prior float64
	// degreePrior is the model's.
	degreePrior float64
	// reachedBy lists the steps of links that lead to its nodes. A symmetric link
	// counts as leading both forwards and backwards.
	reachedBy []models.Step
	// totals holds the sums of weights by topic.
	totals []float64
	// leaders returns each topic's likeliest terms, or nil if they are malformed.
	leaders    func() [][]models.Term
	candidates [readings]candidates
}

// isOn reports whether t's nodes are found on this side of links.
func (t *table) isOn(side int) bool {
	return slices.ContainsFunc(t.reachedBy, func(s models.Step) bool { return s.IsBackward() == (side == sourceSide) })
}

// hasTerms reports whether topics have a distribution over t's nodes.
func (t *table) hasTerms() bool { return t.role == asTerm || t.linked }

// counted returns n's row, if it has any counts.
func (t *table) counted(n models.Node) (row, bool) {
	r, _ := t.find(n)
	return r, len(r.counts) > 0
}

// smoothed sets dst to r's counts plus the prior.
func (t *table) smoothed(dst []float64, r *row) []float64 {
	for z := range dst {
		dst[z] = t.prior
	}
	for z, count := range t.entries(r.counts) {
		dst[z] += count
	}
	return dst
}

// length is the sum of r's smoothed counts.
func (t *table) length(r *row) float64 {
	length := t.prior * float64(t.topics)
	for _, count := range t.entries(r.counts) {
		length += count
	}
	return length
}

// mixture sets dst to the probability of each topic for r.
func (t *table) mixture(dst []float64, r *row) []float64 { return normalize(t.smoothed(dst, r)) }

func normalize(weights []float64) []float64 {
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

// degree returns r's links on a side, smoothed.
func (t *table) degree(r *row, side int) float64 { return float64(r.degrees[side])/2 + t.degreePrior }

// scale turns r's smoothed counts into its weights as a term. A linked
// document weighs as much as its links.
func (t *table) scale(r *row) float64 {
	if t.role == asTerm {
		return 1
	}
	return (t.degree(r, sourceSide) + t.degree(r, targetSide)) / t.length(r)
}

// emissions sets dst to the probability that each topic gives r: the paper's β.
func (t *table) emissions(dst []float64, r *row) []float64 {
	floats.Scale(t.scale(r), t.smoothed(dst, r))
	floats.Div(dst, t.totals)
	return dst
}

// addScaled adds the records' smoothed counts to sums, each row by its own scale.
func (t *table) addScaled(sums []float64, records []byte, scale func(*row) float64) {
	scales := 0.0
	for _, r := range t.each(records) {
		factor := scale(r)
		scales += factor
		for z, count := range t.entries(r.counts) {
			sums[z] += factor * count
		}
	}
	floats.AddConst(scales*t.prior, sums)
}

// topTerms returns the likeliest terms of each of the topics from first to before end.
func (t *table) topTerms(first, end int, wanted models.Selection) [][]models.Term {
	tops := slices.Repeat([]best{{Selection: wanted}}, end-first)
	for _, r := range t.all() {
		scale := t.scale(r)
		for z, count := range t.entries(r.counts) {
			if z >= first && z < end {
				tops[z-first].add(r.node, scale*(t.prior+count)/t.totals[z])
			}
		}
	}
	terms := make([][]models.Term, len(tops))
	for i := range tops {
		terms[i] = tops[i].sorted()
	}
	return terms
}
