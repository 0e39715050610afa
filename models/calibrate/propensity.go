package calibrate

import "github.com/kgdb/kgdb/models"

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
}

func countNodes(g *models.Graph, steps []models.Step) nodeCounts {
	c := nodeCounts{g.Sources(steps), make([]int, g.Steps()), make([]int, g.Types)}
	for n := range models.Node(g.Nodes) {
		c.byType[g.Type(n)]++
		for _, run := range g.Row(n).Runs {
			c.byStep[run.Step]++
		}
	}
	return c
}

// propensities leaves out the step's own edges and those that restate them, which
// a source loses with its answers.
func (c nodeCounts) propensities(g *models.Graph, step models.Step, restatements []models.Path) propensities {
	p := propensities{map[models.Step]float32{}, map[models.Type]float32{}}
	for _, n := range c.sources[step] {
		p.byType[g.Type(n)]++
		for _, run := range g.Row(n).Runs {
			p.byStep[run.Step]++
		}
	}
	delete(p.byStep, step)
	for _, path := range restatements {
		delete(p.byStep, path[0])
	}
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

// toShares discounts most of one source, which may be the very node asked about.
func toShares[K ~uint32](sources map[K]float32, all []int) {
	for trait, count := range sources {
		sources[trait] = (count - 0.9) / float32(all[trait])
	}
}
