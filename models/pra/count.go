package pra

import (
	"slices"

	"github.com/kgdb/kgdb/models"
)

// counter counts the rules with constants for one step.
type counter struct {
	*constants
	answers     [][]models.Node // of each counted source
	size, limit int
	counts      []int32 // by node; all zero between anchors
	touched     []models.Node
}

// holding says that a counted source has an edge to a node. The node is in the
// high half, so holdings sort by it.
type holding uint64

func (h holding) node() models.Node { return models.Node(h >> 32) }
func (h holding) source() uint32    { return uint32(h) }

// countConstants finds the most confident rules among a sample of the sources.
func (t *trainer) countConstants(sources []models.Node) *constants {
	const leastConfidence = 0.005
	c := counter{constants: &constants{floor: leastConfidence}, limit: t.constants, counts: t.counts}
	c.counted = t.sampleCounted(sources)
	all, byStep := make([]holding, len(c.counted)), map[models.Step][]holding{}
	for i, source := range c.counted {
		row := t.graph.Row(source)
		c.answers, all[i] = append(c.answers, row.Neighbours(t.step)), holding(i)
		for _, run := range row.Runs {
			if slotOf(t.rules.byAnchor, run.Step) == absent {
				continue
			}
			list := byStep[run.Step]
			for _, n := range row.Nodes(run) {
				list = append(list, holding(n)<<32|holding(i))
			}
			byStep[run.Step] = list
		}
	}
	if t.biases {
		c.add(everyone, all)
	}
	for _, f := range t.rules.features {
		if f.kind == anchorKind && len(f.path) == 1 && t.ctx.Err() == nil {
			c.addStep(f.path[0], byStep[f.path[0]])
		}
	}
	c.trim()
	c.index()
	if len(c.anchors) == 0 {
		c.counted = nil
	}
	return c.constants
}

// sampleCounted returns as many of the sources, hubs aside, as can be afforded.
func (t *trainer) sampleCounted(sources []models.Node) (counted []models.Node) {
	const pairsPerEdge = 32 // counting so many costs as much as sorting one edge
	left := t.counting
	for _, i := range t.random(forCounting).Perm(len(sources)) {
		if row := t.graph.Row(sources[i]); row.Degree() <= maxAnchors {
			if left -= (row.Degree() + pairsPerEdge/2) * (1 + len(row.Neighbours(t.step))/pairsPerEdge); left < 0 {
				break
			}
			counted = append(counted, sources[i])
		}
	}
	return counted
}

func (c *counter) addStep(step models.Step, holdings []holding) {
	slices.Sort(holdings)
	for len(holdings) > 0 {
		n, same := holdings[0].node(), 1
		for same < len(holdings) && holdings[same].node() == n {
			same++
		}
		if same >= minCount {
			c.add(anchor{step, n}, holdings[:same])
		}
		holdings = holdings[same:]
	}
}

// add counts the answers of one anchor's holders.
func (c *counter) add(a anchor, holders []holding) {
	c.touched = c.touched[:0]
	for _, h := range holders {
		for _, n := range c.answers[h.source()] {
			if c.counts[n]++; c.counts[n] == 1 {
				c.touched = append(c.touched, n)
			}
		}
	}
	rules := anchorRules{anchor: a, sources: len(holders)}
	for _, n := range c.touched {
		// A rule from an anchor to its own node is a path of one step.
		if c.keeps(c.counts[n], len(holders)) && n != a.node {
			rules.answers = append(rules.answers, answerCount{n, c.counts[n]})
		}
		c.counts[n] = 0
	}
	if len(rules.answers) == 0 {
		return
	}
	c.anchors = append(c.anchors, rules)
	if c.size += len(rules.answers); c.size > 4*c.limit {
		c.trim()
	}
}

// trim raises the floor until no more than the limit of rules are left.
func (c *counter) trim() {
	if c.size <= c.limit {
		return
	}
	all := make([]float32, 0, c.size)
	for _, a := range c.anchors {
		for _, answer := range a.answers {
			all = append(all, confidence(answer.count, a.sources))
		}
	}
	slices.Sort(all)
	c.floor, c.size = all[len(all)-c.limit-1], 0
	for i := range c.anchors {
		a := &c.anchors[i]
		a.answers = slices.DeleteFunc(a.answers, func(x answerCount) bool { return !c.keeps(x.count, a.sources) })
		c.size += len(a.answers)
	}
	c.anchors = slices.DeleteFunc(c.anchors, func(a anchorRules) bool { return len(a.answers) == 0 })
}
