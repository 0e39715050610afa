package calibrate

import (
	"maps"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// propensities tell how likely a node is to be a source of a step. For each
// trait, which is a type or a kind of edge, they hold the share of the nodes
// with that trait that are sources.
type propensities struct {
	byStep map[models.Step]float32
	byType map[models.Type]float32
}

// of returns the share of n's most telling trait, or 0 if no source has n's type.
func (p propensities) of(g *models.Graph, n models.Node) float64 {
	best, ok := p.byType[g.Type(n)]
	if !ok {
		best, ok = p.byType[models.AnyType]
	}
	if !ok {
		return 0
	}
	for _, run := range g.Row(n).Runs {
		best = max(best, p.byStep[run.Step])
	}
	return float64(best)
}

// nodeCounts lists the sources of some steps and counts the nodes with each trait.
type nodeCounts struct {
	// sources is indexed by step.
	sources        [][]models.Node
	byStep, byType []int
	// single counts the nodes that have just one edge along each step.
	single []int
	// restatements holds the paths that restate each of the steps.
	restatements map[models.Step][]models.Path
}

func countNodes(g *models.Graph, steps []models.Step, restatements map[models.Step][]models.Path) nodeCounts {
	c := nodeCounts{
		sources:      g.Sources(steps),
		byStep:       make([]int, g.Steps()),
		byType:       make([]int, g.Types),
		single:       make([]int, g.Steps()),
		restatements: restatements,
	}
	for n := range models.Node(g.Nodes) {
		c.byType[g.Type(n)]++
		for _, run := range g.Row(n).Runs {
			c.byStep[run.Step]++
			if run.Len() == 1 {
				c.single[run.Step]++
			}
		}
	}
	return c
}

// restates reports whether a source loses its edges along other with its answers along step.
func (c nodeCounts) restates(step, other models.Step) bool {
	return other == step || slices.ContainsFunc(c.restatements[step], func(p models.Path) bool { return p[0] == other })
}

// propensities leaves out the kinds of edge that restate the step.
func (c nodeCounts) propensities(g *models.Graph, step models.Step) propensities {
	p := propensities{map[models.Step]float32{}, map[models.Type]float32{}}
	for _, n := range c.sources[step] {
		p.byType[g.Type(n)]++
		for _, run := range g.Row(n).Runs {
			p.byStep[run.Step]++
		}
	}
	maps.DeleteFunc(p.byStep, func(other models.Step, _ float32) bool { return c.restates(step, other) })
	toShares(p.byStep, c.byStep)
	toShares(p.byType, c.byType)
	return p
}

// answerKind is what all stored answers along a step have in common.
type answerKind struct {
	// sharedType is Untyped if they have none or several.
	sharedType models.Type
	// loops says that some source is its own answer.
	loops bool
}

func (c nodeCounts) answerKind(g *models.Graph, step models.Step) (kind answerKind) {
	first := true
	for _, source := range c.sources[step] {
		for _, answer := range g.Row(source).Neighbours(step) {
			if t := g.Type(answer); first {
				kind.sharedType = t
				first = false
			} else if t != kind.sharedType {
				kind.sharedType = models.Untyped
			}
			kind.loops = kind.loops || answer == source
		}
	}
	return kind
}

func sortedKeys[K ~uint32](shares map[K]float32) []K { return slices.Sorted(maps.Keys(shares)) }

// toShares discounts most of one source, which may be the very node asked about.
func toShares[K ~uint32](sources map[K]float32, all []int) {
	for trait, count := range sources {
		sources[trait] = (count - 0.9) / float32(all[trait])
	}
}
