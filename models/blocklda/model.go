package blocklda

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
)

// model is a trained Block-LDA model: counts averaged over the chain's last
// samples. models.TopicModel and models.Ranker describe its methods.
type model struct {
	links, bags []models.Relation
	packing
	alpha      prior
	alphaLinks float64
	linkWeight float64
	shares     []float64
	coherences []float64
	tables     []*table

	// blocks has a row of links for each source topic. It is nil without links.
	blocks    []packed
	symmetric bool
	// degreePrior is added to the links of every node on each side, so that no link is impossible.
	degreePrior float64
	// endTotals holds, for each side and topic z, the sum over nodes of degree × θ(z).
	endTotals [2][]float64
	liftsOnce sync.Once
	lifts     [directions]lifts

	// What training saw and did.
	tokens, linkCopies, minCount int
	start                        startKind
	topicsBy                     string
	trace                        []models.Likelihood
}

func (m *model) table(typ models.Type, role corpus.Role) *table {
	return m.firstTable(typ, func(t *table) bool { return t.role == role })
}

// firstTable returns the first suitable table of a type, or nil.
func (m *model) firstTable(typ models.Type, suits func(*table) bool) *table {
	for _, t := range m.tables {
		if t.typ == typ && suits(t) {
			return t
		}
	}
	return nil
}

// locate returns the first suitable table that has counts for n, and n's row there.
func (m *model) locate(g *models.Graph, n models.Node, suits func(*table) bool) (*table, row) {
	typ := g.Type(n)
	for _, t := range m.tables {
		if t.typ == typ && suits(t) {
			if r, ok := t.trained(n); ok {
				return t, r
			}
		}
	}
	return nil, row{}
}

func anyTable(*table) bool      { return true }
func ofTerms(t *table) bool     { return t.role == corpus.Term }
func ofDocuments(t *table) bool { return t.role == corpus.Document }
func ofLinked(t *table) bool    { return t.linked }

// size counts the tokens and link ends that m was trained on.
func (m *model) size() int { return m.tokens + 2*m.linkCopies }

// byTopic returns a zero for each topic.
func (m *model) byTopic() []float64 { return make([]float64, m.topics) }

// priorOf returns the prior count of each topic in a node of this type.
func (m *model) priorOf(typ models.Type) prior {
	if t := m.firstTable(typ, anyTable); t != nil {
		return t.prior
	}
	return m.alpha
}

func (m *model) Parts() (links, bags []models.Relation) { return m.links, m.bags }

func (m *model) Shares() []float64 { return m.shares }

func (m *model) Coherences() []float64 { return m.coherences }

func (m *model) Likelihoods() []models.Likelihood { return m.trace }

func (m *model) TermTypes() []models.Type {
	var types []models.Type
	for _, t := range m.tables {
		if t.hasTerms() && !slices.Contains(types, t.typ) {
			types = append(types, t.typ)
		}
	}
	return types
}

func (m *model) Terms(first, end int, typ models.Type, lambda float64, wanted models.Selection) [][]models.TopicTerm {
	if t := m.firstTable(typ, (*table).hasTerms); t != nil {
		return t.terms(first, end, lambda, wanted)
	}
	return make([][]models.TopicTerm, end-first)
}

// Documents ranks by θ, whose prior keeps a document of few tokens from leading.
func (m *model) Documents(wanted models.Selection) [][]models.Term {
	lists := slices.Repeat([]termList{newTermList(wanted)}, m.topics)
	for _, t := range m.tables {
		if t.role != corpus.Document {
			continue
		}
		for z, ranked := range t.rankRows(0, m.topics, wanted, func(r *row) float64 { return 1 / t.length(r) }) {
			for _, document := range ranked {
				lists[z].Add(document)
			}
		}
	}
	return sortedLists(lists)
}

// Blocks returns the posterior mean of the paper's π_L.
func (m *model) Blocks() [][]float64 {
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

func (m *model) Linked() []models.Member {
	var members []models.Member
	for _, t := range m.tables {
		if !t.linked {
			continue
		}
		for _, r := range t.all() {
			if r.halfLinks != [2]int32{} {
				members = append(members, t.mainTopic(r))
			}
		}
	}
	return members
}

func (m *model) Mixture(g *models.Graph, n models.Node) []float64 {
	if t, r := m.locate(g, n, anyTable); t != nil {
		return t.mixture(m.byTopic(), &r)
	}
	f := newFoldIn(m, g)
	f.addEdges(n, func(models.Step, models.Node) bool { return true })
	if f.isEmpty() {
		return nil
	}
	return f.mixture(m.priorOf(g.Type(n)))
}

// Memberships is β for a term, as in the paper's section 4.1, and θ for a document.
func (m *model) Memberships(g *models.Graph, n models.Node) []float64 {
	switch t, r := m.locate(g, n, anyTable); {
	case t == nil:
		return nil
	case t.role == corpus.Term:
		return t.emissions(m.byTopic(), &r)
	default:
		return t.mixture(m.byTopic(), &r)
	}
}

func (m *model) Infer(g *models.Graph, counts []models.Term) []float64 {
	f := newFoldIn(m, g)
	for _, term := range counts {
		f.addTerm(term.Node, term.Value)
	}
	if f.isEmpty() {
		return nil
	}
	return f.mixture(m.alpha)
}

// Similar compares mixtures by the Bhattacharyya coefficient, Σ √(p q).
func (m *model) Similar(ctx context.Context, mixture []float64, typ models.Type, wanted models.Selection) (_ []models.Term, err error) {
	defer halt.Catch(&err)
	nearest := newTermList(wanted)
	for _, t := range m.tables {
		if t.typ != typ {
			continue
		}
		similarity := t.bhattacharyya(mixture)
		for i, r := range t.all() {
			corpus.Poll(ctx, i)
			if len(r.counts) > 0 {
				nearest.offer(r.node, similarity(r))
			}
		}
		// A type may have a second table, but a node's mixture is that in its first.
		nearest.accept = func(n models.Node) bool {
			_, seen := t.trained(n)
			return !seen && wanted.Accept(n)
		}
	}
	return nearest.Sorted(), nil
}

// Describe lists the model's size, priors and training.
func (m *model) Describe() (facts []models.Fact) {
	add := func(name, value string) { facts = append(facts, models.Fact{Name: name, Value: value}) }
	format := func(value float64) string { return strconv.FormatFloat(value, 'g', 3, 32) }
	var rows [2]int // by role
	var gammas []string
	for _, t := range m.tables {
		rows[t.role] += t.size
		if t.role == corpus.Term {
			gammas = append(gammas, format(t.prior.byTopic[0]))
		}
	}
	add("topics", strconv.Itoa(m.topics))
	if m.topicsBy != "" {
		add("topics_by", m.topicsBy)
	}
	add("terms", strconv.Itoa(rows[corpus.Term]))
	if m.tokens > 0 {
		add("documents", strconv.Itoa(rows[corpus.Document]))
		add("tokens", strconv.Itoa(m.tokens))
		add("min_count", strconv.Itoa(m.minCount))
		add("alpha", format(m.alpha.sum/float64(m.topics)))
		if least, most := slices.Min(m.alpha.byTopic), slices.Max(m.alpha.byTopic); least < most {
			add("alpha_range", format(least)+" to "+format(most))
		}
	}
	if m.blocks != nil {
		add("links", strconv.Itoa(m.linkCopies))
		add("alpha_links", format(m.alphaLinks))
	}
	if gammas != nil {
		add("gamma", strings.Join(gammas, ", "))
	}
	last := m.trace[len(m.trace)-1]
	add("start", m.start.String())
	add("sweeps", strconv.Itoa(last.Sweep))
	add("samples", strconv.Itoa(m.samples))
	add("log_likelihood", strconv.FormatFloat(last.PerToken, 'f', 4, 64))
	if m.coherences != nil {
		add("coherence", strconv.FormatFloat(stat.Mean(m.coherences, nil), 'f', 4, 64))
	}
	return facts
}
