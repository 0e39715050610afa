// Package graphs turns a snapshot of storage into the graphs that models read,
// and keeps those of the newest committed version.
package graphs

import (
	"context"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// Cache holds the graphs of one version. It is safe for concurrent use.
type Cache struct {
	budget *budget.Budget
	mu     sync.Mutex
	kept   *snapshot
}

// snapshot is all that has been built from one state of the graph.
type snapshot struct {
	*layout
	state     state
	rows      *models.RowCache
	whole     atomic.Pointer[models.Graph]
	canonical atomic.Pointer[Canonical]
	// building admits one builder, so that many askers cost one pass.
	building chan struct{}
	// claim and claimed are guarded by Cache.mu.
	claim   budget.Claim
	claimed int64
}

// state identifies what a transaction sees. Uncommitted changes belong to
// their transaction alone.
type state struct {
	version uint64
	dirty   weak.Pointer[storage.Tx] // so that the cache keeps no ended transaction's writes
	writes  uint64
}

func stateOf(tx *storage.Tx) state {
	if tx.Dirty() {
		return state{tx.Version(), weak.Make(tx), tx.Writes()}
	}
	return state{version: tx.Version()}
}

// NewCache returns an empty cache that claims its memory from b.
func NewCache(b *budget.Budget) *Cache { return &Cache{budget: b} }

// Shed empties the cache.
func (c *Cache) Shed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keep(nil)
}

func (c *Cache) keep(s *snapshot) {
	if c.kept != nil {
		c.kept.claim.ReleaseAll()
	}
	c.kept = s
}

func (c *Cache) snapshot(tx *storage.Tx) *snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := stateOf(tx)
	if s := c.kept; s != nil && s.state == now && c.settle() {
		return s
	}
	s := &snapshot{layout: layoutOf(tx), state: now, building: make(chan struct{}, 1), claim: budget.Claim{Budget: c.budget}}
	s.rows = s.inheritRows(tx, c.kept)
	if c.kept == nil || c.kept.state.version <= now.version {
		c.keep(s)
	}
	return s
}

// settle claims what the kept snapshot has grown by, or lets it go.
func (c *Cache) settle() bool {
	s := c.kept
	size := s.rows.Bytes()
	whole, canonical := s.whole.Load(), s.canonical.Load()
	if whole != nil {
		size += whole.Bytes()
	}
	if canonical != nil && canonical.Graph != whole {
		size += canonical.Graph.Bytes()
	}
	if size > s.claimed && !s.claim.Try(size-s.claimed) {
		c.keep(nil)
		return false
	}
	s.claimed = max(size, s.claimed)
	return true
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
	return build(ctx, s, &s.whole, reserve, func() (*models.Graph, error) {
		return read(ctx, s.Schema, &source{s.layout, tx, tx.NodeTypes()})
	})
}

// Canonical returns tx's complete graph, numbered by name.
func (c *Cache) Canonical(ctx context.Context, tx *storage.Tx, reserve storage.Reserve) (*Canonical, error) {
	s := c.snapshot(tx)
	return build(ctx, s, &s.canonical, reserve, func() (*Canonical, error) {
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

// build fills slot with a complete graph, unless another asker has.
func build[G any](ctx context.Context, s *snapshot, slot *atomic.Pointer[G], reserve storage.Reserve, fill func() (*G, error)) (*G, error) {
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
	if err := reserve(s.LikelyBytes()); err != nil {
		return nil, err
	}
	g, err := fill()
	if err != nil {
		return nil, err
	}
	slot.Store(g)
	return g, nil
}
