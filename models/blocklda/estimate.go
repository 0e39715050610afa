package blocklda

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/dirichlet"
	"github.com/kgdb/kgdb/models/blocklda/internal/gibbs"
)

// estimator turns a chain's summed samples into a model.
type estimator struct {
	corpus  *corpus.Corpus
	samples *gibbs.Result
	// order lists the sampler's topics as the model numbers them.
	order   []int
	degrees linkDegrees
}

// estimate keeps the sampler's topics that order lists. It halts if ctx ends.
func estimate(ctx context.Context, c *corpus.Corpus, samples *gibbs.Result, order []int) (*model, error) {
	var shares, alpha []float64
	for _, z := range order {
		shares = append(shares, samples.Sizes[z]+dirichlet.MinPrior) // so that no share is 0
		alpha = append(alpha, float64(samples.Priors.Alpha[z]))
	}
	e := estimator{corpus: c, samples: samples, order: order, degrees: countDegrees(ctx, c)}
	m := &model{
		links:       c.Links,
		bags:        c.Bags,
		packing:     packing{topics: len(order), samples: samples.Samples},
		shares:      normalize(shares),
		alpha:       newPrior(alpha),
		alphaLinks:  float64(samples.Priors.AlphaLinks),
		linkWeight:  c.LinkWeight,
		degreePrior: e.degrees.prior,
		tables:      make([]*table, len(c.Groups)),
		tokens:      c.Tokens,
		linkCopies:  c.LinkCopies,
		minCount:    c.MinCount,
		trace:       samples.Trace,
	}
	err := parallel.For(ctx, c.Workers(), len(c.Groups), func(ctx context.Context, _, group int) (err error) {
		m.tables[group], err = e.table(ctx, m, group)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(m.tables, func(a, b *table) int { return cmp.Compare(e.precedence(a), e.precedence(b)) })
	if c.LinkCopies > 0 {
		e.addBlocks(ctx, m)
	}
	return m, nil
}

// summarize adds what people read, which a model that only serves another training does not need.
func summarize(ctx context.Context, c *corpus.Corpus, m *model) {
	const orders = len(storedOrders)
	parallel.Each(c.Workers(), orders*len(m.tables), func(_, i int) {
		halt.On(ctx.Err())
		if t := m.tables[i/orders]; t.hasTerms() {
			t.topTerms[i%orders]()
		}
	})
	if at := slices.IndexFunc(m.tables, ofTerms); at >= 0 && c.Tokens > 0 {
		m.coherences = coherences(ctx, c, m.tables[at])
	}
}

// precedence puts words first, and a type's linked table before its other one.
func (e estimator) precedence(t *table) int {
	switch {
	case t.typ == e.corpus.Words && t.typ != models.Untyped:
		return 0
	case t.linked:
		return 1
	case t.role == corpus.Document:
		return 2
	default:
		return 3
	}
}

func (e estimator) table(ctx context.Context, m *model, group int) (*table, error) {
	g := e.corpus.Groups[group]
	t := &table{
		typ:         g.Type,
		role:        g.Role,
		records:     records{packing: m.packing, linked: g.Linked},
		prior:       symmetricPrior(float64(e.samples.Priors.Gamma[group]), m.topics),
		degreePrior: m.degreePrior,
		reachedBy:   e.degrees.reachedBy[group],
	}
	if g.Role == corpus.Document {
		t.prior = m.alpha
	}
	var data []byte
	var counts packed
	for i, n := range g.Nodes {
		corpus.Poll(ctx, i)
		counts = counts[:0].pack(e.samples.Counts.Row(g.First+i), e.order)
		data = t.appendRow(data, row{node: n, halfLinks: e.degrees.halfLinks[g.First+i], counts: counts})
		if len(data) >= math.MaxInt32 {
			return nil, corpus.TooManyCounts()
		}
	}
	t.setData(data, len(g.Nodes))
	if t.hasTerms() {
		halt.On(ctx.Err())
		t.totals = make([]float64, t.topics)
		t.addScaled(t.totals, data, t.termWeight)
		t.deriveTopTerms()
	}
	return t, nil
}

func (e estimator) addBlocks(ctx context.Context, m *model) {
	m.symmetric = !slices.ContainsFunc(m.links, func(r models.Relation) bool { return !e.corpus.Graph.Relations[r].Symmetric })
	for _, from := range e.order {
		m.blocks = append(m.blocks, packed(nil).pack(e.samples.Blocks.Row(from), e.order))
	}
	for side := range m.endTotals {
		m.endTotals[side] = m.byTopic()
		for _, t := range m.tables {
			halt.On(ctx.Err())
			if t.isOn(side) {
				t.addScaled(m.endTotals[side], t.data.All(), func(r *row) float64 { return t.degree(r, side) / t.length(r) })
			}
		}
	}
}

// linkDegrees holds what becomes row.halfLinks, table.reachedBy and model.degreePrior.
// A link that is not selected adds no degree, but its ends' tables are linked all the same.
type linkDegrees struct {
	halfLinks [][2]int32      // by row
	reachedBy [][]models.Step // by group, in order
	prior     float64
}

func countDegrees(ctx context.Context, c *corpus.Corpus) linkDegrees {
	d := linkDegrees{halfLinks: make([][2]int32, c.Rows()), reachedBy: make([][]models.Step, len(c.Groups))}
	c.EachLink(ctx, func(e models.Edge, link corpus.Link) {
		stepTo := [...]models.Step{corpus.Source: e.Relation.Backward(), corpus.Target: e.Relation.Forward()}
		for side, row := range link {
			halves := [2]int{side, side}
			if c.Graph.Relations[e.Relation].Symmetric {
				halves = [2]int{corpus.Source, corpus.Target}
			}
			for _, half := range halves {
				d.addStep(c.GroupOf(row), stepTo[half])
				if c.SelectsLink(e) {
					d.halfLinks[row][half]++
				}
			}
		}
	})
	d.prior = fitDegreePrior(c, d.halfLinks)
	return d
}

func (d linkDegrees) addStep(group int, step models.Step) {
	if at, found := slices.BinarySearch(d.reachedBy[group], step); !found {
		d.reachedBy[group] = slices.Insert(d.reachedBy[group], at, step)
	}
}

// fitDegreePrior takes the links' ends as one Dirichlet-multinomial draw of nodes. The
// more alike the nodes' degrees are, the larger the prior, and the less their differences count.
func fitDegreePrior(c *corpus.Corpus, halfLinks [][2]int32) float64 {
	const usual = 2
	const fits = 5
	var draw dirichlet.Symmetric
	var ends int32
	for row, halves := range halfLinks {
		if c.Groups[c.GroupOf(int32(row))].Linked {
			degree := int32((int64(halves[corpus.Source]) + int64(halves[corpus.Target])) / 2)
			draw.Counts.Add(degree)
			draw.Outcomes++
			ends += degree
		}
	}
	draw.Lengths.Add(ends)
	prior := float32(usual)
	for fit := 0; fit < fits && ends > 0; fit++ {
		prior = draw.Fit(prior, dirichlet.Hyperprior{Mode: usual, Shape: c.Tuning.HyperpriorShape})
	}
	return float64(prior) / 2 // for each side
}
