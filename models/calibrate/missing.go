package calibrate

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Missing is the option that says how incomplete the relations are.
var Missing = models.Option{
	Name: "missing", Kind: models.NumberOption, Min: 0.001, Max: 0.99,
	Help: "the share of a relation's true edges that are not stored; by default it is estimated",
}

// oddsOf returns the odds that a true edge is stored, if this share is missing.
func oddsOf(missing float64) float64 { return (1 - missing) / missing }

// oddsEvidence is what a relation shows of the odds that a true edge is stored.
type oddsEvidence struct {
	// plateau is where its curve levels off, reached the odds of its surest
	// held-out edges, and chance those of a random pair.
	plateau, reached, chance float64
	// least is the bound that the degrees of its nodes give.
	least float64
}

// own returns the odds if the surest pairs are all true.
func (e oddsEvidence) own() float64 {
	return max(min(e.plateau, tuning.highOdds), e.plateau/tuning.highOddsError, e.least)
}

// trust is how far, from 0 to 1, to believe that the surest pairs are all true.
// They must be stored often, and far more often than chance, unless the degrees
// show much the same odds.
func (e oddsEvidence) trust() float64 {
	if e.least > e.plateau/2 {
		return 1
	}
	return tuning.sureOdds.at(e.reached) * tuning.sureLift.at(e.reached/e.chance)
}

// ramp is 0 up to its first value and 1 from its second, and linear between.
type ramp [2]float64

func (r ramp) at(x float64) float64 { return min(1, max(0, (x-r[0])/(r[1]-r[0]))) }

// estimateMissing returns the missing share of each of a model's relations. One
// without sure evidence borrows from those that have some, and from the prior.
func estimateMissing(relations []oddsEvidence) []float64 {
	sum := math.Log(priorOdds())
	weight := 1.0
	for _, e := range relations {
		sum += e.trust() * math.Log(e.own())
		weight += e.trust()
	}
	borrowed := math.Exp(sum / weight)
	missing := make([]float64, len(relations))
	for i, e := range relations {
		// However dense a relation is, a guess at random must not score high.
		unsure := max(borrowed, e.least, min(e.chance, e.reached)/tuning.mostByChance)
		odds := math.Pow(e.own(), e.trust()) * math.Pow(unsure, 1-e.trust())
		missing[i] = max(1/(1+odds), Missing.Min)
	}
	return missing
}

// evidenceOf sums up the steps of a relation, which share the curve c.
func evidenceOf(c curve, steps []stepFit) oddsEvidence {
	e := oddsEvidence{plateau: c.plateau(), chance: steps[0].chanceOdds}
	var held []float64
	for _, fit := range steps {
		e.least = max(e.least, fit.leastOdds)
		for _, example := range fit.examples {
			if example.Positive {
				held = append(held, referenceOdds*math.Exp(c.saturating(c.weights[:], example.Inputs, nil)))
			}
		}
	}
	if len(held) > 0 {
		slices.Sort(held)
		e.reached = held[int(tuning.surestQuantile*float64(len(held)))]
	}
	return e
}

// chanceOdds returns the odds that a random pair, of the types that step joins, is stored.
func (c nodeCounts) chanceOdds(g *models.Graph, step models.Step) float64 {
	isEnd := [2]map[models.Type]bool{{}, {}}
	stored := 0.0
	for _, n := range c.sources[step] {
		isEnd[0][g.Type(n)] = true
		for _, answer := range g.Row(n).Neighbours(step) {
			isEnd[1][g.Type(answer)] = true
			stored++
		}
	}
	pairs := 1.0
	for _, types := range isEnd {
		nodes := 0
		for t := range types {
			nodes += c.byType[t]
		}
		pairs *= float64(nodes)
	}
	return (stored + 1) / (pairs - stored + 1)
}

// degreeCounts counts nodes by their number of stored answers, while that is small.
type degreeCounts [8]float64

// leastOdds returns a lower confidence bound on the odds that a true edge is stored.
//
// If edges are lost at random, then by the formula of Robbins (1956) a node with
// k stored answers has lost S(k)/odds on average, where S(k) = (k+1)·n[k+1]/n[k].
// One more stored answer means at most one lost answer fewer, so
//
//	odds ≥ S(k) − S(k+1)
//
// The two are equal where all the nodes have the same number of true answers. If
// nine in ten people have one birthplace and none has two, a tenth is missing,
// however unsure the rules for birthplaces are.
func (n *degreeCounts) leastOdds() (least float64) {
	for k := range len(n) - 2 {
		if n[k+1] > 0 {
			least = max(least, n.robbins(k, -tuning.standardErrors)-n.robbins(k+1, tuning.standardErrors))
		}
	}
	return least
}

// robbins returns S(k), moved by some standard errors. Adding one to a count
// that may be 0 keeps it finite, and moves it the same way.
func (n *degreeCounts) robbins(k int, standardErrors float64) float64 {
	fewer, more := n[k], n[k+1]
	if standardErrors < 0 {
		fewer++
	} else {
		more++
	}
	return float64(k+1) * more / fewer * math.Exp(standardErrors*math.Sqrt(1/fewer+1/more))
}

// leastOdds returns the best bound from the nodes that have any one kind of edge
// that p knows. The other kinds go missing together with the answers.
func (c nodeCounts) leastOdds(g *models.Graph, step models.Step, p propensities) (least float64) {
	byStep := map[models.Step]*degreeCounts{}
	for _, n := range c.sources[step] {
		row := g.Row(n)
		answers := len(row.Neighbours(step))
		for _, run := range row.Runs {
			counts := byStep[run.Step]
			if counts == nil {
				counts = &degreeCounts{0: float64(c.byStep[run.Step])}
				byStep[run.Step] = counts
			}
			counts[0]--
			if answers < len(counts) {
				counts[answers]++
			}
		}
	}
	for kind := range p.byStep {
		least = max(least, byStep[kind].leastOdds())
	}
	return least
}
