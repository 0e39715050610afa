package rules

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Spec says which rules to count.
type Spec struct {
	// Target is the step that the rules predict.
	Target models.Step
	// Steps are those that a body may have.
	Steps []models.Step
	// Sources are counted in this order, hubs aside, for as long as MaxCost lasts.
	Sources []models.Node
	// Biases asks for rules with the empty body too. Only the first BiasSources
	// of the counted sources have a say in those.
	Biases      bool
	BiasSources int
	// MaxCost is about the number of edges to read.
	MaxCost int
	// The table keeps the MaxRules most confident rules above MinConfidence.
	MaxRules      int
	MinConfidence float32
}

// Counter builds tables. The zero value is ready, and serves one goroutine.
type Counter struct {
	table    *Table
	answers  [][]models.Node // of each counted source
	size     int             // the rules in table
	maxRules int

	support []int32 // by answer; zero between bodies
	touched []models.Node
}

// posting says that a counted source has an edge to a node. The node is in the
// high half and the source's index in the low one, so postings sort by node.
type posting uint64

func (p posting) node() models.Node { return models.Node(p >> 32) }
func (p posting) source() uint32    { return uint32(p) }

// Count returns the rules that spec asks for, or some of them if ctx ends.
func (c *Counter) Count(ctx context.Context, g *models.Graph, spec Spec) *Table {
	sources := affordable(g, spec)
	c.reset(g, spec, sources)
	forBiases := make([]posting, min(len(sources), spec.BiasSources))
	for i := range forBiases {
		forBiases[i] = posting(i)
	}
	if spec.Biases {
		c.countBody(Always, forBiases)
	}
	postings := postingsByStep(ctx, g, sources, spec.Steps)
	for _, step := range spec.Steps {
		if ctx.Err() == nil {
			c.countStep(step, postings[step])
		}
	}
	c.trim()
	if len(c.table.groups) > 0 {
		c.table.biasSources = sources[:len(forBiases)]
		c.table.otherSources = sources[len(forBiases):]
	}
	c.table.index()
	return c.table
}

func (c *Counter) reset(g *models.Graph, spec Spec, sources []models.Node) {
	c.table = &Table{threshold: spec.MinConfidence}
	c.size = 0
	c.maxRules = spec.MaxRules
	c.answers = c.answers[:0]
	for _, source := range sources {
		c.answers = append(c.answers, g.Row(source).Neighbours(spec.Target))
	}
	if len(c.support) < g.Nodes {
		c.support = make([]int32, g.Nodes)
	}
}

// affordable returns the sources to count. Each costs its edges times its answers.
func affordable(g *models.Graph, spec Spec) (sources []models.Node) {
	const pairsPerEdge = 32 // counting so many pairs costs as much as sorting one edge
	left := spec.MaxCost
	for _, source := range spec.Sources {
		row := g.Row(source)
		if row.Degree() > MaxDegree {
			continue
		}
		left -= (row.Degree() + pairsPerEdge/2) * (1 + len(row.Neighbours(spec.Target))/pairsPerEdge)
		if left < 0 {
			break
		}
		sources = append(sources, source)
	}
	return sources
}

// postingsByStep lists the sources' edges along each of the steps.
func postingsByStep(ctx context.Context, g *models.Graph, sources []models.Node, steps []models.Step) map[models.Step][]posting {
	byStep := make(map[models.Step][]posting, len(steps))
	for _, step := range steps {
		byStep[step] = nil
	}
	for i := 0; i < len(sources) && ctx.Err() == nil; i++ {
		row := g.Row(sources[i])
		for _, run := range row.Runs {
			list, wanted := byStep[run.Step]
			if !wanted {
				continue
			}
			for _, n := range row.Nodes(run) {
				list = append(list, posting(n)<<32|posting(i))
			}
			byStep[run.Step] = list
		}
	}
	return byStep
}

// countStep counts the rules of every body with that step.
func (c *Counter) countStep(step models.Step, postings []posting) {
	slices.Sort(postings)
	for len(postings) > 0 {
		n := postings[0].node()
		same := 1
		for same < len(postings) && postings[same].node() == n {
			same++
		}
		if same >= minSupport {
			c.countBody(Body{step, n}, postings[:same])
		}
		postings = postings[same:]
	}
}

// countBody counts the answers of the sources that satisfy one body.
func (c *Counter) countBody(body Body, sources []posting) {
	c.touched = c.touched[:0]
	for _, p := range sources {
		for _, answer := range c.answers[p.source()] {
			c.support[answer]++
			if c.support[answer] == 1 {
				c.touched = append(c.touched, answer)
			}
		}
	}
	g := group{body: body, sources: len(sources)}
	for _, answer := range c.touched {
		// A rule whose answer is its body's own node is a path of one step.
		if c.table.qualifies(c.support[answer], g.sources) && answer != body.Node {
			g.heads = append(g.heads, head{answer, c.support[answer]})
		}
		c.support[answer] = 0
	}
	if len(g.heads) == 0 {
		return
	}
	c.table.groups = append(c.table.groups, g)
	c.size += len(g.heads)
	if c.size > 4*c.maxRules { // trimming sorts, so it waits for a large excess
		c.trim()
	}
}

// trim raises the table's threshold until no more than maxRules are left.
func (c *Counter) trim() {
	if c.size <= c.maxRules {
		return
	}
	t := c.table
	confidences := make([]float32, 0, c.size)
	for rule := range t.All() {
		confidences = append(confidences, rule.Confidence())
	}
	slices.Sort(confidences)
	t.threshold = confidences[len(confidences)-c.maxRules-1]
	c.size = 0
	for i := range t.groups {
		g := &t.groups[i]
		g.heads = slices.DeleteFunc(g.heads, func(h head) bool { return !t.qualifies(h.support, g.sources) })
		c.size += len(g.heads)
	}
	t.groups = slices.DeleteFunc(t.groups, func(g group) bool { return len(g.heads) == 0 })
}
