package bm25

import (
	"context"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage"
)

// Corpus is what BM25 must know of all records. It is immutable.
type Corpus struct {
	relation storage.RelationID
	// changes is the relation's count, and state the transaction's, when the corpus was measured.
	changes   uint64
	state     graphs.State
	symmetric bool

	records int
	// lengths holds the sum of each record's counts, by node.
	lengths    []float64
	meanLength float64
}

// Cache keeps one database's corpus. Its zero value is ready, and it is safe for concurrent use.
type Cache struct {
	// What a writer sees is kept apart, since it may roll back.
	committed, uncommitted budget.Soft[Corpus]
}

// Corpus returns the corpus whose words are r's edges, as tx sees them.
func (cache *Cache) Corpus(env *stmt.Env, tx *storage.Tx, r *storage.Relation) (*Corpus, error) {
	state := graphs.StateOf(tx)
	slot := &cache.committed
	if tx.Dirty() {
		slot = &cache.uncommitted
	}
	old := slot.Get(env.Budget)
	if !old.precedes(r, state) {
		old = cache.committed.Get(env.Budget)
	}
	if old.precedes(r, state) && old.changes == r.Changes {
		return old, nil
	}
	bytes := 8 * int64(tx.NodeBound())
	if err := env.Reserve(bytes); err != nil {
		return nil, err
	}
	c := &Corpus{relation: r.ID, changes: r.Changes, state: state, symmetric: r.Symmetric, records: r.Ends[storage.Forward].Nodes}
	c.lengths = make([]float64, tx.NodeBound())
	clear(c.lengths) // Fresh memory that is read before it is written faults twice.
	var err error
	switch {
	case old.precedes(r, state) && c.update(tx, r, old):
	case r.SourcesIndexed:
		err = c.readStored(env.Ctx, tx)
	default:
		err = c.measure(env.Ctx, tx)
	}
	if err != nil {
		return nil, err
	}
	for _, length := range c.lengths {
		c.meanLength += length
	}
	c.meanLength /= float64(c.records)
	// A reader of an old snapshot leaves the newer corpus in place.
	if kept := slot.Get(env.Budget); kept == nil || tx.Dirty() || kept.state.Precedes(state) {
		slot.Set(env.Budget, c, bytes)
	}
	return c, nil
}

// precedes reports whether r's edges grew out of those of c, which may be nil, by writes that still stand.
func (c *Corpus) precedes(r *storage.Relation, state graphs.State) bool {
	return c != nil && c.relation == r.ID && c.symmetric == r.Symmetric && c.state.Precedes(state)
}

// readStored takes the lengths from storage's degree index, which has those that are whole numbers.
func (c *Corpus) readStored(ctx context.Context, tx *storage.Tx) (err error) {
	defer halt.Catch(&err)
	const segmentsPerCheck = 1 << 10
	read := 0
	var measured storage.NodeID // the records below it need no more segments
	tx.SweepSourceSegments(c.relation, func(record storage.NodeID, segment storage.Segment) {
		if read++; read%segmentsPerCheck == 0 {
			halt.On(ctx.Err())
		}
		switch {
		case record < measured:
		case segment.Weight == 0:
			c.measureRecord(tx, record)
			measured = record + 1
		default:
			c.lengths[record] += segment.Weight
		}
	})
	return nil
}

func (c *Corpus) measureRecord(tx *storage.Tx, record storage.NodeID) {
	c.lengths[record] = 0
	for _, weight := range tx.Neighbours(record, c.relation, storage.Forward) {
		c.lengths[record] += frequency(weight)
	}
}

func (c *Corpus) measure(ctx context.Context, tx *storage.Tx) error {
	read := 0
	for e := range tx.Edges(c.relation) {
		if read++; read%edgesPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		c.lengths[e.Source] += frequency(e.Weight)
		if c.symmetric && e.Target != e.Source {
			c.lengths[e.Target] += frequency(e.Weight)
		}
	}
	return nil
}

// update takes the lengths of an earlier corpus, if r remembers which records have changed since.
func (c *Corpus) update(tx *storage.Tx, r *storage.Relation, old *Corpus) bool {
	touched, known := r.TouchedSince(old.changes)
	if !known {
		return false
	}
	copy(c.lengths, old.lengths)
	measured := map[storage.NodeID]bool{}
	for _, n := range touched {
		if measured[n] {
			continue
		}
		measured[n] = true
		c.measureRecord(tx, n)
	}
	return true
}
