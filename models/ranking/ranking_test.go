package ranking

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/testgraph"
)

const all, likes = math.MaxInt32, testgraph.Likes

// fit returns the model as a later process would read it.
func fit(t *testing.T, g *models.Graph, threads int) *Model {
	t.Helper()
	method := Calibrated(testgraph.Hinted(nil))
	m, err := method.Train(t.Context(), g, models.Task{For: []models.Relation{likes}, Runtime: models.Runtime{Threads: threads}})
	testgraph.Must(t, err)
	m, err = method.Decode(models.NewDecoder(models.Encode(m, nil)))
	testgraph.Must(t, err)
	return m.(*Model)
}

func ask(t *testing.T, m *Model, g *models.Graph, step models.Step) *Asker {
	t.Helper()
	a, err := m.Ask(g, step, nil)
	testgraph.Must(t, err)
	t.Cleanup(a.Release)
	return a
}

func top(t *testing.T, a *Asker, source models.Node, limit int) []Answer {
	t.Helper()
	answers, err := a.Top(t.Context(), models.Question{Source: source}, Selection{limit, func(models.Node) bool { return true }, func(n models.Node) string { return fmt.Sprint(n) }})
	testgraph.Must(t, err)
	return answers
}

func TestDecodeRefusesTruncatedBytes(t *testing.T) {
	data := models.Encode(fit(t, testgraph.HintedGraph(50), 1), nil)
	for size := range data {
		if _, err := Calibrated(testgraph.Hinted(nil)).Decode(models.NewDecoder(data[:size])); err == nil {
			t.Fatalf("%d of %d bytes were accepted", size, len(data))
		}
	}
}

func TestStoredAnswerScoresAsIfMissing(t *testing.T) {
	g := testgraph.HintedGraph(200)
	m := fit(t, g, 1)
	for e := range g.Edges(likes) {
		isTarget := func(a Answer) bool { return a.Node == e.Target }
		with := top(t, ask(t, m, g, likes.Forward()), e.Source, all)
		without := top(t, ask(t, m, g.Select(func(other models.Edge) bool { return other != e }), likes.Forward()), e.Source, all)
		stored, missing := with[slices.IndexFunc(with, isTarget)], without[slices.IndexFunc(without, isTarget)]
		if !stored.Known || missing.Known || stored.Score != missing.Score {
			t.Fatalf("%v is %+v when stored and %+v when not", e, stored, missing)
		}
	}
}

func TestHubCostsFewQuestions(t *testing.T) {
	var edges []models.Edge
	for n := range models.Node(1000) {
		edges = append(edges, models.Edge{Relation: likes, Target: n + 1}, models.Edge{Relation: testgraph.Hint, Target: n + 1, Weight: float32(n + 1)})
	}
	g := models.FromEdges(edges, nil)
	var calls int
	m, err := Calibrated(testgraph.Hinted(&calls)).Train(t.Context(), g, models.Task{For: []models.Relation{likes}})
	testgraph.Must(t, err)
	a := ask(t, m.(*Model), g, likes.Forward())
	calls = 0
	answers := top(t, a, 0, 10)
	if calls > 1+2*16 || len(answers) != 10 {
		t.Errorf("%d answers took %d questions", len(answers), calls)
	}
	for _, answer := range answers {
		if alone := a.Explain(t.Context(), models.Question{}, answer.Node); alone.Score != answer.Score || answer.Raw == testgraph.Leaked {
			t.Errorf("Top gives %+v and Explain %+v", answer, alone.Answer)
		}
	}
}

func TestPredictAgreesWithTop(t *testing.T) {
	const sources, limit = 400, 25
	g := testgraph.HintedGraph(sources)
	m, job := fit(t, g, 1), Job{Graph: g, Runtime: models.Runtime{Threads: 3}}
	scores := map[bool][]float64{}
	for source := range models.Node(sources) {
		for _, answer := range top(t, ask(t, m, g, likes.Forward()), source, all) {
			scores[answer.Known] = append(scores[answer.Known], answer.Score)
		}
	}
	slices.Sort(scores[false])
	slices.Reverse(scores[false])
	predicted, err := m.Predict(t.Context(), job, likes, Wanted{Limit: limit, PerSource: all})
	testgraph.Must(t, err)
	for i := range limit {
		if predicted[i].Score != scores[false][i] {
			t.Fatalf("place %d has %v, want %v", i, predicted[i], scores[false][i])
		}
	}
}

func TestShortAuditBeginsTheFullOne(t *testing.T) {
	const limit = 5
	hinted := testgraph.HintedGraph(400)
	g := hinted.Select(func(e models.Edge) bool { return e.Relation != testgraph.Hint || e.Source%3 > 0 })
	m, job := fit(t, hinted, 1), Job{Graph: g, Runtime: models.Runtime{Threads: 3}}
	full, err := m.Audit(t.Context(), job, likes, all)
	testgraph.Must(t, err)
	a := ask(t, m, g, likes.Forward())
	for _, s := range full {
		if e := a.Explain(t.Context(), models.Question{Source: s.Source}, s.Target); e.Score != s.Score || !(s.Doubt > 0 && s.Doubt < 1) {
			t.Fatalf("Audit gives %+v and Explain %+v", s, e.Answer)
		}
	}
	short, err := m.Audit(t.Context(), job, likes, limit)
	if testgraph.Must(t, err); !slices.Equal(short, full[:limit]) || len(full) != g.Relations[likes].Edges {
		t.Errorf("got %v, want the first of %v", short, full[:limit])
	}
}

// Each source is hinted at its own target. Some have another's instead, and some
// that have no hint have a rare one.
func TestAuditPutsContradictedEdgesBeforeUnsupportedOnes(t *testing.T) {
	const sources, targets, every = 500, 20, 25
	var edges []models.Edge
	for n := range models.Node(sources) {
		hinted := sources + n%targets
		e := models.Edge{Source: n, Relation: likes, Target: hinted}
		switch n % every {
		case 0:
			e.Target = sources + (n+1)%targets
		case 1:
			e.Target = sources + targets + n
			edges = append(edges, e)
			continue
		}
		edges = append(edges, e, models.Edge{Source: n, Relation: testgraph.Hint, Target: hinted})
	}
	g := models.FromEdges(edges, nil)
	suspects, err := fit(t, g, 1).Audit(t.Context(), Job{Graph: g}, likes, sources/every+1)
	testgraph.Must(t, err)
	for _, s := range suspects[:sources/every] {
		if s.Source%every != 0 || s.Rival != sources+s.Source%targets || s.Doubt < 0.5 {
			t.Errorf("%+v is among the most doubtful", s)
		}
	}
	if next := suspects[sources/every]; next.Doubt > 0.1 || next.Rival != models.NoNode {
		t.Errorf("the next is %+v", next)
	}
}

func TestPredictKeepsToItsMemoryAndContext(t *testing.T) {
	g := testgraph.HintedGraph(3000)
	m, reserved := fit(t, g, 1), int64(0)
	job := Job{Graph: g, Runtime: models.Runtime{OnReserve: func(bytes int64) error { reserved += bytes; return nil }}}
	_, err := m.Predict(t.Context(), job, likes, Wanted{Limit: 5, PerSource: all})
	if testgraph.Must(t, err); reserved > int64(40*g.Nodes) {
		t.Errorf("five predictions reserved %d bytes", reserved)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Predict(ctx, job, likes, Wanted{Limit: 5, PerSource: all}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

// unsound is hinted with damage that only Check finds.
type unsound struct{ testgraph.RankingMethod }

func (u unsound) Decode(d *models.Decoder) (models.Model, error) { return u, d.Err() }
func (unsound) Check(context.Context) error                      { return models.ErrMalformed }

func TestCheckReachesCalibrationsAndTheMethodsModel(t *testing.T) {
	sound := models.Encode(fit(t, testgraph.HintedGraph(50), 1), nil)
	damaged := slices.Clone(sound)
	copy(damaged[8:], slices.Repeat([]byte{0xff}, 8)) // the first section starts with a number
	for _, c := range []struct {
		method models.Method
		data   []byte
		want   error
	}{{testgraph.Hinted(nil), sound, nil}, {testgraph.Hinted(nil), damaged, models.ErrMalformed}, {unsound{testgraph.Hinted(nil)}, sound, models.ErrMalformed}} {
		m, err := Calibrated(c.method).Decode(models.NewDecoder(c.data))
		testgraph.Must(t, err)
		if err := models.Check(t.Context(), m); !errors.Is(err, c.want) {
			t.Errorf("%T: got %v, want %v", c.method, err, c.want)
		}
	}
}

func TestASymmetricPairIsListedOnce(t *testing.T) {
	sorted := []Pair{{2, 1, 0.9}, {1, 2, 0.8}, {3, 3, 0.5}, {1, 3, 0.1}}
	got := firstPairs(sorted, func(p Pair) Pair { return p }, 2, true)
	if want := []Pair{{2, 1, 0.9}, {3, 3, 0.5}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnswersAgreeWithTop(t *testing.T) {
	const sources, stranger = 100, 7 // a source is never a hint
	g := testgraph.HintedGraph(sources)
	a := ask(t, fit(t, g, 1), g, likes.Forward())
	for source := range models.Node(sources) {
		want := top(t, a, source, all)
		var targets []models.Node
		for _, answer := range want {
			targets = append(targets, answer.Node)
		}
		got, err := a.Answers(t.Context(), models.Question{Source: source}, append(targets, stranger))
		testgraph.Must(t, err)
		if !slices.Equal(got[:len(want)], want) || got[len(want)].Score != 0 {
			t.Fatalf("got %v, want %v and a 0", got, want)
		}
	}
}

func TestTrainingIgnoresThreads(t *testing.T) {
	g := testgraph.HintedGraph(400)
	if !slices.Equal(models.Encode(fit(t, g, 1), nil), models.Encode(fit(t, g, 3), nil)) {
		t.Error("the models differ")
	}
}
