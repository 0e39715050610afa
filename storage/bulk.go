package storage

import (
	"cmp"
	"context"
	"slices"
)

// fewEdges are edited one by one, which the journal and cached arrays can follow.
const fewEdges = 128

// PutAll is Put for edges in any order, which it may change. Of an edge's
// repeats the highest weight counts. It returns how many distinct edges had each
// effect, indexed by Change.
func (tx *Tx) PutAll(ctx context.Context, edges []Edge, limits Limits) (effects [Reweighted + 1]int, err error) {
	err = Guard(func() error {
		for _, e := range edges {
			must(checkWeight(e.Weight))
		}
		effects = tx.setAll(job{ctx, limits}, edges)
		return nil
	})
	return effects, err
}

// DeleteAll deletes edges given in any order, which it may change. It returns how many were stored.
func (tx *Tx) DeleteAll(ctx context.Context, edges []Edge, limits Limits) (deleted int, err error) {
	err = Guard(func() error {
		for i := range edges {
			edges[i].Weight = 0
		}
		deleted = tx.setAll(job{ctx, limits}, edges)[Reweighted]
		return nil
	})
	return deleted, err
}

func (tx *Tx) setAll(work job, edges []Edge) (effects [Reweighted + 1]int) {
	for i := range edges {
		work.poll(i)
		edges[i] = tx.asStored(edges[i])
	}
	if len(edges) > fewEdges {
		work.reserve(recordBytes * len(edges))
		list := newEdgeList(len(edges), edges[0].Weight)
		for i, e := range edges {
			work.poll(i)
			list.add(e)
		}
		tx.write().unlogged = true
		return tx.merge(work, list, highestGiven)
	}
	slices.SortFunc(edges, func(a, b Edge) int {
		return cmp.Or(cmp.Compare(a.triple().run, b.triple().run), cmp.Compare(a.Target, b.Target), cmp.Compare(b.Weight, a.Weight))
	})
	for _, e := range slices.CompactFunc(edges, func(a, b Edge) bool { return a.triple().is(b.triple()) }) {
		effects[effect(tx.set(e), e.Weight)]++
	}
	return effects
}
