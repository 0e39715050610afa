package ranking

import "github.com/kgdb/kgdb/models"

// likeness tells how much a node resembles the sources of a step. For each
// trait, which is a type or a kind of edge, it holds the share of the nodes
// with that trait that are sources.
type likeness struct {
	bySteps map[models.Step]float32
	byType  map[models.Type]float32
}

// of returns the share of n's most telling trait, or 0 if no source has n's type.
func (l likeness) of(g *models.Graph, n models.Node) float64 {
	best, ok := l.byType[g.Type(n)]
	if !ok {
		return 0
	}
	for _, run := range g.Row(n).Runs {
		best = max(best, l.bySteps[run.Step])
	}
	return float64(best)
}

// census lists the sources of some steps and counts the nodes with each trait.
type census struct {
	// sources is indexed by step.
	sources         [][]models.Node
	bySteps, byType []int
}

func takeCensus(g *models.Graph, steps []models.Step) census {
	c := census{g.Sources(steps), make([]int, g.Steps()), make([]int, g.Types)}
	for n := range models.Node(g.Nodes) {
		c.byType[g.Type(n)]++
		for _, run := range g.Row(n).Runs {
			c.bySteps[run.Step]++
		}
	}
	return c
}

func (c census) likeness(g *models.Graph, step models.Step) likeness {
	l := likeness{map[models.Step]float32{}, map[models.Type]float32{}}
	for _, n := range c.sources[step] {
		l.byType[g.Type(n)]++
		for _, run := range g.Row(n).Runs {
			l.bySteps[run.Step]++
		}
	}
	delete(l.bySteps, step)
	toShares(l.bySteps, c.bySteps)
	toShares(l.byType, c.byType)
	return l
}

// answerKind is what all stored answers along a step have in common.
type answerKind struct {
	// sharedType is Untyped if they have none or several.
	sharedType models.Type
	// loops says that some source is its own answer.
	loops bool
}

func (c census) answerKind(g *models.Graph, step models.Step) (kind answerKind) {
	first := true
	for _, source := range c.sources[step] {
		for _, answer := range g.Row(source).Neighbours(step) {
			if t := g.Type(answer); first {
				kind.sharedType, first = t, false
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
