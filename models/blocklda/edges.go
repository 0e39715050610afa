package blocklda

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// tokenCount is the number of tokens that an edge of this weight gives.
func tokenCount(weight float32) int { return int(max(1, min(float64(weight)+0.5, maxTokens+1))) }

// eachEdge calls visit for the edges that lead from n by any of the relations, which are in order.
func eachEdge(g *models.Graph, n models.Node, relations []models.Relation, visit func(models.Edge)) {
	row := g.Row(n)
	for _, run := range row.Runs {
		r := run.Step.Relation()
		if len(relations) == 0 || r > relations[len(relations)-1] {
			return
		}
		if _, listed := slices.BinarySearch(relations, r); run.Step.IsBackward() || !listed {
			continue
		}
		weights := row.Weights(run)
		for i, target := range row.Nodes(run) {
			visit(models.Edge{Source: n, Relation: r, Target: target, Weight: models.WeightAt(weights, i)})
		}
	}
}

// scan calls visit for every edge of the relations, by source. A symmetric pair comes both ways.
func (c *corpus) scan(ctx context.Context, relations []models.Relation, visit func(models.Edge)) error {
	for n := 0; n < c.graph.Nodes && len(relations) > 0 && !stopped(ctx, n); n++ {
		eachEdge(c.graph, models.Node(n), relations, visit)
	}
	return ctx.Err()
}

// eachToken calls visit for each term of each selected document.
func (c *corpus) eachToken(ctx context.Context, visit func(doc, term int32, count int)) error {
	var doc int32
	visitEdge := func(e models.Edge) {
		if term := c.rowOf[asTerm][e.Target]; term != noRow {
			visit(doc, term, tokenCount(e.Weight))
		}
	}
	for n := 0; n < c.graph.Nodes && !stopped(ctx, n); n++ {
		if doc = c.rowOf[asDocument][n]; doc != noRow && c.selected.document(models.Node(n)) {
			eachEdge(c.graph, models.Node(n), c.task.From, visitEdge)
		}
	}
	return ctx.Err()
}

// findLinks lists each link once.
func (c *corpus) findLinks(ctx context.Context) error {
	const bytesPerLink = 24
	count := 0
	for _, r := range c.task.For {
		count += c.graph.Relations[r].Edges
	}
	if err := c.task.Reserve(int64(count) * bytesPerLink); err != nil {
		return err
	}
	c.allLinks = make([]models.Edge, 0, count)
	return c.scan(ctx, c.task.For, func(e models.Edge) {
		if e.Source <= e.Target || !c.graph.Relations[e.Relation].Symmetric {
			c.allLinks = append(c.allLinks, e)
		}
	})
}

// link is the rows of one link's ends, by side.
type link [2]int32

// findEnds looks up the links' rows once, since each look-up misses the cache. It stops early if ctx ends.
func (c *corpus) findEnds(ctx context.Context) {
	rowOf := func(n models.Node) int32 { return c.rowOf[c.linkRole[c.graph.Type(n)]][n] }
	c.ends = make([]link, len(c.allLinks))
	for i := 0; i < len(c.ends) && !stopped(ctx, i); i++ {
		c.ends[i] = link{rowOf(c.allLinks[i].Source), rowOf(c.allLinks[i].Target)}
	}
}

// eachLink calls visit once for each link, selected or not.
func (c *corpus) eachLink(ctx context.Context, visit func(models.Edge, link)) error {
	for i := 0; i < len(c.allLinks) && !stopped(ctx, i); i++ {
		visit(c.allLinks[i], c.ends[i])
	}
	return ctx.Err()
}

// copies is how many times a link is sampled. A fraction is rounded at random.
func (c *corpus) copies(e models.Edge) int {
	return int(min(float64(tokenCount(e.Weight))*c.linkWeight+edgeChance(c.seed, roundingStream, e), maxTokens))
}
