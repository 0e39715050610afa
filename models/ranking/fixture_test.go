package ranking

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

const likes, hint models.Relation = 0, 1

// hinted ranks a source's hints by their weight, and sees nothing else. It
// gives a stored answer that is not hidden a score that shows the leak.
type hinted struct{}

const leaked = 50

func (hinted) Name() string                        { return "HINTED" }
func (hinted) Options() []models.Option            { return nil }
func (hinted) Reads(models.Task) []models.Relation { return nil }
func (hinted) Encode(*models.Encoder)              {}
func (hinted) Describe() []models.Fact             { return nil }

func (h hinted) Train(context.Context, *models.Graph, models.Task) (models.Model, error) {
	return h, nil
}

func (h hinted) Decode(d *models.Decoder) (models.Model, error) { return h, d.Err() }

func (hinted) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	return &hintScorer{graph: g, step: step}, nil
}

type hintScorer struct {
	graph *models.Graph
	step  models.Step
	calls int
}

func (*hintScorer) Release() {}

func (s *hintScorer) Score(_ context.Context, q models.Question) (scores models.Scores) {
	s.calls++
	row, along := s.graph.Row(q.Source), hint.Forward()|s.step&1
	for _, n := range row.Neighbours(along) {
		raw := float32(math.Log(float64(row.Weight(along, n))))
		if row.Weight(s.step, n) > 0 && !slices.Contains(q.Hidden, n) {
			raw = leaked
		}
		scores.Nodes, scores.Raw = append(scores.Nodes, n), append(scores.Raw, raw)
	}
	return scores
}

// hintedGraph gives each source a few hints, and each comes true with a chance
// that grows with its weight. Some sources have only poor hints.
func hintedGraph(sources int) *models.Graph {
	const targets = 300
	random := rand.New(rand.NewPCG(1, 2))
	var edges []models.Edge
	for source := range models.Node(sources) {
		for _, target := range random.Perm(targets)[:1+random.IntN(6)] {
			odds := math.Exp(3*random.NormFloat64() - 1)
			e := models.Edge{Source: source, Relation: hint, Target: models.Node(sources + target), Weight: float32(odds)}
			if edges = append(edges, e); random.Float64() < odds/(1+odds) {
				edges = append(edges, models.Edge{Source: source, Relation: likes, Target: e.Target})
			}
		}
	}
	return models.FromEdges(edges, nil)
}

// fit returns the model as a later process would read it.
func fit(t *testing.T, g *models.Graph, threads int) *Model {
	t.Helper()
	method := Calibrated(hinted{})
	m, err := method.Train(t.Context(), g, models.Task{For: []models.Relation{likes}, Runtime: models.Runtime{Threads: threads}})
	must(t, err)
	m, err = method.Decode(models.NewDecoder(models.Encode(m, nil)))
	must(t, err)
	return m.(*Model)
}

func ask(t *testing.T, m *Model, g *models.Graph, step models.Step) *Asker {
	t.Helper()
	a, err := m.Ask(g, step, nil)
	must(t, err)
	t.Cleanup(a.Release)
	return a
}

func top(t *testing.T, a *Asker, source models.Node, limit int) []Answer {
	t.Helper()
	answers, err := a.Top(t.Context(), models.Question{Source: source}, Selection{limit, func(models.Node) bool { return true }, func(n models.Node) string { return fmt.Sprint(n) }})
	must(t, err)
	return answers
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
