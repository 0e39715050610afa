package blocklda

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// newModel turns the chain's summed samples into a model, with the topics in order of share.
func (c *chain) newModel(ctx context.Context, sum *sampleSum) (*Model, error) {
	order, shares := c.orderTopics(sum)
	m := &Model{
		links: c.task.For, bags: c.task.From, topics: len(order), shares: shares, samples: sum.samples,
		alpha: float64(c.alpha[0]), alphaLinks: float64(c.alphaLinks[0]), linkWeight: c.task.Settings.Number(linkWeightOption),
		tokens: c.tokens, linkCount: c.links, minCount: c.minCount, warm: c.warm, trace: c.trace,
		tables: make([]*table, len(c.groups)),
	}
	degrees, err := c.countDegrees(ctx)
	if err != nil {
		return nil, err
	}
	c.inParallel(len(c.groups), func(_ *worker, i int) { m.tables[i] = c.newTable(ctx, i, sum, order, degrees) })
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	slices.SortStableFunc(m.tables, func(a, b *table) int { return cmp.Compare(c.precedence(a), c.precedence(b)) })
	if c.links > 0 {
		m.blocks, m.symmetric = newRows(m.topics, sum.samples), c.allSymmetric()
		for _, old := range order {
			m.blocks.pack(c.row(sum.blocks, old), order)
		}
		m.reach = m.measureReach()
	}
	return m, nil
}

// precedence puts words first, and a type's linked table before its other one.
func (c *corpus) precedence(t *table) int {
	switch {
	case t.typ == c.task.Words && t.typ != models.Untyped:
		return 0
	case t.isLinked():
		return 1
	case t.role == asDocument:
		return 2
	default:
		return 3
	}
}

func (c *corpus) allSymmetric() bool {
	return !slices.ContainsFunc(c.task.For, func(r models.Relation) bool { return !c.graph.Relations[r].Symmetric })
}

// orderTopics returns the sampler's topics in descending order of share, and those shares.
// Unless the user chose the number of topics, it leaves out those that went unused.
func (s *sampler) orderTopics(sum *sampleSum) (order []int, shares []float64) {
	sizes := make([]float64, s.topics)
	for i, g := range s.groupOf {
		if s.groups[g].role == asTerm {
			for z, count := range s.row(sum.counts, i) {
				sizes[z] += float64(count)
			}
		}
	}
	// Ends that are documents are not among the terms. Their last sample stands for all.
	for _, l := range s.fitted.links {
		for side, row := range l.rows {
			if s.groups[s.groupOf[row/uint32(s.stride)]].role == asDocument {
				sizes[l.topics[side]] += float64(sum.samples)
			}
		}
	}
	floats.AddConst(minPrior, sizes)
	floats.Scale(-1, normalize(sizes))
	order = make([]int, s.topics)
	floats.ArgsortStable(sizes, order)
	floats.Scale(-1, sizes)
	const leastShare = 0.05 // of an equal one
	for !s.task.Settings.Has(topicsOption) && sizes[len(sizes)-1] < leastShare/float64(s.topics) {
		sizes = sizes[:len(sizes)-1]
	}
	return order[:len(sizes)], normalize(sizes)
}

// linkDegrees holds, for each row, what rows.degrees does. A link that is not
// selected adds nothing, but its ends' tables are linked all the same.
type linkDegrees struct {
	byRow     [][2]uint32
	reachedBy [][]models.Step // by group
}

func (c *corpus) countDegrees(ctx context.Context) (linkDegrees, error) {
	d := linkDegrees{make([][2]uint32, c.rows()), make([][]models.Step, len(c.groups))}
	return d, c.eachLink(ctx, func(e models.Edge) {
		for side, n := range []models.Node{e.Source, e.Target} {
			row, other := c.endRow(n), side
			if c.graph.Relations[e.Relation].Symmetric {
				other = 1 - side
			}
			for _, half := range []int{side, other} {
				step, steps := [...]models.Step{e.Relation.Backward(), e.Relation.Forward()}[half], &d.reachedBy[c.groupOf[row]]
				if !slices.Contains(*steps, step) {
					*steps = append(*steps, step)
				}
				if c.selected.link(e) {
					d.byRow[row][half]++
				}
			}
		}
	})
}

func (s *sampler) newTable(ctx context.Context, group int, sum *sampleSum, order []int, degrees linkDegrees) *table {
	g, packed := s.groups[group], newRows(len(order), sum.samples)
	t := &table{
		typ: g.typ, role: g.role, size: len(g.nodes), prior: float64(s.gamma[group]),
		reachedBy: degrees.reachedBy[group], rows: func() *rows { return packed },
	}
	if g.role == asDocument {
		t.prior = float64(s.alpha[0])
	}
	packed.nodes = g.nodes
	for i := range g.nodes {
		if i%1024 == 0 && ctx.Err() != nil {
			return nil
		}
		packed.pack(s.row(sum.counts, g.first+i), order)
	}
	if t.isLinked() {
		packed.degrees = degrees.byRow[g.first:][:len(g.nodes)]
	}
	if t.hasTerms() {
		t.summarize(len(order))
	}
	return t
}

func (t *table) summarize(topics int) {
	t.totals = make([]float64, topics)
	weights := make([]float64, topics)
	for i := range t.size {
		floats.Add(t.totals, t.weights(weights, i))
	}
	t.leaders = t.topTerms(0, topics, leadersKept)
}

func (m *Model) measureReach() (reach [2][]float64) {
	mixture := make([]float64, m.topics)
	for side := range reach {
		reach[side] = make([]float64, m.topics)
		for _, t := range m.tables {
			if !t.isOn(side) {
				continue
			}
			for i := range t.size {
				floats.AddScaled(reach[side], t.rows().degree(i, side), t.mixture(mixture, i))
			}
		}
	}
	return reach
}
