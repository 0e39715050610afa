package pra

import (
	"math"

	"github.com/kgdb/kgdb/models"
)

// minEdges is the least that a relation can be learned from.
const minEdges = 3

// budget bounds the work of training one step. A lesson whose walks are widened
// counts for more than one.
type budget struct {
	lessons   int     // fitted in the end
	trial     int     // lessons on which new paths are tried
	searches  int     // contrasts that a round searches for paths
	chains    int     // half paths that a search keeps at each length
	found     int     // paths that a round adds
	work      int     // edges that the kept paths may cost the mean question
	price     float32 // the fall in a question's loss that must pay for each of those edges
	walkSize  int     // edges that one step of a walk may cross
	negatives int     // wrong answers kept for a lesson with one right one
	constants int     // rules with constants
	counting  int     // edges read to count them
	rounds    int     // of search and trial
}

func budgetFor(effort float64) budget {
	scaled := func(base int, power float64) int { return max(4, int(float64(base)*math.Pow(effort, power))) }
	return budget{
		lessons:   scaled(4000, 0.7),
		trial:     scaled(300, 0.7),
		searches:  scaled(1500, 0.7),
		chains:    scaled(384, 0.3),
		found:     scaled(70, 0.4),
		work:      scaled(8000, 0.7),
		price:     float32(3e-6 / (effort * effort)),
		walkSize:  scaled(512, 0.3),
		negatives: scaled(48, 0.2),
		constants: scaled(60_000, 0.5),
		counting:  scaled(1_200_000, 0.5),
		rounds:    1 + int(math.Round(max(0, math.Log10(effort)))),
	}
}

// forProfile spends b on fewer, wider questions: with FROM each one sets out
// from many nodes, hubs among them, and teaches all its source's answers.
func (b budget) forProfile() budget {
	const width = 4
	b.lessons, b.searches, b.trial = b.lessons/width+1, b.searches/width+1, b.trial/2
	b.walkSize, b.work = b.walkSize*width, b.work*width
	return b
}

// sparseEffort is the further effort that a sparse graph affords, and that its
// long paths need.
const sparseEffort = 2

// Paths of shortDepth are always affordable.
const shortDepth, longDepth = 3, 6

// affordableDepth is the length at which a typical node has some tens of
// thousands of walks.
func affordableDepth(branching, effort float64) int {
	const affordable = 25_000
	return min(longDepth, max(shortDepth, int(math.Round(math.Log(affordable*effort)/math.Log(branching)))))
}

// branchingOf is the typical number of ways onward for a walk. It is a geometric
// mean, since hubs would swamp a plain one.
func branchingOf(g *models.Graph) float64 {
	var edges, logs float64
	for n := range models.Node(g.Nodes) {
		if degree := float64(g.Row(n).Degree()); degree > 0 {
			edges, logs = edges+degree, logs+degree*math.Log(degree)
		}
	}
	return max(2, math.Exp(logs/max(1, edges))-1)
}

// depthFor is the longest path that so many lessons can tell from chance.
func (c *config) depthFor(lessons int) int {
	const forShortPaths = 64 // each further step needs three times as many
	if !c.depthByData {
		return c.depth
	}
	return min(c.depth, shortDepth+int(math.Log(max(1, float64(lessons)/forShortPaths))/math.Log(3)))
}
