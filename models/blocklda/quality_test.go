package blocklda

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kgdb/kgdb/models"
)

// The floors in this file lie a little under what the default tuning reaches, on
// corpora that are hard enough for a worse sampler to fall below them.

const wordsPerTopic, commonWords = 40, 20

// text is a planted corpus that is like prose: topics are of unequal size, their words follow
// Zipf's law, a document mixes three of them, and has its own share of words of no topic.
type text struct {
	topics, documents, length int
	common                    float64
}

// graph numbers each topic's words in a run, then the common words, then the documents.
func (c text) graph() *models.Graph {
	random := rand.New(rand.NewPCG(5, 5))
	zipf := func(size int) int { return int(math.Pow(float64(size+1), random.Float64())) - 1 }
	words := c.topics*wordsPerTopic + commonWords
	counts := map[models.Edge]float32{}
	for d := range c.documents {
		var own [3]int
		for i := range own {
			own[i] = int(float64(c.topics) * math.Pow(random.Float64(), 1.4))
		}
		common := 2 * c.common * random.Float64()
		for range c.length {
			word := own[zipf(len(own))]*wordsPerTopic + zipf(wordsPerTopic)
			if random.Float64() < common {
				word = c.topics*wordsPerTopic + zipf(commonWords)
			}
			counts[models.Edge{Source: models.Node(words + d), Relation: wordRelation, Target: models.Node(word)}]++
		}
	}
	types := slices.Concat(slices.Repeat([]models.Type{wordType}, words), slices.Repeat([]models.Type{documentType}, c.documents))
	return (&planted{types: types, counts: counts}).graph()
}

// found counts the planted topics for which m has a topic whose ten likeliest words are all theirs.
func (c text) found(m *model) int {
	found := map[models.Node]bool{}
	for _, terms := range m.Terms(0, m.topics, wordType, models.ByProbability, selectAll(10)) {
		if len(terms) == 0 {
			continue
		}
		topic := terms[0].Node / wordsPerTopic
		if int(topic) < c.topics && !slices.ContainsFunc(terms, func(t models.TopicTerm) bool { return t.Node/wordsPerTopic != topic }) {
			found[topic] = true
		}
	}
	return len(found)
}

func TestCommonWordsGetATopicOfTheirOwn(t *testing.T) {
	skipIfShort(t)
	c := text{topics: 20, documents: 1200, length: 40, common: 0.3}
	g := c.graph()
	m := mustFit(t, g, newTask(nil, theWords, options{"topics": 22}))
	if found, coherence := c.found(m), stat.Mean(m.Coherences(), nil); found < c.topics || coherence < 0.48 {
		t.Errorf("%d of %d topics are free of strangers and common words, and the coherence is %.3f", found, c.topics, coherence)
	}
	common := m.Terms(0, 1, wordType, models.ByProbability, selectAll(1))[0][0].Node
	if common != models.Node(c.topics*wordsPerTopic) || floats.MaxIdx(m.alpha.byTopic) != 0 {
		t.Errorf("the first topic starts with word %d, and α is %.2f", common, m.alpha.byTopic)
	}
}

// With no topic to spare, a chain without pruning merges two of these in about half of its runs.
func TestPruningKeepsEveryPlantedTopic(t *testing.T) {
	skipIfShort(t)
	c := text{topics: 20, documents: 600, length: 40}
	g := c.graph()
	for seed := range 3 {
		m := mustFit(t, g, newTask(nil, theWords, options{"topics": 20, "sweeps": 400, "seed": float64(seed)}))
		if found := c.found(m); found < c.topics || m.topics != c.topics {
			t.Errorf("seed %d: %d topics, of which %d are planted ones", seed, m.topics, found)
		}
	}
}

func TestTheNumberOfTopicsIsWithinAFifthOfTheTruth(t *testing.T) {
	skipIfShort(t)
	for _, c := range []text{{5, 500, 40, 0}, {12, 800, 40, 0.2}, {70, 1200, 30, 0}} {
		m := mustFit(t, c.graph(), newTask(nil, theWords, nil))
		if math.Abs(float64(m.topics-c.topics)) > float64(c.topics)/5 || !strings.Contains(m.topicsBy, "perplexity") {
			t.Errorf("%d planted topics gave %d, by %s", c.topics, m.topics, m.topicsBy)
		}
	}
}

func TestTheNumberOfCommunitiesIsWithinAFifthOfTheTruth(t *testing.T) {
	skipIfShort(t)
	w := newPlanted(10)
	w.link(w.add(entityType, 80), 10, 0, 0.1)
	m := mustFit(t, w.graph(), newTask(theLinks, nil, nil))
	if m.topics < 8 || m.topics > 12 {
		t.Errorf("10 planted communities gave %d topics, by %s", m.topics, m.topicsBy)
	}
}

// Sparse, noisy links are where annealing pays.
func TestFaintCommunitiesAreFound(t *testing.T) {
	skipIfShort(t)
	w := newPlanted(20)
	nodes := w.add(entityType, 50)
	w.link(nodes, 4, 0, 0.25)
	g := w.graph(linkRelation)
	_, accuracy := w.recovered(mustFit(t, g, newTask(theLinks, nil, options{"topics": 20})), g, nodes)
	if accuracy < 0.9 {
		t.Errorf("only %.2f of the nodes are in their planted topic", accuracy)
	}
}

// Repeated mentions are what makes a topic's words be about its nodes.
func TestOneMentionTiesALongTextToTheLinks(t *testing.T) {
	skipIfShort(t)
	w := newPlanted(12)
	entities, words, documents := w.add(entityType, 30), w.add(wordType, 30), w.add(documentType, 10)
	w.fill(documents, wordRelation, words, 100, 0.3)
	w.fill(documents, mentionRelation, entities, 1, 0)
	w.link(entities, 12, 0, 0.05)
	g := w.graph()
	const seeds = 3
	accuracy := 0.0
	for seed := range seeds {
		m := mustFit(t, g, newTask(theLinks, bothBags, options{"topics": 12, "seed": float64(seed)}))
		_, share := w.recovered(m, g, slices.Concat(entities, words))
		accuracy += share / seeds
	}
	if accuracy < 0.92 {
		t.Errorf("only %.2f of the words and linked nodes share their planted topic", accuracy)
	}
}

func TestCoherenceIsTheMeanNPMI(t *testing.T) {
	c := text{topics: 4, documents: 100, length: 20, common: 0.3}
	g := c.graph()
	m := mustFit(t, g, newTask(nil, theWords, options{"topics": 3, "sweeps": 20}))
	share := func(a, b models.Node) (p float64) {
		for _, d := range g.Row(a).Neighbours(wordRelation.Backward()) {
			if g.Row(d).Weight(wordRelation.Forward(), b) > 0 {
				p += 1 / float64(c.documents)
			}
		}
		return p
	}
	for z, terms := range m.Terms(0, m.topics, wordType, models.ByProbability, selectAll(10)) {
		var values []float64
		for i, a := range terms {
			for _, b := range terms[:i] {
				both := share(a.Node, b.Node) + 1e-300
				values = append(values, math.Log(both/share(a.Node, a.Node)/share(b.Node, b.Node))/-math.Log(both))
			}
		}
		if got, want := m.Coherences()[z], stat.Mean(values, nil); math.Abs(got-want) > 0.002 {
			t.Errorf("topic %d has the coherence %v, want %v", z, got, want)
		}
	}
}

func TestTopicsKeepTheirNumbersAcrossARefresh(t *testing.T) {
	for name, c := range map[string]struct {
		added int
		start startKind
	}{"a few more": {30, fromPrevious}, "many more": {600, atRandom}} {
		w, _, words, documents := plantJoint(5, 20, 0)
		task := newTask(nil, theWords, options{"topics": 5})
		first := mustFit(t, w.graph(), task)
		before, _ := w.recovered(first, w.graph(), documents)
		// The smallest topic grows to be the largest.
		smallest := slices.Index(before, 4)
		added := slices.DeleteFunc(w.add(documentType, c.added), func(n models.Node) bool { return w.topicOf(n) != smallest && w.IntN(2) > 0 })
		w.fill(added, wordRelation, words, 15, 0.2)
		task.Previous = first
		second := mustFit(t, w.graph(), task)
		after, _ := w.recovered(second, w.graph(), documents)
		if !slices.Equal(before, after) || second.start != c.start || floats.MaxIdx(second.Shares()) != 4 {
			t.Errorf("%s: from %v, the topics %v became %v, with the shares %.2f", name, second.start, before, after, second.Shares())
		}
	}
}
