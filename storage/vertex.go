package storage

import (
	"math/bits"
	"sync/atomic"

	"github.com/kgdb/kgdb/storage/internal/pager"
)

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
	pager.Ref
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
	copied := make([]child, len(children))
	for i := range children {
		copied[i].lead, copied[i].vertex = children[i].lead, children[i].vertex
		copied[i].hint.Store(children[i].hint.Load())
	}
	return copied
}

func (c *child) set(v *vertex) {
	if c.vertex != v {
		c.vertex = v
		c.hint.Store(nil)
	}
}

// childFor returns the index of the child that covers p.
func (v *vertex) childFor(p probe) int {
	// Counting has no branch to mispredict, so the cache misses overlap.
	below, others := uint64(0), v.children[1:]
	for i := range others {
		_, borrow := bits.Sub64(others[i].lead, p.lead, 0)
		below += borrow
	}
	low := 1 + int(below)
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
