package walk

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kgdb/kgdb/models"
)

// restartGraph has three relations, the last symmetric, with loops and a hub.
func restartGraph(seed uint64, nodes, edges int, weighted bool) *models.Graph {
	random := rand.New(rand.NewPCG(seed, 1))
	var list []models.Edge
	for i := range edges {
		e := models.Edge{Source: models.Node(i % nodes), Relation: models.Relation(i % 3), Target: models.Node(random.IntN(1 + random.IntN(nodes)))}
		if weighted {
			e.Weight = float32(1+random.IntN(8)) / 4
		}
		list = append(list, e)
	}
	return models.FromEdges(list, nil, 2)
}

// powerIteration solves r = restart·u + (1 − restart)·W·r directly.
func powerIteration(g *models.Graph, seeds []models.Node, restart float64) []float64 {
	r := make([]float64, g.Nodes)
	for range 200 {
		next := make([]float64, g.Nodes)
		for _, seed := range seeds {
			next[seed] += restart / float64(len(seeds))
		}
		for n, mass := range r {
			row, total := g.Row(models.Node(n)), 0.0
			for _, run := range row.Runs {
				total += float64(run.Total)
			}
			for _, run := range row.Runs {
				for _, to := range row.Nodes(run) {
					next[to] += (1 - restart) * mass * float64(row.Weight(run.Step, to)) / total
				}
			}
		}
		r = next
	}
	return r
}

func TestAroundMatchesPowerIteration(t *testing.T) {
	g, seeds := restartGraph(1, 40, 120, true), []models.Node{3, 17}
	want := powerIteration(g, seeds, 0.15)
	spread, err := Around(t.Context(), g, seeds, 0.15, 0)
	if err != nil || len(spread.Nodes) != g.Nodes {
		t.Fatalf("reached %d of %d nodes: %v", len(spread.Nodes), g.Nodes, err)
	}
	for i, n := range spread.Nodes {
		if math.Abs(spread.Probabilities[i]-want[n]) > 1e-9 {
			t.Errorf("node %d has %v, want %v", n, spread.Probabilities[i], want[n])
		}
	}
}

func TestAroundKeepsItsStatedError(t *testing.T) {
	g, seeds := restartGraph(2, 1500, 4000, false), []models.Node{700}
	want := powerIteration(g, seeds, 0.2)
	for _, epsilon := range []float64{1e-3, 1e-4, 1e-5} {
		spread, err := Around(t.Context(), g, seeds, 0.2, epsilon)
		if err != nil {
			t.Fatal(err)
		}
		got := make([]float64, g.Nodes)
		for i, n := range spread.Nodes {
			got[n] = spread.Probabilities[i]
		}
		for n := range got {
			if bound := epsilon * float64(g.Row(models.Node(n)).Degree()); math.Abs(got[n]-want[n]) > bound {
				t.Fatalf("at %v node %d has %v, want %v ± %v", epsilon, n, got[n], want[n], bound)
			}
		}
	}
}

func TestAroundStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Around(ctx, restartGraph(3, 40, 120, false), []models.Node{1}, 0.15, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRestartGradientMatchesDifferences(t *testing.T) {
	g := restartGraph(4, 30, 90, true)
	w := RestartWalker{Restart: 0.3, StepWeights: []float64{1, 2, 0.5, 1, 3, 0}, Record: true}
	derivative := func(n models.Node) float64 { return math.Sin(float64(n)) }
	objective := func() (sum float64) {
		var view View
		view.Reset(g, models.Question{Source: 6, Hidden: g.Row(6).Neighbours(0)[:1]}, Mask{})
		w.Begin(t.Context(), &view)
		if err := w.Settle(t.Context(), 1e-13); err != nil {
			t.Fatal(err)
		}
		for n, p := range w.Reached() {
			sum += derivative(n) * p
		}
		return sum
	}
	base, gradient := objective(), make([]float64, g.Steps())
	w.Gradient(func(n models.Node, _ float64) float64 { return derivative(n) }, gradient)
	for step, weight := range w.StepWeights {
		const delta = 1e-5
		w.StepWeights[step] *= math.Exp(delta)
		if want := (objective() - base) / delta; math.Abs(gradient[step]-want) > 1e-5 {
			t.Errorf("step %d has derivative %v, want %v", step, gradient[step], want)
		}
		w.StepWeights[step] = weight
	}
}

func TestAHubIsLeftByASampleOfItsEdges(t *testing.T) {
	const spokes, collector = 1 << 17, 1<<17 + 1
	var edges []models.Edge
	for n := range models.Node(spokes) {
		edges = append(edges, models.Edge{Target: n + 1}, models.Edge{Source: n + 1, Target: collector})
	}
	g, w := models.FromEdges(edges, nil), RestartWalker{Restart: 0.5}
	var view View
	view.Reset(g, models.Question{}, Mask{})
	w.Begin(t.Context(), &view)
	if err := w.Settle(t.Context(), 1e-5); err != nil {
		t.Fatal(err)
	}
	// Half the walkers take each step, half of those the right edge, and half stay.
	if p := w.Probability(collector); math.Abs(p-1.0/16) > 1e-6 || w.cost > spokes*4 {
		t.Errorf("the collector has %v, for the work of %d edges", p, w.cost)
	}
	if p := w.Probability(1); math.Abs(p*spokes-0.25) > 1e-6 {
		t.Errorf("a sampled neighbour has %v", p)
	}
}
