package mmsb

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/matching"
)

// minBlock keeps every B away from 0 and 1, so that every pair has a finite logarithm.
const minBlock = 1e-12

// model is a trained MMSB. models.TopicModel and models.Ranker describe its methods.
type model struct {
	links     []models.Relation
	symmetric bool
	// nodes is in order of name, and theta has a row for each.
	nodes []member
	theta [][]float64
	b     [][]float64 // [source's topic][target's topic]

	// reaches lists the types of the nodes that each step of the links leads to.
	reaches map[models.Step][]models.Type

	rowOf   map[models.Node]int
	byTopic [][]float64 // theta, transposed

	// linkCount counts the ordered pairs that had a link.
	linkCount int
	trace     []models.Likelihood
}

type member struct {
	node models.Node
	typ  models.Type
}

func (m *model) topics() int { return len(m.b) }

func (m *model) likelihood() float64 { return m.trace[len(m.trace)-1].PerToken }

func (m *model) directions() int {
	if m.symmetric {
		return 1
	}
	return 2
}

func (m *model) index() {
	m.rowOf = make(map[models.Node]int, len(m.nodes))
	for p, n := range m.nodes {
		m.rowOf[n.node] = p
	}
}

func (m *model) transpose() {
	m.byTopic = matching.NewMatrix(m.topics(), len(m.nodes))
	for p, theta := range m.theta {
		for k, weight := range theta {
			m.byTopic[k][p] = weight
		}
	}
}

// times returns vᵀB for the outgoing direction, and Bv for the incoming one.
func (m *model) times(v []float64, direction int) []float64 {
	product := make([]float64, len(v))
	for k, row := range m.b {
		if direction == outgoing {
			floats.AddScaled(product, v[k], row)
		} else {
			product[k] = floats.Dot(row, v)
		}
	}
	return product
}

func (m *model) probability(source, target []float64) float64 {
	return floats.Dot(m.times(source, outgoing), target)
}

// sizes returns the sum of all the mixtures.
func (m *model) sizes() (sizes []float64) {
	for _, column := range m.byTopic {
		sizes = append(sizes, floats.Sum(column))
	}
	return sizes
}

// expectedLinks is the sum of P over all ordered pairs.
func (m *model) expectedLinks() float64 { return m.probability(m.sizes(), m.sizes()) }

func (m *model) orderByShare() {
	sizes := m.sizes()
	floats.Scale(-1, sizes)
	order := make([]int, len(sizes))
	floats.ArgsortStable(sizes, order)
	for _, row := range slices.Concat(m.theta, m.b) {
		permute(row, order)
	}
	permute(m.b, order)
	m.transpose()
}

func permute[T any](items []T, order []int) {
	old := slices.Clone(items)
	for i, from := range order {
		items[i] = old[from]
	}
}

func (m *model) Parts() (links, bags []models.Relation) { return m.links, nil }

// Shares is the mean of the mixtures.
func (m *model) Shares() []float64 { return normalize(m.sizes()) }

func (m *model) Likelihoods() []models.Likelihood { return m.trace }

func (*model) Coherences() []float64 { return nil }

func (m *model) Documents(models.Selection) [][]models.Term { return make([][]models.Term, m.topics()) }

func (*model) Infer(*models.Graph, []models.Term) []float64 { return nil }

func (m *model) TermTypes() (types []models.Type) {
	for _, n := range m.nodes {
		if !slices.Contains(types, n.typ) {
			types = append(types, n.typ)
		}
	}
	return types
}

// Terms gives a node its share of the topic's memberships. All nodes have one marginal, so λ makes no difference.
func (m *model) Terms(first, end int, typ models.Type, _ float64, wanted models.Selection) [][]models.TopicTerm {
	lists := make([][]models.TopicTerm, end-first)
	for i, column := range m.byTopic[first:end] {
		var total, count float64
		best := m.rank(typ, wanted, func(p int) float64 {
			total += column[p]
			count++
			return column[p]
		})
		for _, term := range best {
			lists[i] = append(lists[i], models.TopicTerm{Node: term.Node, Probability: term.Value / total, Marginal: 1 / count})
		}
	}
	return lists
}

// rank returns the wanted nodes of a type, in descending order of their rows' values.
func (m *model) rank(typ models.Type, wanted models.Selection, value func(p int) float64) (best []models.Term) {
	var all []models.Term
	for p, n := range m.nodes {
		if n.typ == typ {
			all = append(all, models.Term{Node: n.node, Value: value(p)})
		}
	}
	slices.SortStableFunc(all, func(a, b models.Term) int { return cmp.Compare(b.Value, a.Value) })
	for _, term := range all {
		if len(best) < wanted.Limit && wanted.Accept(term.Node) {
			best = append(best, term)
		}
	}
	return best
}

// Blocks weighs B by the topics' sizes, to give each pair of topics its share of the expected links.
func (m *model) Blocks() [][]float64 {
	sizes := m.sizes()
	total := m.expectedLinks()
	blocks := matching.NewMatrix(m.topics(), m.topics())
	for k, row := range blocks {
		floats.MulTo(row, m.b[k], sizes)
		floats.Scale(sizes[k]/total, row)
	}
	return blocks
}

func (m *model) Linked() (members []models.Member) {
	for p, theta := range m.theta {
		k := floats.MaxIdx(theta)
		members = append(members, models.Member{Node: m.nodes[p].node, Topic: k, Probability: theta[k]})
	}
	return members
}

func (m *model) Memberships(_ *models.Graph, n models.Node) []float64 {
	if p, known := m.rowOf[n]; known {
		return slices.Clone(m.theta[p])
	}
	return nil
}

func (m *model) Mixture(g *models.Graph, n models.Node) []float64 {
	if theta := m.Memberships(g, n); theta != nil {
		return theta
	}
	p := m.partnersOf(g, n, nil)
	if len(p[outgoing])+len(p[incoming]) == 0 {
		return nil
	}
	return newUpdater(m).foldIn(-1, p)
}

// Similar compares mixtures by the Bhattacharyya coefficient, Σ √(p q).
func (m *model) Similar(ctx context.Context, mixture []float64, typ models.Type, wanted models.Selection) ([]models.Term, error) {
	return m.rank(typ, wanted, func(p int) float64 { return min(1, math.Exp(-stat.Bhattacharyya(mixture, m.theta[p]))) }), ctx.Err()
}

func (m *model) Describe() []models.Fact {
	last := m.trace[len(m.trace)-1]
	return []models.Fact{
		{Name: "topics", Value: strconv.Itoa(m.topics())},
		{Name: "nodes", Value: strconv.Itoa(len(m.nodes))},
		{Name: "links", Value: strconv.Itoa(m.linkCount * m.directions() / 2)},
		{Name: "sweeps", Value: strconv.Itoa(last.Sweep)},
		{Name: "log_likelihood", Value: strconv.FormatFloat(last.PerToken, 'f', 4, 64)},
	}
}

// Encode keeps all that is known of a relation or a node in one item of a list.
func (m *model) Encode(e *models.Encoder) {
	models.EncodeList(e, m.links, func(r models.Relation) {
		e.Relation(r)
		models.EncodeList(e, m.reaches[r.Forward()], e.Type)
		models.EncodeList(e, m.reaches[r.Backward()], e.Type)
	})
	e.Bool(m.symmetric)
	e.Int(m.linkCount)
	models.EncodeList(e, m.trace, func(l models.Likelihood) { e.Float64(l.PerToken) })
	models.EncodeList(e, m.b, func(row []float64) { models.EncodeList(e, row, e.Float64) })
	p := 0
	models.EncodeList(e, m.nodes, func(n member) {
		e.Node(n.node)
		e.Type(n.typ)
		models.EncodeList(e, m.theta[p], e.Float64)
		p++
	})
}

// Decode reads what a model's Encode wrote.
func (Method) Decode(d *models.Decoder) (models.Model, error) {
	m := &model{reaches: map[models.Step][]models.Type{}}
	m.links = models.DecodeList(d, func() models.Relation {
		r := d.Relation()
		m.reaches[r.Forward()] = models.DecodeList(d, d.Type)
		m.reaches[r.Backward()] = models.DecodeList(d, d.Type)
		return r
	})
	m.symmetric = d.Bool()
	m.linkCount = d.Int()
	for i, perLink := range models.DecodeList(d, d.Float64) {
		m.trace = append(m.trace, models.Likelihood{Sweep: i + 1, PerToken: perLink})
	}
	m.b = models.DecodeList(d, func() []float64 { return models.DecodeList(d, d.Float64) })
	m.theta = models.DecodeList(d, func() []float64 {
		m.nodes = append(m.nodes, member{node: d.Node(), typ: d.Type()})
		return models.DecodeList(d, d.Float64)
	})
	if !d.Require(m.isSound()) {
		return nil, d.Err()
	}
	m.index()
	m.transpose()
	return m, nil
}

func (m *model) isSound() bool {
	if m.topics() == 0 || len(m.trace) == 0 || len(m.nodes) == 0 {
		return false
	}
	badBlocks := func(row []float64) bool {
		return len(row) != m.topics() || floats.Min(row) < minBlock || floats.Max(row) > 1-minBlock
	}
	badMixture := func(row []float64) bool {
		return len(row) != m.topics() || floats.Min(row) < 1e-30 || math.Abs(floats.Sum(row)-1) > minBlock/4
	}
	return !slices.ContainsFunc(m.b, badBlocks) && !slices.ContainsFunc(m.theta, badMixture)
}
