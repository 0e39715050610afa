package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// PredictShard is Predict for the sources that inShard accepts, or for all if it
// is nil. It takes the place of want.From. Without a limit, shards that divide the
// sources among them together list exactly what Predict does.
func (m *Model) PredictShard(ctx context.Context, job Job, r models.Relation, want Wanted, inShard func(models.Node) bool) ([]Pair, error) {
	want.From = inShard
	if inShard == nil || !job.Graph.Relations[r].Symmetric {
		return m.Predict(ctx, job, r, want)
	}
	// Other shards take some of the pairs, so a longer list may be needed to fill this one.
	for limit := want.Limit; ; want.Limit = 2 * min(want.Limit, math.MaxInt/2) {
		pairs, err := m.Predict(ctx, job, r, want)
		if err != nil || len(pairs) == 0 {
			return nil, err
		}
		isAll := len(pairs) < want.Limit
		if pairs, err = m.withoutOthersPairs(ctx, job, r, want, pairs); err != nil {
			return nil, err
		}
		if isAll || len(pairs) >= limit {
			return pairs[:min(len(pairs), limit)], nil
		}
	}
}

// withoutOthersPairs drops the symmetric pairs that another shard lists. A pair
// belongs to the end from which it ranks first, so the other ends are asked too.
func (m *Model) withoutOthersPairs(ctx context.Context, job Job, r models.Relation, want Wanted, pairs []Pair) ([]Pair, error) {
	otherEnds := map[models.Node]bool{}
	places := make(map[[2]models.Node]int, len(pairs))
	for i, p := range pairs {
		otherEnds[p.Target] = !want.From(p.Target)
		places[[2]models.Node{p.Source, p.Target}] = i
	}
	var sources []models.Node
	for n, isOther := range otherEnds {
		if isOther {
			sources = append(sources, n)
		}
	}
	taken := make([]bool, len(pairs)) // each is written by its target's question alone
	least := pairs[len(pairs)-1].Score
	err := m.forEach(ctx, job, r.Forward(), "predicting", len(sources), func(ctx context.Context, a *Asker, i int) error {
		if a.scorer.Bound(sources[i]) == 0 {
			return nil
		}
		a.scorer.Score(ctx, models.Question{Source: sources[i]})
		for _, reverse := range a.missing(sources[i], want.PerSource, least) {
			if at, ok := places[[2]models.Node{reverse.Target, reverse.Source}]; ok && reverse.Compare(pairs[at]) < 0 {
				taken[at] = true
			}
		}
		return nil
	})
	return slices.DeleteFunc(pairs, func(p Pair) bool { return taken[places[[2]models.Node{p.Source, p.Target}]] }), err
}
