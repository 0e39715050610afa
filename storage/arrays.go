package storage

import (
	"context"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/memory"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// arrayStore is the part of a transaction that builds and caches Adjacency arrays.
type arrayStore struct {
	s     *session
	edges *edgeStore
}

// Adjacency returns r's arrays, from the cache or built at a cost in proportion
// to r's edges. They are copied or rebuilt after a change to r,
// so point queries should use Neighbours.
func (b *arrayStore) Adjacency(ctx context.Context, r RelationID, d Direction, limits Limits) (a *Adjacency, err error) {
	if a = b.CachedAdjacency(r, d); a != nil {
		return a, nil
	}
	defer halt.Catch(&err)
	relation := b.edges.catalog.existing(r)
	a = b.build(task.New(ctx, limits), relation, d)
	b.s.db.arrays.put(b.keyOf(relation, d), cachedArrays{a, relation.Changes})
	return a, nil
}

// CachedAdjacency returns r's arrays if they are at hand, or nil.
func (b *arrayStore) CachedAdjacency(r RelationID, d Direction) *Adjacency {
	relation := b.edges.catalog.Relation(r)
	if relation == nil {
		return nil
	}
	if cached := b.s.db.arrays.get(b.keyOf(relation, d)); cached.changes == relation.Changes {
		return cached.Adjacency
	}
	return nil
}

// keyOf keeps what is built from uncommitted edges to their writer and its forks.
func (b *arrayStore) keyOf(r *Relation, d Direction) arrayKey {
	if committed := b.s.base.catalog.relation(r.ID); committed != nil && committed.Changes == r.Changes {
		return arrayKey{step: r.step(d)}
	}
	return arrayKey{step: r.step(d), writer: b.s.now}
}

func (b *arrayStore) build(work task.Task, r *Relation, d Direction) *Adjacency {
	arcs := r.Edges
	if r.Symmetric {
		arcs *= 2
	}
	nodes := r.Ends[d].Nodes
	work.Need(4*arcs + (8+4*bucketsPerNode)*nodes)
	a := &Adjacency{Nodes: make([]NodeID, 0, nodes), Offsets: make([]uint32, 0, nodes+1), Neighbours: make([]NodeID, 0, arcs)}
	old := b.s.db.arrays.get(b.keyOf(r, d))
	if old.Adjacency == nil {
		old = b.s.db.arrays.get(arrayKey{step: r.step(d)})
	}
	edits, known := r.editsSince(old.changes, d)
	switch {
	case known && old.Adjacency != nil:
		a.patch(work, old.Adjacency, edits)
	case d == Forward && !r.Symmetric:
		a.fillSorted(work, b.readArcs(work, r, d))
	default:
		a.fillUnsorted(work, b.readArcs(work, r, d), b.s.now.nodes.bound)
	}
	return a
}

// readArcs lists the arcs that r has in direction d, in the order of its stored edges.
// The threads read a range of sources at a time.
func (b *arrayStore) readArcs(work task.Task, r *Relation, d Direction) []arcBlock {
	const rangesPerWorker = 8
	workers, ranges := work.Workers(r.Edges), 1
	if workers > 1 {
		ranges = rangesPerWorker * workers
	}
	trees := []kv.Tree{b.s.tree(edgeSpace)}
	for len(trees) < workers {
		view := new(kv.Tx)
		view.BeginView(&b.s.kv)
		defer view.End()
		trees = append(trees, view.Tree(edgeSpace))
	}
	startOf := func(i int) triples.Triple {
		return Edge{Relation: r.ID, Source: NodeID(uint64(b.s.now.nodes.bound) * uint64(i) / uint64(ranges))}.triple()
	}
	lists := make([][]arcBlock, ranges)
	parallel.Each(workers, ranges, func(worker, i int) {
		list := arcList{work: work, relation: r, direction: d}
		triples.Sweep(trees[worker], startOf(i), startOf(i+1), list.add)
		lists[i] = list.blocks
	})
	return slices.Concat(lists...)
}

// arrayCache holds the newest arrays of each step, within its share of the budget.
type arrayCache struct {
	mu      sync.Mutex
	entries map[arrayKey]cachedArrays
	share   memory.Share
	// uncommitted lists the keys that the writer has added.
	uncommitted []arrayKey
}

type arrayKey struct {
	step   ids.Step
	writer *snapshot // nil if the edges are committed
}

type cachedArrays struct {
	*Adjacency
	changes uint64 // the relation's count when they were built
}

func (c *arrayCache) get(key arrayKey) cachedArrays {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key]
}

func (c *arrayCache) put(key arrayKey, entry cachedArrays) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key].changes > entry.changes || !c.share.Allows(entry.bytes()) {
		return
	}
	c.dropLocked(key)
	fits := c.share.Try(entry.bytes())
	for victim := range c.entries { // at random, which a loop over many relations cannot defeat
		if fits {
			break
		}
		c.dropLocked(victim)
		fits = c.share.Try(entry.bytes())
	}
	if !fits {
		return
	}
	if c.entries == nil {
		c.entries = map[arrayKey]cachedArrays{}
	}
	c.entries[key] = entry
	if key.writer != nil && !slices.Contains(c.uncommitted, key) {
		c.uncommitted = append(c.uncommitted, key)
	}
}

func (c *arrayCache) dropLocked(key arrayKey) {
	if entry, ok := c.entries[key]; ok {
		c.share.Set(c.share.Held() - entry.bytes())
		delete(c.entries, key)
	}
}

func (c *arrayCache) dropUncommitted() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range c.uncommitted {
		c.dropLocked(key)
	}
	c.uncommitted = nil
}

func (c *arrayCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = nil
	c.share.Set(0)
}
