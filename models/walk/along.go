package walk

import (
	"context"
	"iter"

	"github.com/kgdb/kgdb/models"
)

// Along returns the exact distribution of a walker that starts at one of the
// seeds and follows one of the paths, both chosen uniformly. Unlike a Walker's
// walks it may backtrack. The nodes are in ascending order.
func Along(ctx context.Context, g *models.Graph, seeds []models.Node, paths []models.Path, rt models.Runtime) (nodes []models.Node, probabilities []float64, err error) {
	w := exactWalker{graph: g, runtime: rt}
	mixture := newDistribution(g)
	for _, path := range paths {
		current := newDistribution(g)
		for _, seed := range seeds {
			current.add(seed, 1/float64(len(seeds)))
		}
		for _, step := range path {
			if current, err = w.advance(ctx, current, step); err != nil {
				return nil, nil, err
			}
		}
		for n, p := range current.all() {
			mixture.add(n, p/float64(len(paths)))
		}
	}
	for n, p := range mixture.all() {
		nodes = append(nodes, n)
		probabilities = append(probabilities, p)
	}
	return nodes, probabilities, nil
}

type exactWalker struct {
	graph   *models.Graph
	runtime models.Runtime
	// reserved is the number of nodes that memory is reserved for.
	reserved int
}

// advance returns the distribution after one more step.
func (w *exactWalker) advance(ctx context.Context, current *distribution, step models.Step) (*distribution, error) {
	const bytesPerNode = 160 // mostly its row, if the graph is lazy
	next := newDistribution(w.graph)
	for n, mass := range current.all() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		row := w.graph.Row(n)
		if run, ok := row.Find(step); ok {
			next.distribute(adjacencyOf(row, run), mass)
		}
	}
	more := max(0, next.size-w.reserved)
	w.reserved += more
	return next, w.runtime.Reserve(int64(more) * bytesPerNode)
}

// distribution is a probability for each node, in pages that are made on first
// use. Unlike a map it is read in order without sorting, which makes sums repeatable.
type distribution struct {
	pages []*[pageSize]float64
	size  int // the nodes that have mass
}

const pageSize = 128

func newDistribution(g *models.Graph) *distribution {
	return &distribution{pages: make([]*[pageSize]float64, g.Nodes/pageSize+1)}
}

func (d *distribution) add(n models.Node, mass float64) {
	page := &d.pages[n/pageSize]
	if *page == nil {
		*page = new([pageSize]float64)
	}
	sum := &(*page)[n%pageSize]
	if *sum == 0 {
		d.size++
	}
	*sum += mass
}

// distribute splits mass among the ends of the edges.
func (d *distribution) distribute(edges Adjacency, mass float64) {
	total := 0.0 // edges.Total has only single precision
	for _, weight := range edges.Edges() {
		total += float64(weight)
	}
	for to, weight := range edges.Edges() {
		d.add(to, mass*float64(weight)/total)
	}
}

// all yields the nodes that have mass, in ascending order.
func (d *distribution) all() iter.Seq2[models.Node, float64] {
	return func(yield func(models.Node, float64) bool) {
		for at, page := range d.pages {
			for i := 0; page != nil && i < pageSize; i++ {
				if page[i] > 0 && !yield(models.Node(at*pageSize+i), page[i]) {
					return
				}
			}
		}
	}
}
