package pra

import (
	"cmp"
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// choosePopular lists the nodes that score best on their own, among those that
// the examples met.
func (t *trainer) choosePopular(ctx context.Context, examples []example) {
	if !t.independent {
		return
	}
	w := t.workers[0]
	w.bind(t.graph, t.rules, t.reading)
	w.look(models.Question{Source: models.NoNode})
	w.departure = standing{}
	for _, ex := range examples {
		if ctx.Err() != nil {
			return
		}
		for _, c := range ex.candidates {
			w.place(c.node)
		}
	}
	const popular = 128
	nodes, least := slices.Clone(w.nodes), slices.Sorted(slices.Values(w.raw))[max(0, len(w.raw)-popular)]
	nodes = slices.DeleteFunc(nodes, func(n models.Node) bool { return w.raw[w.place(n)] < least })
	slices.SortStableFunc(nodes, func(a, b models.Node) int { return cmp.Compare(w.raw[w.place(b)], w.raw[w.place(a)]) })
	t.rules.popular = slices.Clone(nodes[:min(len(nodes), popular)])
}
