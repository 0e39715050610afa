package blocklda

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/dirichlet"
)

func TestThreadsDoNotChangeTheModel(t *testing.T) {
	w, _, _, _ := plantJoint(6, 500, 0)
	g := w.graph(linkRelation)
	encoded := func(threads int, seed float64) []byte {
		task := newTask(theLinks, bothBags, options{"topics": 9, "sweeps": 12, "link_weight": 100, "seed": seed})
		task.Threads = threads
		return models.Encode(mustFit(t, g, task), nil)
	}
	one := encoded(1, 1)
	if !bytes.Equal(one, encoded(4, 1)) {
		t.Error("four threads give another model than one")
	}
	if bytes.Equal(one, encoded(1, 2)) {
		t.Error("another seed gives the same model")
	}
}

func tinyCorpora() map[string]*models.Graph {
	types := []models.Type{documentType, documentType, wordType, wordType, entityType, entityType}
	edge := func(source models.Node, r models.Relation, target models.Node) models.Edge {
		return models.Edge{Source: source, Relation: r, Target: target}
	}
	withLinks := func(links ...models.Edge) *models.Graph {
		return models.FromEdges(append(links, edge(0, wordRelation, 2), edge(1, wordRelation, 3), edge(0, mentionRelation, 4)), types)
	}
	return map[string]*models.Graph{
		"links between terms":     withLinks(edge(4, linkRelation, 5), edge(5, linkRelation, 5)),
		"links between documents": withLinks(edge(0, linkRelation, 1), edge(1, linkRelation, 0)),
	}
}

// askEverything fails if an answer about any node is not a number.
func askEverything(t *testing.T, m *model, g *models.Graph) {
	t.Helper()
	m.Describe()
	numbers := slices.Concat(slices.Concat(m.Blocks()...), m.Shares(), m.Coherences())
	addTerms := func(terms []models.Term) {
		for _, term := range terms {
			numbers = append(numbers, term.Value)
		}
	}
	for _, member := range m.Linked() {
		numbers = append(numbers, member.Probability)
	}
	for _, typ := range m.TermTypes() {
		for _, term := range m.Terms(m.topics-1, m.topics, typ, models.ByRelevance, selectAll(2*topTermsKept))[0] {
			numbers = append(numbers, term.Relevance(models.ByRelevance))
		}
	}
	for n := range models.Node(min(g.Nodes, 8)) {
		if mixture := m.Mixture(g, n); mixture != nil {
			similar, _ := m.Similar(t.Context(), mixture, g.Type(n), selectAll(100))
			addTerms(similar)
		}
		numbers = slices.Concat(numbers, m.Mixture(g, n), m.Infer(g, []models.Term{{Node: n, Value: 2}}))
		if s, err := m.Scorer(g, linkRelation.Forward()); err == nil {
			scores := s.Score(t.Context(), models.Question{Source: n, Hidden: g.Row(n).Neighbours(linkRelation.Forward())})
			for i, target := range scores.Nodes {
				numbers = append(numbers, float64(scores.Raw[i]), s.(models.Explainer).Explain(target, true)[0].Value)
			}
		}
	}
	if floats.HasNaN(numbers) || math.IsInf(floats.Sum(numbers), 0) {
		t.Errorf("an answer is not a number: %v", numbers)
	}
}

func TestDegenerateTasksGiveSoundModels(t *testing.T) {
	tasks := []models.Task{
		newTask(theLinks, nil, nil),
		newTask(nil, theWords, nil),
		newTask(theLinks, bothBags, options{"topics": 1}),
		newTask(theLinks, bothBags, options{"topics": 200, "sweeps": 30}),
		newTask(theLinks, bothBags, options{"sweeps": 1}),
		newTask(theLinks, bothBags, options{"min_count": 1000}),
		newTask(theLinks, bothBags, options{"link_weight": 0.001}),
		newTask(theLinks, theLinks, nil),
		newTask(theLinks, bothBags, options{"alpha": dirichlet.MinPrior, "alpha_links": dirichlet.MinPrior, "gamma": dirichlet.MinPrior}),
		newTask(theLinks, bothBags, options{"alpha": dirichlet.MaxPrior, "alpha_links": dirichlet.MaxPrior, "gamma": dirichlet.MaxPrior}),
	}
	for _, g := range tinyCorpora() {
		for _, task := range tasks {
			m := mustDecode(t, models.Encode(mustFit(t, g, task), nil))
			if askEverything(t, m, g); math.Abs(floats.Sum(m.Shares())-1) > 1e-9 {
				t.Errorf("%v: the shares are %v", task.Settings, m.Shares())
			}
		}
	}
}

func TestImpossibleTasksAreRefused(t *testing.T) {
	types := []models.Type{documentType, wordType}
	weighing := func(weight float32) *models.Graph {
		return models.FromEdges([]models.Edge{{Source: 0, Relation: wordRelation, Target: 1, Weight: weight}}, types)
	}
	errNoMemory := errors.New("no memory")
	poor := newTask(nil, theWords, nil)
	poor.OnReserve = func(bytes int64) error { return map[bool]error{true: errNoMemory}[bytes > 1e6] }
	for _, c := range []struct {
		graph *models.Graph
		task  models.Task
		want  string
	}{
		{weighing(1), newTask(nil, nil, nil), "needs links, bags or both"},
		{weighing(1), newTask(theLinks, nil, nil), "no links or documents"},
		{weighing(4), newTask(nil, theWords, options{"min_count": 5}), "no word occurs 5 times"},
		{weighing(math.MaxFloat32), newTask(nil, theWords, nil), "the weights count over"},
		{weighing(math.MaxFloat32), newTask(theWords, nil, nil), "the weights count over"},
		{weighing(1e8), newTask(nil, theWords, nil), "tokens of one node"},
		{weighing(1e8), newTask(theWords, nil, nil), "tokens of one node"},
		{weighing(1e7), poor, "no memory"},
	} {
		if _, err := (Method{}).Train(t.Context(), c.graph, c.task); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got the error %v, want %q", err, c.want)
		}
	}
}

func TestCancellationEndsTraining(t *testing.T) {
	w, _, _, _ := plantJoint(3, 10, 0)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	task, reports := newTask(theLinks, bothBags, options{"sweeps": 1e6}), 0
	task.OnProgress = func(models.Progress) {
		reports++
		cancel()
	}
	if _, err := (Method{}).Train(ctx, w.graph(), task); !errors.Is(err, context.Canceled) || reports != 1 {
		t.Errorf("training ended with %v after %d sweeps", err, reports)
	}
}

func mustDecode(t *testing.T, data []byte) *model {
	t.Helper()
	m, err := Method{}.Decode(models.NewDecoder(data))
	if err != nil {
		t.Fatal(err)
	}
	return m.(*model)
}

func TestCheckFindsMalformedRows(t *testing.T) {
	w, _, _, _ := plantJoint(3, 10, 1)
	data := models.Encode(mustFit(t, w.graph(), newTask(theLinks, bothBags, options{"sweeps": 20})), nil)
	m := mustDecode(t, data)
	if err := m.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	for i, table := range m.tables {
		var r row
		records, index := table.data.All(), table.index.All()
		table.readRow(&r, records)
		for name, place := range map[string]*byte{"node": &records[3], "topic": &r.counts[0], "end": &records[len(records)-1], "slot": &index[0]} {
			if *place ^= 0xC0; !errors.Is(m.Check(t.Context()), models.ErrMalformed) {
				t.Errorf("table %d passes with a wrong %s", i, name)
			}
			*place ^= 0xC0
		}
	}
}

func TestOneMixtureReadsLittleOfTheModel(t *testing.T) {
	w, _, _, documents := plantJoint(4, 2000, 0)
	g := w.graph()
	trained := mustFit(t, g, newTask(nil, theWords, options{"topics": 4, "sweeps": 2}))
	data, read := models.Encode(trained, nil), 0
	m, err := Method{}.Decode(models.NewBulkDecoder(models.LazyBulk(len(data), func(offset, size int) []byte {
		read += size
		return data[offset : offset+size]
	})))
	if err != nil {
		t.Fatal(err)
	}
	if got := m.(*model).Mixture(g, documents[4321]); !slices.Equal(got, trained.Mixture(g, documents[4321])) || read > len(data)/50 {
		t.Errorf("read %d of %d bytes for the mixture %v", read, len(data), got)
	}
}

func TestSimilarityIsTheBhattacharyyaCoefficient(t *testing.T) {
	w, entities, _, _ := plantJoint(3, 10, 1)
	g := w.graph()
	m := mustFit(t, g, newTask(theLinks, []models.Relation{linkRelation, wordRelation}, options{"sweeps": 20}))
	own := m.Mixture(g, entities[0])
	similar, err := m.Similar(t.Context(), own, entityType, selectAll(1000))
	if err != nil || len(similar) != len(entities) {
		t.Fatalf("%d of %d nodes, error %v", len(similar), len(entities), err)
	}
	for i, other := range similar {
		want := math.Exp(-stat.Bhattacharyya(own, m.Mixture(g, other.Node)))
		if math.Abs(other.Value-want) > 1e-9 || other.Value > similar[max(0, i-1)].Value {
			t.Errorf("node %d, in place %d, has the similarity %v, want %v", other.Node, i, other.Value, want)
		}
	}
}

func TestAnswersSurviveRenumbering(t *testing.T) {
	w, _, _, _ := plantJoint(3, 10, 1)
	g := w.graph()
	m := mustFit(t, g, newTask(theLinks, bothBags, options{"sweeps": 20}))
	ids := &models.Numbering{Relations: []models.Relation{2, 0, 1}, Types: []models.Type{0, 3, 1, 2}}
	for n := range g.Nodes {
		ids.Nodes = append(ids.Nodes, models.Node(g.Nodes-1-n))
	}
	decoded, renumbered := mustDecode(t, models.Encode(m, ids)), models.Read(models.Renumber(g.Schema, g, ids))
	for n, id := range ids.Nodes {
		if got, want := decoded.Mixture(renumbered, id), m.Mixture(g, models.Node(n)); !floats.EqualApprox(got, want, 1e-3) {
			t.Fatalf("node %d has the mixture %v, want %v", n, got, want)
		}
	}
	if !bytes.Equal(models.Encode(decoded, ids.Inverse()), models.Encode(m, nil)) {
		t.Error("the model changes when it is decoded and encoded again")
	}
}

func TestTermsAreOneListWhateverTheLimit(t *testing.T) {
	w, _, _, _ := plantJoint(4, 20, 0)
	m := mustFit(t, w.graph(), newTask(nil, theWords, options{"topics": 2, "sweeps": 20, "gamma": dirichlet.MinPrior, "min_count": 1}))
	terms := func(lambda float64, limit int) []models.TopicTerm {
		return m.Terms(0, 1, wordType, lambda, selectAll(limit))[0]
	}
	all := terms(models.ByProbability, math.MaxInt/2)
	total := 0.0
	for _, term := range all {
		total += term.Probability
	}
	if math.Abs(total-1) > 1e-3 || len(all) <= topTermsKept+2 {
		t.Fatalf("the %d terms have probability %v in all", len(all), total)
	}
	for _, lambda := range []float64{models.ByProbability, models.ByRelevance, 0.2} {
		all := terms(lambda, math.MaxInt/2)
		for i := 1; i < len(all); i++ {
			if all[i].Relevance(lambda) > all[i-1].Relevance(lambda)+1e-9 {
				t.Errorf("at λ = %v, %v comes before %v", lambda, all[i-1], all[i])
			}
		}
		for _, limit := range []int{0, 1, topTermsKept, topTermsKept + 2} {
			if got := terms(lambda, limit); !slices.Equal(got, all[:limit]) {
				t.Errorf("at λ = %v, the top %d terms are %v, want %v", lambda, limit, got, all[:limit])
			}
		}
	}
}

func TestNewNodesAreFoldedIn(t *testing.T) {
	w, entities, words, documents := plantJoint(4, 30, 1)
	m := mustFit(t, w.graph(), newTask(theLinks, bothBags, options{"topics": 4}))
	found, _ := w.recovered(m, w.graph(), entities)
	written, linked, mentioned, alone := w.add(documentType, 1), w.add(entityType, 1), w.add(entityType, 1), w.add(entityType, 1)
	w.fill(written, wordRelation, words, 5, 0)
	w.fill(documents[:4], mentionRelation, mentioned, 1, 0)
	for _, n := range linked {
		for range 3 {
			w.counts[models.Edge{Source: n, Relation: linkRelation, Target: w.pick(entities, w.topicOf(n)+1, 0)}] = 1
		}
	}
	g := w.graph()
	for _, n := range slices.Concat(written, linked, mentioned) {
		if mixture := m.Mixture(g, n); floats.MaxIdx(mixture) != found[w.topicOf(n)] {
			t.Errorf("node %d has the mixture %.2f, want topic %d", n, mixture, found[w.topicOf(n)])
		}
	}
	if mixture := m.Mixture(g, alone[0]); mixture != nil {
		t.Errorf("a node without edges has the mixture %v", mixture)
	}
}

func TestRefreshStartsFromThePreviousModel(t *testing.T) {
	w, entities, words, documents := plantJoint(6, 40, 1)
	task := newTask(theLinks, bothBags, options{"topics": 6})
	first := mustFit(t, w.graph(), task)
	added := w.add(documentType, 10)
	w.fill(added, wordRelation, words, 15, 0.2)
	task.Previous = first
	g := w.graph()
	second := mustFit(t, g, task)
	sweeps := func(m *model) int { return m.trace[len(m.trace)-1].Sweep }
	found, accuracy := w.recovered(second, g, slices.Concat(entities, documents, added))
	if 4*sweeps(second) > sweeps(first) || accuracy < 0.98 {
		t.Fatalf("%d sweeps after %d put %.2f of the nodes in their planted topic", sweeps(second), sweeps(first), accuracy)
	}
	checkBlocks(t, second, found, 1)
}

func FuzzDecode(f *testing.F) {
	corpora := tinyCorpora()
	for _, g := range corpora {
		f.Add(models.Encode(mustFit(f, g, newTask(theLinks, bothBags, options{"topics": 2, "min_count": 1})), nil))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := (Method{}).Decode(models.NewDecoder(data)); err == nil {
			_ = m.(*model).Check(t.Context())
			askEverything(t, m.(*model), corpora["links between terms"])
			mustDecode(t, models.Encode(m, nil))
		}
	})
}
