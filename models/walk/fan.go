package walk

import (
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Fan is the edges that leave one node by one step.
type Fan struct {
	// Nodes are in ascending order. Weights is nil if all are 1.
	Nodes   []models.Node
	Weights []float32
	Total   float32
	Step    models.Step
}

func fanOf(row models.Row, run models.Run) Fan {
	return Fan{row.Nodes(run), row.Weights(run), run.Total, run.Step}
}

// Weight is the weight of the edge to Nodes[i].
func (f *Fan) Weight(i int) float32 {
	if f.Weights == nil {
		return 1
	}
	return f.Weights[i]
}

// Chance is the probability that a walker takes the edge to n.
func (f *Fan) Chance(n models.Node) float32 {
	if i, ok := slices.BinarySearch(f.Nodes, n); ok {
		return f.Weight(i) / f.Total
	}
	return 0
}

// without returns f less its edges to the nodes gone, which are in strictly ascending order.
func (f Fan) without(gone ...models.Node) Fan {
	var places []int
	for _, n := range gone {
		if i, ok := slices.BinarySearch(f.Nodes, n); ok {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return f
	}
	if f.Nodes = omit(f.Nodes, places); f.Weights != nil {
		f.Weights = omit(f.Weights, places)
	}
	f.sum()
	return f
}

// omit returns a copy of items less those at the ascending places.
func omit[T any](items []T, places []int) []T {
	kept, from := make([]T, 0, len(items)-len(places)), 0
	for _, at := range places {
		kept, from = append(kept, items[from:at]...), at+1
	}
	return append(kept, items[from:]...)
}

// filter returns the edges of f to the nodes that keep accepts.
func (f Fan) filter(keep func(models.Node) bool) Fan {
	first := slices.IndexFunc(f.Nodes, func(n models.Node) bool { return !keep(n) })
	if first < 0 {
		return f
	}
	kept := Fan{Step: f.Step, Nodes: make([]models.Node, 0, len(f.Nodes)-1)}
	for i, n := range f.Nodes {
		if i < first || keep(n) {
			kept.Nodes = append(kept.Nodes, n)
			if f.Weights != nil {
				kept.Weights = append(kept.Weights, f.Weights[i])
			}
		}
	}
	kept.sum()
	return kept
}

// sum sets Total afresh, since subtracting a heavy edge would lose the light ones.
func (f *Fan) sum() {
	f.Total = float32(len(f.Nodes))
	if f.Weights != nil {
		f.Total = 0
		for _, weight := range f.Weights {
			f.Total += weight
		}
	}
}
