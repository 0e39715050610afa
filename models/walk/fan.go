package walk

import (
	"iter"
	"slices"
	"sort"

	"github.com/kgdb/kgdb/models"
)

// Fan is the edges that leave one node by one step.
type Fan struct {
	Step models.Step
	// Total is the sum of their weights.
	Total float32

	// nodes are in ascending order. weights is nil if all are 1.
	nodes   []models.Node
	weights []float32
	// holes are the places of the edges that are left out, in ascending order,
	// so that hiding one of a hub's edges does not copy the rest.
	holes []int
}

func fanOf(row models.Row, run models.Run) Fan {
	return Fan{Step: run.Step, Total: run.Total, nodes: row.Nodes(run), weights: row.Weights(run)}
}

// Len is the number of edges.
func (f *Fan) Len() int { return len(f.nodes) - len(f.holes) }

// Edge returns the end and the weight of the i-th edge.
func (f *Fan) Edge(i int) (models.Node, float32) {
	if f.holes != nil {
		i += f.holesBefore(i)
	}
	return f.nodes[i], f.weight(i)
}

func (f *Fan) holesBefore(edge int) int {
	return sort.Search(len(f.holes), func(k int) bool { return f.holes[k]-k > edge })
}

func (f *Fan) weight(place int) float32 { return models.WeightAt(f.weights, place) }

// Edges yields each edge's end and weight.
func (f *Fan) Edges() iter.Seq2[models.Node, float32] {
	return func(yield func(models.Node, float32) bool) {
		holes := f.holes
		for place, n := range f.nodes {
			if len(holes) > 0 && holes[0] == place {
				holes = holes[1:]
			} else if !yield(n, f.weight(place)) {
				return
			}
		}
	}
}

// Chance is the probability that a walker takes the edge to n.
func (f *Fan) Chance(n models.Node) float32 {
	if place, ok := slices.BinarySearch(f.nodes, n); ok && !slices.Contains(f.holes, place) {
		return f.weight(place) / f.Total
	}
	return 0
}

// add appends an edge to a fan that is being built.
func (f *Fan) add(n models.Node, weight float32) {
	f.nodes, f.weights, f.Total = append(f.nodes, n), append(f.weights, weight), f.Total+weight
}

// without returns a fan that has no holes yet, less its edges to the nodes
// gone, which are in strictly ascending order.
func (f Fan) without(gone ...models.Node) Fan {
	var lost float32
	for _, n := range gone {
		if place, ok := slices.BinarySearch(f.nodes, n); ok {
			f.holes, lost = append(f.holes, place), lost+f.weight(place)
		}
	}
	if f.Total -= lost; !(f.Total >= lost) { // rounding may have lost the light edges
		f.sum()
	}
	return f
}

func (f *Fan) sum() {
	f.Total = 0
	for _, weight := range f.Edges() {
		f.Total += weight
	}
}

// filter returns the edges of f to the nodes that keep accepts.
func (f Fan) filter(keep func(models.Node) bool) Fan {
	if !slices.ContainsFunc(f.nodes, func(n models.Node) bool { return !keep(n) }) {
		return f
	}
	kept := Fan{Step: f.Step, nodes: make([]models.Node, 0, len(f.nodes)-1)}
	for n, weight := range f.Edges() {
		if keep(n) {
			if kept.nodes = append(kept.nodes, n); f.weights != nil {
				kept.weights = append(kept.weights, weight)
			}
		}
	}
	kept.sum()
	return kept
}

// thinned returns so many of f's edges, at even strides, which share its Total.
func (f *Fan) thinned(size int) Fan {
	sample := Fan{Step: f.Step}
	for i := range size {
		sample.add(f.Edge(int(int64(i) * int64(f.Len()) / int64(size))))
	}
	for i := range sample.weights {
		sample.weights[i] *= f.Total / sample.Total
	}
	sample.Total = f.Total
	return sample
}
