package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/models"
)

// boundedSource is a node that may lack an edge, with a bound on its scores.
type boundedSource struct {
	node, hub models.Node
	bound     float64
}

// place orders sources by the magnitude of their bounds, highest first, and then by hub.
func (s *boundedSource) place() uint64 {
	_, exponent := math.Frexp(min(s.bound, 0.5))
	return uint64(-exponent)<<32 | uint64(s.hub)
}

// boundedSources lists the possible sources of step, in the order in which to ask them.
func (m *Model) boundedSources(ctx context.Context, job Job, step models.Step, from func(models.Node) bool) ([]boundedSource, error) {
	const bytesPerSource = 32 // with the room to sort it
	if err := job.Reserve(int64(job.Graph.Nodes) * bytesPerSource); err != nil {
		return nil, err
	}
	sources := make([]boundedSource, job.Graph.Nodes)
	err := m.forEach(ctx, job, step, "choosing sources", len(sources), func(_ context.Context, a *Asker, i int) error {
		if n := models.Node(i); from == nil || from(n) {
			if bound := a.scorer.Bound(n); bound > 0 {
				sources[i] = boundedSource{n, a.scorer.Hub(n), bound}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	sources = slices.DeleteFunc(sources, func(s boundedSource) bool { return s.bound == 0 })
	radix.Sort(sources, make([]boundedSource, len(sources)), (*boundedSource).place, func(int) {})
	return sources, nil
}

// prefetchAhead fetches the rows of a few sources and their hubs, if the i-th is the first of them.
func prefetchAhead(g *models.Graph, sources []boundedSource, i int) {
	if i%smallestBatch != 0 {
		return
	}
	nodes := make([]models.Node, 0, 2*smallestBatch)
	for _, s := range sources[i:min(i+smallestBatch, len(sources))] {
		nodes = append(nodes, s.node)
		if s.hub != models.NoNode {
			nodes = append(nodes, s.hub)
		}
	}
	g.PrefetchEdges(nodes)
}
