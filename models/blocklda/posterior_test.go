package blocklda

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

const testAlpha, testAlphaLinks, testGamma = 0.4, 0.7, 0.25

// urn gives the probability of each next draw from a Dirichlet-multinomial.
type urn map[[3]int]float64

// draw adds an outcome to one of the urn's distributions.
func (u urn) draw(distribution [2]int, outcome, outcomes int, prior float64) float64 {
	one, all := [3]int{distribution[0], distribution[1], outcome}, [3]int{distribution[0], distribution[1], -1}
	p := (u[one] + prior) / (u[all] + prior*float64(outcomes))
	u[one]++
	u[all]++
	return p
}

// jointOf follows the generative process, one draw at a time, for an
// assignment of topics to the sampler's tokens and then its link ends.
func jointOf(s *sampler, topics []int) float64 {
	documents, terms, blocks, sides, p := urn{}, urn{}, urn{}, urn{}, 1.0
	emit := func(start uint32, z int) {
		row := int(start) / s.stride
		if g := s.groups[s.groupOf[row]]; g.role == asTerm {
			p *= terms.draw([2]int{int(g.typ), z}, row, len(g.nodes), testGamma)
		} else {
			p *= documents.draw([2]int{row}, z, s.topics, testAlpha)
		}
	}
	for _, st := range slices.Concat(s.grid.cells...) {
		for i := range st.topics {
			emit(st.docs[i], topics[0])
			emit(st.terms[i], topics[0])
			topics = topics[1:]
		}
	}
	for i, partner := range s.fitted[sourceSide].docs {
		p *= blocks.draw([2]int{}, topics[0]*s.topics+topics[1], s.topics*s.topics, testAlphaLinks)
		for side, start := range []uint32{s.fitted[sourceSide].terms[i], s.fitted[targetSide].terms[partner]} {
			emit(start, topics[side])
			if s.groups[s.groupOf[int(start)/s.stride]].role == asDocument {
				p /= sides.draw([2]int{side}, topics[side], s.topics, testAlphaLinks*float64(s.topics))
			}
		}
		topics = topics[2:]
	}
	return p
}

func stateOf(s *sampler) (topics []int) {
	for _, st := range slices.Concat(s.grid.cells...) {
		for _, z := range st.topics {
			topics = append(topics, int(z))
		}
	}
	for i, partner := range s.fitted[sourceSide].docs {
		topics = append(topics, int(s.fitted[sourceSide].topics[i]), int(s.fitted[targetSide].topics[partner]))
	}
	return topics
}

// exactPosterior is indexed by the state read as a binary number, first topic lowest.
func exactPosterior(s *sampler) []float64 {
	topics := stateOf(s)
	posterior := make([]float64, 1<<len(topics))
	for state := range posterior {
		for i := range topics {
			topics[i] = state >> i & 1
		}
		posterior[state] = jointOf(s, topics)
	}
	return normalize(posterior)
}

func startSampler(t *testing.T, g *models.Graph, task models.Task) *sampler {
	t.Helper()
	c, err := newCorpus(t.Context(), g, task, everything())
	if err != nil {
		t.Fatal(err)
	}
	s, err := newSampler(t.Context(), c, task.Settings.Int(topicsOption), 0)
	if err != nil {
		t.Fatal(err)
	}
	s.scatter(t.Context())
	return s
}

func tinyCorpora() map[string]*models.Graph {
	types := []models.Type{documentType, documentType, wordType, wordType, entityType, entityType}
	edge := func(source models.Node, r models.Relation, target models.Node) models.Edge {
		return models.Edge{Source: source, Relation: r, Target: target}
	}
	text := []models.Edge{edge(0, wordRelation, 2), edge(1, wordRelation, 3), edge(0, mentionRelation, 4)}
	return map[string]*models.Graph{
		"links between terms":     models.FromEdges(slices.Concat(text, []models.Edge{edge(4, linkRelation, 5), edge(5, linkRelation, 5)}), types),
		"links between documents": models.FromEdges(slices.Concat(text, []models.Edge{edge(0, linkRelation, 1), edge(1, linkRelation, 0)}), types),
	}
}

func tinyTask() models.Task {
	return newTask(theLinks, bothBags, options{"topics": 2, "min_count": 1, "alpha": testAlpha, "alpha_links": testAlphaLinks, "gamma": testGamma})
}

func TestLongRunFrequenciesMatchTheExactPosterior(t *testing.T) {
	sweeps, tolerance := 200_000, 0.015
	if testing.Short() {
		sweeps, tolerance = 20_000, 0.05
	}
	for name, g := range tinyCorpora() {
		s := startSampler(t, g, tinyTask())
		want := exactPosterior(s)
		got := make([]float64, len(want))
		for range sweeps {
			if err := s.sweep(t.Context()); err != nil {
				t.Fatal(err)
			}
			state := 0
			for i, z := range stateOf(s) {
				state |= z << i
			}
			got[state]++
		}
		if distance := floats.Distance(normalize(got), want, 1) / 2; distance > tolerance {
			t.Errorf("%s: the total variation distance is %.4f over %d states", name, distance, len(want))
		}
	}
}

func TestLikelihoodIsThatOfTheGenerativeProcess(t *testing.T) {
	for name, g := range tinyCorpora() {
		s := startSampler(t, g, tinyTask())
		for range 20 {
			if err := s.sweep(t.Context()); err != nil {
				t.Fatal(err)
			}
			got, want := s.logLikelihood(s.takeCensus(t.Context())), math.Log(jointOf(s, stateOf(s)))/float64(s.size())
			if math.Abs(got-want) > 1e-6 {
				t.Fatalf("%s: the log-likelihood is %v, want %v", name, got, want)
			}
		}
	}
}

func TestCountsFollowTheTopicsThroughParallelSweeps(t *testing.T) {
	w, _, _, _ := jointWorld(6, 500, 0)
	task := newTask(theLinks, bothBags, options{"topics": 11, "link_weight": 100})
	task.Threads = 3
	s := startSampler(t, w.graph(), task)
	if s.grid.bands < 2 || len(s.fitted[sourceSide].cells) < 2 {
		t.Fatal("the corpus is too small to be cut into bands")
	}
	for range 3 {
		if err := s.sweep(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	counts, totals := slices.Clone(s.counts), slices.Clone(s.totals)
	s.recount(t.Context())
	if !slices.Equal(counts, s.counts) {
		t.Error("the counts differ from a recount")
	}
	for i, g := range s.groups {
		if g.role == asTerm && !slices.Equal(s.row(totals, i), s.row(s.totals, i)) {
			t.Errorf("the totals of type %d differ from a recount", g.typ)
		}
	}
}

func TestFitFindsThePriorThatMadeTheCounts(t *testing.T) {
	const outcomes, prior = 20, 0.5
	w, f := newWorld(1), family{outcomes: outcomes}
	for range 2000 {
		weights, counts := slices.Repeat([]float64{prior}, outcomes), make([]int32, outcomes)
		for range 80 {
			z := 0
			for left := w.Float64()*floats.Sum(weights) - weights[0]; left > 0; left -= weights[z] {
				z++
			}
			weights[z]++
			counts[z]++
		}
		f.counts.addAll(counts)
		f.lengths.add(80)
	}
	got := float32(0.01)
	for range 10 {
		got = f.fit(got, 0.1)
	}
	if math.Abs(float64(got)-prior) > 0.03 {
		t.Errorf("the fitted prior is %v, want %v", got, prior)
	}
}
