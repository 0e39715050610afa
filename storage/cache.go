package storage

import (
	"encoding/binary"
	"sync/atomic"
)

const (
	refSize = 12
	// readAhead is how many sibling leaves one visit to bbolt fetches.
	readAhead = 8
	// warmAfter is how many blocks and texts are sought before the cache reads
	// ahead and keeps pages of texts.
	// A process that asks one question is quicker without.
	warmAfter = 256
)

// ref locates a stored block and vouches for it. Every block's checksum is in
// its parent, and the roots' are in the head, so a block that is altered,
// missing, misplaced or stale cannot pass for the right one.
type ref struct {
	id  uint64 // 0 until first stored
	sum uint32
}

func (r ref) append(dst []byte) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, r.id), r.sum)
}

func readRef(data []byte) ref {
	return ref{binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint32(data[8:])}
}

// vertex is a block's place in a tree. Snapshots share the vertices that have
// not changed between them, and with them the cached blocks.
//
// A commit overwrites stored blocks. Older snapshots still see the old ones,
// because the commit first pins those in the vertices that it replaces, which
// the garbage collector frees with the last such snapshot. So no reader holds a
// bbolt transaction open, and none can hold up a writer.
type vertex struct {
	block    atomic.Pointer[block] // nil until read, and after a leaf is evicted
	children []child               // set before block
	ref
	owner  uint64 // the writer that may change it in place
	height byte   // set before block
	dirty  bool   // the stored block is out of date
	pinned bool   // guarded by store.mu
}

// child is an entry of a branch. The first child's key is ignored: it covers
// everything below the second.
type child struct {
	lead uint64 // of its key, so that a search seldom needs the branch's block
	*vertex
	// hint is the vertex's block, once known. It spares a lookup one cache miss.
	hint atomic.Pointer[block]
}

func cloneChildren(children []child) []child {
	if children == nil {
		return nil
	}
	clone := make([]child, len(children))
	for i := range children {
		clone[i].lead, clone[i].vertex = children[i].lead, children[i].vertex
		clone[i].hint.Store(children[i].hint.Load())
	}
	return clone
}

func (c *child) set(v *vertex) {
	if c.vertex != v {
		c.vertex = v
		c.hint.Store(nil)
	}
}

// childFor returns the index of the child that covers p.
func (v *vertex) childFor(p probe) int {
	low := 1
	for low < len(v.children) && v.children[low].lead < p.lead {
		low++
	}
	high := low
	for high < len(v.children) && v.children[high].lead == p.lead {
		high++
	}
	if low == high {
		return low - 1
	}
	return v.block.Load().above(low, high, p) - 1
}

func newVertex(b *block, children []child, owner uint64) *vertex {
	v := &vertex{children: children, owner: owner, height: b.height(), dirty: true}
	v.block.Store(b)
	return v
}

// root returns the top of a table.
func (tx *Tx) root(t table) (*vertex, *block) {
	v := tx.roots[t]
	if b := v.block.Load(); b != nil {
		return v, b
	}
	return v, tx.store.load([]child{{vertex: v}}, 0)
}

// child returns a child of a branch that has been read.
func (tx *Tx) child(parent *vertex, i int) (*vertex, *block) {
	c := &parent.children[i]
	b := c.hint.Load()
	if b == nil {
		b = tx.readChild(parent, i)
		c.hint.Store(b)
	}
	return c.vertex, b
}

func (tx *Tx) readChild(parent *vertex, i int) *block {
	if b := parent.children[i].block.Load(); b != nil {
		return b
	}
	tx.here().fetches++
	if parent.height > 1 || !tx.store.warm() {
		return tx.store.load(parent.children[i:i+1], 0)
	}
	first := i &^ (readAhead - 1)
	return tx.store.load(parent.children[first:min(first+readAhead, len(parent.children))], i-first)
}

func (s *store) warm() bool { return s.visits.Load() >= warmAfter }

// load reads siblings into the cache and returns the wanted one. Damage to the
// others is left for whoever needs them.
func (s *store) load(siblings []child, wanted int) *block {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visits.Add(1)
	s.trimLocked()
	err := s.file.read(func(fetch func(ref) *block) {
		for i := range siblings {
			if v := siblings[i].vertex; v.block.Load() == nil {
				s.fillLocked(v, fetch(v.ref))
			}
		}
	})
	b := siblings[wanted].block.Load()
	if b == nil {
		must(err)
		fail(badBlock(siblings[wanted].ref))
	}
	return b
}

func badBlock(r ref) error { return damaged("block %d is missing or fails its checksum", r.id) }

func (s *store) fillLocked(v *vertex, b *block) {
	if b == nil {
		return
	}
	if b.height() > 0 {
		v.height = b.height()
		slab := make([]vertex, b.count())
		v.children = make([]child, len(slab))
		for i := range slab {
			slab[i].ref = readRef(b.value(i))
			v.children[i].lead, v.children[i].vertex = probeFor(b.key(i)).lead, &slab[i]
		}
	}
	s.cached.Add(blockSize)
	v.block.Store(b)
}

// trimLocked drops every leaf that can be read again, once the cache is full.
func (s *store) trimLocked() {
	if s.fits(s.cached.Load()) {
		return
	}
	s.cached.Store(0)
	s.texts.Store(nil)
	for _, root := range s.roots {
		if root != nil { // there are none while the file is being opened
			root.evict()
		}
	}
}

func (s *store) forget(leaf *child) {
	s.mu.Lock()
	defer s.mu.Unlock()
	leaf.hint.Store(nil)
	leaf.evict()
	s.cached.Add(-blockSize)
}

func (v *vertex) evict() {
	for i := range v.children {
		v.children[i].hint.Store(nil)
		v.children[i].evict()
	}
	if v.children == nil && !v.dirty && !v.pinned {
		v.block.Store(nil)
	}
}

// replaced is a vertex that a writer has copied, with its block.
type replaced struct {
	vertex *vertex
	block  *block
}

// pin keeps blocks in memory for the snapshots that still lead to them.
func (s *store) pin(old []replaced) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range old {
		r.vertex.pinned = true
		r.vertex.block.Store(r.block)
	}
}

// adopt tells the cache of the newest trees, which hold that many more blocks.
func (s *store) adopt(roots [tables]*vertex, blocks int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roots = roots
	s.cached.Add(int64(blocks) * blockSize)
	s.trimLocked()
}
