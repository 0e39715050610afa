package walk

import (
	"iter"
	"slices"
	"sort"

	"github.com/kgdb/kgdb/models"
)

// Adjacency lists the edges that leave one node by one step. It usually shares
// the graph's arrays.
type Adjacency struct {
	Step models.Step
	// Total is the sum of the edges' weights.
	Total float32

	nodes   []models.Node // in ascending order
	weights []float32     // nil if all are 1
	// long takes the place of those two for a hub's edges that are not in memory. A
	// sample needs only a few of them.
	long *models.LongRun
	// skipped holds the positions in nodes of the hidden edges, in ascending
	// order, so that hiding one edge of a hub does not copy the rest.
	skipped []int
}

func adjacencyOf(row models.Row, run models.Run) (a Adjacency) {
	a.set(row, run)
	return a
}

// set makes an empty list hold a run.
func (a *Adjacency) set(row models.Row, run models.Run) {
	a.Step = run.Step
	a.Total = run.Total
	if a.long = row.Unread(run); a.long == nil {
		a.nodes, a.weights = row.Edges(run)
	}
}

// read fills nodes and weights, if they are not in memory.
func (a *Adjacency) read() {
	if a.long != nil {
		a.nodes, a.weights = a.long.Read()
		a.long = nil
	}
}

// find returns the position in nodes and the weight of the edge to n, which is 0 if there is none.
func (a *Adjacency) find(n models.Node) (int, float32) {
	if a.long != nil {
		return a.long.Find(n)
	}
	return models.FindEdge(a.nodes, a.weights, n)
}

// Len is the number of edges.
func (a *Adjacency) Len() int {
	if a.long != nil {
		return a.long.Len() - len(a.skipped)
	}
	return len(a.nodes) - len(a.skipped)
}

// Edge returns the end and the weight of the i-th edge.
func (a *Adjacency) Edge(i int) (models.Node, float32) {
	if a.skipped != nil {
		i += a.skippedBefore(i)
	}
	if a.long != nil {
		return a.long.Edge(i)
	}
	return a.nodes[i], a.weight(i)
}

func (a *Adjacency) skippedBefore(edge int) int {
	return sort.Search(len(a.skipped), func(k int) bool { return a.skipped[k]-k > edge })
}

func (a *Adjacency) weight(position int) float32 { return models.WeightAt(a.weights, position) }

// Edges yields each edge's end and weight.
func (a *Adjacency) Edges() iter.Seq2[models.Node, float32] {
	return func(yield func(models.Node, float32) bool) {
		a.read()
		skipped := a.skipped
		for position, n := range a.nodes {
			if len(skipped) > 0 && skipped[0] == position {
				skipped = skipped[1:]
			} else if !yield(n, a.weight(position)) {
				return
			}
		}
	}
}

// pieces yields the ends and weights of the stretches between hidden edges.
func (a *Adjacency) pieces() iter.Seq2[[]models.Node, []float32] {
	return func(yield func([]models.Node, []float32) bool) {
		a.read()
		start := 0
		for _, end := range append(slices.Clip(a.skipped), len(a.nodes)) {
			weights := a.weights
			if weights != nil {
				weights = weights[start:end]
			}
			if !yield(a.nodes[start:end], weights) {
				return
			}
			start = end + 1
		}
	}
}

// Probability is the probability that a walker takes the edge to n.
func (a *Adjacency) Probability(n models.Node) float32 {
	if position, weight := a.find(n); weight > 0 && !slices.Contains(a.skipped, position) {
		return weight / a.Total
	}
	return 0
}

// add appends an edge to a list that is being built.
func (a *Adjacency) add(n models.Node, weight float32) {
	a.nodes = append(a.nodes, n)
	a.weights = append(a.weights, weight)
	a.Total += weight
}

// without returns a less its edges to the given nodes, which are in strictly
// ascending order. No edge of a may be skipped already.
func (a Adjacency) without(nodes ...models.Node) Adjacency {
	var removed float32
	for _, n := range nodes {
		if position, weight := a.find(n); weight > 0 {
			a.skipped = append(a.skipped, position)
			removed += weight
		}
	}
	a.Total -= removed
	if !(a.Total >= removed) { // the subtraction may have cancelled the light edges
		a.recomputeTotal()
	}
	return a
}

func (a *Adjacency) recomputeTotal() {
	a.Total = 0
	for _, weight := range a.Edges() {
		a.Total += weight
	}
}

// filter returns the edges to the nodes that keep accepts.
func (a Adjacency) filter(keep func(models.Node) bool) Adjacency {
	a.read()
	if !slices.ContainsFunc(a.nodes, func(n models.Node) bool { return !keep(n) }) {
		return a
	}
	kept := Adjacency{Step: a.Step, nodes: make([]models.Node, 0, len(a.nodes)-1)}
	for n, weight := range a.Edges() {
		if !keep(n) {
			continue
		}
		kept.nodes = append(kept.nodes, n)
		if a.weights != nil {
			kept.weights = append(kept.weights, weight)
		}
	}
	kept.recomputeTotal()
	return kept
}

// sample returns size edges at even strides, reweighted to the same Total.
func (a *Adjacency) sample(size int) Adjacency {
	sample := Adjacency{Step: a.Step}
	for i := range size {
		sample.add(a.Edge(int(int64(i) * int64(a.Len()) / int64(size))))
	}
	for i := range sample.weights {
		sample.weights[i] *= a.Total / sample.Total
	}
	sample.Total = a.Total
	return sample
}

// Ends returns the ends of up to limit edges, at even strides and in ascending order. Do
// not modify them.
func (a *Adjacency) Ends(limit int) []models.Node {
	count := a.Len()
	if count <= limit && count == len(a.nodes) {
		return a.nodes
	}
	ends := make([]models.Node, min(count, limit))
	for i := range ends {
		ends[i], _ = a.Edge(int(int64(i) * int64(count) / int64(len(ends))))
	}
	return ends
}
