package pra

import (
	"cmp"
	"context"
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

// countPeriods gives the rules their constants, and each period those of its past.
func (t *trainer) countPeriods(ctx context.Context, all timeline) {
	t.rules.constants = t.countConstants(ctx, all)
	for i := range t.periods {
		p := &t.periods[i]
		p.constants = t.rules.constants
		if past := all.before(p.start); len(past.sources) > 0 && ctx.Err() == nil {
			p.constants = t.countConstants(ctx, past)
		}
	}
}

// countConstants finds the most confident rules among a sample of the sources,
// until ctx ends.
func (t *trainer) countConstants(ctx context.Context, from timeline) *constants {
	const leastConfidence = 0.005
	c := counter{constants: &constants{floor: leastConfidence}, limit: t.budget.constants, counts: t.counts}
	sample := t.sampleCounted(from.sources)
	// What is popular changes, so only the newest sources have a say in the biases.
	polled := make([]holding, min(len(sample), len(from.newest(t.budget.lessons))))
	for i := range polled {
		polled[i] = holding(i)
	}
	for _, source := range sample {
		c.answers = append(c.answers, t.graph.Row(source).Neighbours(t.step))
	}
	if t.biases {
		c.add(everyone, polled)
	}
	holdings := t.holdingsByStep(ctx, sample)
	for _, f := range t.rules.features {
		if f.kind == anchorKind && len(f.path) == 1 && ctx.Err() == nil {
			c.addStep(f.path[0], holdings[f.path[0]])
		}
	}
	if c.trim(); len(c.anchors) > 0 {
		c.polled, c.unpolled = sample[:len(polled)], sample[len(polled):]
	}
	c.index()
	return c.constants
}

// sampleCounted returns as many of the sources, hubs aside, as can be afforded,
// the newest first.
func (t *trainer) sampleCounted(sources []models.Node) (counted []models.Node) {
	const pairsPerEdge = 32 // counting so many costs as much as sorting one edge
	sources = slices.Clone(sources)
	shuffle(sources, t.random(forCounting))
	if t.clock != nil {
		slices.SortStableFunc(sources, func(a, b models.Node) int { return cmp.Compare(t.clock.Time(b), t.clock.Time(a)) })
	}
	left := t.budget.counting
	for _, source := range sources {
		if row := t.graph.Row(source); row.Degree() <= maxAnchors {
			if left -= (row.Degree() + pairsPerEdge/2) * (1 + len(row.Neighbours(t.step))/pairsPerEdge); left < 0 {
				break
			}
			counted = append(counted, source)
		}
	}
	return counted
}

// holdingsByStep lists the sources' edges along the steps that anchor rules.
func (t *trainer) holdingsByStep(ctx context.Context, sources []models.Node) map[models.Step][]holding {
	byStep := map[models.Step][]holding{}
	for i := 0; i < len(sources) && ctx.Err() == nil; i++ {
		row := t.graph.Row(sources[i])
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
	return byStep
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
