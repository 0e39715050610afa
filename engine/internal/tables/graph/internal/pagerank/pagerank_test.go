package pagerank

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kgdb/kgdb/internal/ids"
)

type edge struct {
	from, to ids.Node
	weight   float64
}

// randomEdges draws weights from e^-spread to e^spread.
func randomEdges(random *rand.Rand, nodes, count int, spread float64) []edge {
	edges := make([]edge, count)
	for i := range edges {
		edges[i] = edge{ids.Node(random.IntN(nodes)), ids.Node(random.IntN(1 + random.IntN(nodes))), math.Exp(spread * (2*random.Float64() - 1))}
	}
	return edges
}

func chainOf(t *testing.T, edges []edge, nodes int, undirected bool, threads int) *Chain {
	list := NewEdges(0, undirected)
	for _, e := range edges {
		list.Add(e.from, e.to, e.weight)
	}
	c, err := NewChain(t.Context(), list, nodes, threads)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// eliminate solves the walk's linear system as a dense matrix.
func eliminate(t *testing.T, edges []edge, nodes int, undirected bool, w Walk) []float64 {
	arcs := slices.Clone(edges)
	start := make([]float64, nodes)
	for _, e := range edges {
		if undirected {
			arcs = append(arcs, edge{e.to, e.from, e.weight})
		}
		if len(w.Seeds) == 0 {
			start[e.from] = 1
			start[e.to] = 1
		}
	}
	for _, seed := range w.Seeds {
		start[seed] = 1
	}
	degrees := make([]float64, nodes)
	for _, a := range arcs {
		degrees[a.from] += a.weight
	}
	system := mat.NewDense(nodes, nodes, nil)
	for n := range nodes {
		system.Set(n, n, 1)
	}
	for _, a := range arcs {
		system.Set(int(a.to), int(a.from), system.At(int(a.to), int(a.from))-(1-w.Restart)*a.weight/degrees[a.from])
	}
	var x mat.VecDense
	if err := x.SolveVec(system, mat.NewVecDense(nodes, start)); err != nil {
		t.Fatal(err)
	}
	x.ScaleVec(1/mat.Sum(&x), &x)
	return x.RawVector().Data
}

func TestSolveIsWithinItsToleranceOfElimination(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 0))
		nodes := 1 + random.IntN(30)
		edges := randomEdges(random, nodes, 1+random.IntN(2*nodes), []float64{0, 2, 200}[random.IntN(3)])
		undirected := random.IntN(2) == 0
		w := Walk{Restart: []float64{0.01, 0.15, 0.99}[random.IntN(3)], Tolerance: []float64{1e-3, 1e-10}[random.IntN(2)]}
		for _, n := range random.Perm(nodes)[:min(nodes, random.IntN(4))] {
			w.Seeds = append(w.Seeds, ids.Node(n))
		}
		errs := eliminate(t, edges, nodes, undirected, w)
		found, probabilities, err := chainOf(t, edges, nodes, undirected, 1).Solve(t.Context(), w)
		if err != nil {
			t.Fatal(err)
		}
		for i, n := range found {
			errs[n] -= probabilities[i]
		}
		if total := mat.Norm(mat.NewVecDense(nodes, errs), 1); !(total <= w.Tolerance) || slices.Min(probabilities) < 0 {
			t.Errorf("seed %d: %+v is off by %g: %v", seed, w, total, probabilities)
		}
	}
}

func TestThreadsDoNotChangeTheAnswer(t *testing.T) {
	const nodes = 20_000
	edges := randomEdges(rand.New(rand.NewPCG(1, 0)), nodes, 5*nodes, 1)
	var answers [2][]float64
	for i := range answers {
		c := chainOf(t, edges, nodes, true, 1+2*i)
		if len(c.blocks) < 4 {
			t.Fatal("the graph is too small to share out")
		}
		_, answers[i], _ = c.Solve(t.Context(), Walk{Restart: 0.15, Tolerance: 1e-10})
	}
	if !slices.Equal(answers[0], answers[1]) {
		t.Error("one thread and three give different probabilities")
	}
}

func TestSolveStopsWhenCancelled(t *testing.T) {
	c := chainOf(t, []edge{{0, 1, 1}}, 2, true, 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := c.Solve(ctx, Walk{Restart: 0.15, Tolerance: 1e-10}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
