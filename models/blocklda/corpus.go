package blocklda

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

const (
	// maxTokens bounds the tokens and link ends together, so that totals fit an int32.
	maxTokens = 1 << 30
	// maxRowTokens bounds those of one document or term: a float32 counts no further.
	maxRowTokens = 1 << 24
)

// role is what a node is to the model. A node may have both.
type role uint8

const (
	asDocument role = iota
	asTerm
)

const noRow = -1

// group is the nodes of one type in one role. They have consecutive rows of counts.
type group struct {
	typ   models.Type
	role  role
	first int
	nodes []models.Node
	// linked says that the rows count the ends of links.
	linked bool
}

// selection says which documents and links are trained on. The others still
// have rows, so that every selection has the same vocabulary.
type selection struct {
	document func(models.Node) bool
	link     func(models.Edge) bool
}

func everything() selection {
	return selection{func(models.Node) bool { return true }, func(models.Edge) bool { return true }}
}

// corpus reads a graph as documents, terms and links.
type corpus struct {
	graph      *models.Graph
	task       models.Task
	selected   selection
	minCount   int
	seed       uint64
	linkWeight float64
	allLinks   []models.Edge
	ends       []link // of allLinks

	groups  []group    // documents first
	rowOf   [2][]int32 // by role and node
	groupOf []int32    // by row
	lengths []int      // selected tokens, by row
	// linkRole says, by type, which rows count the ends of links. The paper's
	// are terms. Where the linked nodes are the documents, that would leave
	// links and text unconnected, so the ends count as tokens of the documents.
	linkRole []role

	tokens, links int
	// overflows says that a row has more than maxRowTokens.
	overflows bool
}

func newCorpus(ctx context.Context, g *models.Graph, task models.Task, selected selection) (*corpus, error) {
	const bytesPerNode = 64
	if err := task.Reserve(int64(g.Nodes) * bytesPerNode); err != nil {
		return nil, err
	}
	c := &corpus{graph: g, task: task, selected: selected, seed: task.Settings.Seed(), linkWeight: task.Settings.Number(linkWeightOption)}
	if err := c.findLinks(ctx); err != nil {
		return nil, err
	}
	uses, err := c.countUses(ctx)
	if err != nil {
		return nil, err
	}
	c.dropRareWords(uses)
	c.chooseLinkRoles(uses)
	c.numberRows(uses)
	if err := c.measure(ctx); err != nil {
		return nil, err
	}
	return c, c.checkSize()
}

func (c *corpus) numberRows(uses []use) {
	c.clearRows()
	for _, r := range []role{asDocument, asTerm} {
		byType := make([][]models.Node, c.graph.Types)
		for n, u := range uses {
			if t := c.graph.Type(models.Node(n)); u.tokens[r] > 0 || u.ends > 0 && c.linkRole[t] == r {
				byType[t] = append(byType[t], models.Node(n))
			}
		}
		for t, nodes := range byType {
			if nodes != nil {
				linked := c.linkRole[t] == r && slices.ContainsFunc(nodes, func(n models.Node) bool { return uses[n].ends > 0 })
				c.addGroup(group{typ: models.Type(t), role: r, nodes: nodes, linked: linked})
			}
		}
	}
}

func (c *corpus) clearRows() {
	c.groups, c.groupOf = nil, nil
	for r := range c.rowOf {
		c.rowOf[r] = slices.Repeat([]int32{noRow}, c.graph.Nodes)
	}
}

func (c *corpus) addGroup(g group) {
	g.first = c.rows()
	for _, n := range g.nodes {
		c.rowOf[g.role][n] = int32(c.rows())
		c.groupOf = append(c.groupOf, int32(len(c.groups)))
	}
	c.groups = append(c.groups, g)
}

func (c *corpus) rows() int { return len(c.groupOf) }

func (c *corpus) measure(ctx context.Context) error {
	c.lengths, c.tokens, c.links = make([]int, c.rows()), 0, 0
	err := c.eachToken(ctx, func(doc, term int32, count int) {
		c.lengths[doc] += count
		c.lengths[term] += count
		c.tokens += count
	})
	if err != nil {
		return err
	}
	withEnds := slices.Clone(c.lengths)
	c.findEnds(ctx)
	err = c.eachLink(ctx, func(e models.Edge, l link) {
		if copies := c.copies(e); c.selected.link(e) {
			c.links += copies
			withEnds[l[sourceSide]] += copies
			withEnds[l[targetSide]] += copies
		}
	})
	c.overflows = slices.ContainsFunc(withEnds, func(length int) bool { return length > maxRowTokens })
	return err
}

// size counts the tokens and the link ends.
func (c *corpus) size() int { return c.tokens + 2*c.links }

func (c *corpus) checkSize() error {
	const tooMany, fewer = "the weights count over %d tokens%s, the most that BLOCKLDA can sample",
		"a weight is read as a count: store smaller weights, or leave that relation out"
	switch {
	case c.size() > maxTokens:
		return dataError(fmt.Sprintf(tooMany, maxTokens, ""), fewer)
	case c.overflows:
		return dataError(fmt.Sprintf(tooMany, maxRowTokens, " of one node"), fewer)
	case c.size() > 0:
		return nil
	case len(c.task.For)+len(c.task.From) == 0:
		return dataError("BLOCKLDA needs links, bags or both", "name the links after FOR and the bags after FROM")
	case c.task.Settings.Has(minCountOption) && c.rows() > 0:
		return dataError(fmt.Sprintf("no word occurs %d times", c.minCount), "lower min_count")
	default:
		return dataError("there are no links or documents to learn from", "load some edges into the relations that the model names")
	}
}

// defaultTopics grows slowly with the data: 7 for 1,000 tokens, 45 for 100,000.
// Too few is the worse fault, as small communities then share a topic with strangers.
func (c *corpus) defaultTopics() int {
	const most = 7 * lanes // a part of a vector would cost as much
	return min(most, max(2, int(0.45*math.Pow(float64(c.size()), 0.4)+0.5)))
}
