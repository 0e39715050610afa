package blocklda

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
)

const (
	linkRelation models.Relation = iota
	wordRelation
	mentionRelation
	categoryRelation
)

const (
	entityType models.Type = iota + 1
	wordType
	documentType
	categoryType
)

// planted generates data from planted topics: node n is in topic n % topics.
type planted struct {
	*rand.Rand
	topics int
	types  []models.Type
	counts map[models.Edge]float32
}

func newPlanted(topics int) *planted {
	return &planted{Rand: rand.New(rand.NewPCG(7, 7)), topics: topics, counts: map[models.Edge]float32{}}
}

// add makes perTopic nodes of a type in each topic.
func (w *planted) add(typ models.Type, perTopic int) (nodes []models.Node) {
	for range perTopic * w.topics {
		nodes = append(nodes, models.Node(len(w.types)))
		w.types = append(w.types, typ)
	}
	return nodes
}

func (w *planted) topicOf(n models.Node) int { return int(n) % w.topics }

// pick returns one of the topic's nodes, or with probability noise any node.
func (w *planted) pick(nodes []models.Node, topic int, noise float64) models.Node {
	if w.Float64() < noise {
		return nodes[w.IntN(len(nodes))]
	}
	return nodes[w.IntN(len(nodes)/w.topics)*w.topics+topic%w.topics]
}

// fill gives each document some tokens of its own topic.
func (w *planted) fill(documents []models.Node, bag models.Relation, terms []models.Node, tokens int, noise float64) {
	for _, d := range documents {
		for range tokens {
			w.counts[models.Edge{Source: d, Relation: bag, Target: w.pick(terms, w.topicOf(d), noise)}]++
		}
	}
}

// link gives each node some links to the topic that is shift after its own.
func (w *planted) link(nodes []models.Node, degree, shift int, noise float64) {
	for _, n := range nodes {
		for range degree {
			if other := w.pick(nodes, w.topicOf(n)+shift, noise); other != n {
				w.counts[models.Edge{Source: n, Relation: linkRelation, Target: other}] = 1
			}
		}
	}
}

func (w *planted) graph(symmetric ...models.Relation) *models.Graph {
	var edges []models.Edge
	for e, count := range w.counts {
		e.Weight = count
		edges = append(edges, e)
	}
	return models.FromEdges(edges, w.types, symmetric...)
}

// recovered returns the model's topic for each planted one, and the share of
// nodes whose main topic is that one. Topics that were merged count for nothing.
func (w *planted) recovered(m *model, g *models.Graph, nodes []models.Node) (found []int, accuracy float64) {
	votes := make([][]float64, w.topics)
	for z := range votes {
		votes[z] = m.byTopic()
	}
	for _, n := range nodes {
		if mixture := m.Mixture(g, n); mixture != nil {
			votes[w.topicOf(n)][floats.MaxIdx(mixture)]++
		}
	}
	for _, row := range votes {
		z := floats.MaxIdx(row)
		if !slices.Contains(found, z) {
			accuracy += row[z] / float64(len(nodes))
		}
		found = append(found, z)
	}
	return found, accuracy
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("trains several models in full")
	}
}

type options = map[string]float64

func newTask(links, bags []models.Relation, given options) models.Task {
	task := models.Task{For: links, From: bags, Words: wordType, Settings: models.Settings{}}
	for name, number := range given {
		task.Settings[name] = models.Setting{Number: number}
	}
	return task
}

func mustFit(t testing.TB, g *models.Graph, task models.Task) *model {
	t.Helper()
	m, err := Method{}.Train(t.Context(), g, task)
	if err != nil {
		t.Fatal(err)
	}
	return m.(*model)
}

var (
	theLinks = []models.Relation{linkRelation}
	theWords = []models.Relation{wordRelation}
	bothBags = []models.Relation{wordRelation, mentionRelation}
)

// plantJoint has documents with words and mentions, and links among what they mention.
func plantJoint(topics, documentsPerTopic, shift int) (w *planted, entities, words, documents []models.Node) {
	w = newPlanted(topics)
	entities, words, documents = w.add(entityType, 20), w.add(wordType, 30), w.add(documentType, documentsPerTopic)
	w.fill(documents, wordRelation, words, 15, 0.2)
	w.fill(documents, mentionRelation, entities, 3, 0.1)
	w.link(entities, 5, shift, 0.1)
	return w, entities, words, documents
}

func checkBlocks(t *testing.T, m *model, found []int, shift int) {
	t.Helper()
	blocks := m.Blocks()
	for topic, z := range found {
		want := 0.9 / float64(len(found))
		if got := blocks[z][found[(topic+shift)%len(found)]]; math.Abs(got-want) > 0.25*want {
			t.Errorf("the block of planted topic %d has probability %.3f, want about %.3f", topic, got, want)
		}
	}
}

func TestRecoversPlantedTopicsAndBlocks(t *testing.T) {
	w, entities, words, documents := plantJoint(6, 40, 1)
	g := w.graph()
	m := mustFit(t, g, newTask(theLinks, bothBags, options{"topics": 6}))
	found, accuracy := w.recovered(m, g, slices.Concat(entities, words, documents))
	if accuracy < 0.98 {
		t.Fatalf("only %.2f of the nodes are in their planted topic", accuracy)
	}
	checkBlocks(t, m, found, 1)
}

func TestRecoversPlantedBlocksFromLinksAlone(t *testing.T) {
	skipIfShort(t)
	for _, shift := range []int{0, 1} {
		w := newPlanted(5)
		nodes := w.add(entityType, 40)
		w.link(nodes, 8, shift, 0.1)
		g := w.graph()
		m := mustFit(t, g, newTask(theLinks, nil, options{"topics": 5}))
		found, accuracy := w.recovered(m, g, nodes)
		if accuracy < 0.95 {
			t.Fatalf("shift %d: only %.2f of the nodes are in their planted topic", shift, accuracy)
		}
		checkBlocks(t, m, found, shift)
	}
}

func TestLinksShapeTheTopicsOfLinkedDocuments(t *testing.T) {
	skipIfShort(t)
	w := newPlanted(4)
	documents, words := w.add(documentType, 100), w.add(wordType, 20)
	w.fill(documents, wordRelation, words, 4, 0.45)
	w.link(documents, 4, 0, 0.1)
	g := w.graph()
	_, alone := w.recovered(mustFit(t, g, newTask(nil, theWords, options{"topics": 4})), g, documents)
	_, linked := w.recovered(mustFit(t, g, newTask(theLinks, theWords, options{"topics": 4})), g, documents)
	if linked < 0.95 || linked < alone+0.1 {
		t.Errorf("documents in their planted topic: %.2f with links and %.2f without", linked, alone)
	}
}

func TestASubsampleFormsTheTopicsOfALargeCorpus(t *testing.T) {
	skipIfShort(t)
	w := newPlanted(4)
	documents, words := w.add(documentType, 400), w.add(wordType, 10)
	w.fill(documents, wordRelation, words, 40, 0.1)
	g, task := w.graph(), newTask(nil, theWords, options{"topics": 4, "alpha": 0.1, "gamma": 0.01})
	config := corpusConfig(task)
	config.Tuning.SubsampleTokens = 10_000
	config.Tuning.SubsampleTokensPerTopic = 1000
	c, err := corpus.New(t.Context(), g, config)
	if err != nil {
		t.Fatal(err)
	}
	if sample := subsample(t.Context(), c, 4); sample == nil || sample.Tokens > c.Tokens/4 || sample.Rows() > c.Rows()/3 {
		t.Fatal("the subsample is not a small part of the corpus")
	}
	m, err := train(t.Context(), c, task)
	if err != nil {
		t.Fatal(err)
	}
	if _, accuracy := w.recovered(m, g, slices.Concat(words, documents)); m.start != fromSubsample || accuracy < 0.98 {
		t.Errorf("starting from %v, %.2f of the nodes are in their planted topic", m.start, accuracy)
	}
}
