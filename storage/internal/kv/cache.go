package kv

import (
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

const (
	// readAhead is how many sibling leaves one visit to the file fetches.
	readAhead = 8
	// warmAfter is how many visits come before the first read-ahead. A process
	// that asks one question is quicker without.
	warmAfter = 256
	// Even when the budget has no room, the cache may grow to one of leastParts
	// parts of its share, or to leastCache if that is more. Otherwise a descent
	// would evict its own path. Shed takes that back too.
	leastParts = 8
	leastCache = 32 * nodeBytes
)

// root returns the top of the tree.
func (t Tree) root() *node {
	r := &t.tx.roots[t.space]
	if n := r.node.Load(); n != nil {
		return n
	}
	var stored block
	if r.ref.ID != 0 {
		wanted := []request{{ref: r.ref, into: &stored}}
		wanted[0].insist(t.tx.read(wanted))
	}
	n := allocate(stored.height())
	n.block = stored
	n.index()
	t.tx.admit(n.bytes())
	r.node.CompareAndSwap(nil, n)
	return n
}

// insist halts unless the block has been read. err is that of the read.
func (r *request) insist(err error) {
	if !r.intact {
		halt.On(err)
		halt.With(pager.Damaged("block %d is missing or fails its checksum", r.ref.ID))
	}
}

// child returns a child of a branch.
func (tx *Tx) child(parent *node, i int) *node {
	if n := parent.children.nodes[i].Load(); n != nil {
		return n
	}
	return tx.fetchChild(parent, i)
}

// fetchChild reads a child into the cache, and perhaps its siblings. Damage to
// those is left for whoever needs them.
func (tx *Tx) fetchChild(parent *node, wanted int) *node {
	var buffer [readAhead]request
	var nodes [readAhead]*node
	var slots [readAhead]*atomic.Pointer[node]
	requests := buffer[:0]
	var at int // of the wanted child among the requests
	first, end := tx.siblingsToRead(parent, wanted)
	for i := first; i < end; i++ {
		slot := &parent.children.nodes[i]
		if i == wanted {
			at = len(requests)
		} else if slot.Load() != nil {
			continue
		}
		n := allocate(parent.height() - 1)
		nodes[len(requests)] = n
		slots[len(requests)] = slot
		requests = append(requests, request{ref: parent.ref(i), into: &n.block})
	}
	tx.open().fetches++
	tx.base.store.fetches.Add(1)
	requests[at].insist(tx.read(requests))
	codec.Expect(nodes[at].height() == parent.height()-1, "a tree is uneven")
	nodes[at].index()
	tx.admit(int64(len(requests)) * nodes[at].bytes())
	for i := range requests {
		if requests[i].intact && (i == at || nodes[i].height() == 0) {
			slots[i].CompareAndSwap(nil, nodes[i])
		}
	}
	return nodes[at]
}

// siblingsToRead returns the range of children to read with child i. A leaf's
// siblings are likely to be wanted in a scan, or once a good share has been read
// of a file that the cache can hold.
func (tx *Tx) siblingsToRead(parent *node, i int) (first, end int) {
	s := tx.base.store
	fetches := s.fetches.Load()
	if parent.height() > 1 || fetches < warmAfter {
		return i, i + 1
	}
	blocks := int64(tx.base.checkpoint.LastBlock)
	inScan := i > 0 && parent.children.nodes[i-1].Load() != nil
	if !inScan && (fetches < blocks/16 || !s.cached.Allows(blocks*nodeBytes)) {
		return i, i + 1
	}
	first = i &^ (readAhead - 1)
	return first, min(first+readAhead, parent.count())
}

// admit makes room for nodes that are about to enter the cache.
func (tx *Tx) admit(bytes int64) {
	tx.limitReads(bytes)
	s := tx.base.store
	s.mu.Lock()
	if !s.cached.Try(bytes) {
		if s.isWorthEvictingLocked() {
			s.evictLocked()
		}
		s.cached.Set(s.cached.Held() + bytes)
	}
	s.mu.Unlock()
	if tx.private {
		tx.followEvictions()
	}
}

// isWorthEvictingLocked reports whether enough has been cached since the last
// eviction to pay for another, which visits all that it could not drop.
func (s *store) isWorthEvictingLocked() bool {
	held := s.cached.Held()
	return held-s.kept > max(leastCache, s.kept/4) && !s.cached.Allows(leastParts*held)
}

// followEvictions evicts from uncommitted trees, which the store cannot reach.
// That visits every dirty node, so it waits until enough reads have paid for it.
func (tx *Tx) followEvictions() {
	const dirtyPerFetch = 64
	evictions := tx.base.store.evictions.Load()
	if evictions == tx.evictions || dirtyPerFetch*(tx.fetches-tx.evictedAt) < tx.changes.dirtyNodes() {
		return
	}
	tx.evictions = evictions
	tx.evictedAt = tx.fetches
	eviction{}.run(tx.roots)
}

// Shed empties the block cache of the snapshot's file.
func (s *Snapshot) Shed() {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	s.store.evictWithLocked(eviction{})
}

// evictLocked drops the clean leaves, and the branches too unless that has freed
// half of the cache. Dropping so much at once needs no bookkeeping on a hit.
func (s *store) evictLocked() {
	before := s.cached.Held()
	s.evictWithLocked(eviction{keepBranches: true})
	if s.cached.Held() > before/2 {
		s.evictWithLocked(eviction{})
	}
}

func (s *store) evictWithLocked(e eviction) {
	if len(s.open) == 0 {
		return
	}
	s.evictions.Add(1)
	if len(s.open) > 1 {
		e.visited = map[*node]bool{}
	}
	newest := len(s.open) - 1
	s.kept = e.run(s.open[newest].roots)
	s.cached.Set(s.kept)
	e.keepBranches = false
	for _, older := range slices.Backward(s.open[:newest]) {
		e.run(older.roots)
	}
}

// eviction is a walk that cuts clean nodes off from the roots.
type eviction struct {
	keepBranches bool
	// visited holds the branches that have been dealt with, if trees may share them.
	visited map[*node]bool
}

// run returns the bytes that stay.
func (e eviction) run(roots []root) (kept int64) {
	for i := range roots {
		if n := roots[i].node.Load(); n != nil && (n.dirty || e.keepBranches) {
			kept += e.below(n)
		} else {
			roots[i].node.Store(nil)
		}
	}
	return kept
}

func (e eviction) below(n *node) (kept int64) {
	kept = n.bytes()
	if n.children == nil || e.visited[n] {
		return kept
	}
	if e.visited != nil {
		e.visited[n] = true
	}
	for i := range n.count() {
		slot := &n.children.nodes[i]
		child := slot.Load()
		switch {
		case child == nil:
		case n.dirty && child.dirty, e.keepBranches && n.height() > 1:
			kept += e.below(child)
		default:
			slot.Store(nil)
		}
	}
	return kept
}

// forget drops one leaf from the cache, if it is clean.
func (s *store) forget(l *leaf) {
	if l.slot == nil || l.node.dirty || !l.slot.CompareAndSwap(l.node, nil) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cached.Set(max(0, s.cached.Held()-nodeBytes))
}
