package blocklda

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/models"
)

// Similar compares mixtures by the Bhattacharyya coefficient, Σ √(p q).
func (m *Model) Similar(ctx context.Context, mixture []float64, typ models.Type, wanted models.Selection) ([]models.Term, error) {
	roots, sum := m.byTopic(), 0.0
	for z, p := range mixture {
		roots[z] = math.Sqrt(p)
		sum += roots[z]
	}
	nearest := best{Selection: wanted}
	for _, t := range m.tables {
		if t.typ != typ {
			continue
		}
		for i, r := range t.all() {
			if stopped(ctx, i) {
				return nil, ctx.Err()
			}
			if len(r.counts) > 0 {
				nearest.add(r.node, t.overlap(r, roots, sum))
			}
		}
		// A type may have a second table, but a node's mixture is that in its first.
		nearest.Accept = func(n models.Node) bool {
			_, seen := t.counted(n)
			return !seen && wanted.Accept(n)
		}
	}
	return nearest.sorted(), nil
}

// overlap compares r with a mixture, given the roots of that and their sum. It visits only r's own topics.
func (t *table) overlap(r *row, roots []float64, sum float64) float64 {
	unseen, length := math.Sqrt(t.prior), t.prior*float64(t.topics)
	sum *= unseen
	for z, count := range t.entries(r.counts) {
		sum += roots[z] * (math.Sqrt(t.prior+count) - unseen)
		length += count
	}
	return min(sum/math.Sqrt(length), 1)
}
