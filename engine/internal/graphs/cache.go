// Package graphs turns a snapshot of storage into the graphs that models read.
//
// There are three forms of one snapshot. All leave out prose and guesses.
//
//   - The live graph reads each row when a walk first reaches it, so a point query
//     costs what it touches. Of a hub it reads the stored degrees, and only the edges
//     that are followed. Rows are cached, and a later snapshot inherits those
//     that no write has touched.
//   - The whole graph is all rows in compressed sparse row (CSR) form, in stored
//     ids, for statements that ask about every node.
//   - The canonical graph is the whole graph renumbered in order of name. Training
//     reads it, so that a model does not depend on the order of loading.
//
// The cache keeps the forms of the newest snapshot that it has seen, under the
// memory budget. They are keyed by committed version, and those of uncommitted
// data also by their transaction, so nothing has to be invalidated.
package graphs

import (
	"context"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/lexicon"
	"github.com/kgdb/kgdb/storage"
)

// Cache holds the graphs of one version. It is safe for concurrent use.
type Cache struct {
	budget *budget.Budget
	mu     sync.Mutex
	kept   budget.Soft[snapshot]
}

// snapshot is all that has been built from one state of the graph.
type snapshot struct {
	*layout
	state     State
	rows      *models.RowCache
	whole     atomic.Pointer[models.Graph]
	canonical atomic.Pointer[Canonical]
	// names holds for as long as nodes does.
	names atomic.Pointer[lexicon.Lexicon]
	nodes storage.NodeRevision
	// building admits one builder, so that many askers cost one pass.
	building chan struct{}
	// charged is the size that the budget knows of. Cache.mu guards it.
	charged int64
}

// State identifies what a transaction sees. Uncommitted changes belong to
// their transaction alone.
type State struct {
	version uint64
	dirty   weak.Pointer[storage.Tx] // so that the cache keeps no ended transaction's writes
	writes  uint64
}

// StateOf returns the state that tx sees now.
func StateOf(tx *storage.Tx) State {
	if tx.Dirty() {
		return State{tx.Version(), weak.Make(tx), tx.Writes()}
	}
	return State{version: tx.Version()}
}

// NewCache returns an empty cache that claims its memory from b.
func NewCache(b *budget.Budget) *Cache { return &Cache{budget: b} }

// snapshot returns what has been built of tx's graph.
func (c *Cache) snapshot(tx *storage.Tx) *snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := StateOf(tx)
	kept := c.kept.Get(c.budget)
	if kept != nil && kept.state == now {
		if kept.bytes() != kept.charged {
			c.keep(kept)
		}
		return kept
	}
	s := &snapshot{layout: layoutOf(tx), state: now, nodes: tx.NodeRevision(), building: make(chan struct{}, 1)}
	s.rows = s.inheritRows(tx, kept)
	if kept != nil && kept.nodes == s.nodes {
		s.names.Store(kept.names.Load())
	}
	if kept == nil || kept.state.version <= now.version {
		c.keep(s)
	}
	return s
}

// keep caches s at its present size. It needs c.mu.
func (c *Cache) keep(s *snapshot) {
	s.charged = s.bytes()
	c.kept.Set(c.budget, s, s.charged)
}

// recharge tells the budget that s has gained a complete graph.
func (c *Cache) recharge(s *snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kept.Get(c.budget) == s && s.bytes() != s.charged {
		c.keep(s)
	}
}

func (s *snapshot) bytes() int64 {
	size := s.rows.Bytes()
	whole := s.whole.Load()
	if whole != nil {
		size += whole.Bytes()
	}
	if canonical := s.canonical.Load(); canonical != nil && canonical.Graph != whole {
		size += canonical.Graph.Bytes()
	}
	if names := s.names.Load(); names != nil {
		size += names.Bytes()
	}
	return size
}

// Live returns tx's graph for a point query: the complete one if it is at
// hand, else a lazy one, which ends with tx.
func (c *Cache) Live(tx *storage.Tx) *models.Graph {
	s := c.snapshot(tx)
	if whole := s.whole.Load(); whole != nil {
		return whole
	}
	return models.Lazy(s.Schema, &source{layout: s.layout, tx: tx}, s.rows)
}

// Whole returns tx's complete graph, in stored ids.
func (c *Cache) Whole(ctx context.Context, tx *storage.Tx, reserve storage.Reserve) (*models.Graph, error) {
	s := c.snapshot(tx)
	defer c.recharge(s)
	return build(ctx, s, &s.whole, reserve, s.LikelyBytes(), func() (*models.Graph, error) {
		return read(ctx, s.Schema, &source{layout: s.layout, tx: tx, types: tx.NodeTypes()})
	})
}

// Canonical returns tx's complete graph, numbered by name.
func (c *Cache) Canonical(ctx context.Context, tx *storage.Tx, reserve storage.Reserve) (*Canonical, error) {
	s := c.snapshot(tx)
	defer c.recharge(s)
	return build(ctx, s, &s.canonical, reserve, s.LikelyBytes(), func() (*Canonical, error) {
		rows := &source{layout: s.layout, tx: tx}
		ids, err := numberByName(ctx, rows)
		if err != nil {
			return nil, err
		}
		canonical := &Canonical{FromStored: ids, ToStored: ids.Inverse()}
		if !changesNothing(ids) {
			schema, renumbered := models.Renumber(s.Schema, rows, ids)
			canonical.Graph, err = read(ctx, schema, renumbered)
		} else if canonical.Graph = s.whole.Load(); canonical.Graph == nil { // as after one LOAD
			canonical.Graph, err = read(ctx, s.Schema, rows)
			s.whole.Store(canonical.Graph)
		}
		return canonical, err
	})
}

// build fills slot with what takes about so many bytes, unless another asker has.
func build[G any](ctx context.Context, s *snapshot, slot *atomic.Pointer[G], reserve storage.Reserve, bytes int64, fill func() (*G, error)) (*G, error) {
	if g := slot.Load(); g != nil {
		return g, nil
	}
	select {
	case s.building <- struct{}{}:
		defer func() { <-s.building }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if g := slot.Load(); g != nil {
		return g, nil
	}
	if err := reserve(bytes); err != nil {
		return nil, err
	}
	g, err := fill()
	if err != nil {
		return nil, err
	}
	slot.Store(g)
	return g, nil
}
