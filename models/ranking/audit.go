package ranking

import (
	"context"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
)

// Audit returns the least likely stored edges of r, worst first. Each is
// scored with itself hidden.
func (m *Model) Audit(ctx context.Context, job Job, r models.Relation, limit int) ([]Pair, error) {
	step := r.Forward()
	sources := job.Graph.Sources([]models.Step{step})[step]
	symmetric := job.Graph.Relations[r].Symmetric
	// The list keeps the highest scores, so they go in negated.
	worst := topk.NewShared(roomFor(limit, symmetric), Pair.Compare, job.Reserve)
	err := m.forEach(ctx, job, step, "auditing", len(sources), func(ctx context.Context, a *Asker, i int) error {
		// No score is below 0, so a list full of those is closed to later sources.
		if threshold, full := worst.Threshold(); full && threshold.Compare(Pair{Source: sources[i]}) < 0 {
			return nil
		}
		var pairs []Pair
		q := models.Question{Source: sources[i]}
		for _, q.Hidden = range a.scorer.Groups(a.scorer.Stored(q.Source)) {
			if err := ctx.Err(); err != nil {
				return err
			}
			for _, c := range a.scoreTargets(ctx, q, q.Hidden) {
				pairs = append(pairs, Pair{q.Source, c.Node, -a.scorer.Probability(c.Raw)})
			}
		}
		return worst.Add(pairs)
	})
	if err != nil {
		return nil, err
	}
	pairs := firstPairs(worst.Sorted(), func(p Pair) Pair { return p }, limit, symmetric)
	for i := range pairs {
		pairs[i].Score = -pairs[i].Score
	}
	return pairs, nil
}
