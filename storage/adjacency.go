package storage

import (
	"context"
	"math/bits"
	"slices"
	"sync"
)

// Adjacency is one relation in one direction, as immutable compressed rows.
// It outlives its transaction, and any number of goroutines may read it.
type Adjacency struct {
	// Nodes lists the nodes that have edges, in ascending order.
	Nodes []NodeID
	// Neighbours[Offsets[i]:Offsets[i+1]] are those of Nodes[i], in ascending order.
	Offsets    []uint32
	Neighbours []NodeID
	// Weights runs beside Neighbours, or is nil, which means that all are 1.
	Weights []float64

	// Nodes[buckets[b]:buckets[b+1]] are those with (id-lowest)>>shift == b.
	buckets []uint32
	lowest  NodeID
	shift   uint
}

// Span returns the part of Neighbours that belongs to n, in constant time.
func (a *Adjacency) Span(n NodeID) (start, end uint32) {
	bucket := int((n - a.lowest) >> (a.shift & 31))
	if bucket+1 >= len(a.buckets) {
		return 0, 0
	}
	low, high := a.buckets[bucket], a.buckets[bucket+1]
	if a.shift == 0 {
		return a.Offsets[low], a.Offsets[high]
	}
	at, found := slices.BinarySearch(a.Nodes[low:high], n)
	if !found {
		return 0, 0
	}
	return a.Offsets[int(low)+at], a.Offsets[int(low)+at+1]
}

// Of returns n's neighbours.
func (a *Adjacency) Of(n NodeID) []NodeID {
	start, end := a.Span(n)
	return a.Neighbours[start:end]
}

func (a *Adjacency) bytes() int64 {
	return int64(4*(cap(a.Nodes)+cap(a.Offsets)+cap(a.Neighbours)+cap(a.buckets)) + 8*cap(a.Weights))
}

// Adjacency returns r's arrays, from the cache or built at a cost in proportion
// to r's edges. They are copied or rebuilt after a change to r,
// so point queries should use Neighbours.
func (tx *Tx) Adjacency(ctx context.Context, r RelationID, d Direction, reserve Reserve) (a *Adjacency, err error) {
	if a = tx.CachedAdjacency(r, d); a != nil {
		return a, nil
	}
	err = Guard(func() error {
		relation := tx.existing(r)
		a = tx.buildAdjacency(job{ctx, Limits{Reserve: reserve}}, relation, d)
		tx.adjacencyCacheFor(relation).put(relation, d, a)
		return nil
	})
	return a, err
}

// CachedAdjacency returns r's arrays if they are at hand, or nil.
func (tx *Tx) CachedAdjacency(r RelationID, d Direction) *Adjacency {
	relation := tx.Relation(r)
	if relation == nil {
		return nil
	}
	if cached := tx.adjacencyCacheFor(relation).get(relation, d); cached.changes == relation.Changes {
		return cached.Adjacency
	}
	return nil
}

// adjacencyCacheFor keeps what is built from uncommitted edges to the transaction.
func (tx *Tx) adjacencyCacheFor(r *Relation) *adjacencyCache {
	if r == tx.base.relation(r.ID) {
		return &tx.db.adjacency
	}
	return &tx.writer.adjacency
}

func (tx *Tx) latestAdjacency(r *Relation, d Direction) cachedAdjacency {
	if own := tx.adjacencyCacheFor(r).get(r, d); own.Adjacency != nil {
		return own
	}
	return tx.db.adjacency.get(r, d)
}

func (tx *Tx) buildAdjacency(work job, r *Relation, d Direction) *Adjacency {
	arcs, nodes := r.Edges, r.Ends[d].Nodes
	if r.Symmetric {
		arcs *= 2
	}
	work.reserve(4*arcs + (8+4*bucketsPerNode)*nodes)
	a := &Adjacency{Nodes: make([]NodeID, 0, nodes), Offsets: make([]uint32, 0, nodes+1), Neighbours: make([]NodeID, 0, arcs)}
	old := tx.latestAdjacency(r, d)
	if edits, known := r.editsSince(old.changes, d); known && old.Adjacency != nil {
		a.patch(work, old.Adjacency, edits)
	} else if d == Forward && !r.Symmetric {
		for e := range tx.Edges(r.ID) {
			a.add(work, e.Source, e.Target, e.Weight)
		}
	} else {
		work.reserve(recordBytes * (2*arcs - r.Edges)) // besides what collect takes
		list := tx.byTarget(work, r)
		for i := range list.records {
			e := list.edge(&list.records[i])
			a.add(work, e.Target, e.Source, e.Weight)
		}
	}
	a.Offsets = append(a.Offsets, uint32(len(a.Neighbours)))
	a.index()
	return a
}

// byTarget lists r's edges by target, then source, and both ways if r is symmetric.
func (tx *Tx) byTarget(work job, r *Relation) edgeList {
	list := tx.collect(work, r.ID)
	if r.Symmetric {
		for _, e := range list.records {
			if e[sourceField] != e[targetField] {
				e[sourceField], e[targetField] = e[targetField], e[sourceField]
				list.records = append(list.records, e)
			}
		}
	}
	list.records, _ = work.sortBy(list.records, make([]record, len(list.records)), targetField, uint32(tx.nodeBound))
	return list
}

func (a *Adjacency) add(work job, from, to NodeID, weight float64) {
	work.poll(len(a.Neighbours))
	a.startRow(from)
	if weight != 1 && a.Weights == nil {
		a.startWeights(work)
	}
	if a.Neighbours = append(a.Neighbours, to); a.Weights != nil {
		a.Weights = append(a.Weights, weight)
	}
}

// startRow makes n the last row, unless it is.
func (a *Adjacency) startRow(n NodeID) {
	if len(a.Nodes) == 0 || a.Nodes[len(a.Nodes)-1] != n {
		a.Nodes, a.Offsets = append(a.Nodes, n), append(a.Offsets, uint32(len(a.Neighbours)))
	}
}

func (a *Adjacency) startWeights(work job) {
	work.reserve(8 * cap(a.Neighbours))
	a.Weights = slices.Repeat([]float64{1}, cap(a.Neighbours))[:len(a.Neighbours)]
}

// bucketsPerNode bounds the index by the relation's size, not the graph's.
const bucketsPerNode = 8

func (a *Adjacency) index() {
	if len(a.Nodes) == 0 {
		return
	}
	a.lowest = a.Nodes[0]
	width := uint(a.Nodes[len(a.Nodes)-1] - a.lowest)
	a.shift = uint(bits.Len(width / (bucketsPerNode * uint(len(a.Nodes)))))
	a.buckets = make([]uint32, width>>a.shift+2)
	for i, n := range a.Nodes {
		a.buckets[(n-a.lowest)>>(a.shift&31)+1] = uint32(i + 1)
	}
	passed := uint32(0)
	for b, end := range a.buckets {
		passed = max(passed, end)
		a.buckets[b] = passed
	}
}

// adjacencyCache holds the newest arrays of each step, within a limit.
type adjacencyCache struct {
	mu      sync.Mutex
	entries map[step]cachedAdjacency
	bytes   int64
	fits    func(bytes int64) bool
}

type cachedAdjacency struct {
	*Adjacency
	changes uint64
}

func (c *adjacencyCache) get(r *Relation, d Direction) cachedAdjacency {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[r.step(d)]
}

func (c *adjacencyCache) put(r *Relation, d Direction, a *Adjacency) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[r.step(d)].changes > r.Changes || !c.fits(a.bytes()) {
		return
	}
	if c.entries == nil {
		c.entries = map[step]cachedAdjacency{}
	}
	c.dropLocked(r.step(d))
	for victim := range c.entries { // at random, which a loop over many relations cannot defeat
		if c.fits(c.bytes + a.bytes()) {
			break
		}
		c.dropLocked(victim)
	}
	c.entries[r.step(d)] = cachedAdjacency{a, r.Changes}
	c.bytes += a.bytes()
}

func (c *adjacencyCache) dropLocked(s step) {
	if entry, ok := c.entries[s]; ok {
		c.bytes -= entry.bytes()
		delete(c.entries, s)
	}
}
