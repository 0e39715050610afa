package calibrate

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
)

// lossChances tell how likely a node without a stored answer is to have a true one.
//
// The coverage of an attribute, which is a step with one answer for each source, is
// the share of the nodes with some trait that have it stored. Suppose that these
// nodes truly all have their best covered attribute. Its coverage is then the share
// of their facts that is stored, and for any other attribute
//
//	P(true | not stored) = odds(its coverage) / odds(the best coverage)
//
// If 60% of the teams have a league, and no attribute of theirs is commoner, the
// others have lost theirs. If 90% have a city, most of the others have no league.
type lossChances struct {
	// byTrait holds that chance for each trait where it is not negligible.
	byTrait propensities
	// exemptions hold a factor under 1 for each kind of edge that makes an answer
	// rarer. Most people may study somewhere, and yet not those who teach.
	exemptions map[models.Step]float32
}

// of returns the chance by n's most telling trait, times its strongest exemption.
// The traits that n lacks do not count, since it may have lost them too.
func (l lossChances) of(g *models.Graph, n models.Node) float64 {
	chance := l.byTrait.byType[g.Type(n)]
	factor := float32(1)
	for _, run := range g.Row(n).Runs {
		chance = max(chance, l.byTrait.byStep[run.Step])
		if exemption, ok := l.exemptions[run.Step]; ok {
			factor = min(factor, exemption)
		}
	}
	return float64(chance * factor)
}

// tally counts some nodes, and those of them that have some kind of edge.
type tally struct{ all, having float64 }

// odds returns the odds of having it, moved by some standard errors (Woolf, 1955).
func (t tally) odds(standardErrors float64) float64 {
	having := t.having + 0.5
	lacking := t.all - t.having + 0.5
	return having / lacking * math.Exp(standardErrors*math.Sqrt(1/having+1/lacking))
}

// coverage estimates lossChances from samples of the nodes with each trait.
type coverage struct {
	graph *models.Graph
	nodeCounts
	samples func() traitSamples
}

// traitSamples hold some of the nodes with each kind of edge, and of each type.
type traitSamples struct{ byStep, byType [][]models.Node }

func newCoverage(g *models.Graph, counts nodeCounts) coverage {
	return coverage{g, counts, sync.OnceValue(func() traitSamples {
		s := traitSamples{make([][]models.Node, g.Steps()), make([][]models.Node, g.Types)}
		for n := range models.Node(g.Nodes) {
			number := hashsplit.Split(0).Node(n)
			if t := g.Type(n); number*float64(counts.byType[t]) < tuning.nodesPerTrait {
				s.byType[t] = append(s.byType[t], n)
			}
			for _, run := range g.Row(n).Runs {
				if number*float64(counts.byStep[run.Step]) < tuning.nodesPerTrait {
					s.byStep[run.Step] = append(s.byStep[run.Step], n)
				}
			}
		}
		return s
	})}
}

// isAttribute reports whether the step's sources nearly all have one answer. The
// coverage of other steps says little, since any one of many edges counts for it.
func (c coverage) isAttribute(step models.Step) bool {
	return float64(c.single[step]) >= tuning.singleShare*float64(c.byStep[step])
}

// trait is a kind of edge or, if isType, a type.
type trait struct {
	isType bool
	id     uint32
	// sources is about how many sources of the step in question have it.
	sources float64
}

// commonTraits lists the traits whose nodes often have an answer, commonest first.
func (c coverage) commonTraits(p propensities) (traits []trait) {
	add := func(isType bool, id uint32, share float32, nodes int) {
		if tuning.sureOdds.at(float64(share/(1-share))) > 0 {
			traits = append(traits, trait{isType, id, float64(share) * float64(nodes)})
		}
	}
	for _, t := range sortedKeys(p.byType) {
		add(true, uint32(t), p.byType[t], c.byType[t])
	}
	for _, step := range sortedKeys(p.byStep) {
		add(false, uint32(step), p.byStep[step], c.byStep[step])
	}
	slices.SortStableFunc(traits, func(a, b trait) int { return cmp.Compare(b.sources, a.sources) })
	return traits[:min(len(traits), tuning.mostTraits)]
}

// lossChances reports false unless step is an attribute that some kind of node should have.
func (c coverage) lossChances(step models.Step, p propensities) (lossChances, bool) {
	// A step with one possible answer is a flag, whose absence is its other value.
	if !c.isAttribute(step) || c.byStep[c.graph.Reverse(step)] == 1 {
		return lossChances{}, false
	}
	l := lossChances{propensities{map[models.Step]float32{}, map[models.Type]float32{}}, map[models.Step]float32{}}
	for _, t := range c.commonTraits(p) {
		answered, beside := c.tally(step, t)
		odds := answered.odds(0)
		// An attribute that few have is optional, even if it is the commonest.
		trust := tuning.sureOdds.at(answered.odds(-tuning.standardErrors))
		chance := trust * min(1, odds/c.bestOtherOdds(step, t, answered, beside))
		if chance < tuning.leastLossChance {
			continue
		}
		if t.isType {
			l.byTrait.byType[models.Type(t.id)] = float32(chance)
		} else {
			l.byTrait.byStep[models.Step(t.id)] = float32(chance)
		}
		for other, among := range beside {
			if factor := float32(among.odds(tuning.standardErrors) / odds); factor < cmp.Or(l.exemptions[other], 1) {
				l.exemptions[other] = factor
			}
		}
	}
	return l, len(l.byTrait.byType)+len(l.byTrait.byStep) > 0
}

// tally counts the answered nodes among those with the trait, and among those that
// have each other kind of edge beside it.
func (c coverage) tally(step models.Step, t trait) (answered tally, beside map[models.Step]tally) {
	samples := c.samples().byStep
	if t.isType {
		samples = c.samples().byType
	}
	beside = map[models.Step]tally{}
	for _, n := range samples[t.id] {
		row := c.graph.Row(n)
		having := 0.0
		if row.Neighbours(step) != nil {
			having = 1
		}
		isCounted := false // a node that has nothing but its answer would not exist without it
		for _, run := range row.Runs {
			if !c.restates(step, run.Step) {
				isCounted = true
				beside[run.Step] = tally{beside[run.Step].all + 1, beside[run.Step].having + having}
			}
		}
		if isCounted {
			answered = tally{answered.all + 1, answered.having + having}
		}
	}
	return answered, beside
}

// bestOtherOdds returns a lower confidence bound on the odds of the best coverage
// of any other attribute, among the nodes with the trait.
func (c coverage) bestOtherOdds(step models.Step, t trait, answered tally, beside map[models.Step]tally) (best float64) {
	for other, among := range beside {
		covered := tally{answered.all, among.all}
		if !t.isType && other == models.Step(t.id) {
			// They all have the trait itself, so the step's sources show its coverage.
			covered = tally{float64(c.byStep[step]), t.sources}
		}
		if c.isAttribute(other) {
			best = max(best, covered.odds(-tuning.standardErrors))
		}
	}
	return best
}
