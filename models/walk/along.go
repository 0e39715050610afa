package walk

import (
	"context"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Along returns the exact probability that a walker who starts at one of the
// seeds, chosen evenly, and follows path ends at each node. A walker with no
// edge to follow is lost, so the sum may be less than 1.
func Along(ctx context.Context, g *models.Graph, seeds []models.Node, path models.Path) (map[models.Node]float64, error) {
	here := make(map[models.Node]float64, len(seeds))
	for _, seed := range seeds {
		here[seed] += 1 / float64(len(seeds))
	}
	for _, step := range path {
		next := map[models.Node]float64{}
		// A fixed order makes the sums repeatable.
		for _, n := range slices.Sorted(maps.Keys(here)) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			row := g.Row(n)
			if run, ok := row.Find(step); ok {
				fanOf(row, run).share(here[n], next)
			}
		}
		here = next
	}
	return here, nil
}

// share adds each neighbour's part of mass to its probability.
func (f Fan) share(mass float64, probabilities map[models.Node]float64) {
	total := 0.0
	for i := range f.Nodes {
		total += float64(f.Weight(i))
	}
	for i, to := range f.Nodes {
		probabilities[to] += mass * float64(f.Weight(i)) / total
	}
}
