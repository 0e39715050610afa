// Package testgraph holds generated graphs, and a method with known scores, for
// the tests of the packages that work with any method.
package testgraph

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

// The relations of a hinted graph.
const (
	Likes models.Relation = iota
	Hint
)

// hinted ranks a source's hints by their weight, and sees nothing else. It
// gives a stored answer that is not hidden a score that shows the leak.
type hinted struct{ calls *int }

// Hinted returns a method that ranks by hints. It counts its questions in calls,
// unless that is nil.
func Hinted(calls *int) RankingMethod { return hinted{calls} }

// RankingMethod is a method that is its own model.
type RankingMethod interface {
	models.Method
	models.Ranker
}

// Leaked is the raw score of a stored answer that is not hidden.
const Leaked = 50

func (hinted) Name() string                        { return "HINTED" }
func (hinted) Options() []models.Option            { return nil }
func (hinted) Reads(models.Task) []models.Relation { return nil }
func (hinted) Encode(*models.Encoder)              {}
func (hinted) Describe() []models.Fact             { return nil }

func (h hinted) Train(context.Context, *models.Graph, models.Task) (models.Model, error) {
	return h, nil
}

func (h hinted) Decode(d *models.Decoder) (models.Model, error) { return h, d.Err() }

func (h hinted) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	return &hintScorer{graph: g, step: step, calls: h.calls}, nil
}

type hintScorer struct {
	graph *models.Graph
	step  models.Step
	calls *int
}

func (*hintScorer) Release() {}

func (s *hintScorer) Score(_ context.Context, q models.Question) (scores models.Scores) {
	if s.calls != nil {
		*s.calls++
	}
	row := s.graph.Row(q.Source)
	along := Hint.Forward() | s.step&1
	for _, n := range row.Neighbours(along) {
		raw := float32(math.Log(float64(row.Weight(along, n))))
		if row.Weight(s.step, n) > 0 && !slices.Contains(q.Hidden, n) {
			raw = Leaked
		}
		scores.Nodes = append(scores.Nodes, n)
		scores.Raw = append(scores.Raw, raw)
	}
	return scores
}

// HintedGraph gives each source a few hints, and each comes true with a chance
// that grows with its weight. Some sources have only poor hints.
func HintedGraph(sources int) *models.Graph {
	const targets = 300
	random := rand.New(rand.NewPCG(1, 2))
	var edges []models.Edge
	for source := range models.Node(sources) {
		for _, target := range random.Perm(targets)[:1+random.IntN(6)] {
			odds := math.Exp(3*random.NormFloat64() - 1)
			e := models.Edge{Source: source, Relation: Hint, Target: models.Node(sources + target), Weight: float32(odds)}
			edges = append(edges, e)
			if random.Float64() < odds/(1+odds) {
				edges = append(edges, models.Edge{Source: source, Relation: Likes, Target: e.Target})
			}
		}
	}
	return models.FromEdges(edges, nil)
}

// Must stops the test if there is an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// BothWays returns random pairs of Likes, each listed both ways.
func BothWays(nodes, pairs int, symmetric ...models.Relation) *models.Graph {
	random := rand.New(rand.NewPCG(1, 2))
	var edges []models.Edge
	for range pairs {
		a := models.Node(random.IntN(nodes))
		b := models.Node(random.IntN(nodes))
		edges = append(edges, models.Edge{Source: a, Target: b}, models.Edge{Source: b, Target: a})
	}
	return models.FromEdges(edges, nil, symmetric...)
}
