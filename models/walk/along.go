package walk

import (
	"context"
	"iter"

	"github.com/kgdb/kgdb/models"
)

// Along returns the nodes where a walker may end who starts at one of the seeds
// and follows one of the paths, both chosen evenly, and the exact probability of
// each. A walker with no edge to follow is lost, so the sum may be less than 1.
func Along(ctx context.Context, g *models.Graph, seeds []models.Node, paths []models.Path, rt models.Runtime) (nodes []models.Node, probabilities []float64, err error) {
	w, sum := exactWalker{graph: g, runtime: rt}, newMasses(g)
	for _, path := range paths {
		here := newMasses(g)
		for _, seed := range seeds {
			here.add(seed, 1/float64(len(seeds)))
		}
		for _, step := range path {
			if here, err = w.cross(ctx, here, step); err != nil {
				return nil, nil, err
			}
		}
		for n, p := range here.all() {
			sum.add(n, p/float64(len(paths)))
		}
	}
	for n, p := range sum.all() {
		nodes, probabilities = append(nodes, n), append(probabilities, p)
	}
	return nodes, probabilities, nil
}

type exactWalker struct {
	graph   *models.Graph
	runtime models.Runtime
	// widest is the most nodes that memory is reserved for.
	widest int
}

// cross moves all walkers one step on.
func (w *exactWalker) cross(ctx context.Context, here *masses, step models.Step) (*masses, error) {
	const bytesPerNode = 160 // mostly its row, if the graph is lazy
	next := newMasses(w.graph)
	for n, mass := range here.all() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		row := w.graph.Row(n)
		if run, ok := row.Find(step); ok {
			fanOf(row, run).share(mass, next)
		}
	}
	more := max(0, next.reached-w.widest)
	w.widest += more
	return next, w.runtime.Reserve(int64(more) * bytesPerNode)
}

// share adds each neighbour's part of mass to its probability.
func (f Fan) share(mass float64, probabilities *masses) {
	total := 0.0
	for _, weight := range f.Edges() {
		total += float64(weight)
	}
	for to, weight := range f.Edges() {
		probabilities.add(to, mass*float64(weight)/total)
	}
}

// masses is a probability for each node, in pages that are made on first use.
// Unlike a map it is read in order without sorting, which makes sums repeatable.
type masses struct {
	pages   []*[massesPerPage]float64
	reached int
}

const massesPerPage = 128

func newMasses(g *models.Graph) *masses {
	return &masses{pages: make([]*[massesPerPage]float64, g.Nodes/massesPerPage+1)}
}

func (m *masses) add(n models.Node, mass float64) {
	page := &m.pages[n/massesPerPage]
	if *page == nil {
		*page = new([massesPerPage]float64)
	}
	sum := &(*page)[n%massesPerPage]
	if *sum == 0 {
		m.reached++
	}
	*sum += mass
}

// all yields the nodes that have mass, in ascending order.
func (m *masses) all() iter.Seq2[models.Node, float64] {
	return func(yield func(models.Node, float64) bool) {
		for at, page := range m.pages {
			for i := 0; page != nil && i < massesPerPage; i++ {
				if page[i] > 0 && !yield(models.Node(at*massesPerPage+i), page[i]) {
					return
				}
			}
		}
	}
}
