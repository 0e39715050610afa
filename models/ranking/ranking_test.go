package ranking

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

const all = math.MaxInt32

func TestDecodeRefusesTruncatedBytes(t *testing.T) {
	data := models.Encode(fit(t, hintedGraph(50), 1), nil)
	for size := range data {
		if _, err := Calibrated(hinted{}).Decode(models.NewDecoder(data[:size])); err == nil {
			t.Fatalf("%d of %d bytes were accepted", size, len(data))
		}
	}
}

func TestStoredAnswerScoresAsIfMissing(t *testing.T) {
	g := hintedGraph(200)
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
		edges = append(edges, models.Edge{Relation: likes, Target: n + 1}, models.Edge{Relation: hint, Target: n + 1, Weight: float32(n + 1)})
	}
	g := models.FromEdges(edges, nil)
	a := ask(t, fit(t, g, 1), g, likes.Forward())
	answers := top(t, a, 0, 10)
	if calls := a.scorer.(*hintScorer).calls; calls > 1+2*mostHiddenAlone || len(answers) != 10 {
		t.Errorf("%d answers took %d questions", len(answers), calls)
	}
	for _, answer := range answers {
		if alone := a.Explain(t.Context(), models.Question{}, answer.Node); alone.Score != answer.Score || answer.Raw == leaked {
			t.Errorf("Top gives %+v and Explain %+v", answer, alone.Answer)
		}
	}
}

func TestPredictAndAuditAgreeWithTop(t *testing.T) {
	const sources, limit = 400, 25
	g := hintedGraph(sources)
	m, job := fit(t, g, 1), Job{Graph: g, Runtime: models.Runtime{Threads: 3}}
	scores := map[bool][]float64{}
	for source := range models.Node(sources) {
		for _, answer := range top(t, ask(t, m, g, likes.Forward()), source, all) {
			scores[answer.Known] = append(scores[answer.Known], answer.Score)
		}
	}
	slices.Sort(scores[true])
	slices.Sort(scores[false])
	slices.Reverse(scores[false])
	predicted, err := m.Predict(t.Context(), job, likes, Wanted{Limit: limit, PerSource: all})
	must(t, err)
	doubted, err := m.Audit(t.Context(), job, likes, limit)
	must(t, err)
	for i := range limit {
		if predicted[i].Score != scores[false][i] || doubted[i].Score != scores[true][i] {
			t.Fatalf("place %d has %v and %v, want %v and %v", i, predicted[i], doubted[i], scores[false][i], scores[true][i])
		}
	}
}

func TestShortAuditBeginsTheFullOne(t *testing.T) {
	const limit = 5
	hinted := hintedGraph(400)
	g := hinted.Select(func(e models.Edge) bool { return e.Relation != hint || e.Source%3 > 0 })
	m, job := fit(t, hinted, 1), Job{Graph: g, Runtime: models.Runtime{Threads: 3}}
	full, err := m.Audit(t.Context(), job, likes, all)
	must(t, err)
	short, err := m.Audit(t.Context(), job, likes, limit)
	if must(t, err); !slices.Equal(short, full[:limit]) || full[4*limit].Score != 0 {
		t.Errorf("got %v, want the first of %v", short, full[:4*limit+1])
	}
}

func TestPredictKeepsToItsMemoryAndContext(t *testing.T) {
	g := hintedGraph(3000)
	m, reserved := fit(t, g, 1), int64(0)
	job := Job{Graph: g, Runtime: models.Runtime{OnReserve: func(bytes int64) error { reserved += bytes; return nil }}}
	_, err := m.Predict(t.Context(), job, likes, Wanted{Limit: 5, PerSource: all})
	if must(t, err); reserved > int64(40*g.Nodes) {
		t.Errorf("five predictions reserved %d bytes", reserved)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Predict(ctx, job, likes, Wanted{Limit: 5, PerSource: all}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestShortlistHoldsASymmetricPairOnce(t *testing.T) {
	list := newShortlist(2, true, models.Runtime{})
	must(t, list.add([]Pair{{1, 2, 0.8}, {2, 1, 0.9}, {3, 3, 0.5}, {1, 3, 0.1}}))
	if got, want := list.trim(), []Pair{{2, 1, 0.9}, {3, 3, 0.5}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEvaluateFiltersAndAveragesTies(t *testing.T) {
	edges := []models.Edge{{Relation: likes, Target: 1}, {Source: 7, Relation: hint, Target: 8}}
	for target, weight := range []float32{9, 8, 7, 5, 5, 1} {
		edges = append(edges, models.Edge{Relation: hint, Target: models.Node(target + 1), Weight: weight})
	}
	g := models.FromEdges(edges, nil)
	test := []models.Edge{{Target: 4}, {Target: 8}, {Target: models.Node(g.Nodes)}}
	got, err := fit(t, g, 1).Evaluate(t.Context(), Job{Graph: g}, test, []models.Edge{{Target: 2}})
	must(t, err)
	// Forwards, 4 follows 3 and ties with 5; 8 follows 3, 5 and 6 and ties with 0
	// and 7. Backwards, 4 finds 0 first, and 8 finds 7 and then eight that tie.
	want := (1/2.5 + 1/5.0 + 1 + 1/5.5) / 6
	if r := got[likes]; r.Answers != 6 || math.Abs(r.MRR()-want) > 1e-12 {
		t.Errorf("MRR %v over %d answers, want %v over 6", r.MRR(), r.Answers, want)
	}
}

func TestLogisticRecoversWeightsWithinBounds(t *testing.T) {
	var examples []example
	for x := -3.0; x <= 3; x++ {
		p := sigmoid(2*x - 1)
		examples = append(examples, example{[]float64{x, 1}, true, 1e5 * p}, example{[]float64{x, 1}, false, 1e5 * (1 - p)})
	}
	prior := belief{mean: []float64{0, 0}, precision: []float64{1, 1}, least: []float64{0, math.Inf(-1)}}
	if w := fitLogistic(examples, rightOrWrong, prior); math.Abs(w[0]-2) > 0.01 || math.Abs(w[1]+1) > 0.01 {
		t.Errorf("got %v, want [2 -1]", w)
	}
	prior.least[1] = 0
	if w := fitLogistic(examples, rightOrWrong, prior); w[1] != 0 || w[0] < 1 {
		t.Errorf("got %v, want the second at its bound", w)
	}
}

// unsound is hinted with damage that only Check finds.
type unsound struct{ hinted }

func (u unsound) Decode(d *models.Decoder) (models.Model, error) { return u, d.Err() }
func (unsound) Check(context.Context) error                      { return models.ErrMalformed }

func TestCheckReachesCalibrationsAndTheMethodsModel(t *testing.T) {
	sound := models.Encode(fit(t, hintedGraph(50), 1), nil)
	damaged := slices.Clone(sound)
	copy(damaged[8:], slices.Repeat([]byte{0xff}, 8)) // the first section starts with a number
	for _, c := range []struct {
		method models.Method
		data   []byte
		want   error
	}{{hinted{}, sound, nil}, {hinted{}, damaged, models.ErrMalformed}, {unsound{}, sound, models.ErrMalformed}} {
		m, err := Calibrated(c.method).Decode(models.NewDecoder(c.data))
		must(t, err)
		if err := models.Check(t.Context(), m); !errors.Is(err, c.want) {
			t.Errorf("%T: got %v, want %v", c.method, err, c.want)
		}
	}
}
