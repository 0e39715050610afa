package calibrate

import (
	"math"

	"github.com/kgdb/kgdb/models"
)

// Missing is the option that says how incomplete the relations are.
var Missing = models.Option{
	Name: "missing", Kind: models.NumberOption, Min: 0.001, Max: 0.99,
	Help: "the share of a relation's true edges that are not stored; by default it is estimated",
}

// oddsOf returns the odds that a true edge is stored, if this share is missing.
func oddsOf(missing float64) float64 { return (1 - missing) / missing }

// estimateMissing returns the missing share of a relation. plateau is the odds
// of being stored that its surest pairs reach, and least is the bound that the
// degrees of its nodes give.
//
// If the surest pairs are all true, then the plateau is the odds that a true edge
// is stored. A low one may also mean that no evidence is sure. It is believed
// only if the degrees bear it out, and otherwise less the lower it is.
func estimateMissing(plateau, least float64) float64 {
	plateau = max(min(plateau, tuning.highOdds), plateau/tuning.highOddsError)
	odds := max(plateau, least)
	if credible := oddsOf(tuning.mostCredibleMissing); odds < credible && least < plateau/2 {
		odds = min(credible*credible/odds, priorOdds())
	}
	return max(1/(1+odds), Missing.Min)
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

// leastOdds returns the best bound from the nodes that have any one kind of edge.
func (c nodeCounts) leastOdds(g *models.Graph, step models.Step) (least float64) {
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
	delete(byStep, step)
	for _, counts := range byStep {
		least = max(least, counts.leastOdds())
	}
	return least
}
