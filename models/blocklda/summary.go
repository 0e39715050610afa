package blocklda

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// newModel turns the chain's summed samples into a model, with the topics in order of share.
func (c *chain) newModel(ctx context.Context, sum *sampleSum, from origin) (*Model, error) {
	order, shares := c.orderTopics(sum)
	m := &Model{
		links: c.task.For, bags: c.task.From, packing: packing{len(order), sum.samples}, shares: shares,
		alpha: float64(c.alpha), alphaLinks: float64(c.alphaLinks), linkWeight: c.linkWeight,
		tokens: c.tokens, linkCount: c.links, minCount: c.minCount, origin: from, trace: c.trace,
		tables: make([]*table, len(c.groups)),
	}
	degrees, err := c.countDegrees(ctx)
	if err != nil {
		return nil, err
	}
	m.degreePrior = degrees.prior
	err = models.InParallel(ctx, c.task.Workers(), len(c.groups), func(ctx context.Context, _, i int) (err error) {
		m.tables[i], err = c.newTable(ctx, i, sum, order, degrees)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(m.tables, func(a, b *table) int { return cmp.Compare(c.precedence(a), c.precedence(b)) })
	if c.links > 0 {
		m.symmetric, m.reach = c.allSymmetric(), m.measureReach(ctx)
		for _, old := range order {
			m.blocks = append(m.blocks, packed(nil).pack(c.row(sum.blocks, old), order))
		}
	}
	return m, ctx.Err()
}

// precedence puts words first, and a type's linked table before its other one.
func (c *corpus) precedence(t *table) int {
	switch {
	case t.typ == c.task.Words && t.typ != models.Untyped:
		return 0
	case t.linked:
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
	sizes := slices.Clone(sum.sizes)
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

func (s *sampler) newTable(ctx context.Context, group int, sum *sampleSum, order []int, degrees linkDegrees) (*table, error) {
	g := s.groups[group]
	t := &table{
		typ: g.typ, role: g.role, size: len(g.nodes), prior: float64(s.gamma[group]),
		reachedBy: degrees.reachedBy[group], degreePrior: degrees.prior,
		rows: rows{packing: packing{len(order), sum.samples}, linked: g.linked},
	}
	if g.role == asDocument {
		t.prior = float64(s.alpha)
	}
	var records []byte
	var counts packed
	for i, n := range g.nodes {
		if stopped(ctx, i) {
			return nil, ctx.Err()
		}
		own := degrees.byRow[g.first+i]
		counts = counts[:0].pack(s.row(sum.counts, g.first+i), order)
		if records = t.appendRecord(records, row{n, [2]int{int(own[0]), int(own[1])}, counts}); len(records) >= math.MaxInt32 {
			return nil, tooManyCounts()
		}
	}
	if t.setRecords(records, t.size); t.hasTerms() && ctx.Err() == nil {
		t.totals = make([]float64, t.topics)
		t.addScaled(t.totals, records, t.scale)
		leaders := t.topTerms(0, t.topics, firstOfAll(leadersKept))
		t.leaders = func() [][]models.Term { return leaders }
	}
	return t, ctx.Err()
}

// measureReach stops early if ctx ends.
func (m *Model) measureReach(ctx context.Context) (reach [2][]float64) {
	for side := range reach {
		reach[side] = m.byTopic()
		for _, t := range m.tables {
			if t.isOn(side) && ctx.Err() == nil {
				t.addScaled(reach[side], t.records.All(), func(r *row) float64 { return t.degree(r, side) / t.length(r) })
			}
		}
	}
	return reach
}
