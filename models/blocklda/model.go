package blocklda

import (
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
)

// Model is a trained Block-LDA model: counts averaged over the chain's last
// samples. It is a models.TopicModel and a models.Ranker.
type Model struct {
	links, bags []models.Relation
	packing
	alpha, alphaLinks float64
	linkWeight        float64
	shares            []float64
	tables            []*table

	// blocks has a row of links for each source topic. It is nil without links.
	blocks    []packed
	symmetric bool
	// degreePrior is added to the links of every node on each side, so that no link is impossible.
	degreePrior float64
	// reach holds, for each side and topic, the sum over nodes of degree times mixture.
	reach        [2][]float64
	affinityOnce sync.Once
	affinities   [readings]affinity

	tokens, linkCount, minCount int
	origin                      origin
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
func (m *Model) locate(g *models.Graph, n models.Node, suits func(*table) bool) (*table, row) {
	typ := g.Type(n)
	for _, t := range m.tables {
		if t.typ == typ && suits(t) {
			if r, ok := t.counted(n); ok {
				return t, r
			}
		}
	}
	return nil, row{}
}

func anyTable(*table) bool     { return true }
func holdsTerms(t *table) bool { return t.role == asTerm }
func holdsDocs(t *table) bool  { return t.role == asDocument }
func holdsLinks(t *table) bool { return t.linked }

// byTopic returns a number for each topic.
func (m *Model) byTopic() []float64 { return make([]float64, m.topics) }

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

// Terms returns some of a topic's terms of one type, most probable first.
func (m *Model) Terms(topic int, typ models.Type, wanted models.Selection) []models.Term {
	t := m.firstTable(func(t *table) bool { return t.typ == typ && t.hasTerms() })
	if t == nil || t.leaders() == nil {
		return nil
	}
	var terms []models.Term
	for _, leader := range t.leaders()[topic] {
		if len(terms) < wanted.Limit && wanted.Accept(leader.Node) {
			terms = append(terms, leader)
		}
	}
	if len(terms) == wanted.Limit || len(t.leaders()[topic]) < leadersKept {
		return terms
	}
	return t.topTerms(topic, topic+1, wanted)[0]
}

// Blocks returns the paper's π_L, or nil for a model without links.
func (m *Model) Blocks() [][]float64 {
	if m.blocks == nil {
		return nil
	}
	cells := slices.Repeat([]float64{m.alphaLinks}, m.topics*m.topics)
	for from, counts := range m.blocks {
		for to, count := range m.entries(counts) {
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
	for _, t := range m.tables {
		if !t.linked {
			continue
		}
		for _, r := range t.all() {
			if r.degrees != [2]int{} {
				members = append(members, t.member(r))
			}
		}
	}
	return members
}

func (t *table) member(r *row) models.Member {
	main, most := 0, 0.0
	for z, count := range t.entries(r.counts) {
		if count > most {
			main, most = z, count
		}
	}
	return models.Member{Node: r.node, Topic: main, Probability: (t.prior + most) / t.length(r)}
}

// Mixture returns the probability of each topic for n, or nil.
func (m *Model) Mixture(g *models.Graph, n models.Node) []float64 {
	if t, r := m.locate(g, n, anyTable); t != nil {
		return t.mixture(m.byTopic(), &r)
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
