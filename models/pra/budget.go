package pra

import (
	"math"

	"github.com/kgdb/kgdb/models"
)

// minEdges is the least that a relation can be learned from.
const minEdges = 3

// budget bounds the work of training one step.
type budget struct {
	questions int // fitted in the last round
	trial     int // questions fitted in each round before it
	searches  int // questions that each round searches for paths
	chains    int // half paths that a search keeps at each length
	found     int // paths that a round adds
	kept      int // paths that a round keeps
	work      int // edges that the kept paths may cost the mean question
	walkSize  int // edges that one step of a walk may cross
	negatives int // wrong answers kept for a question
	constants int // rules with constants
}

func budgetFor(effort float64) budget {
	scaled := func(base int, power float64) int { return max(4, int(float64(base)*math.Pow(effort, power))) }
	return budget{
		questions: scaled(knob("questions", 4000), 0.7),
		trial:     scaled(knob("trial", 400), 0.7),
		searches:  scaled(knob("searches", 400), 0.7),
		chains:    scaled(knob("chains", 512), 0.3),
		found:     scaled(knob("found", 300), 0.4),
		kept:      scaled(knob("kept", 300), 0.4),
		work:      scaled(knob("work", 30000), 0.7),
		walkSize:  scaled(knob("walk", 512), 0.3),
		negatives: scaled(knob("negatives", 48), 0.2),
		constants: scaled(knob("constants", 20000), 0.5),
	}
}

// affordableDepth is the length at which a walk has had some tens of thousands
// of paths to choose from.
func affordableDepth(g *models.Graph) int {
	const affordable, least, most = 30_000, 3, 6
	var edges, choices float64
	for n := range models.Node(g.Nodes) {
		row := g.Row(n)
		edges += float64(row.Degree())
		choices += float64(row.Degree() * len(row.Runs))
	}
	branching := max(2, choices/max(1, edges))
	return min(most, max(least, int(math.Log(affordable)/math.Log(branching))))
}
