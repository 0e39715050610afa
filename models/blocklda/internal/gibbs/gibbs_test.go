package gibbs

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/tuning"
)

const (
	linkRelation models.Relation = iota
	wordRelation
	mentionRelation
)

const (
	documentType models.Type = iota + 1
	wordType
	entityType
)

func edge(source models.Node, r models.Relation, target models.Node) models.Edge {
	return models.Edge{Source: source, Relation: r, Target: target}
}

func tinyGraphs() map[string]*models.Graph {
	types := []models.Type{documentType, documentType, wordType, wordType, entityType, entityType}
	withLinks := func(links ...models.Edge) *models.Graph {
		return models.FromEdges(append(links, edge(0, wordRelation, 2), edge(1, wordRelation, 3), edge(0, mentionRelation, 4)), types)
	}
	return map[string]*models.Graph{
		"links between terms":     withLinks(edge(4, linkRelation, 5), edge(5, linkRelation, 5)),
		"links between documents": withLinks(edge(0, linkRelation, 1), edge(1, linkRelation, 0)),
	}
}

func startSampler(t *testing.T, g *models.Graph, topics int, linkWeight float64) (*sampler, Priors) {
	t.Helper()
	c, err := corpus.New(t.Context(), g, corpus.Config{
		Links: []models.Relation{linkRelation}, Bags: []models.Relation{wordRelation, mentionRelation},
		LinkWeight: linkWeight, Seed: 1, Tuning: tuning.Default(), Runtime: models.Runtime{Threads: 3},
	})
	if err != nil {
		t.Fatal(err)
	}
	priors := Priors{AlphaLinks: 0.7, Gamma: slices.Repeat([]float32{0.25}, len(c.Groups))}
	for z := range topics {
		priors.Alpha = append(priors.Alpha, 0.25+0.5*float32(z))
	}
	config := Config{Topics: topics, Priors: priors}
	s, err := newSampler(t.Context(), c, config, 0)
	if err != nil {
		t.Fatal(err)
	}
	s.initialize(t.Context(), config)
	return s, priors
}

// urns gives the probability of each next draw from some Dirichlet-multinomials.
type urns map[[3]int]float64

// draw adds an outcome to one of the urns, given the outcome's prior and the sum of all priors.
func (u urns) draw(urn [2]int, outcome int, prior, priorSum float32) float64 {
	one, all := [3]int{urn[0], urn[1], outcome}, [3]int{urn[0], urn[1], -1}
	p := (u[one] + float64(prior)) / (u[all] + float64(priorSum))
	u[one]++
	u[all]++
	return p
}

// joint follows the generative process, one draw at a time, for an assignment of
// two topics to the sampler's tokens and then its link ends.
func joint(s *sampler, priors Priors, topics []int) float64 {
	documents, terms, blocks, sides := urns{}, urns{}, urns{}, urns{}
	p := 1.0
	emit := func(offset uint32, z int) corpus.Role {
		row := int(offset) / s.layout.stride
		group := s.layout.GroupOf(int32(row))
		g := s.layout.Groups[group]
		if gamma := priors.Gamma[group]; g.Role == corpus.Term {
			p *= terms.draw([2]int{group, z}, row, gamma, gamma*float32(len(g.Nodes)))
		} else {
			p *= documents.draw([2]int{row}, z, priors.Alpha[z], priors.Alpha[0]+priors.Alpha[1])
		}
		return g.Role
	}
	for i := range s.tokens.Topics {
		emit(s.tokens.Docs[i], topics[i])
		emit(s.tokens.Terms[i], topics[i])
	}
	sources, targets := s.links[corpus.Source], s.links[corpus.Target]
	for i, partner := range sources.Docs {
		pair := topics[s.tokens.len()+2*i:]
		p *= blocks.draw([2]int{}, 2*pair[0]+pair[1], priors.AlphaLinks, 4*priors.AlphaLinks)
		for side, offset := range []uint32{sources.Terms[i], targets.Terms[partner]} {
			if emit(offset, pair[side]) == corpus.Document {
				p /= sides.draw([2]int{side}, pair[side], 2*priors.AlphaLinks, 4*priors.AlphaLinks)
			}
		}
	}
	return p
}

func stateOf(s *sampler) (topics []int) {
	for _, z := range s.tokens.Topics {
		topics = append(topics, int(z))
	}
	for i, partner := range s.links[corpus.Source].Docs {
		topics = append(topics, int(s.links[corpus.Source].Topics[i]), int(s.links[corpus.Target].Topics[partner]))
	}
	return topics
}

// exactPosterior is indexed by the state read as a binary number, first topic lowest.
func exactPosterior(s *sampler, priors Priors) []float64 {
	topics := stateOf(s)
	posterior := make([]float64, 1<<len(topics))
	for state := range posterior {
		for i := range topics {
			topics[i] = state >> i & 1
		}
		posterior[state] = joint(s, priors, topics)
	}
	floats.Scale(1/floats.Sum(posterior), posterior)
	return posterior
}

func TestLongRunFrequenciesMatchTheExactPosterior(t *testing.T) {
	sweeps, tolerance := 80_000, 0.025
	if testing.Short() {
		sweeps, tolerance = 20_000, 0.05
	}
	for name, g := range tinyGraphs() {
		s, priors := startSampler(t, g, 2, 1)
		want := exactPosterior(s, priors)
		got := make([]float64, len(want))
		for range sweeps {
			s.sweep(t.Context(), priors)
			state := 0
			for i, z := range stateOf(s) {
				state |= z << i
			}
			got[state] += 1 / float64(sweeps)
		}
		if distance := floats.Distance(got, want, 1) / 2; distance > tolerance {
			t.Errorf("%s: the total variation distance is %.4f over %d states", name, distance, len(want))
		}
	}
}

func TestLikelihoodIsThatOfTheGenerativeProcess(t *testing.T) {
	for name, g := range tinyGraphs() {
		s, priors := startSampler(t, g, 2, 1)
		for range 20 {
			s.sweep(t.Context(), priors)
			got := newStatistics(t.Context(), s).logLikelihood(priors)
			want := math.Log(joint(s, priors, stateOf(s))) / float64(s.layout.Size())
			if math.Abs(got-want) > 1e-6 {
				t.Fatalf("%s: the log-likelihood is %v, want %v", name, got, want)
			}
		}
	}
}

func TestCountsFollowTheTopicsThroughParallelSweeps(t *testing.T) {
	const each = 1000 // nodes of each type
	random := rand.New(rand.NewPCG(1, 1))
	var types []models.Type
	for _, typ := range []models.Type{documentType, wordType, entityType} {
		types = append(types, slices.Repeat([]models.Type{typ}, each)...)
	}
	pick := func(typ models.Type) models.Node { return models.Node(int(typ-1)*each + random.IntN(each)) }
	var edges []models.Edge
	for range 30 * each {
		edges = append(edges, edge(pick(documentType), wordRelation, pick(wordType)), edge(pick(documentType), mentionRelation, pick(entityType)))
	}
	for range each {
		edges = append(edges, edge(pick(entityType), linkRelation, pick(entityType)))
	}
	s, priors := startSampler(t, models.FromEdges(edges, types), 11, 60)
	if s.tokens.parts < 2 || len(s.links[corpus.Source].cells) < 2 {
		t.Fatal("the corpus is too small to be partitioned")
	}
	for range 3 {
		s.sweep(t.Context(), priors)
	}
	counts := slices.Clone(s.counts.cells)
	totals := s.totals
	totals.cells = slices.Clone(totals.cells)
	s.recount(t.Context())
	if !slices.Equal(counts, s.counts.cells) {
		t.Error("the counts differ from a recount")
	}
	for i, g := range s.layout.Groups {
		if g.Role == corpus.Term && !slices.Equal(totals.Row(i), s.totals.Row(i)) {
			t.Errorf("the totals of type %d differ from a recount", g.Type)
		}
	}
}
