package blocklda

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// Model is a trained Block-LDA model: counts averaged over the chain's last
// samples. It is a models.TopicModel and a models.Ranker.
type Model struct {
	links, bags       []models.Relation
	topics, samples   int
	alpha, alphaLinks float64
	linkWeight        float64
	shares            []float64
	tables            []*table

	// blocks has a row of links for each source topic. It is nil without links.
	blocks    *rows
	symmetric bool
	// reach holds, for each side and topic, the sum over nodes of degree times mixture.
	reach        [2][]float64
	affinityOnce sync.Once
	affinities   [readings]affinity

	tokens, linkCount, minCount int
	warm                        bool
	trace                       []models.Likelihood
}

func (m *Model) table(typ models.Type, r role) *table {
	return m.firstTable(func(t *table) bool { return t.typ == typ && t.role == r })
}

func (m *Model) firstTable(suits func(*table) bool) *table {
	if at := slices.IndexFunc(m.tables, suits); at >= 0 {
		return m.tables[at]
	}
	return nil
}

// locate returns the first suitable table that has counts for n, and n's row there.
func (m *Model) locate(g *models.Graph, n models.Node, suits func(*table) bool) (*table, int) {
	typ := g.Type(n)
	for _, t := range m.tables {
		if t.typ == typ && suits(t) {
			if i, ok := t.rows().find(n); ok {
				return t, i
			}
		}
	}
	return nil, 0
}

func anyTable(*table) bool      { return true }
func holdsTerms(t *table) bool  { return t.role == asTerm }
func holdsDocs(t *table) bool   { return t.role == asDocument }
func (m *Model) row() []float64 { return make([]float64, m.topics) }

// Parts returns the relations that were modelled as links and as bags.
func (m *Model) Parts() (links, bags []models.Relation) { return m.links, m.bags }

// Shares returns each topic's share of all tokens and link ends.
func (m *Model) Shares() []float64 { return m.shares }

// Likelihoods traces the log-likelihood per token through training.
func (m *Model) Likelihoods() []models.Likelihood { return m.trace }

// TermTypes lists the types that have terms.
func (m *Model) TermTypes() []models.Type {
	var types []models.Type
	for _, t := range m.tables {
		if t.hasTerms() && !slices.Contains(types, t.typ) {
			types = append(types, t.typ)
		}
	}
	return types
}

// Terms returns up to limit of a topic's terms of one type, most probable first.
func (m *Model) Terms(topic int, typ models.Type, limit int) []models.Term {
	t := m.firstTable(func(t *table) bool { return t.typ == typ && t.hasTerms() })
	if t == nil {
		return nil
	}
	if leaders := t.leaders[topic]; limit <= len(leaders) || len(leaders) < leadersKept {
		return slices.Clone(leaders[:min(limit, len(leaders))])
	}
	return t.topTerms(topic, topic+1, limit)[0]
}

// Blocks returns the paper's π_L, or nil for a model without links.
func (m *Model) Blocks() [][]float64 {
	if m.blocks == nil {
		return nil
	}
	cells := slices.Repeat([]float64{m.alphaLinks}, m.topics*m.topics)
	for from := range m.topics {
		for to, count := range m.blocks.entries(from) {
			if m.symmetric {
				count /= 2
				cells[to*m.topics+from] += count
			}
			cells[from*m.topics+to] += count
		}
	}
	return slices.Collect(slices.Chunk(normalize(cells), m.topics))
}

// Linked lists the nodes that had links, each with its main topic.
func (m *Model) Linked() []models.Member {
	var members []models.Member
	mixture := m.row()
	for _, t := range m.tables {
		if !t.isLinked() {
			continue
		}
		for i, degree := range t.rows().degrees {
			if degree != [2]uint32{} {
				main := floats.MaxIdx(t.mixture(mixture, i))
				members = append(members, models.Member{Node: t.rows().nodes[i], Topic: main, Probability: mixture[main]})
			}
		}
	}
	return members
}

// Mixture returns the probability of each topic for n, or nil.
func (m *Model) Mixture(g *models.Graph, n models.Node) []float64 {
	if t, i := m.locate(g, n, anyTable); t != nil {
		return t.mixture(m.row(), i)
	}
	f := m.newFolder(g)
	f.addEdges(n, func(models.Step, models.Node) bool { return true })
	if f.isEmpty() {
		return nil
	}
	return f.mixture(m.priorOf(g.Type(n)))
}

// priorOf returns the prior count of each topic in a node of this type.
func (m *Model) priorOf(typ models.Type) float64 {
	if t := m.firstTable(func(t *table) bool { return t.typ == typ }); t != nil {
		return t.prior
	}
	return m.alpha
}

// Infer returns the mixture of a document with these terms, or nil.
func (m *Model) Infer(g *models.Graph, counts []models.Term) []float64 {
	f := m.newFolder(g)
	for _, term := range counts {
		f.addTerm(term.Node, term.Value)
	}
	if f.isEmpty() {
		return nil
	}
	return f.mixture(m.alpha)
}

// Similar compares mixtures by the Bhattacharyya coefficient, Σ √(p q).
func (m *Model) Similar(ctx context.Context, g *models.Graph, n models.Node) ([]models.Term, error) {
	own, other := m.Mixture(g, n), m.row()
	var similar []models.Term
	var earlier *table // a type has at most two tables
	for _, t := range m.tables {
		if own == nil || t.typ != g.Type(n) {
			continue
		}
		rows := t.rows()
		for i, node := range rows.nodes {
			if i%1024 == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if node != n && !rows.isEmpty(i) && !earlier.has(node) {
				similar = append(similar, models.Term{Node: node, Value: overlap(own, t.mixture(other, i))})
			}
		}
		earlier = t
	}
	return similar, nil
}

func overlap(p, q []float64) float64 {
	sum := 0.0
	for z := range p {
		sum += math.Sqrt(p[z] * q[z])
	}
	return min(sum, 1)
}

// Describe lists the model's size, priors and training.
func (m *Model) Describe() []models.Fact {
	var facts []models.Fact
	add := func(name, format string, args ...any) {
		facts = append(facts, models.Fact{Name: name, Value: fmt.Sprintf(format, args...)})
	}
	add("topics", "%d", m.topics)
	var sizes [2]int
	var gammas []byte
	for _, t := range m.tables {
		if sizes[t.role] += t.size; t.role == asTerm {
			gammas = strconv.AppendFloat(append(gammas, ", "...), t.prior, 'g', 3, 32)
		}
	}
	add("terms", "%d", sizes[asTerm])
	if m.tokens > 0 {
		add("documents", "%d", sizes[asDocument])
		add("tokens", "%d", m.tokens)
		add("min_count", "%d", m.minCount)
		add("alpha", "%.3g", m.alpha)
	}
	if m.blocks != nil {
		add("links", "%d", m.linkCount)
		add("alpha_links", "%.3g", m.alphaLinks)
	}
	if gammas != nil {
		add("gamma", "%s", gammas[len(", "):])
	}
	last := m.trace[len(m.trace)-1]
	add("start", "%s", map[bool]string{false: "random", true: "the previous model"}[m.warm])
	add("sweeps", "%d", last.Sweep)
	add("samples", "%d", m.samples)
	add("log_likelihood", "%.4f", last.PerToken)
	return facts
}
